"""Study designs in pipelines, `partial_fit`, `warm_start` and configs."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sklearn
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline

from fsframe import InputError, Selector
from fsframe.table.targets import as_records
from tests.tables import DESIGNS, study

COUNTING = {"estimator": {"name": "histogram", "bins": [-1, 0, 1]}, "criterion": "jmi", "n_features_to_select": 3}


def part(rows, X, y, per_row):
    return {"X": X[rows], "y": y[rows], **{name: values[rows] for name, values in per_row.items()}}


def assert_same(one, other):
    assert (one.selected_names_, one.task_) == (other.selected_names_, other.task_)
    assert one.relevance_ == pytest.approx(other.relevance_, abs=1e-10)
    assert one.scores_ == pytest.approx(other.scores_, abs=1e-10)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("parts", [{}, COUNTING])
def test_batches_equal_a_fresh_fit_also_through_a_pickle(design, parts):
    X, y, per_row, settings = study(design)
    selector = Selector(**parts, **settings).partial_fit(**part(slice(150), X, y, per_row))
    selector.partial_fit(**part(slice(150, 151), X, y, per_row))
    assert "reused earlier" not in " ".join(selector.notes_)
    for each in (pickle.loads(pickle.dumps(selector)), selector):
        each.partial_fit(**part(slice(151, None), X, y, per_row))
        assert_same(each, Selector(**parts, **settings).fit(X, y, **per_row))


def test_weights_that_are_equal_only_at_first():
    X, y, *_ = study("plain")
    weights, selector = np.where(X.index < 200, 2.0, X.index % 3), Selector(**COUNTING)
    for rows in (slice(150), slice(150, 200), slice(200, None)):
        selector.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    assert_same(selector, Selector(**COUNTING).fit(X, y, sample_weight=weights))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, pl.DataFrame])
def test_a_label_may_first_appear_in_a_later_batch(form):
    X, *_ = study("plain")
    Y = np.column_stack([(X["b"] + X["n1"] > 0) & (X.index >= 100), X["a"] + X["n2"] > 0]).astype(int)
    selector = Selector().partial_fit(X[:100], form(Y[:100])).partial_fit(X[100:], form(Y[100:]))
    assert_same(selector, Selector().fit(X, Y))


@pytest.mark.parametrize(
    ("design", "change", "message"),
    [
        ("groups", lambda batch: {"groups": None}, "groups must be given with every batch.*had it"),
        ("groups", lambda batch: {"time": np.arange(90)}, "time must be given with every batch.*had none"),
        ("time", lambda batch: {"time": np.arange(90)}, "time must hold dates or numbers"),
        ("sample_weight", lambda batch: {"sample_weight": -np.ones(90)}, "not negative"),
        ("several", lambda batch: {"y": batch["y"]["size"]}, "now holds one target"),
        ("several", lambda batch: {"y": batch["y"].iloc[:, ::-1]}, "same in every batch"),
        ("several", lambda batch: {"y": batch["y"][1:]}, "different lengths"),
        ("survival", lambda batch: {"y": batch["y"]["time"]}, "held the fields"),
        ("survival", lambda batch: {"y": batch["y"][1:]}, "different lengths"),
        ("survival", lambda batch: {"y": as_records(np.full(90, 2), np.ones(90))}, "must be true or 1"),
    ],
)
def test_a_batch_that_disagrees_is_refused_and_loses_nothing(design, change, message):
    X, y, per_row, _ = study(design)
    selector, last = Selector().partial_fit(**part(slice(150), X, y, per_row)), part(slice(150, None), X, y, per_row)
    with pytest.raises(InputError, match=message):
        selector.partial_fit(**last | change(last))
    assert_same(selector.partial_fit(**last), Selector().fit(X, y, **per_row))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.filterwarnings("error")
def test_a_warm_start_goes_on_and_a_config_repeats(design):
    X, y, per_row, settings = study(design)
    warm = Selector(n_features_to_select=1, warm_start=True, **settings).fit(X, y, **per_row)
    warm = pickle.loads(pickle.dumps(warm)).set_params(n_features_to_select=3).fit(X, y, **per_row)
    assert_same(warm, Selector.from_config(json.loads(json.dumps(warm.to_config()))).fit(X, y, **per_row))


def test_a_warm_start_tells_designs_apart():
    X, y, *_ = study("plain")
    codes, span = np.arange(240) % 40, X["a"].abs().to_numpy()
    fits = [
        {"y": y},
        {"y": y, "groups": codes},
        {"y": y, "time": codes},
        {"y": np.column_stack([y, codes + 0.0])},
        {"y": y, "sample_weight": codes + 1},
        {"y": y, "sample_weight": codes + 2},
        {"y": as_records(y.to_numpy(), span)},
        {"y": np.column_stack([span, y])},
    ]
    warm = Selector(warm_start=True, **COUNTING).fit(X, **fits[-1])
    for arguments in fits:
        with pytest.warns(UserWarning, match="began anew"):
            warm.fit(X, **arguments)
        assert_same(warm, Selector(**COUNTING).fit(X, **arguments))
    warm.set_params(column_groups={"g": ["a", "b"]})
    with pytest.warns(UserWarning, match="began anew"):
        warm.fit(X, **fits[-1])


def test_metadata_is_routed_through_a_pipeline_and_its_folds():
    X, y, *_ = study("plain")
    per_row = {name: study(name)[2][name] for name in ("groups", "time", "sample_weight")}
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        pipeline = make_pipeline(Selector(), model)
        found = cross_validate(
            pipeline, X, y, cv=GroupKFold(2), params=per_row, return_estimator=True, return_indices=True
        )
    for fitted, train in zip(found["estimator"], found["indices"]["train"], strict=True):
        own = {name: values[train] for name, values in per_row.items()}
        assert_same(fitted[0], Selector().fit(X.iloc[train], y[train], **own))


@pytest.mark.parametrize("design", ["several", "survival", "column_groups"])
def test_a_pipeline_passes_any_target_on(design):
    class Width(DummyRegressor):
        def fit(self, X, y):
            self.width_ = X.shape[1]
            return self

    X, y, _, settings = study(design)
    pipeline = make_pipeline(Selector(n_features_to_select=2, **settings), Width()).fit(X, y)
    assert pipeline[-1].width_ == 2 + len(settings)
    assert isinstance(pipeline[0].transform(X), pd.DataFrame)
