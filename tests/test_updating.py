import pickle

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fsframe import Estimator, InputError, Selector
from fsframe.fitting.memory import settings_key
from fsframe.table import take_rows

MINMAX = {"name": "neighborhood", "scale": "minmax"}


def grown(selector, X, y, ends):
    """Feed batches, checking each against a fresh fit. Returns the first step's notes."""
    notes = []
    for start, end in zip([0, *ends], ends, strict=False):
        selector.partial_fit(take_rows(X, np.arange(start, end)), y[start:end])
        fresh = Selector(**selector.get_params(deep=False)).fit(take_rows(X, np.arange(end)), y[:end])
        assert selector.selected_names_ == fresh.selected_names_
        assert selector.scores_ == pytest.approx(fresh.scores_, abs=1e-10)
        assert selector.relevance_ == pytest.approx(fresh.relevance_, abs=1e-10)
        assert selector.column_kinds_ == fresh.column_kinds_
        notes.append("reused" if "reused earlier" in (note := selector.trace_[0].note or "") else note.split(" ")[1:2])
    return notes[1:]


def numbers(seed=0, rows=900, width=70):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, rows)
    X = np.clip(rng.normal(size=(rows, width)) + y[:, None] * rng.random(width) ** 4, -1.5, 2)
    return np.where(rng.random(X.shape) < 0.05, np.nan, X), y


@pytest.mark.parametrize("criterion", ["mcjmi", "jmi", "mrmr", "cmim", "disr", "nmifs", "phi_d"])
@pytest.mark.parametrize(
    ("estimator", "categorical"),
    [
        ("histogram", "all"),
        ({"name": "histogram", "bins": [-1, 0, 1]}, None),
        (MINMAX, None),
        (MINMAX | {"join": "intersection"}, [0, 1]),
    ],
)
def test_reused_counts_give_the_fresh_selection(estimator, categorical, criterion):
    X, y = numbers()
    X = X.round() if categorical else X
    selector = Selector(estimator, criterion, n_features_to_select=6, categorical=categorical)
    assert grown(selector, X, y, [800, 809, 810, 900]) == ["reused"] * 3


@pytest.mark.parametrize("estimator", ["knn", "histogram", "neighborhood"])
def test_it_refits_and_says_so_where_counts_would_move(estimator):
    assert grown(Selector(estimator), *numbers(), [500, 900]) == [["could"]]


def test_a_wider_range_voids_the_counts_once():
    X, y = numbers()
    X = X.round()
    X[805, 3] = 9
    assert grown(Selector(MINMAX, "jmi"), X, y, [800, 810, 900]) == [["could"], "reused"]


@pytest.mark.filterwarnings("ignore:Each of these classes")
@pytest.mark.parametrize(("estimator", "criterion"), [("histogram", "mcjmi"), ("histogram", "mrmr"), (MINMAX, "jmi")])
@pytest.mark.parametrize("convert", [lambda f: f, pl.from_pandas, lambda f: f.to_numpy(object)])
def test_new_levels_classes_and_gaps_reuse_the_counts(convert, estimator, criterion):
    X, y = numbers(rows=2600, width=9)
    X = pd.DataFrame(np.nan_to_num(X) > 0).map(lambda v: f"m{v}").add_prefix("c").assign(flag=True)
    for step, level in enumerate(["zinc", "amber", None, "mG", "amber", "zz"]):
        X.iloc[2000 + 100 * step : 2020 + 100 * step, :9] = level
    X.loc[2450, "flag"], y[2150:2170], y[2350] = False, -1, 7
    selector = Selector(estimator, criterion, n_features_to_select=5)
    assert grown(selector, convert(X), y, range(2000, 2601, 100)) == ["reused"] * 6


def test_a_refused_batch_with_a_new_level_changes_nothing():
    X, y = numbers(rows=2600, width=9)
    X = pd.DataFrame(X > 0).map(lambda v: f"m{v}").add_prefix("c")
    selector = Selector("histogram", n_features_to_select=5).partial_fit(X[:2500], y[:2500])
    selector = pickle.loads(pickle.dumps(selector))
    with pytest.raises(InputError):
        selector.partial_fit(X[:10].replace("mTrue", "mG"), y[:9])
    X[2500:2530] = "mG"
    fresh = Selector("histogram", n_features_to_select=5).fit(X, y)
    assert selector.partial_fit(X[2500:2550], y[2500:2550]).partial_fit(X[2550:], y[2550:]).scores_ == pytest.approx(
        fresh.scores_, abs=1e-10
    )


def test_huge_keys_and_too_many_levels_give_the_fresh_selection():
    X, y = numbers(width=4)
    X = np.nan_to_num(X).round().astype(np.int64)
    X[:, 0] += 2**60
    X[850, 0], X[600:, 1] = 2**60 - 9, np.arange(300)
    grown(Selector("histogram", "jmi", categorical="all"), X, y, [500, 600, 700, 860, 900])


@pytest.mark.filterwarnings("ignore:Each of these classes")
@pytest.mark.parametrize("estimator", ["histogram", MINMAX])
@pytest.mark.parametrize(
    "convert", [lambda f: f, pl.from_pandas, lambda f: pa.Table.from_pandas(f), lambda f: f.to_numpy(object)]
)
def test_new_categories_classes_and_dates(mixed, convert, estimator):
    X, y = mixed
    X["day"] = pd.Timestamp("2020-01-01").as_unit("ns") + pd.to_timedelta(np.arange(300) % 50 * X["count"], "D")
    X.loc[:99, "gappy"] = np.nan
    X.loc[[150, 190, 230], "colour"] = ["zinc", "yellow", "amber"]
    X.loc[260, "day"] = pd.Timestamp("2001-01-01")
    y[200:215] = "maybe"
    grown(
        Selector(estimator, "jmi", n_features_to_select=5),
        convert(X),
        y.to_numpy(),
        [100, 140, 160, 195, 220, 250, 270, 300],
    )


