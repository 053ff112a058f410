import itertools
import json

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_iris, load_wine
from sklearn.feature_selection import RFE, SelectFpr, SelectFromModel, SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from fsframe import InputError, Selector, compare
from fsframe.study import jobs, statistics, workers

QUICK = {"evaluators": "naive_bayes", "cv": 3, "picks": 3, "n_jobs": 1}


def run(*arguments, **changes):
    return compare(*arguments, **QUICK | changes)


@pytest.fixture(scope="module")
def wine():
    return load_wine(return_X_y=True)


@pytest.fixture
def calls(monkeypatch):
    """The name of each job that runs."""
    seen = []
    for name in ("rank", "score"):
        job = getattr(jobs, name)
        monkeypatch.setattr(jobs, name, lambda *a, job=job, name=name: seen.append(name) or job(*a))
    return seen


def test_scores_equal_a_pipeline_refitted_for_each_count(wine, calls):
    cv = StratifiedKFold(3)
    found = run(*wine, ["jmi", SelectKBest(k=3)], cv=cv)
    assert calls.count("rank") == 6
    for row in found.curves.itertuples():
        ours = Selector(criterion="jmi", n_features_to_select=row.picks)
        pipeline = make_pipeline(ours if row.method == "jmi" else SelectKBest(k=row.picks), GaussianNB())
        expected = cross_val_score(pipeline, *wine, cv=cv, scoring="roc_auc_ovr")
        assert (row.score, row.std) == pytest.approx((expected.mean(), expected.std(ddof=1)))
    expected = cross_val_score(GaussianNB(), *wine, cv=cv, scoring="roc_auc_ovr")
    assert (found.baseline["score"].item(), found.metric) == (pytest.approx(expected.mean()), "ROC AUC")
    curve, row = found.curves["score"][:3], found.summary.iloc[0]
    assert (row["mean"], row["best"]) == pytest.approx((curve.mean(), curve.max()))
    assert row["best_share"] == (curve.argmax() + 1) / 13


def test_noise_scores_at_chance_unless_selection_sees_the_test_rows():
    X, y = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    methods, design = (
        ["ig", "mcjmi", SelectKBest()],
        {"evaluators": "knn_nb", "picks": 10, "cv": 5, "repeats": 2},
    )
    assert run(X, y, methods, **design).summary["mean"].between(0.38, 0.62).all()
    leaky = run(X, y, [SelectKBest()], held_out=False, **design)
    assert leaky.summary["mean"].item() > 0.7
    assert "optimistic" in repr(leaky)


def test_every_kind_of_method(mixed):
    methods = [
        "ig",
        "ig",
        {"criterion": "mrmr", "exclude": ["colour"]},
        Selector(search={"name": "best_accuracy", "evaluator": "naive_bayes"}),
        RFE(LogisticRegression(), n_features_to_select=2),
        SelectFromModel(LogisticRegression()),
        SequentialFeatureSelector(GaussianNB(), n_features_to_select=2, cv=2),
    ]
    found = run(*mixed, methods, picks="all")
    summary = found.summary.set_index("method")
    assert summary.index[:4].tolist() == ["ig", "ig #2", "mrmr", "mcjmi/best_accuracy"]
    assert summary["kept"][:3].tolist() == [6, 6, 5]
    assert (summary["kept_score"] > 0.8).all()
    assert summary["inner_score"].dropna().index.tolist() == ["mcjmi/best_accuracy"]
    assert found.curves.loc[found.curves["score"].isna(), ["method", "picks"]].to_numpy().tolist() == [
        ["SequentialFeatureSelector", 1]
    ]
    assert found.frequency.query("column == 'signal'")["frequency"].tolist() == [1.0] * 7


def test_keeping_no_column_scores_as_a_guess(wine):
    evaluators = ["naive_bayes", {"name": "naive_bayes", "scoring": "accuracy"}]
    found = run(*wine, [SelectFpr(alpha=0)], evaluators=evaluators).summary
    assert found["kept_score"].tolist() == pytest.approx([0.5, 71 / 178], abs=0.01)
    assert found["metric"].tolist() == ["ROC AUC", "accuracy"]


