import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fsframe import InputError, Selector
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings

SEARCHES = ["best_accuracy", "shortlist"]


def fit(X, y, search, groups=None, **settings):
    return select(X, y, Settings(search=search, **settings), groups=groups)


def accuracies(selection):
    return [step.accuracy for step in selection.trace]


@pytest.fixture(scope="module")
def wine():
    return load_wine(return_X_y=True)


def test_the_curve_is_the_cross_validation_of_each_prefix(wine):
    X, y = wine
    cv = StratifiedKFold(3)
    evaluator = {"name": "svm", "cv": cv, "scoring": "accuracy"}
    found = fit(X, y, {"name": "best_accuracy", "patience": None, "evaluator": evaluator})
    order = list(fit(X, y, "forward", n_features_to_select=13).selected)
    model = make_pipeline(StandardScaler(), SVC())
    expected = [cross_val_score(model, X[:, order[:size]], y, cv=cv).mean() for size in range(1, 14)]
    assert accuracies(found) == pytest.approx(expected)
    assert list(found.selected) == order[: np.argmax(np.round(expected, 12)) + 1]
    assert any("optimistic" in note for note in found.notes)


def test_patience_and_the_one_standard_error_rule(wine):
    best = fit(*wine, {"name": "best_accuracy", "patience": 2})
    assert len(best.trace) == len(best.selected) + 2
    lean = fit(*wine, {"name": "best_accuracy", "patience": 2, "rule": "one_se"})
    peak = best.trace[len(best.selected) - 1]
    near = np.array(accuracies(best)) >= peak.accuracy - peak.accuracy_se
    assert len(lean.selected) == np.argmax(near) + 1


def test_the_count_is_a_ceiling_for_best_accuracy_and_exact_for_shortlist(mixed):
    X, y = mixed
    X = X.assign(perfect=y)
    found = fit(X, y, "best_accuracy", n_features_to_select=3)
    assert (list(found.names), len(found.trace)) == (["perfect"], 3)
    assert len(fit(X, y, "shortlist", n_features_to_select=3).selected) == 3
    assert list(fit(X, y, "shortlist").names) == ["perfect"]


def test_a_full_shortlist_is_sequential_selection(wine):
    X, y = wine[0][:, :6], wine[1]
    cv = StratifiedKFold(3)
    search = {"name": "shortlist", "size": 6, "evaluator": {"model": GaussianNB(), "cv": cv, "scoring": "accuracy"}}
    expected = SequentialFeatureSelector(GaussianNB(), n_features_to_select=2, cv=cv).fit(X, y)
    found = fit(X, y, search, n_features_to_select=2)
    assert sorted(found.selected) == expected.get_support(indices=True).tolist()


def test_a_shortlist_of_one_is_forward_selection(wine):
    one = fit(*wine, {"name": "shortlist", "size": 1}, n_features_to_select=5)
    assert list(one.selected) == list(fit(*wine, "forward", n_features_to_select=5).selected)


@pytest.mark.parametrize("search", SEARCHES)
def test_threads_and_row_order_change_nothing(search, mixed):
    X, y = mixed
    order = np.random.default_rng(3).permutation(len(y))
    spec = {"name": search, "evaluator": "knn_nb"}
    one, other = fit(X, y, spec, n_jobs=1), fit(X.iloc[order], y.iloc[order], spec, n_jobs=3)
    assert accuracies(one) == accuracies(other)
    assert set(one.names[:2]) <= {"signal", "colour"}


@pytest.mark.parametrize("search", SEARCHES)
def test_included_columns_stay(search, mixed):
    assert list(fit(*mixed, search, include=["signal", "noise", "town"]).names[:3]) == [
        "signal",
        "noise",
        "town",
    ]


@pytest.mark.parametrize("search", SEARCHES)
def test_groups_reach_the_folds(search):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 5)
    X, y = rng.normal(size=(40, 1))[groups] + rng.normal(size=(200, 1)) / 1e4, groups % 2
    spec = {"name": search, "evaluator": "knn"}
    assert accuracies(fit(X, y, spec))[0] > 0.9
    assert accuracies(fit(X, y, spec, groups))[0] < 0.7


@pytest.mark.parametrize("search", SEARCHES)
def test_regression(search, mixed):
    X, _ = mixed
    y = 3 * X["signal"] + X["noise"]
    assert list(fit(X, y, {"name": search, "evaluator": Ridge()}).names[:2]) == ["signal", "noise"]
    for evaluator in ("naive_bayes", LogisticRegression()):
        with pytest.raises(InputError, match="needs classification"):
            fit(X, y, {"name": search, "evaluator": evaluator})


@pytest.mark.parametrize("search", SEARCHES)
def test_a_table_of_constants_keeps_one(search):
    assert len(fit(np.ones((20, 3)), np.arange(20) % 2, search).selected) == 1


@pytest.mark.parametrize("search", SEARCHES)
def test_a_row_number_is_not_kept_for_its_accuracy(search):
    y = np.repeat([0, 1], 50)
    X = pd.DataFrame({"row": np.arange(100), "weak": y + np.random.default_rng(0).normal(size=100)})
    assert list(fit(X, y, {"name": search, "patience": None}).names) == ["weak"]


def test_given_folds_keep_their_meaning_when_copied_rows_are_merged(mixed):
    X, y = mixed
    rows = np.repeat(np.arange(len(y)), 2)

    def accuracies(X, y):
        half = len(y) // 2
        evaluator = {"name": "naive_bayes", "cv": [(np.arange(half), np.arange(half, len(y)))]}
        return [
            step.accuracy
            for step in Selector(search={"name": "best_accuracy", "evaluator": evaluator}).fit(X, y).trace_
        ]

    assert accuracies(X.iloc[rows], y.iloc[rows]) == accuracies(X, y)
