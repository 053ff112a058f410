"""Weights, several targets, survival and column groups in the evaluators, their searches and `compare`."""

import attrs
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fsframe import Evaluator, InputError, Selector, compare
from fsframe.components.registry import build
from fsframe.evaluators.concordance import concordance
from fsframe.evaluators.native_threads import one_native_thread
from fsframe.evaluators.split import Split
from fsframe.study import jobs
from fsframe.table import as_table
from fsframe.table.targets import read_target
from tests.tables import DESIGNS, study

QUICK = {"evaluators": "linear", "cv": 3, "picks": 2, "n_jobs": 1}


def halves(X, y, weights=None):
    fold = np.arange(0, len(X), 2), np.arange(1, len(X), 2)
    return Split.of(as_table(X).column, read_target(y, len(X)), fold, 0, weights)


def searching(name, **evaluator):
    return {"name": name, "patience": 2, "evaluator": {"name": "linear", "cv": 3} | evaluator}


@attrs.frozen
class OwnScore(Evaluator):
    name = "own"

    def score(self, split, columns):
        train, test = split.matrices(columns, "none")
        return LogisticRegression().fit(train, split.y_train).score(test, split.y_test)


@pytest.fixture(autouse=True)
def as_in_a_search():
    with one_native_thread():
        yield


