"""Makes any estimator heed weights, groups, time, several targets and censoring, with no code of its own.

The estimator only ever sees plain samples: unweighted rows, none of them twice, with one target. Weighted counts
would bias a nearest-neighbour estimate and spoil a chance correction, but on a plain sample noise still reads zero.

    estimate = mean over samples of the sum over targets of [ I(f; target) - max over stand-ins of I(f; stand-in) ]

- Weights thin the rows. The samples take turns through them.
- A stand-in is the target of another group, or of rows near in time. A column that only tells which group a row
  is in, or when it was, knows as much about it as about the true one. With time, a quantity also loses its level.
- For survival, a sample pairs each event with a row that was still at risk then, and its target says which is which.
"""

import functools
import math
from typing import Any, NamedTuple

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.estimators.base import Estimator, Probe
from fsframe.stores.base import in_turn
from fsframe.stores.view import View
from fsframe.table import Column, Table, Target, weights
from fsframe.table.rows import Rows
from fsframe.table.targets import Survival

_MOST_SAMPLES = 8  # bounds the cost of the calls. A class that is thinned further has few rows to tell apart anyway
_STAND_INS = 2  # the larger of two leaves a column that names the group about as far below a real one as many would
_STRETCH = 8  # rows that are near in time, and so share the target's level
_FEWEST_GROUPS = 10  # with fewer, no difference between them could beat luck, so only those within them count


class Sample(NamedTuple):
    """`rows` are None for all. `donors` say, for each stand-in, whose target each row of the sample gets.

    `labels` take the place of a survival target. `stretches` are the rows' stretches of time.
    """

    rows: np.ndarray | None
    donors: list[np.ndarray]
    labels: Target | None = None
    stretches: np.ndarray | None = None


def for_view(estimator: Estimator, view: View) -> Estimator:
    """The estimator that serves a fit on these rows."""
    if "rows" in estimator.provides:
        return estimator.for_rows(view.ordered_rows, in_turn if view.store.remote else view.store.fetch)
    if view.rows.is_plain:
        return estimator
    if "losses" in estimator.provides:
        raise InputError(
            f'The estimator {estimator.name!r} gives a loss per row but does not provide "rows", so it cannot heed '
            "weights, groups, time, several targets or censoring."
        )
    own_weights = view.rows.weights
    if own_weights is not None and attrs.evolve(view.rows, weights=None).is_plain:
        return estimator.weighted(own_weights) or _Resampled(estimator, _samples(view.ordered_rows))
    needs_order = own_weights is not None or view.rows.are_related or isinstance(view.rows.target, Survival)
    return _Resampled(estimator, _samples(view.ordered_rows) if needs_order else [Sample(None, [])])


def _samples(rows: Rows) -> list[Sample]:
    # Not the seed of `rows.shuffled`, or a row's first stand-in would be its own target.
    rng, subsets = np.random.default_rng(1), list[Any]([None])
    if rows.weights is not None:
        chances = weights.chances(rows.weights)
        count = min(_MOST_SAMPLES, math.ceil(1 / chances.min() - 1e-9), math.ceil(1.5 / chances.mean()))
        subsets = [weights.drawn(rows.order, chances, turn / count) for turn in range(count)]
    elif isinstance(rows.target, Survival):
        subsets *= 2  # a sample uses up some events as controls
    samples = []
    for subset in subsets:
        labels = None
        if isinstance(rows.target, Survival):
            among = rows.shuffled if subset is None else rng.permutation(subset)
            pairs = _cases_and_controls(rows.target.take(among))
            subset, labels = among[pairs.ravel()], Target(np.tile([1.0, 0.0], len(pairs)), True, (False, True))
        own = rows if subset is None else rows.take(subset)
        donors = [_donors(own, rng) for _ in range(_STAND_INS * rows.are_related)]
        samples.append(Sample(subset, donors, labels, None if rows.time is None else own.periods(_STRETCH)))
    return samples


def _cases_and_controls(target: Survival) -> np.ndarray:
    """Pairs of rows: one with an event, and one that outlasted it. The rows must come shuffled.

    Going through time, each event takes the first unused row that is still at risk. That row then leaves, as if
    censored at random. So a column that only drives the censoring is alike in both.
    """
    turns = np.lexsort((~target.events, target.values))
    is_used, pairs, control = np.zeros(len(turns), bool).tolist(), [], 0
    events = target.events.tolist()
    for row in turns.tolist():
        is_case, is_used[row] = events[row] and not is_used[row], True
        while is_case and control < len(turns) and is_used[control]:
            control += 1
        if is_case and control < len(turns):
            is_used[control] = True
            pairs.append((row, control))
    return np.array(pairs or [(0, 1)])


