"""What a search and a criterion may do with a walk, and that excluding a column equals dropping it."""

import itertools
from typing import Annotated

import attrs
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.base import clone

import fsframe
from fsframe import InputError, Selector
from fsframe.components import registry
from fsframe.testing import check_component
from tests.tables import view_of

CRITERIA = registry.names("criterion")


def search(run):
    return type("Custom", (fsframe.Search,), {"name": "custom", "run": lambda self, walk: run(walk)})()


def table(seed=0, rows=400, width=12):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    return X, X[:, :6] @ np.linspace(1, 0.3, 6) + rng.normal(size=rows) > 0


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_restarted_walk_goes_on_as_if_those_picks_were_included(criterion):
    def run(walk):
        for _ in range(4):
            walk.advance()
        walk.restart([9, 1])
        walk.advance(), walk.advance()
        return walk.picks, "done"

    found = Selector("neighborhood", criterion, search(run)).fit(*table())
    expected = Selector("neighborhood", criterion, include=[9, 1], n_features_to_select=4).fit(*table())
    assert found.selected_.tolist() == expected.selected_.tolist()
    assert found.scores_[2:] == pytest.approx(expected.scores_[2:])
    assert sorted(step.column for step in found.trace_ if step.kept) == sorted(found.selected_)


def test_a_search_may_keep_any_subset_but_never_loses_an_included_column():
    def run(walk):
        walk.advance(), walk.advance()
        return [walk.picks[2], 11], "done"

    fitted = Selector(criterion="ig", search=search(run), include=[7]).fit(*table())
    assert fitted.selected_.tolist() == [7, fitted.trace_[2].column, 11]
    assert [step.kept for step in fitted.trace_] == [True, False, True, True]
    with pytest.raises(InputError, match="column 11, which is excluded"):
        Selector(search=search(run), include=[7], exclude=[11]).fit(*table())


@pytest.mark.parametrize("change", [lambda w: w.picks.pop(), lambda w: w.steps.pop(), lambda w: w.info.picks.clear()])
def test_picks_cannot_be_changed_in_place(change):
    with pytest.raises(TypeError, match="restart"):
        Selector(search=search(lambda walk: (walk.advance(), change(walk)))).fit(*table())


def test_a_plugin_reads_names_and_adds_fields_to_the_trace(mixed):
    def run(walk):
        step = walk.advance()
        step.record(letters=len(walk.info.names[step.column]))
        return 1, "done"

    trace = Selector(search=search(run)).fit(*mixed).trace_
    assert trace[0].letters == trace.to_frame()["letters"].item() == len(trace[0].name)


def test_a_clone_leaves_its_original_alone():
    selector = Selector(warm_start=True)
    before = dict(vars(selector))
    clone(selector)
    assert vars(selector) == before


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(
    "parts",
    [("neighborhood", criterion) for criterion in CRITERIA]
    + [(estimator, "mcjmi") for estimator in registry.names("estimator")]
    + [("knn", "jmi", name) for name in registry.names("search")],
    ids="-".join,
)
def test_excluding_columns_equals_dropping_them(parts, class_weight):
    """They are a key, which would hide the copied rows, a leak, and enough noise to raise any threshold."""
    if not registry.build("criterion", parts[1]).takes_weights:
        class_weight = None
    (X, y), rng = table(rows=200, width=8), np.random.default_rng(1)
    rows = rng.integers(0, 200, 400)
    X, y = pd.DataFrame(X[rows]).add_prefix("x"), y[rows]
    others = pd.DataFrame(rng.normal(size=(400, 60))).add_prefix("noise").assign(key=np.arange(400), leak=y * 1.0)
    both = pd.concat([others.iloc[:, :30], X.iloc[:, :3], others.iloc[:, 30:], X.iloc[:, 3:]], axis=1)
    for count in ("auto", 0.5):
        selector = Selector(*parts, class_weight=class_weight, n_features_to_select=count)
        dropped, excluded = selector.fit(X, y), clone(selector).set_params(exclude=list(others)).fit(both, y)
        assert (excluded.selected_names_, excluded.notes_) == (dropped.selected_names_, dropped.notes_)
        assert excluded.scores_ == pytest.approx(dropped.scores_)


def test_the_folds_do_not_depend_on_the_criterion_or_the_estimator():
    def accuracy(*parts):
        spec = {"name": "best_accuracy", "evaluator": "naive_bayes"}
        return Selector(*parts, spec, include=[0, 1], n_features_to_select=2).fit(*table()).trace_[1].accuracy

    assert accuracy("knn", "ig") == accuracy("histogram", "lw")


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_the_rows_follows_from_their_contents(seed):
    rng = np.random.default_rng(seed)
    n, width = 600, int(rng.choice([1, 3, 50]))
    X = [rng.normal(size=(n, width)), rng.integers(0, 2, (n, width)) * 1.0, rng.integers(0, 5, (n, width)) * 1.0][
        seed % 3
    ]
    y, is_text = rng.permutation(n) % 2, (rng.random(width) < 0.5) & (seed % 3 > 0)

    def in_order(X, y, is_text):
        return view_of(fsframe.Table(X, is_text), y).ordered_rows.order

    order, rows, columns = in_order(X, y, is_text), rng.permutation(n), rng.permutation(width)
    changed = np.where(is_text, (X * 3 + 1) % 5, X * 1e-3 + 1e3)[rows][:, columns]
    for other in (
        rows[in_order(changed, 1 - y[rows], is_text[columns])],
        in_order(scipy.sparse.csc_array(X), y, is_text),
    ):
        assert np.array_equal(np.c_[X, y][other], np.c_[X, y][order])


class SpreadProbe(fsframe.Probe):
    def __init__(self, inner):
        self.inner = inner

    def information(self, block, which):
        return self.inner.information(block[0], which)

    def extend(self, column):
        return SpreadProbe(self.inner.extend(column))

    def spread(self, block, which):
        return block[1][which]


@attrs.frozen
class Spread(fsframe.Estimator):
    """The histogram, with a question of its own."""

    name = "spread"

    def encode(self, table):
        return registry.build("estimator", "histogram").encode(table), np.nan_to_num(table.values).std(axis=0)

    def probe(self, target):
        return SpreadProbe(registry.build("estimator", "histogram").probe(target))


@pytest.mark.parametrize(("fold", "starts"), list(itertools.product(["sum", "mean", "min", "max"], [True, False])))
def test_documented_features_of_a_criterion_work_together(fold, starts):
    @attrs.frozen
    class Asking(fsframe.PairCriterion):
        """Asks the estimator's own question."""

        name = "asking"
        most: Annotated[int | None, fsframe.Range(1)] = None

        def term(self, info, f, s):
            return info.pair(f, s) + 1e-6 * info.ask("spread", f)

    Asking.fold, Asking.starts_with_relevance = fold, starts
    check_component(Asking, Spread())
    with pytest.raises(InputError, match="a whole number of at least 1 or None, not 0"):
        Asking(0)
