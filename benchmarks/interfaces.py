"""The same work through each way in: containers, the command line, plugins and grid searches."""

import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fsframe
from benchmarks.harness import duration, seconds, table
from benchmarks.peers import fit, versus

_SCRIPT = """
import sys, pandas
from sklearn.feature_selection import SelectKBest, mutual_info_classif
X = pandas.read_csv(sys.argv[1])
y = X.pop("y")
print(SelectKBest(mutual_info_classif, k=10).fit(X, y).get_feature_names_out())
"""
_FIRST_FIT = """
import time, numpy
from fsframe import Selector
X = numpy.random.default_rng(0).random((500, 30))
start = time.perf_counter()
Selector().fit(X, X[:, 0] + X[:, 1] > 1)
print(time.perf_counter() - start)
"""
_LONG_FIT = """
import sys
from benchmarks.peers import fit, table
estimator, criterion, rows, given = sys.argv[1:]
X, y = table(int(rows), 60)
print(flush=True)
fit(X, y, estimator, criterion, picks=60, include=range(int(given)))
"""


def containers(report):
    report.section("Each container: 10 picks of 20,000 x 400", "container", "default", "histogram `jmi`", "transform")
    X, y = table(20_000, 400, seed=4, signal="many")
    frame = pd.DataFrame(X).add_prefix("c")
    forms = {
        "C array": X,
        "Fortran array": np.asfortranarray(X),
        "float32": X.astype(np.float32),
        "pandas": frame,
        "polars": pl.from_pandas(frame),
        "pyarrow": pa.Table.from_pandas(frame),
        "pandas, a third text": table(20_000, 400, "mixed", seed=4, signal="many")[0],
        "sparse, 2% filled": scipy.sparse.csr_array(np.where(X > 2.05, X, 0)),
    }
    for label, form in forms.items():
        times = [seconds(partial(fit, form, y, *parts, picks=10), 0.5) for parts in [(), ("histogram", "jmi")]]
        fitted = fit(form, y, "histogram", "jmi", picks=10)
        report.row(label, *map(duration, [*times, seconds(partial(fitted.transform, form))]))


def _python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, env=os.environ | environment).stdout


def commands(report):
    report.section("The command line, from start to exit", "work", "fsframe", "peer", "its time", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for shape in [(500, 30), (100_000, 50), (100, 5000)]:
            X, y = table(*shape, seed=5)
            pd.DataFrame(X).round(5).add_prefix("c").assign(y=y).to_csv(file := Path(folder, "t.csv"), index=False)
            ours = partial(_python, "-m", "fsframe", "select", file, "--target", "y", "-k", 10)
            label = "`select`, {:,} x {:,}".format(*shape)
            versus(report, label, ours, "pandas and SelectKBest", partial(_python, "-c", _SCRIPT, file), 1)
        limits = [
            ("`--help`", seconds(partial(_python, "-m", "fsframe", "--help")), 0.3),
            ("a first fit with a cold cache", float(_python("-c", _FIRST_FIT, NUMBA_CACHE_DIR=folder)), 15),
        ]
    for label, job in [
        ("the default on 2,000,000 rows", ("knn", "mcjmi", "2000000", "0")),
        ("`knn` pairs of 400,000 rows", ("knn", "jmi", "400000", "0")),
        ("`knn` whole sets of 200,000 rows", ("knn", "phi_d", "200000", "20")),
        ("`neighborhood` on 200,000 rows", ("neighborhood", "jmi", "200000", "0")),
    ]:
        limits.append((f"from Ctrl-C to exit, {label}", _seconds_to_stop(*job), 1))
    for label, taken, limit in limits:
        report.row(label, duration(taken), "the limit", duration(limit), report.ratio(label, limit / taken, 1))


def _seconds_to_stop(*job):
    command = [sys.executable, "-c", _LONG_FIT, *job]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as long:
        long.stdout.readline()
        time.sleep(10)
        assert long.poll() is None, "the fit ended before it could be interrupted"
        start = time.perf_counter()
        long.send_signal(signal.SIGINT)
        long.wait()
    return time.perf_counter() - start


def reuse(report):
    report.section("Plugins, grid searches and studies", "work", "time", "baseline", "its time", "ratio")

    def at_most(label, work, name, baseline, most=None):
        a, b = seconds(work), seconds(baseline)
        report.row(label, duration(a), name, duration(b), report.ratio(label, a / b, most=most))

    X, y = table(10_000, 200, seed=6)
    plugin = runpy.run_path(Path(__file__).parents[1] / "plugins/fsframe-mri/fsframe_mri.py")["Mri"]()
    at_most(
        "the plugin `mri`, histogram",
        partial(fit, X, y, "histogram", plugin),
        "`cife`",
        partial(fit, X, y, "histogram", "cife"),
        1.2,
    )

    def grid(counts):
        pipeline = make_pipeline(fsframe.Selector(warm_start=True), DummyClassifier())
        GridSearchCV(pipeline, {"selector__n_features_to_select": counts}, cv=3, refit=False).fit(X, y)

    at_most("GridSearchCV over ten counts", partial(grid, range(20, 0, -2)), "one count", partial(grid, [20]), 1.5)
    X, y = table(1000, 60, seed=7)
    study = partial(fsframe.compare, X, y, picks=10)
    at_most(
        "`compare`, the default on 1,000 x 60",
        partial(study, ["mcjmi"]),
        "with SelectKBest",
        partial(study, [SelectKBest()]),
    )
