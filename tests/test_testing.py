"""The conformance checks pass the built-ins, and catch each kind of fault."""

import threading

import attrs
import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

import fsframe
from fsframe.components import registry
from fsframe.testing import ConformanceError, check_component

BUILT_IN = [entry.component for entry in registry.Registry().entries if entry.provider == "fsframe"]
BUILT_IN = [cls for cls in BUILT_IN if cls.listed]
ESTIMATORS = [cls for cls in BUILT_IN if cls.kind == "estimator"]
CASES = [
    pytest.param(cls, estimator.name, id=f"{cls.name}-{estimator.name}")
    for cls in BUILT_IN
    for estimator in ESTIMATORS
    if cls.kind == "criterion" and set(cls.needs) <= {"classification", "regression", *estimator.provides}
] + [pytest.param(cls, None, id=f"{cls.kind}-{cls.name}") for cls in BUILT_IN]

calls = iter(range(10**9))  # itertools.count cannot be pickled from Python 3.14 on


@pytest.mark.parametrize(("cls", "estimator"), CASES)
def test_built_ins_conform(cls, estimator):
    check_component(cls, estimator)


class Counting(fsframe.Estimator):
    """Counts in three bins."""

    name = "counting"

    def mutual_information(self, columns, target):
        def bins(column):
            codes = column.codes()
            return codes * 3 // (codes.max() + 1)

        return mutual_info_score(sum(bins(column) * 3**j for j, column in enumerate(columns)), bins(target))


class Pairs(fsframe.PairCriterion):
    name = "pairs"

    def term(self, info, f, s):
        return info.pair(f, s)


class Steps(fsframe.Search):
    name = "steps"

    def run(self, walk):
        return advanced(walk, walk.limit or 2), "done"


Knn = type(registry.build("evaluator", "knn"))
Histogram = type(registry.build("estimator", "histogram"))


def advanced(walk, count):
    while len(walk.steps) < count:
        walk.advance()
    return count


def variant(base, **members):
    return type("Faulty", (base,), {"__doc__": "A variant.", **members})


def estimating(change):
    def estimate(self, columns, target):
        return change(Counting().mutual_information(columns, target), columns[-1].values)

    return variant(Counting, mutual_information=estimate)


def scoring(change):
    return variant(Knn, score=lambda self, split, columns: change(Knn().score(split, columns), columns))


def probing(information):
    class Probe(fsframe.Probe):
        def __init__(self, inner):
            self.inner = inner

        def information(self, block, which):
            return information(self.inner.information(block, which))

        def extend(self, column):
            self.inner = self.inner.extend(column)
            return self

    return variant(Histogram, probe=lambda self, target: Probe(Histogram().probe(target)))


FAULTS = {
    "class attribute `name`": variant(Pairs, name=None),
    "have a docstring": variant(Pairs, __doc__=None),
    "have a default": attrs.frozen(variant(Pairs, __annotations__={"beta": float})),
    "built again": attrs.frozen(variant(Pairs, k=attrs.field(default=1, converter=lambda k: k + 1))),
    "survive pickling": variant(Pairs, lock=threading.Lock()),
    "none that was tried provides entropie": variant(Pairs, needs=("entropie",)),
    "finite estimate": estimating(lambda nats, values: nats + 0 * values.sum()),
    "leave its input": estimating(lambda nats, values: values.sort() or nats),
    "no randomness": estimating(lambda nats, values: nats + next(calls) * 1e-5),
    "ignore the order": estimating(lambda nats, values: nats + 0.01 * np.nan_to_num(values[0])),
    "tell signal from noise": estimating(lambda nats, values: nats + 1),
    "answer in nats": estimating(lambda nats, values: nats / np.log(2)),
    "same answer in any batch": probing(lambda answers: np.sort(answers)),
    "leave a probe unchanged": probing(lambda answers: answers),
    "count the set": variant(
        Counting, mutual_information=lambda self, columns, y: Counting().mutual_information(columns[-1:], y)
    ),
    "give entropies.*AttributeError": variant(Counting, provides=("entropy",)),
    "treat a sparse table": variant(
        Counting, provides=("sparse",), encode=lambda self, t: attrs.evolve(t, values=np.asarray(t.values))
    ),
    "one term.*NotImplementedError": variant(fsframe.PairCriterion, name="empty"),
    "one term, never NaN, but 7 candidates": variant(Pairs, term=lambda self, info, f, s: 0.5),
    "other candidates": variant(Pairs, term=lambda self, info, f, s: info.pair(f, s) / len(f)),
    "other picks": variant(Pairs, term=lambda self, info, f, s: info.pair(f, s) / len(info.picks)),
    "under its ceiling": variant(Pairs, fold="min", ceiling=lambda self, info, f: info.relevance(f)),
    "informative columns": variant(Pairs, combine=lambda self, info, f, folded: -folded),
    "same on every run": variant(Pairs, combine=lambda self, info, f, folded: folded + next(calls)),
    "whatever the order": variant(
        Pairs,
        combine=lambda self, info, f, folded: folded if info.target.values[1] == 1 else -folded,
        needs=("classification",),
    ),
    "from one to n_features_to_select": variant(Steps, run=lambda self, walk: (advanced(walk, 4), "done")),
    "say why": variant(Steps, run=lambda self, walk: (advanced(walk, 2), None)),
    "keep the columns of include": variant(Steps, run=lambda self, walk: (advanced(walk, 1), "done")),
    "stop by itself.*TypeError": variant(Steps, run=lambda self, walk: (advanced(walk, walk.limit), "done")),
    "finite score": scoring(lambda score, columns: score if columns else np.nan),
    "the split's seed": scoring(lambda score, columns: score + next(calls) * 1e-5),
    "signal above noise": scoring(lambda score, columns: -score),
}


@pytest.mark.parametrize("base", [Counting, Pairs, Steps])
def test_the_components_that_the_faults_start_from_conform(base):
    check_component(variant(base))


@pytest.mark.parametrize("rule", FAULTS)
def test_a_fault_is_reported_with_the_rule_that_it_breaks(rule):
    with pytest.raises(ConformanceError, match=f"^Faulty must .*{rule}"):
        check_component(FAULTS[rule])
