import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

from fsframe import InputError, Selector
from fsframe.components.registry import build
from fsframe.evaluators.base import Evaluator
from fsframe.evaluators.native_threads import one_native_thread
from fsframe.evaluators.neighbours import nearest
from fsframe.evaluators.split import Split
from fsframe.table import as_table, as_target
from tests.tables import view_of

BUILT_IN = ["svm", "naive_bayes", "knn", "knn_nb", "forest", {"name": "boosted", "trees": 10}, "linear"]


def checked(X, y):
    table = as_table(X)
    return table, as_target(y, table.n_rows)


def splits(X, y, cv=3, groups=None):
    table, target = checked(X, y)
    return [
        Split(table.column, target, *fold, 0)
        for fold in view_of(table, target, groups=groups).ordered_rows.folds(cv, 0)
    ]


def mean_score(spec, X, y, columns):
    return np.nanmean([build("evaluator", spec).score(split, columns) for split in splits(X, y)])


@pytest.mark.parametrize(
    ("spec", "model"),
    [
        ("svm", SVC()),
        ("knn", KNeighborsClassifier(3)),
        ("naive_bayes", GaussianNB()),
        ("linear", LogisticRegression()),
        (LogisticRegression(), LogisticRegression()),
    ],
)
def test_scores_equal_a_scikit_learn_pipeline(spec, model):
    X, y = load_wine(return_X_y=True)
    for split in splits(X, y, StratifiedKFold(3)):
        pipeline = make_pipeline(StandardScaler(), model).fit(X[split.train, :4], y[split.train])
        expected = pipeline.score(X[split.test, :4], y[split.test])
        evaluator = build("evaluator", spec)
        assert attrs.evolve(evaluator, scoring="accuracy").score(split, range(4)) == pytest.approx(expected)
        if hasattr(pipeline, "predict_proba"):
            expected = roc_auc_score(y[split.test], pipeline.predict_proba(X[split.test, :4]), multi_class="ovr")
            assert evaluator.score(split, range(4)) == pytest.approx(expected)


@pytest.mark.parametrize(("n_train", "k"), [(1, 1), (70, 70), (500, 3), (10_001, 1)])
def test_the_nearest_rows(n_train, k):
    rng = np.random.default_rng(0)
    train, test = rng.normal(size=(n_train, 3)), rng.normal(size=(45, 3))
    expected = ((test[:, None] - train) ** 2).sum(axis=2).argsort(axis=1)[:, :k]
    np.testing.assert_array_equal(nearest(train, test, k), expected)


def test_naive_bayes_counts_categories():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    codes = (y[:, None] + rng.integers(0, 3, (300, 2))) % 4
    split = splits(codes.astype(str), y)[0]
    model, test = build("evaluator", "naive_bayes").fit(split, [0, 1])
    expected = CategoricalNB().fit(codes[split.train], y[split.train]).predict_proba(codes[split.test])
    np.testing.assert_allclose(model.predict_proba(test), expected)


def test_knn_nb_is_the_mean_of_the_two(mixed):
    parts = [mean_score(name, *mixed, [1, 3]) for name in ("knn", "naive_bayes")]
    assert mean_score("knn_nb", *mixed, [1, 3]) == pytest.approx(np.mean(parts))


@pytest.mark.parametrize("name", BUILT_IN)
def test_raw_columns_of_every_kind(name, mixed):
    X, y = mixed
    X = X.assign(
        key=[f"row{i}" for i in range(300)],
        empty=np.nan,
        constant=1.0,
        wild=np.resize([np.inf, -np.inf, 1e308, -1e308, 0.0], 300),
        telling_gaps=np.where(y == "yes", np.nan, X["noise"]),
    )
    assert mean_score(name, X, y, range(10)) > 0.75
    assert mean_score(name, X, y, [10]) > 0.95
    assert mean_score(name, X, y, [6, 7, 8]) < 0.6


@pytest.mark.parametrize("spec", ["svm", "knn", "forest", "boosted", "linear", Ridge()])
def test_regression_in_large_units(spec, mixed):
    X, _ = mixed
    assert mean_score(spec, X, 1e6 * X["signal"] + 1e5 * X["noise"], [1, 3]) > 0.9


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("y", [[0] * 19 + [1], [0] * 9 + [1] * 8 + [2, 2, 3]])
def test_classes_of_one_or_two_rows(name, y):
    X = np.array(y)[:, None] + np.random.default_rng(0).normal(size=(20, 1)) / 10
    evaluator = attrs.evolve(build("evaluator", name), scoring="accuracy")
    assert mean_score(evaluator, X, y, [0]) > 0.7
    assert mean_score(name, X, y, [0]) >= 0.5


def test_a_score_that_a_fold_cannot_define_is_nan():
    y = np.array([0] * 10 + [1] * 9 + [2])
    evaluator = build("evaluator", {"name": "naive_bayes", "scoring": "neg_log_loss"})
    assert np.isnan([evaluator.score(split, [0]) for split in splits(np.arange(20.0)[:, None], y)]).all()


def test_preparation_never_sees_the_test_rows(mixed):
    X, y = mixed
    table, target = checked(X, y)
    train, test = np.arange(200), np.arange(200, 300)
    altered = X.copy()
    altered.loc[test, ["signal", "gappy"]] *= 1000
    altered.loc[test, "town"] = "zz"
    before, after = (
        Split(t.column, target, train, test, 0).matrices(range(6), "std")[0] for t in (table, as_table(altered))
    )
    np.testing.assert_array_equal(before, after)


