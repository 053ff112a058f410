import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import fsframe
from fsframe import InputError, Selector, mutual_information
from fsframe.components import registry
from fsframe.stores.threads import thread_count
from tests import tables

ESTIMATORS = registry.names("estimator")
WRAPPERS = ("best_accuracy", "shortlist")
MADELON = {29, 49, 65, 106, 129, 154, 242, 282, 319, 337, 339, 379, 434, 443, 452, 454, 456, 473, 476, 494}


@pytest.mark.parametrize(
    "parts", list(itertools.product(ESTIMATORS, registry.names("criterion"), registry.names("search"))), ids="-".join
)
def test_every_combination_works_or_is_refused_before_any_work(parts, mixed):
    estimator, criterion, search = parts
    search = {"name": search, "evaluator": {"name": "naive_bayes", "cv": 2}} if search in WRAPPERS else search
    unmet = set(registry.build("criterion", criterion).needs) - {
        "classification",
        *registry.build("estimator", estimator).provides,
    }
    if unmet:
        with pytest.raises(InputError, match=f"'{criterion}' needs {unmet.pop()}.*'{estimator}'"):
            Selector(estimator, criterion, search).fit(None, None)
    else:
        fitted = Selector(estimator, criterion, search, n_features_to_select=3).fit(*mixed)
        assert {"signal", "colour"} & set(fitted.selected_names_)
        assert np.isfinite(fitted.scores_).all()


def awkward(rows, regression=False):
    rng = np.random.default_rng(rows)
    y = rng.integers(0, 3, rows)
    columns = [tables.column(kind, y, rng) for kind in tables.KINDS * 3]
    y = (y + rng.normal(size=rows)).round(1) if regression else y
    return np.column_stack([c[0] for c in columns]), y, [c[1] for c in columns]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("rows", "regression", "settings"),
    [
        (120, False, {}),
        (2000, False, {}),
        (2000, True, {}),
        (400, True, {"criterion": "mrmr", "n_features_to_select": 33}),
        (400, False, {"criterion": "phi_d", "n_features_to_select": 0.5}),
        (400, False, {"class_weight": {0: 3}, "n_features_to_select": 8}),
    ],
)
def test_row_order_and_threads_change_nothing(estimator, rows, regression, settings):
    X, y, text = awkward(rows, regression)
    selector = Selector(estimator, categorical=text, n_jobs=1, **settings)
    first = selector.fit(X, y).trace_
    assert selector.set_params(n_jobs=3).fit(X, y).trace_ == first
    order = np.random.default_rng(1).permutation(rows)
    shuffled = selector.fit(X[order], y[order]).trace_
    assert [(step.column, step.kept) for step in shuffled] == [(step.column, step.kept) for step in first]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_sparse_input_gives_the_dense_picks(estimator):
    X = scipy.sparse.random_array((1700, 150), density=0.05, rng=0).tocsr()
    y = X[:, :6].sum(axis=1) > 0.2
    selector = Selector(estimator)
    assert selector.fit(X, y).selected_names_ == Selector(estimator).fit(X.toarray(), y).selected_names_
    assert set(selector.selected_[:6]) == set(range(6))


def test_a_crowd_of_constant_columns_is_passed_over():
    X, y, _ = awkward(100)
    fitted = Selector("histogram", "mrmr", n_features_to_select=25).fit(np.hstack([np.zeros((100, 3000)), X]), y)
    assert fitted.selected_.min() >= 3000


def test_the_trace_prints_and_marks_what_was_kept(mixed, capsys):
    fitted = Selector(verbose=True).fit(*mixed)
    frame = fitted.trace_.to_frame()
    assert frame.loc[frame["kept"], "name"].tolist() == fitted.selected_names_ == ["colour", "signal"]
    assert "gain_se" in repr(fitted.trace_).splitlines()[0]
    printed = capsys.readouterr()
    assert "picks" in printed.err
    assert not printed.out


def test_mutual_information_joins_and_conditions():
    rng = np.random.default_rng(0)
    a, b = rng.choice(["x", "y"], (2, 2000))
    for estimator in ESTIMATORS:
        # Only one of the predictive estimator's two models can learn XOR.
        full = (
            pytest.approx(np.log(2) / 2, abs=0.03) if estimator == "predictive" else pytest.approx(np.log(2), abs=0.005)
        )
        assert mutual_information(a, a == b, estimator=estimator) == pytest.approx(0, abs=0.005)
        assert mutual_information(np.column_stack([a, b]), a == b, estimator=estimator) == full
        assert mutual_information(a, a == b, given=b, estimator=estimator) == full
    with pytest.raises(InputError, match="2000 rows in X, 5 rows in given"):
        mutual_information(a, b, given=b[:5])