def test_text_frames_reuse_counts_and_sparse_rows_stack():
    X, y = numbers(width=8)
    words = pd.DataFrame(np.sign(X)).map(lambda v: None if v != v else f"w{v}").add_prefix("c")
    assert grown(Selector("histogram", n_features_to_select=4), words, y, [300, 310, 900]) == ["reused"] * 2
    grown(
        Selector("histogram", n_features_to_select=4),
        scipy.sparse.csr_array(np.nan_to_num(X).clip(1) - 1),
        y,
        [300, 900],
    )


def test_a_column_that_grows_into_a_copy_is_passed_over():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    X = np.column_stack([x, np.where(np.arange(3000) < 50, x + rng.normal(size=3000), x), rng.normal(size=3000)])
    selector = Selector({"name": "histogram", "bins": [-1, 0, 1]}, "ig", n_features_to_select=2)
    grown(selector, X, x + rng.normal(size=3000) / 3 > 0, [50, 100, 200, 400, 3000])
    assert 2 in selector.selected_


def test_a_refused_batch_loses_nothing_and_buffers_may_be_reused():
    X, y = numbers()
    selector, buffer = Selector(MINMAX, "jmi", n_features_to_select=4), X[:500].copy()
    selector.partial_fit(buffer, y[:500])
    buffer[:] = 0
    for bad in [(X[500:], y[501:]), (X[500:, 1:], y[500:]), (X[500:], np.full(400, np.nan))]:
        with pytest.raises(InputError):
            selector.partial_fit(*bad)
    selector = pickle.loads(pickle.dumps(selector)).partial_fit(X[500:], y[500:])
    assert selector.scores_ == pytest.approx(Selector(MINMAX, "jmi", n_features_to_select=4).fit(X, y).scores_)


def test_partial_fit_after_fit_starts_anew_and_says_so():
    X, y = numbers()
    selector = Selector(n_features_to_select=3).partial_fit(X[:100], y[:100]).fit(X[:500], y[:500])
    with pytest.warns(UserWarning, match="starts anew"):
        selector.partial_fit(X[500:], y[500:])
    assert selector.scores_.tolist() == Selector(n_features_to_select=3).fit(X[500:], y[500:]).scores_.tolist()


ASKED = []


@attrs.frozen
class Counting(Estimator):
    name = "counting"

    def mutual_information(self, columns, target):
        if ASKED.count("stop") == 1 and len(ASKED) > 200:
            ASKED.remove("stop")
            raise KeyboardInterrupt
        ASKED.append(tuple(np.nansum(column.values) for column in columns))
        return abs(np.corrcoef(np.nansum([column.values for column in columns], axis=0), target.values)[0, 1])


@pytest.mark.parametrize("criterion", ["mcjmi", "jmi", "phi_d"])
def test_warm_start_continues_without_asking_again(criterion):
    X, y = numbers()
    ASKED.clear()
    selector = Selector(Counting(), criterion, n_features_to_select=5, warm_start=True, n_jobs=1).fit(X, y)
    selector = pickle.loads(pickle.dumps(selector)).set_params(n_features_to_select=9).fit(X, y)
    assert len(set(ASKED)) == len(ASKED)
    assert len(pickle.dumps(selector)) < X.nbytes / 10
    fresh = Selector(Counting(), criterion, n_features_to_select=9).fit(X, y)
    assert selector.trace_ == fresh.trace_


def test_warm_start_resumes_an_interrupted_search():
    X, y = numbers()
    ASKED[:] = ["stop"]
    selector = Selector(Counting(), "jmi", n_features_to_select=5, warm_start=True, n_jobs=1)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, y)
    ASKED.clear()
    selector.fit(X, y)
    assert len(ASKED) == 68 + 67 + 66
    assert selector.trace_ == Selector(Counting(), "jmi", n_features_to_select=5).fit(X, y).trace_


def test_warm_start_notices_other_data_or_settings():
    X, y = numbers()
    selector = Selector(n_features_to_select=3, warm_start=True).fit(X, y)
    X[700, 69] += 1
    for change in ({}, {"estimator__k": 5}, {"exclude": selector.selected_[:1]}):
        with pytest.warns(UserWarning, match="began anew"):
            selector.set_params(**change).fit(X, y)
        assert selector.trace_ == Selector(**selector.get_params(deep=False)).fit(X, y).trace_


def test_a_grid_over_counts_ranks_each_fold_once():
    X, y = numbers()
    ASKED.clear()
    pipeline = make_pipeline(Selector(Counting(), "jmi", warm_start=True, n_jobs=1), DummyClassifier())
    GridSearchCV(pipeline, {"selector__n_features_to_select": [2, 3, 1]}, cv=3, refit=False).fit(X, y)
    assert len(ASKED) == 3 * (70 + 69 + 68)


def test_warm_start_tells_apart_models_that_print_alike():
    def key(changed):
        models = [(f"m{i}", DummyClassifier(random_state=int(i == changed))) for i in range(40)]
        return settings_key(
            Selector(search={"name": "best_accuracy", "evaluator": VotingClassifier(models)}).settings()
        )

    assert key(35) == key(35) != key(36)
