"""`partial_fit` with 1% more rows, against a refit."""

import time
from functools import partial

import numpy as np

from benchmarks.harness import THREADS, duration, seconds, table
from fsframe import Selector


def added_rows(report):
    report.section("Adding 1% more rows, 10 picks", "work", "partial_fit", "refit", "ratio")
    cases = [
        ("histogram `jmi`, text", (200_000, 100, "categorical"), "histogram", "jmi", None),
        ("histogram `jmi`, level codes", (500_000, 200, "codes"), "histogram", "jmi", "all"),
        ("histogram `jmi`, fixed edges", (500_000, 200), {"name": "histogram", "bins": [-1, 0, 1]}, "jmi", None),
        ("the default", (50_000, 100), "knn", "mcjmi", None),
        ("neighborhood `jmi`", (30_000, 30), {"name": "neighborhood", "scale": "minmax"}, "jmi", None),
        ("neighborhood `phi_d`", (30_000, 30), {"name": "neighborhood", "scale": "minmax"}, "phi_d", None),
    ]
    for label, shape, estimator, criterion, categorical in cases:
        (X, y), n = table(*shape), shape[0]
        X = np.clip(X, -3, 3) if len(shape) == 2 else X  # so that the ranges hold
        make = partial(Selector, estimator, criterion, n_features_to_select=10, categorical=categorical, n_jobs=THREADS)
        selector, times = make().partial_fit(X[: n * 97 // 100], y[: n * 97 // 100]), []
        for share in (97, 98, 99):
            rows = slice(n * share // 100, n * (share + 1) // 100)
            start = time.perf_counter()
            selector.partial_fit(X[rows], y[rows])
            times.append(time.perf_counter() - start)
        added, refit = np.median(times), seconds(partial(make().fit, X, y))
        label += f", {n:,} x {shape[1]}"
        report.row(
            label,
            duration(added),
            duration(refit),
            report.ratio(label, refit / added, None if criterion == "mcjmi" else 10),
        )