def test_containers_give_the_same_scores(wine):
    X, y = wine
    expected = run(X, y, ["jmi", SelectKBest(k=3)]).scores
    for table in (sparse.csr_array(X), pd.DataFrame(X), X.tolist()):
        pd.testing.assert_frame_equal(run(table, y, ["jmi", SelectKBest(k=3)]).scores, expected)


def test_a_large_sparse_table_is_compared_without_the_dense_baseline(tmp_path):
    X = sparse.random_array((2000, 30_000), density=0.001, rng=0).tolil()
    X[:1000, 7] = 1
    result = run(X, np.arange(2000) < 1000, "ig", settings={"estimator": "histogram"})
    assert result.summary["best"].item() > 0.99
    assert result.summary["all_columns"].isna().all()
    result.report(tmp_path / "report.html")


def test_groups_are_respected():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 5)
    X, y = rng.normal(size=(40, 3))[groups] + rng.normal(size=(200, 3)) / 1e4, groups % 2
    assert run(X, y, "ig", evaluators="knn").summary["mean"].item() > 0.85
    assert run({"one": (X, y, groups)}, methods="ig", evaluators="knn").summary["mean"].item() < 0.7


def test_regression_own_counts_and_rare_classes(mixed):
    X, y = mixed
    found = compare(X, X["signal"] * 2.5, ["mcjmi"], picks="auto", cv=2, n_jobs=1)
    assert (found.measure, found.fits["selected"][0][0]) == ("kept_score", "signal")
    assert found.summary["kept_score"].item() > 0.9
    for labels in (y.mask(y.index == 0, "alone"), y.index == 0):
        assert run(X, labels, "ig").summary["mean"].item() > 0.8


def test_stability_follows_the_definitions():
    rng = np.random.default_rng(0)
    subsets = [rng.choice(12, 4, replace=False) for _ in range(6)]
    pairs = [(len(set(a) & set(b)) * 20 - 16) / (4 * 16) for a, b in itertools.combinations(subsets, 2)]
    assert statistics.stability(subsets, 20) == pytest.approx((np.mean(pairs),) * 2)
    picked = rng.random((6, 20)) < 0.3
    share = picked.mean()
    kuncheva, nogueira = statistics.stability([np.flatnonzero(row) for row in picked], 20)
    assert np.isnan(kuncheva)
    assert nogueira == pytest.approx(1 - picked.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def test_several_tables_get_ranks_and_the_friedman_test(wine, mixed):
    tables = {"wine": wine, "mixed": mixed, "iris": load_iris(return_X_y=True)}
    found = run(tables, methods=["ig", "mrmr", "jmi"], picks={"wine": 4, "mixed": [2, 9], "iris": "all"})
    assert found.curves.query("table == 'mixed'")["picks"].unique().tolist() == [2, 6]
    means = found.summary.pivot(index="table", columns="method", values="mean").round(12)
    expected = stats.friedmanchisquare(*means.to_numpy().T)
    assert found.friedman.loc[0, ["statistic", "p_value"]].tolist() == pytest.approx(list(expected))
    ranks = means.rank(axis=1, ascending=False).mean()
    assert found.overall.set_index("method")["rank"].to_dict() == pytest.approx(ranks.to_dict())


def test_a_sweep_varies_the_methods_that_have_the_setting(wine):
    found = run(*wine, ["jmi", SelectKBest(k=3)], sweep={"k": np.array([1, 9])})
    assert found.summary["method"].tolist() == ["jmi [k=1]", "jmi [k=9]", "SelectKBest"]
    alone = run(*wine, "jmi", settings={"estimator": {"k": 9}})
    assert found.sweep.query("value == 9")["mean"].item() == alone.summary["mean"].item()


def test_resume_redoes_only_what_is_missing(wine, tmp_path, calls, monkeypatch):
    rank = jobs.rank

    def interrupted(*arguments):
        if len(calls) == 4:
            raise KeyboardInterrupt
        return rank(*arguments)

    def resumed():
        calls.clear()
        return run(*wine, ["ig", SelectKBest(k=2)], resume=tmp_path)

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "rank", interrupted)
        with pytest.raises(KeyboardInterrupt):
            resumed()
    finished = resumed()
    assert calls == ["rank"] * 2 + ["score"] * 3
    pd.testing.assert_frame_equal(resumed().summary, finished.summary)
    assert not calls
    damaged, foreign, *_ = tmp_path.iterdir()
    damaged.write_text("{")
    foreign.write_text(json.dumps({**json.loads(foreign.read_text()), "format": 0}))
    pd.testing.assert_frame_equal(resumed().scores, finished.scores)
    assert len(calls) == 2


