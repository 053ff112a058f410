import functools

import attrs
import numpy as np
import pytest

from fsframe import Selector
from fsframe.components import registry
from fsframe.criteria.joint import Jmim
from fsframe.estimators.base import Estimator
from tests import tables
from tests.reference_criteria import Formulas

MIXED = ["smooth", "rounded", "few", "gappy", "text", "gappy text"]
PAPER = {"name": "neighborhood", "scale": "minmax", "correction": False}


def case(seed, estimator, kinds=MIXED, width=12):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, 150)
    columns = [tables.column(kind, y, rng) for kind in rng.choice(kinds, width)]
    X, text = np.column_stack([c[0] for c in columns]), [c[1] for c in columns]

    def fit(criterion, count, **settings):
        settings |= {"n_features_to_select": count, "categorical": text, "copy_threshold": None}
        return Selector(estimator, criterion, **settings).fit(X, y)

    return fit, Formulas(registry.build("estimator", estimator), columns, (y * 1.0, True))


def assert_same(fitted, expected):
    picks, scores = expected
    assert fitted.selected_.tolist() == picks
    assert fitted.scores_[-len(scores) :] == pytest.approx(scores, abs=1e-8)


@pytest.mark.parametrize("estimator", ["knn", "histogram", "neighborhood"])
@pytest.mark.parametrize("name", ["ig", "mrmr", "mifs", "mifs_nd", "jmi", "jmim", "cmim", "cife", "icap", "phi_d"])
def test_information_criteria_follow_their_formulas(name, estimator):
    criterion = {"name": name, "restart": None} if name == "phi_d" else name
    for seed, include in [(0, []), (1, []), (2, [7, 3])]:
        fit, formulas = case(seed, estimator)
        expected = formulas.greedy(functools.partial(formulas.score, name), 7, include)
        assert_same(fit(criterion, 7, include=include), expected)


@pytest.mark.parametrize("estimator", ["histogram", "neighborhood"])
@pytest.mark.parametrize("name", ["disr", "njmim", "nmifs"])
def test_entropy_criteria_follow_their_formulas(name, estimator):
    for seed in range(3):
        fit, formulas = case(seed, estimator, ["text", "gappy text"])
        assert_same(fit(name, 7), formulas.greedy(functools.partial(formulas.score, name), 7))


@pytest.mark.parametrize("name", ["lw", "dependency", "weighted_dependency", "self_information"])
def test_baselines_follow_their_formulas(name):
    for seed in range(3):
        fit, formulas = case(seed, PAPER, MIXED[:3] if name == "weighted_dependency" else MIXED, 8)
        assert_same(fit(name, 5), formulas.greedy(getattr(formulas, name), 5))


def test_lw_with_a_share_of_the_farthest_rows():
    fit, formulas = case(0, "knn")
    assert_same(fit({"name": "lw", "share": 0.2}, 4), formulas.greedy(functools.partial(formulas.lw, share=0.2), 4))


@pytest.mark.parametrize("increment", ["sum", "joint"])
@pytest.mark.parametrize("seed", range(4))
def test_mcjmi_takes_the_largest_increment_of_the_similarity_set(seed, increment):
    fit, formulas = case(seed, "knn", width=20)
    gain = {"sum": lambda f, S: sum(formulas.pair(f, s) for s in S), "joint": lambda f, S: formulas.info(*S, f)}
    fitted = fit({"name": "mcjmi", "max_similar": 4, "tolerance": 0.2, "increment": increment}, 8)
    picks = formulas.mcjmi(8, 4, 0.2, gain[increment])
    assert_same(fitted, (picks, [formulas.score("jmim", f, picks[:i], ()) for i, f in enumerate(picks)]))
    assert all(step.name in step.similar and len(step.similar) <= 4 for step in fitted.trace_[1:])


def test_mcjmi_spans_jmim_and_jmi():
    fit, _ = case(5, "knn", width=20)
    assert fit({"name": "mcjmi", "max_similar": 1}, 9).selected_names_ == fit("jmim", 9).selected_names_
    unbounded = {"name": "mcjmi", "max_similar": None, "tolerance": None, "increment": "sum"}
    assert fit(unbounded, 9).selected_names_ == fit("jmi", 9).selected_names_


def test_phi_d_restarts_from_the_most_relevant_column():
    fit, _ = case(0, "histogram", width=20)
    fitted = fit("phi_d", 12)
    at = next(i for i, step in enumerate(fitted.trace_) if "restart" in (step.note or ""))
    left = np.setdiff1d(np.arange(20), fitted.selected_[:at])
    assert fitted.scores_[at] == pytest.approx(fitted.relevance_[left].max())
    anew = fit("phi_d", 2, exclude=fitted.selected_[:at])
    assert anew.selected_.tolist() == fitted.selected_[at : at + 2].tolist()


@attrs.frozen
class EagerJmim(Jmim):
    def combine(self, info, f, folded):
        return folded


@pytest.mark.parametrize("estimator", ["knn", "histogram", "neighborhood"])
def test_lazy_and_eager_minima_agree(estimator):
    for seed in range(3):
        fit, _ = case(seed, estimator, width=700)
        lazy, eager = fit("jmim", 12), fit(EagerJmim(), 12)
        assert_same(lazy, (eager.selected_.tolist(), eager.scores_))


def test_lazy_cmim_widens_its_batch_until_it_is_right():
    fit, formulas = case(0, "histogram", width=300)
    assert_same(fit("cmim", 6), formulas.greedy(functools.partial(formulas.score, "cmim"), 6))


@pytest.mark.parametrize("seed", range(6))
def test_a_batched_minimum_skips_work_and_agrees_with_the_eager_one(seed):
    rng = np.random.default_rng(seed)
    causes, X = rng.standard_normal((150, 5)), rng.standard_normal((150, 4000))
    X[:, :800] += causes[:, np.arange(800) % 5] * rng.uniform(0.5, 2, 800)
    y, asked = causes.sum(axis=1) > 0, []

    @attrs.frozen
    class Counting(Jmim):
        def term(self, info, f, s):
            asked.append(len(f))
            return super().term(info, f, s)

    lazy, eager = (Selector("histogram", each, n_features_to_select=20).fit(X, y) for each in (Counting(), EagerJmim()))
    assert_same(lazy, (eager.selected_.tolist(), eager.scores_))
    assert sum(asked) < 19 * 4000 * 0.7


def test_no_answer_is_computed_twice_and_minima_skip_most():
    asked = []

    @attrs.frozen
    class Counting(Estimator):
        name = "counting"

        def mutual_information(self, columns, target):
            asked.append(tuple(column.values[0] for column in columns))
            return sum(np.corrcoef(column.values, target.values)[0, 1] ** 2 for column in columns)

    rng = np.random.default_rng(0)
    y = rng.normal(size=200)
    X = rng.normal(size=(200, 100)) + y[:, None] * np.linspace(1, 0, 100)
    Selector(Counting(), "jmim", n_features_to_select=10, n_jobs=1).fit(X, y)
    assert len(set(asked)) == len(asked) < 100 + 99 * 9 / 2
