"""Whole warm fits beside the peers that do the same work."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from scipy.special import digamma
from scipy.stats import gmean, rankdata
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from benchmarks import praznik
from benchmarks.harness import SIGNALS, THREADS, duration, seconds, table
from fsframe import Column, Selector, Table
from fsframe.estimators.knn import Knn

TEXTBOOK = {"name": "histogram", "bins": 10, "binning": "width", "correction": False}
PRAZNIK = {"jmi": "JMI", "jmim": "JMIM", "mrmr": "MRMR", "cmim": "CMIM", "ig": "MIM"}


def fit(X, y, *parts, picks=20, n_jobs=THREADS, **settings):
    return Selector(*parts, n_features_to_select=picks, n_jobs=n_jobs, **settings).fit(X, y)


def histogram(report):
    """Each shape comes as floats in an array or as codes in a frame, by turns."""
    if not praznik.RSCRIPT:
        report.missed.append("Rscript with praznik was not found, so the histogram was not measured")
        return
    report.section("Histogram against praznik, 20 picks", "table", "signal", "our `jmi`", *PRAZNIK)
    main = []
    for turn, (rows, columns) in enumerate([(150, 15_000), (2000, 5000), (40_000, 800), (600_000, 80)]):
        for signal in SIGNALS:
            is_codes = (turn + (signal == "many")) % 2 == 0
            X, y = table(rows, columns, "codes" if is_codes else "smooth", signal=signal)
            theirs = praznik.run(X, y, [is_codes] * columns + [True], list(PRAZNIK.values()), 20, runs=3)
            own, label = (
                pd.DataFrame(X) if is_codes else X,
                f"{rows:,} x {columns:,} {'codes' if is_codes else 'floats'}",
            )
            times = {name: seconds(partial(fit, own, y, TEXTBOOK, name, copy_threshold=None)) for name in PRAZNIK}
            ratios = {name: theirs[peer][0] / times[name] for name, peer in PRAZNIK.items()}
            main += [ratios[name] for name in ("jmi", "jmim", "mrmr")]
            cells = [report.ratio(f"{n}, {label}, {signal}", r, 1 if n == "ig" else 3) for n, r in ratios.items()]
            report.row(label, signal, duration(times["jmi"]), *cells)
    print("\nGeometric mean of jmi, jmim and mrmr:", report.ratio("geometric mean against praznik", gmean(main), 10))


def _pair_on_kd_tree(points, y, k=3):
    radius = np.empty(len(y))
    for label in np.unique(y):
        own = points[y == label]
        radius[y == label] = cKDTree(own).query(own, k + 1, p=np.inf)[0][:, -1]
    m = cKDTree(points).query_ball_point(points, np.nextafter(radius, 0), p=np.inf, return_length=True)
    return digamma(len(y)) + digamma(k) - digamma(np.bincount(y)[y]).mean() - digamma(m).mean()


def _dense_phi_d(X, y, delta=0.15):
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    same, squares, order = y[:, None] == y, np.zeros((len(y), len(y))), []

    def information(f):
        near = squares + (X[:, f, None] - X[:, f]) ** 2 <= delta**2
        return np.log((near & same).sum(axis=1) / near.sum(axis=1)).mean()

    while len(order) < X.shape[1]:
        order.append(max((f for f in range(X.shape[1]) if f not in order), key=information))
        squares += (X[:, order[-1], None] - X[:, order[-1]]) ** 2
    return order


def versus(report, label, ours, peer, theirs, least=None):
    a, b = seconds(ours), seconds(theirs)
    report.row(label, duration(a), peer, duration(b), report.ratio(label, b / a, least))


def knn(report):
    from mrmr import mrmr_classif

    report.section("knn against its peers", "work", "fsframe", "peer", "its time", "ratio")
    X, y = table(10_000, 200)
    z = table(10_000, 200, classes=0)[1]
    for task, target, peer, least in [
        ("classes", y, mutual_info_classif, 50),
        ("regression", z, mutual_info_regression, 20),
    ]:
        ours, theirs = (
            lambda t=target: fit(X, t, "knn", "ig"),
            lambda t=target, p=peer: p(X, t, n_jobs=THREADS),
        )
        versus(report, f"`ig`, {task}, 10,000 x 200", ours, peer.__name__, theirs, least)
    frame, series = pd.DataFrame(X), pd.Series(y)
    versus(
        report,
        "the default, 20 picks of 10,000 x 200",
        lambda: fit(X, y),
        "mrmr-selection",
        lambda: mrmr_classif(frame, series, 20, n_jobs=THREADS, show_progress=False),
        5,
    )
    X, y = table(5000, 41)
    ranks, block = rankdata(X, axis=0), Knn().encode(Table(X, np.zeros(41, bool)))
    versus(
        report,
        "40 pair estimates at 5,000 rows, one thread",
        lambda: Knn().probe(Column(y * 1.0, True)).extend(Column(X[:, 0], False)).information(block, np.arange(1, 41)),
        "cKDTree",
        lambda: [_pair_on_kd_tree(ranks[:, [0, j]], y) for j in range(1, 41)],
        25,
    )


def phi_d(report):
    report.section("phi_d", "work", "fsframe", "peer", "its time", "ratio")
    X, y = table(3000, 32)
    paper = (
        {"name": "neighborhood", "scale": "minmax", "correction": False},
        {"name": "phi_d", "restart": None},
    )
    ours, theirs = lambda: fit(X, y, *paper, picks=32, copy_threshold=None), lambda: _dense_phi_d(X, y)
    versus(report, "the full order of 3,000 x 32", ours, "dense NumPy", theirs, 100)


def fast_select(report):
    from fast_select import mRMR

    report.section("Histogram against fast-select", "work", "fsframe", "peer", "its time", "ratio")
    X, y = table(2000, 1000, "codes")
    ours, theirs = lambda: fit(X, y, TEXTBOOK, "mrmr", copy_threshold=None), lambda: mRMR(20, backend="cpu").fit(X, y)
    versus(report, "`mrmr`, 20 picks of 2,000 x 1,000 codes", ours, "fast-select", theirs)