def test_resume_never_reuses_other_data_or_settings(wine, tmp_path, calls):
    X, y = wine
    changed = X.copy()
    changed[-1, -1] += 1
    for table, method, more, ranked, scored in [
        (X, "jmi", {}, 3, 3),
        (changed, "jmi", {}, 3, 3),
        (X, "jmi", {"random_state": 1}, 3, 3),
        (X, "jmi", {"categorical": [4]}, 3, 3),
        (X, "jmi", {"evaluators": "knn"}, 0, 3),
        (X, {"criterion": "jmi", "estimator": {"k": 4}}, {}, 3, None),
        (X, SelectKBest(lambda X, y: X[0], k=3), {}, 3, None),
        (X, SelectKBest(lambda X, y: X[1], k=3), {}, 3, None),
    ]:
        calls.clear()
        run(table, y, [method], resume=tmp_path, **more)
        assert calls.count("rank") == ranked
        assert scored in (None, calls.count("score"))


def test_worker_processes_give_the_same_scores(mixed, monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_A_POOL", 0)
    alone, pooled = (run(*mixed, ["jmi"], n_jobs=count, evaluators="knn_nb").scores for count in (1, 2))
    pd.testing.assert_frame_equal(alone, pooled)


def test_an_active_dask_client_gets_the_splits(mixed):
    distributed = pytest.importorskip("distributed")
    from fsframe.evaluators.classic import NaiveBayes

    @attrs.frozen
    class OnWorker(NaiveBayes):
        def score(self, split, columns):
            distributed.get_worker()  # raises anywhere else
            return NaiveBayes().score(split, columns)

    expected = run(*mixed, ["jmi"]).scores
    where = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**where) as cluster, distributed.Client(cluster):
        pd.testing.assert_frame_equal(run(*mixed, ["jmi"], evaluators=OnWorker()).scores, expected)
        with pytest.raises(InputError, match="SelectKBest failed on table"):
            run(*mixed, [SelectKBest(k=-1)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["jmmi"]}, "Did you mean"),
        ({"methods": []}, "methods is empty"),
        ({"methods": [GaussianNB()]}, "A method is"),
        ({"picks": 0}, "picks must be"),
        ({"cv": 1}, "cv must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"repeats": 2, "cv": StratifiedKFold()}, "repeats needs"),
        ({"sweep": {"delta": [0.1]}}, "Unknown setting to sweep"),
        ({"sweep": {"k": 3}}, "one setting and its values"),
        ({"sweep": {"k": [0]}}, "estimator.k must be"),
        ({"task": "regression"}, "needs classification"),
        ({"groups": [1, 2]}, "one label for each"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message, wine, calls):
    with pytest.raises(InputError, match=message):
        run(*wine, **arguments)
    assert not calls


def test_a_weighted_class_may_be_absent_from_a_fold(wine):
    X, y = wine[0][:, :4], np.append(wine[1][:-1] + 1, 9)
    model = LogisticRegression(class_weight={9: 5}, max_iter=2000)
    methods = [Selector(class_weight={9: 5}), Selector(class_weight={"9": 5}), SelectFromModel(model)]
    scores = run(X, y, methods, evaluators=model).scores
    assert (scores["split"].nunique(), scores["method"].nunique(), scores["score"].isna().sum()) == (3, 3, 0)
    with pytest.raises(InputError, match="Unknown class in class_weight 8"):
        run(X, y, [Selector(class_weight={8: 5})])


def test_a_generator_of_folds_equals_their_list(wine):
    cv = StratifiedKFold(3)
    pd.testing.assert_frame_equal(run(*wine, ["ig"], cv=cv.split(*wine)).scores, run(*wine, ["ig"], cv=cv).scores)


def test_labels_and_indexes_are_checked_as_in_a_fit(mixed):
    X, y = mixed
    with pytest.raises(InputError, match="label and another's position"):
        run(X.set_axis(range(1, 7), axis=1), y, [Selector(exclude=[1])])
    with pytest.warns(UserWarning, match="index in another order"):
        run(X, y[::-1], ["ig"])