@pytest.mark.parametrize(
    ("estimator", "criterion"), [("knn", "phi_d"), ("neighborhood", "jmi"), ("histogram", "self_information")]
)
def test_a_quadratic_job_far_past_its_limit_is_refused(estimator, criterion, monkeypatch):
    monkeypatch.delattr("fsframe.fitting.fit.Information")  # so that any estimate would fail in another way
    X = np.random.default_rng(0).random((200_001, 8))
    with pytest.raises(InputError, match=r"at most .* rows.*quadratic"):
        Selector(estimator, criterion).fit(X, X[:, 0] > 0.5)


def test_madelon_gives_its_relevant_columns(real):
    assert {j + 1 for j in Selector(n_features_to_select=8).fit(*real("madelon")).selected_} <= MADELON


def test_fits_from_several_threads_agree():
    X, y, text = awkward(1500)
    with ThreadPoolExecutor(4) as pool:
        traces = list(pool.map(lambda e: Selector(e, categorical=text).fit(X, y).trace_, ESTIMATORS * 3))
    assert traces == traces[: len(ESTIMATORS)] * 3


def test_worker_processes_keep_to_their_share_of_the_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(-1), thread_count(3)) == (1, 1, 3)


PROGRAM = """
import os, sys, numpy as np
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings
rng = np.random.default_rng(0)
X = rng.integers(0, 400, (1500, 70)) / rng.integers(1, 3, 70)
def picks(estimator):
    found = select(X, X[:, 0] + X[:, 1] > X[:, 2], Settings(estimator, n_jobs=2))
    return found.names, found.scores.tolist(), [step.information for step in found.trace]
print([picks(estimator) for estimator in sys.argv[1:]], flush=True)
if hasattr(os, "fork"):
    expected = picks(sys.argv[1])
    if not os.fork():
        os._exit(picks(sys.argv[1]) != expected)
    sys.exit(os.wait()[1] != 0)
"""


def test_results_hold_after_a_fork_without_a_cache_and_on_plain_instructions(tmp_path):
    shutil.copytree(Path(fsframe.__file__).parent, tmp_path / "fsframe", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [tmp_path, *(path for path in tmp_path.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()  # a file in the cache's place stops even the superuser
    nowhere = str(tmp_path / "__pycache__")
    bare = {"NUMBA_CPU_NAME": "generic", "HOME": nowhere, "XDG_CACHE_HOME": nowhere, "NUMBA_CACHE_DIR": nowhere}
    command = [sys.executable, "-c", PROGRAM, *ESTIMATORS]
    usual = subprocess.run(command, capture_output=True, text=True, check=True)
    plain = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path, env=os.environ | bare)
    assert plain.stdout == usual.stdout
    assert "'x0'" in usual.stdout


@pytest.mark.filterwarnings("ignore:Each of these classes")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(6))
def test_tiny_and_degenerate_tables_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        rows, is_classes = int(rng.choice([3, 4, 5, 8, 17, 33, 65])), rng.random() < 0.6
        y = np.append([0, 0, 1], rng.integers(0, rng.choice([2, 30]), rows - 3))
        columns = [tables.column(kind, y, rng) for kind in rng.choice(tables.KINDS, rng.integers(1, 7))]
        X = np.column_stack([c[0] for c in columns])
        X[rng.random(X.shape) < 0.05] = rng.choice([np.inf, -np.inf, 1e308, -1e308, 0])
        scale, criterion = str(rng.choice(["rank", "minmax", "std"])), str(rng.choice(registry.names("criterion")))
        estimator = [
            {"name": "knn", "scale": scale, "k": int(rng.choice([1, 3, 20]))},
            {"name": "histogram", "bins": int(rng.choice([2, 40])), "binning": str(rng.choice(["width", "quantile"]))},
            {"name": "neighborhood", "scale": scale},
        ][2 if registry.build("criterion", criterion).needs else rng.integers(3)]
        fitted = Selector(
            estimator,
            criterion if is_classes else "mcjmi",
            n_features_to_select=[X.shape[1], "auto"][rng.integers(2)],
            categorical=[c[1] for c in columns],
            task="classification" if is_classes else "regression",
        ).fit(scipy.sparse.csr_array(X) if rng.random() < 0.2 else X, y)
        assert np.isfinite([*fitted.scores_, *fitted.relevance_]).all()
        assert len(set(fitted.selected_)) == len(fitted.selected_) > 0
