"""Selector as scikit-learn's tools use it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import sklearn
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from fsframe import InputError, Selector

FRAMES = {"pandas": lambda X: X, "polars": pl.from_pandas, "pyarrow": pa.Table.from_pandas}
KEPT = ["signal", "town", "count", "gappy"]


@pytest.fixture(scope="module")
def wine():
    return load_wine(return_X_y=True, as_frame=True)


@pytest.fixture
def typed(mixed):
    X, y = mixed
    return X.astype({"signal": "float32", "town": "category", "count": "int8"}), y


def keeping():
    """Picks KEPT, in an order that is not the table's."""
    return Selector(n_features_to_select=len(KEPT), include=KEPT[::-1])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", ["knn", "histogram", "neighborhood"])
def test_scikit_learns_checks(estimator):
    why = "a weight says how much a row matters, not how often it was seen"
    declared = {f"check_sample_weight_equivalence_on_{kind}_data": why for kind in ("dense", "sparse")}
    results = check_estimator(Selector(estimator), expected_failed_checks=declared, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_a_pipeline_passes_on_the_picks(wine):
    pipeline = make_pipeline(Selector(n_features_to_select=3), GaussianNB()).fit(*wine)
    assert pipeline.score(*wine) > 0.9
    assert pipeline[-1].n_features_in_ == 3
    assert set(pipeline[:-1].get_feature_names_out()) == set(pipeline[0].selected_names_)


@pytest.mark.parametrize("estimator", ["knn", {"name": "knn"}, Selector().settings().estimator])
def test_nested_parameters_survive_clone_and_leave_the_original(estimator, wine):
    original = Selector(estimator).fit(*wine)
    changed = clone(clone(original).set_params(estimator__k=7))
    assert changed.get_params()["estimator__k"] == 7
    assert original.get_params()["estimator__k"] != 7
    with pytest.raises(NotFittedError):
        changed.transform(wine[0])
    assert not np.allclose(changed.fit(*wine).relevance_, original.relevance_)


@pytest.mark.parametrize("search", ["forward", {"name": "best_accuracy", "evaluator": "naive_bayes"}])
def test_a_fitted_selector_pickles_without_the_data(search):
    X = np.random.default_rng(0).normal(size=(8000, 4))
    selector = Selector("histogram", search=search, n_features_to_select=2).fit(X, X[:, 2] > 0)
    stored = pickle.dumps(selector)
    assert len(stored) < len(X) / 2  # too small for even a byte per row
    restored = pickle.loads(stored)
    assert restored.trace_ == selector.trace_
    np.testing.assert_array_equal(restored.transform(X), selector.transform(X))


def test_grid_search_in_worker_processes(wine):
    pipeline = make_pipeline(Selector(n_features_to_select=2), GaussianNB())
    grid = {"selector__criterion": ["ig", "mrmr"], "selector__estimator__k": [1, 20]}
    here, there = (
        GridSearchCV(pipeline, grid, cv=3, n_jobs=n_jobs, error_score="raise").fit(*wine).cv_results_
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(here["mean_test_score"], there["mean_test_score"])
    scores = there["mean_test_score"].reshape(2, 2)
    assert (scores[0] != scores[1]).any()
    assert (scores[:, 0] != scores[:, 1]).any()


def test_groups_reach_the_evaluator_by_metadata_routing():
    """Column 0 gives the group away, and with it the class, but only to folds that split a group."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 6)
    X, y = (groups + rng.normal(0, 0.01, 240))[:, None], groups % 2
    selector = Selector(search={"name": "best_accuracy", "evaluator": "knn"})
    pipeline = make_pipeline(selector, GaussianNB())
    with sklearn.config_context(enable_metadata_routing=True):
        folds = cross_validate(pipeline, X, y, cv=GroupKFold(4), params={"groups": groups}, return_estimator=True)
    assert max(fitted[0].trace_[0].accuracy for fitted in folds["estimator"]) < 0.75
    assert selector.fit(X, y).trace_[0].accuracy > 0.95


@pytest.mark.parametrize("library", FRAMES)
def test_frames_keep_their_container_and_types(library, typed):
    X, y = typed
    frame, expected = FRAMES[library](X), FRAMES[library](X[KEPT])
    selector = keeping()
    for result in (selector.fit_transform(frame, y), selector.transform(frame)):
        assert type(result) is type(expected)
        assert result.equals(expected)
        assert library == "pandas" or result.schema == expected.schema
    assert selector.selected_names_ == KEPT[::-1]
    assert selector.get_feature_names_out().tolist() == KEPT


@pytest.mark.parametrize("dtype", [np.float32, np.int16, bool])
@pytest.mark.parametrize(
    "container", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_array, scipy.sparse.coo_array]
)
def test_arrays_keep_their_container_and_type(container, dtype):
    values = np.random.default_rng(0).integers(0, 3, (200, 5)).astype(dtype)
    X = container(values)
    selector = Selector("histogram", n_features_to_select=2, include=[4])
    result = selector.fit_transform(X, values[:, 1] > 0)
    assert (type(result), result.dtype) == (type(X), X.dtype)
    np.testing.assert_array_equal(scipy.sparse.csr_array(result).toarray(), values[:, [1, 4]])
    assert selector.get_feature_names_out().tolist() == ["x1", "x4"]


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("library", FRAMES)
def test_set_output_converts_frames_with_their_types(library, output, typed):
    X, y = typed
    result = keeping().set_output(transform=output).fit_transform(FRAMES[library](X), y)
    assert type(result) is type(FRAMES[output](X))
    result = result if output == "pandas" else result.to_pandas()
    pd.testing.assert_frame_equal(result, X[KEPT], check_categorical=False)


def test_set_output_names_an_arrays_columns(wine):
    X, y = wine
    selector = Selector(n_features_to_select=2, include=[5, 1]).set_output(transform="pandas")
    result = selector.fit_transform(X.to_numpy(), y)
    pd.testing.assert_frame_equal(result, X.iloc[:, [1, 5]].set_axis(["x1", "x5"], axis=1))


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
def test_inverse_transform_puts_zeros_for_the_other_columns(container, wine):
    values = wine[0].to_numpy(copy=True)
    values[0] = np.nan
    selector = Selector(n_features_to_select=3).fit(values, wine[1])
    restored = selector.inverse_transform(selector.transform(container(values)))
    assert scipy.sparse.issparse(restored) == (container is not np.asarray)
    expected = np.where(selector.get_support(), values, 0)
    np.testing.assert_array_equal(scipy.sparse.csr_array(restored).toarray(), expected)
    with pytest.raises(InputError, match="13 columns, but 3 were selected"):
        selector.inverse_transform(container(values))


def test_inverse_transform_takes_text_and_gaps(typed):
    X, y = typed
    selector = keeping().fit(X, y)
    restored = pd.DataFrame(selector.inverse_transform(selector.transform(X)), columns=X.columns)
    pd.testing.assert_frame_equal(restored[KEPT].astype(X[KEPT].dtypes), X[KEPT])
    assert (restored["noise"] == 0).all()


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("columns", [KEPT, KEPT[::-1], ["extra", "gappy", "noise", "signal", "count", "town"]])
def test_transform_takes_the_kept_columns_by_name(columns, library, output, typed):
    X, y = typed
    selector = keeping().set_output(transform=output).fit(X, y)
    result = selector.transform(FRAMES[library](X.assign(extra=1)[columns]))
    result = result if isinstance(result, pd.DataFrame) else result.to_pandas()
    pd.testing.assert_frame_equal(result, X[KEPT], check_categorical=False)


def test_transform_takes_a_dask_frame_by_name(typed):
    X, y = typed
    lazy = pytest.importorskip("dask.dataframe").from_pandas(X[KEPT[::-1]].assign(extra=1), 2)
    pd.testing.assert_frame_equal(keeping().fit(X, y).transform(lazy).compute(), X[KEPT], check_categorical=False)


def test_labels_that_are_numbers_are_names_at_transform(wine):
    X = wine[0].set_axis(range(13), axis=1)
    selector = Selector(n_features_to_select=2, include=[5, 1]).fit(X, wine[1])
    pd.testing.assert_frame_equal(selector.transform(X.iloc[:, ::-1]), X[[1, 5]])


@pytest.mark.parametrize("library", FRAMES)
def test_a_missing_kept_column_is_named(library, mixed):
    X, y = mixed
    with pytest.raises(InputError, match="lacks 1 of the 4 kept columns: 'town'"):
        keeping().fit(X, y).transform(FRAMES[library](X.rename(columns={"town": "city"})))


def test_only_a_kept_name_must_be_unique_at_transform(mixed):
    X, y = mixed
    selector = keeping().fit(X, y)
    assert selector.transform(X[[*KEPT, "noise", "noise"]]).equals(X[KEPT])
    with pytest.raises(InputError, match="Duplicate names: 'town'"):
        selector.transform(X[[*KEPT, "town"]])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X: X.rename(columns={"town": "city"}), "unseen at fit time:\n- city\n.*missing:\n- town"),
        (lambda X: X.drop(columns="noise"), "missing:\n- noise"),
        (lambda X: X.iloc[:, ::-1], "same order"),
    ],
)
def test_a_later_batch_needs_all_columns(change, cause, mixed):
    X, y = mixed
    with pytest.raises(InputError, match=cause):
        keeping().partial_fit(X, y).partial_fit(change(X), y)


@pytest.mark.filterwarnings("ignore:The search found that nothing")
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("container", [*FRAMES.values(), np.asarray])
def test_a_selection_of_no_columns_keeps_the_rows(container, output):
    X, y = pd.DataFrame({"a": [0.0, 0, 1, 1] * 25, "b": [0.0] * 48 + [1] * 52}), [0, 1] * 50
    selector = Selector(search="all_relevant").set_output(transform=output)
    reduced = selector.fit_transform(container(X), y)
    assert reduced.shape[1] == len(selector.get_feature_names_out()) == 0
    if output != "polars" and container is not FRAMES["polars"]:  # older polars has no rows without a column
        assert reduced.shape[0] == 100
    assert np.array_equal(selector.inverse_transform(np.empty((100, 0))), np.zeros((100, 2)))


def test_another_width_at_transform(mixed):
    with pytest.raises(InputError, match="X has 5 features, but Selector is expecting 6"):
        keeping().fit(*mixed).transform(np.zeros((3, 5)))
