"""Seeded random columns of every awkward kind."""

import numpy as np
import pandas as pd

from fsframe import Column
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import as_table, as_target
from fsframe.table.rows import Rows
from fsframe.table.targets import as_records

NUMERIC = ["smooth", "rounded", "few", "zeros", "gappy", "constant", "empty"]
KINDS = [*NUMERIC, "text", "gappy text", "many levels", "key"]


def column(kind, signal, rng):
    """(values, is_text), related to `signal`."""
    n = len(signal)
    x = signal * rng.choice([0, 0.5, 2]) + rng.normal(size=n)
    gaps = rng.random(n) < rng.choice([0.01, 0.3])
    values = {
        "smooth": x,
        "rounded": x.round(1),
        "few": x.round(),
        "zeros": np.where(rng.random(n) < 0.7, 0, np.exp(x)),
        "gappy": np.where(gaps, np.nan, x),
        "constant": np.ones(n),
        "empty": np.full(n, np.nan),
        "text": x.round(),
        "gappy text": np.where(gaps, np.nan, x.round()),
        "many levels": (x * 15).round(),
        "key": rng.permutation(n) * 1.0,
    }[kind]
    return values, kind not in NUMERIC


def problem(seed, most_columns=3, kinds=KINDS, most_rows=400):
    """Some columns and class labels, with rare classes at times."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(20, most_rows))
    labels = rng.choice(classes := rng.choice([2, 3, 8, 60]), n, p=rng.dirichlet(np.ones(classes)))
    labels = np.unique(labels, return_inverse=True)[1]
    chosen = rng.choice(kinds, rng.integers(1, most_columns + 1))
    return [column(kind, labels % 4, rng) for kind in chosen], labels, rng


def estimate(estimator, columns, target):
    return estimator.mutual_information([Column(*c) for c in columns], Column(target[0] * 1.0, target[1]))


def view_of(X, y, **per_row):
    table = as_table(X)
    return View(LocalStore(table, 1), Rows.of(as_target(y, table.n_rows), **per_row))


DESIGNS = ["groups", "time", "sample_weight", "class_weight", "several", "survival", "column_groups"]


def study(design, n=240, seed=0):
    """X, y, the other arguments of `fit`, and settings. Only `a` and `b` are related to the target."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 6)), columns=["n1", "a", "n2", "b", "n3", "n4"])
    signal = 1.5 * X["a"] + 1.2 * X["b"]
    y, per_row, settings = (signal + rng.normal(size=n) > 1).astype(int).rename("y"), {}, {}
    if design == "groups":
        per_row["groups"] = pd.Series([f"p{i % 40}" for i in range(n)])
    elif design == "time":
        per_row["time"] = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(n), "D"))
    elif design == "sample_weight":
        per_row["sample_weight"] = pd.Series(rng.integers(0, 4, n))
    elif design == "class_weight":
        settings["class_weight"] = {1: 3}
    elif design == "several":
        y = pd.DataFrame(
            {"sign": np.where(X["a"] > rng.normal(size=n) / 2, "up", "down"), "size": X["b"] + rng.normal(size=n) / 2}
        )
    elif design == "survival":
        lasts, leaves = rng.exponential(np.exp(-signal)), rng.exponential(np.exp(1 + X["n1"]))
        y = as_records(lasts < leaves, np.minimum(lasts, leaves))
    elif design == "column_groups":
        settings["column_groups"] = {"pair": ["a", "n4"]}
    return X, y, per_row, settings