def test_levels_and_rows_are_capped():
    rng = np.random.default_rng(0)
    y = np.r_[np.arange(5999) % 2, 2]
    split = splits(pd.DataFrame({"code": rng.integers(0, 1000, 6000).astype(str)}), y, [(range(10, 6000), range(10))])[
        0
    ]
    assert split.matrices([0], "std")[0].shape == (5990, 64)
    assert np.bincount(split.capped(100).y_train).tolist() == [50, 50, 1]


def test_folds_are_stratified_and_ignore_row_order(mixed):
    X, y = mixed
    order = np.random.default_rng(1).permutation(300)
    straight, shuffled = splits(X, y, 5), splits(X.iloc[order], y.iloc[order], 5)
    assert sorted(np.concatenate([split.test for split in straight])) == list(range(300))
    assert np.ptp([split.y_test.sum() for split in straight]) <= 1
    for one, other in zip(straight, shuffled, strict=True):
        np.testing.assert_array_equal(one.train, order[other.train])


@pytest.mark.parametrize("cv", [4, 0.25, 100])
def test_groups_stay_together(cv, mixed):
    groups = np.array([f"patient {i % 20}" for i in range(300)])
    for split in splits(*mixed, cv, groups):
        assert len(split.test) == (15 if cv == 100 else 75)
        assert not set(groups[split.train]) & set(groups[split.test])


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (3, [1, 2], "one label for each"),
        (3, [1] * 300, "single label"),
        (KFold(3), np.arange(300) % 7, "both sides"),
        (KFold(301), None, "cannot split"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_impossible_folds(cv, groups, message, mixed):
    with pytest.raises(InputError, match=message):
        splits(*mixed, cv, groups)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"name": "svm", "cv": 1}, "evaluator.cv"),
        ({"name": "svm", "cv": "five"}, "evaluator.cv"),
        ({"name": "svm", "scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"name": "svm", "scoring": "neg_log_loss"}, "cannot give scoring"),
        (StandardScaler(), "fit and predict"),
    ],
)
def test_bad_settings(spec, message, mixed):
    with pytest.raises(InputError, match=message):
        mean_score(spec, *mixed, [1])


def test_a_users_model_is_cloned_seeded_and_kept_to_one_core(mixed):
    given = make_pipeline(RandomForestClassifier(3, n_jobs=-1))
    fitted = build("evaluator", given).fit(splits(*mixed)[0], [1])[0][-1]
    assert (fitted.random_state, fitted.n_jobs) == (0, 1)
    assert (given[-1].random_state, given[-1].n_jobs) == (None, -1)


def test_one_method_makes_an_evaluator(mixed):
    @attrs.frozen
    class Logistic(Evaluator):
        name = "logistic"

        def model(self, task):
            return LogisticRegression()

    assert mean_score(Logistic(scoring="roc_auc"), *mixed, range(6)) > 0.95


def test_registering_imports_nothing_heavy():
    code = (
        "import sys, fsframe.evaluators.builtin, fsframe.search.best_accuracy, fsframe.search.shortlist\n"
        "print([name for name in ('sklearn', 'pandas', 'scipy.sparse', 'scipy.stats') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("labels", [(1, 2), (2, 1), (-1, 1), (1.0, 5.0)])
@pytest.mark.parametrize("weighted", [False, True])
def test_numeric_labels_mean_what_they_do_in_scikit_learn(labels, weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = np.array(labels)[(X[:, 0] + rng.normal(size=300) > 1.2).astype(int)]
    model, cv = LogisticRegression(class_weight={1: 6} if weighted else None), StratifiedKFold(3)
    evaluator = build("evaluator", {"model": model, "scoring": "f1", "scale": "none"})
    found = splits(X, y, cv)
    expected = cross_val_score(model, X, y, cv=cv, scoring="f1")
    assert [evaluator.score(split, [0, 1]) for split in found] == pytest.approx(expected)
    assert set(found[0].y_train) == {0, 1}


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("columns", [[0], []])
@pytest.mark.parametrize(("labels", "seen"), [((3, 7), {3, 7}), (("a", "b"), {0, 1}), ((0.5, 1.5), {0, 1})])
def test_every_evaluator_predicts_in_the_scorers_labels(name, columns, labels, seen):
    def scorer(model, X, y):
        assert set(y) == set(model.classes_) == seen
        return np.mean(model.predict(X) == y)

    codes = np.arange(60) % 2
    split = splits(codes[:, None] * 1.0, pd.Categorical(np.array(labels)[codes]))[0]
    assert attrs.evolve(build("evaluator", name), scoring=scorer).score(split, columns) == (1 if columns else 0.5)


def test_a_generator_of_folds_serves_every_fit():
    X, y = load_wine(return_X_y=True)
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))

    def selector(cv):
        return Selector(
            search={"name": "best_accuracy", "evaluator": {"name": "knn", "cv": cv}}, n_features_to_select=2
        )

    expected, generated = selector(folds).fit(X, y).trace_, selector(fold for fold in folds)
    assert generated.fit(X, y).trace_ == generated.fit(X, y).trace_ == expected
    assert selector(iter(folds)).fit(X, y).trace_ == expected


def test_overlapping_fits_give_blas_its_threads_back():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    first, second, before = one_native_thread(), one_native_thread(), counts()
    if before == {1}:
        pytest.skip("BLAS has only one thread here")
    first.__enter__()
    with ThreadPoolExecutor(1) as other:
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert other.submit(counts).result() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert counts() == other.submit(counts).result() == before