def _donors(rows: Rows, rng: np.random.Generator) -> np.ndarray:
    """Each group takes the targets of another, in a random order. Few groups, and stretches of time, take their own."""
    assert rows.units is not None
    units = rows.periods(_STRETCH) if rows.groups is None else rows.units
    sizes = np.bincount(units)
    takers, givers = (
        each[np.argsort(units[each], kind="stable")] for each in (rows.shuffled, rng.permutation(rows.order))
    )
    starts, own = np.cumsum(sizes) - sizes, units[takers]
    other = rng.permutation(len(sizes))[own] if rows.groups is not None and len(sizes) >= _FEWEST_GROUPS else own
    donors = np.empty(len(rows), np.intp)
    donors[takers] = givers[starts[other] + (np.arange(len(rows)) - starts[own]) * sizes[other] // sizes[own]]
    return donors


def _levelled(quantity: Column, stretches: np.ndarray) -> Column:
    order = np.lexsort((quantity.values, stretches))  # summed in one order, so that the rows' own cannot matter
    means = np.bincount(stretches[order], quantity.values[order]) / np.bincount(stretches)
    return Column(quantity.values - means[stretches], False)


@attrs.frozen(eq=False)
class _Resampled(Estimator):
    inner: Estimator
    samples: list[Sample]

    name = property(lambda self: self.inner.name)  # type: ignore[assignment]
    provides = property(lambda self: self.inner.provides)  # type: ignore[assignment]
    lanes = property(lambda self: self.inner.lanes)  # type: ignore[assignment]

    def encode(self, table: Table) -> list[Any]:
        return [self.inner.encode(table.take_rows(sample.rows)) for sample in self.samples]

    def probe(self, target: Column) -> Probe:
        def probes(sample: Sample) -> list[list[Probe]]:
            if isinstance(target, Survival) and sample.labels:
                parts: list[Column] = [sample.labels]
            else:
                parts = [part.take(sample.rows) for part in (target.parts if isinstance(target, Target) else [target])]
            if isinstance(target, Target) and sample.stretches is not None:
                parts = [part if part.categorical else _levelled(part, sample.stretches) for part in parts]
            return [[self.inner.probe(part.take(rows)) for rows in [None, *sample.donors]] for part in parts]

        return _ResampledProbe(self.samples, list(map(probes, self.samples)))

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        rows, donors, labels, _ = self.samples[0]
        calls = len(self.samples) * (1 + len(donors)) * (len(target.parts) if isinstance(target, Target) else 1)
        return calls * self.inner.cost(n_rows if rows is None else len(rows), n_given, labels or target)


@attrs.frozen(eq=False)
class _ResampledProbe(Probe):
    """`probes` are by sample, then by target, and then the true one and its stand-ins."""

    samples: list[Sample]
    probes: list[list[list[Probe]]]

    def information(self, block: list[Any], which: np.ndarray) -> np.ndarray:
        return _net(
            [
                [[p.information(b, which) for p in own] for own in parts]
                for parts, b in zip(self.probes, block, strict=True)
            ]
        )

    def set_information(self) -> float | None:
        values = [[[probe.set_information() for probe in own] for own in parts] for parts in self.probes]
        return None if values[0][0][0] is None else float(_net(values))

    def extend(self, column: Column) -> Probe:
        columns = [column.take(sample.rows) for sample in self.samples]
        grown = [[[p.extend(c) for p in own] for own in parts] for parts, c in zip(self.probes, columns, strict=True)]
        return _ResampledProbe(self.samples, grown)

    def _mean(self, question: str, block: list[Any], which: np.ndarray) -> np.ndarray:
        pairs = zip(self.probes, block, strict=True)
        return np.mean([getattr(own[0], question)(each, which) for parts, each in pairs for own in parts], axis=0)

    def __getattr__(self, question: str) -> Any:
        """Any other question that the estimator's own probes answer gets its mean for the true targets."""
        if question.startswith("_") or question in ("probes", "samples"):
            raise AttributeError(question)
        return functools.partial(self._mean, question)


def _net(values: Any) -> np.ndarray:
    values = np.array(values)
    return (values[:, :, 0] - (values[:, :, 1:].max(axis=2) if values.shape[2] > 1 else 0)).sum(axis=1).mean(axis=0)