@pytest.fixture(scope="module")
def rare():
    """5% positives, which the first four columns drive."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 8))
    risk = X[:, :4].sum(axis=1) + rng.logistic(size=1200)
    return X, risk > np.quantile(risk, 0.95)


def test_the_default_score_tells_subsets_apart_under_imbalance(rare):
    selector = Selector(search={"name": "best_accuracy", "patience": 2}).fit(*rare)
    assert {0, 1, 2, 3} <= set(selector.selected_)
    assert any("ROC AUC" in note for note in selector.notes_)
    assert compare(*rare, ["jmi"], picks=6, n_jobs=1).summary["best_picks"].item() >= 4


def test_folds_of_one_row_are_scored_by_accuracy():
    X, y, *_ = study("plain", 30)
    found = compare(X, y, ["ig"], **QUICK | {"cv": LeaveOneOut(), "picks": 1, "evaluators": "naive_bayes"})
    assert (found.metric, set(found.scores["score"])) == ("accuracy", {0, 1})


def test_concordance_follows_its_definition():
    rng = np.random.default_rng(0)
    (risks, times), events, weights = rng.integers(0, 8, (2, 60)) * 1.0, rng.random(60) < 0.6, rng.random(60)
    outlasts = (times[:, None] < times) | ((times[:, None] == times) & ~events)
    pairs = outlasts * (events * weights)[:, None] * weights
    expected = (pairs * (1 + np.sign(risks[:, None] - risks)) / 2).sum() / pairs.sum()
    assert concordance(risks, times, events, weights) == pytest.approx(expected)
    assert np.isnan(concordance(risks, times, events & False, None))


@pytest.mark.parametrize("scoring", [None, "accuracy", "f1"])
@pytest.mark.parametrize(
    ("spec", "model"),
    [
        ({"name": "linear"}, LogisticRegression()),
        ({"name": "naive_bayes"}, GaussianNB()),
        ({"model": make_pipeline("passthrough", LogisticRegression())}, LogisticRegression()),
    ],
)
def test_weights_reach_the_model_and_the_score(spec, model, scoring):
    X, y, *_ = study("plain")
    weights = np.random.default_rng(1).lognormal(size=len(y))
    inputs = StandardScaler().fit(X[::2]).transform(X)
    model.fit(inputs[::2], y[::2], sample_weight=weights[::2] / weights[::2].mean())
    expected = get_scorer(scoring or "roc_auc")(model, inputs[1::2], y[1::2], sample_weight=weights[1::2])
    with sklearn.config_context(enable_metadata_routing=True):
        found = build("evaluator", spec | {"scoring": scoring}).mean_score(halves(X, y, 7 * weights), range(6))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    "spec",
    [
        *("svm", "knn", "knn_nb", {"name": "forest", "trees": 5}, {"name": "boosted", "trees": 10}),
        {"name": "linear", "max_rows": 100},
        {"name": "linear", "scoring": lambda model, X, y: model.score(X, y)},
        {"name": "linear", "scoring": make_scorer(lambda y, guess: np.mean(y == guess))},
        OwnScore(),
    ],
)
def test_every_evaluator_follows_the_heavy_rows(spec):
    rng = np.random.default_rng(0)
    x, is_heavy = rng.normal(size=(900, 1)), rng.random(900) < 0.3
    y = (x[:, 0] > 0) == is_heavy  # the many light rows say the opposite
    evaluator = build("evaluator", spec)
    assert evaluator.mean_score(halves(x, y, np.where(is_heavy, 1000.0, 1)), [0]) > 0.93
    assert evaluator.mean_score(halves(x, y), [0]) < 0.8


def test_class_weight_equals_its_sample_weight():
    X, y, *_ = study("plain")
    search, weights = searching("best_accuracy", scoring="accuracy"), 1 + 4 * y

    def curve(selector):
        return [step.accuracy for step in selector.trace_[:2]]

    by_class = curve(Selector(search=search, class_weight={1: 5}).fit(X, y))
    assert by_class == pytest.approx(curve(Selector(search=search).fit(X, y, sample_weight=weights)))
    assert by_class != pytest.approx(curve(Selector(search=search).fit(X, y)))
    design = QUICK | {"evaluators": search["evaluator"], "cv": KFold(3)}
    shared = compare(X, y, ["ig"], settings={"class_weight": {1: 5}}, **design).scores
    pd.testing.assert_frame_equal(shared, compare(X, y, ["ig"], sample_weight=weights, **design).scores)


def test_several_targets_get_their_mean_score():
    X, y, *_ = study("several")
    evaluator = build("evaluator", "linear")
    apart = [evaluator.score(halves(X, y[name]), [1, 3]) for name in y]
    assert evaluator.mean_score(halves(X, y), [1, 3]) == pytest.approx(np.mean(apart))
    assert evaluator.metric(read_target(y, len(y))) == "mean ROC AUC and R²"


@pytest.mark.parametrize("spec", ["linear", "svm", {"name": "knn", "k": 25}, {"name": "boosted", "trees": 20}, Ridge()])
def test_survival_is_scored_by_concordance_and_not_by_the_censoring(spec):
    split, evaluator = halves(*study("survival", 1000)[:2]), build("evaluator", spec)
    assert evaluator.mean_score(split, [1, 3]) > 0.75
    assert evaluator.mean_score(split, [0]) == pytest.approx(0.5, abs=0.06)
    assert evaluator.mean_score(split, []) == 0.5


def test_a_survival_model_gets_events_and_times():
    class EarlyEvents:
        def fit(self, X, y):
            self.direction = X[y["event"] & (y["time"] < np.median(y["time"]))].mean(axis=0)
            return self

        def predict(self, X):
            return X @ self.direction

    assert build("evaluator", EarlyEvents()).mean_score(halves(*study("survival")[:2]), [1, 3]) > 0.75


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("search", ["best_accuracy", "shortlist"])
def test_the_searches_take_every_design(search, design):
    X, y, per_row, settings = study(design)
    selector = Selector(search=searching(search), n_features_to_select=2, **settings).fit(X, y, **per_row)
    assert set(selector.selected_names_) == {"a", "b", *settings.get("column_groups", {}).get("pair", ())}
    assert len(selector.scores_) == 2
    assert selector.trace_[1].accuracy > selector.trace_[0].accuracy


@pytest.mark.parametrize("design", DESIGNS)
def test_compare_equals_a_fit_on_each_training_part(design):
    X, y, per_row, settings = study(design)
    folds = [(np.flatnonzero(np.arange(240) % 4 != j), np.flatnonzero(np.arange(240) % 4 == j)) for j in range(2)]
    found = compare(X, y, ["mcjmi"], settings=settings, **per_row, **QUICK | {"cv": folds, "picks": 4})
    for (train, _), selected in zip(folds, found.fits["selected"], strict=True):
        own = {name: values[train] for name, values in per_row.items()}
        labels = y.iloc[train] if hasattr(y, "iloc") else y[train]
        assert (
            Selector(n_features_to_select=4, **settings).fit(X.iloc[train], labels, **own).selected_names_ == selected
        )
    assert found.summary["kept"].item() == 4
    assert found.curves["score"][1] > found.curves["score"][0] + 0.03
    by_name = compare({"t": (X, y, per_row)}, methods="mcjmi", settings=settings, **QUICK | {"cv": folds, "picks": 4})
    assert by_name.scores["score"].tolist() == found.scores["score"].tolist()


def test_compare_counts_a_group_of_columns_once():
    X, y, _, settings = study("column_groups")
    found = compare(X, y, ["mcjmi"], settings=settings, **QUICK | {"picks": "all"})
    places = found.frequency.set_index("column")["place"]
    assert (found.summary["kept"].item(), places["a"]) == (5, places["n4"])


def test_compare_holds_out_stretches_of_time():
    rng = np.random.default_rng(0)
    X, y, order = rng.normal(size=(300, 3)).cumsum(axis=0), rng.normal(size=300).cumsum(), rng.permutation(300)
    design = QUICK | {"evaluators": "knn", "picks": 3}
    assert compare(X[order], y[order], "ig", **design).baseline["score"].item() > 0.7
    assert compare(X[order], y[order], "ig", time=order, **design).baseline["score"].item() < 0


def test_compare_takes_two_groups_and_keeps_designs_apart_in_its_archive(tmp_path):
    X, y, per_row, _ = study("sample_weight")
    assert compare(X, y, "ig", groups=np.arange(240) % 2, **QUICK).summary["best"].item() > 0.8
    for arguments in ({}, {"sample_weight": per_row["sample_weight"] + 1}):
        design = QUICK | arguments | {"cv": KFold(2), "methods": ["ig", SelectKBest(k=2)]}
        pd.testing.assert_frame_equal(compare(X, y, resume=tmp_path, **design).scores, compare(X, y, **design).scores)


def test_compare_scores_a_method_that_keeps_nothing():
    X, y, *_ = study("plain")
    found = compare(X[["n1", "n2"]], y, [{"search": "all_relevant"}], **QUICK | {"picks": "auto"})
    assert found.summary[["kept", "kept_score"]].to_numpy().tolist() == [[0, 0.5]]


@pytest.mark.parametrize(
    ("design", "arguments", "message"),
    [
        ("survival", {"evaluators": "naive_bayes"}, "needs classification, but the task is survival"),
        ("survival", {"evaluators": {"name": "linear", "scoring": "r2"}}, "scored by concordance"),
        ("survival", {"evaluators": OwnScore()}, "score of its own"),
        ("survival", {"methods": [SelectKBest()]}, "takes one target"),
        ("several", {"evaluators": "knn_nb"}, "needs classification"),
        ("several", {"evaluators": {"name": "linear", "scoring": "f1"}}, "both classes and quantities"),
        ("several", {"methods": [Selector(class_weight="balanced")]}, "class_weight needs classes"),
        ("sample_weight", {"methods": ["ig", "lw"]}, "sample_weight cannot apply"),
        ("time", {"repeats": 2}, "repeats cannot apply"),
        ("plain", {"settings": {"column_groups": {"g": ["a", "b"], "h": ["b"]}}}, "overlap"),
    ],
)
def test_compare_refuses_before_any_work(design, arguments, message, monkeypatch):
    monkeypatch.delattr(jobs, "rank")
    X, y, per_row, _ = study(design)
    with pytest.raises(InputError, match=message):
        compare(X, y, **per_row, **QUICK | arguments)


@pytest.mark.parametrize("per_row", [{"time": np.arange(240)}, {"groups": np.arange(240) % 4}])
def test_a_real_column_is_relevant_within_stretches_and_few_groups(per_row):
    X, y, *_ = study("plain")
    assert Selector("histogram", "ig", n_features_to_select=1).fit(X, y, **per_row).relevance_[1] > 0.05
