"""What the picks leave unexplained. It answers all questions about candidates, so only it travels to them."""

import functools
import uuid
from typing import NamedTuple

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.estimators.base import Probe
from fsframe.estimators.predictive import likeness, pairs, scores
from fsframe.estimators.predictive.encoding import Columns, bins_for, encode
from fsframe.estimators.predictive.interplay import Member, joint_surprise
from fsframe.estimators.predictive.lanes import Spare, lanes_of
from fsframe.estimators.predictive.neighbours import Neighbours
from fsframe.estimators.predictive.picks import Picks
from fsframe.estimators.predictive.scales import Scale
from fsframe.estimators.predictive.scores import FOR_LINEAR, JOINT, SHAPED, STRAIGHT, Directions
from fsframe.estimators.predictive.vectors import LANES, blank, filled, orthonormal
from fsframe.stores.base import Run, in_turn
from fsframe.table import Column

Array = np.ndarray
_OWN_SHARE = 1e-4  # of its variance, that an output's residual must have apart from the others'. Classes' sum to zero
_REMEMBERED_SETS = 8


@attrs.frozen(eq=False)
class Block:
    """Columns encoded at one scale. `unjudged` is the share of each one's variance that the scale takes out.

    `_explained` remembers their projections on recent bases, since a basis grows by a line at a time.
    `latest` holds the mark of the last test, and the parts that it found for some columns.
    """

    columns: Columns
    unjudged: Array
    _explained: dict[int, Array] = attrs.Factory(dict)
    latest: list[tuple[int, dict[int, Array]]] = attrs.Factory(lambda: [(0, {})])

    def projected(self, test: "Test", which: Array) -> tuple[Array, Array]:
        """Each column's products with the test's straight lines, and its share that the picks' basis explains."""
        marks, straight, known, shares = test.marks, test.against.straight, 1, self.unjudged[which]
        for size in range(len(marks), max(1, len(marks) - 3), -1):
            if (found := self._explained.get(marks[size - 1])) is not None and not np.isnan(own := found[which]).any():
                known, shares = size, own
                break
        products = scores.products_with(self.columns, which, straight, test.basis[known:])
        if known < len(marks):
            for along in products.T[len(straight) :]:  # one by one, so that what was remembered cannot matter
                shares += (along / test.scale.n) ** 2
            if (remembered := self._explained.get(marks[-1])) is None:
                remembered = self._explained.setdefault(marks[-1], np.full(len(self.unjudged), np.nan))
                for oldest in list(self._explained)[:-_REMEMBERED_SETS]:
                    self._explained.pop(oldest, None)
            remembered[which] = shares
        return products, shares


class Encoded(NamedTuple):
    of_rows: Columns
    at_scales: list[Block]


@attrs.frozen(eq=False)
class Test:
    """The residuals at one scale, with the picks' `basis` there. `boosted` are the boosted model's, as lines."""

    scale: Scale
    against: Directions
    boosted: Array
    basis: Array
    marks: tuple[int, ...]
    mark: int = attrs.Factory(lambda: uuid.uuid4().int)

    @classmethod
    def of(cls, residuals: list[Array], picks: Picks, scale: Scale, run: Run, spare: Spare) -> "Test":
        """Each target's residuals are [model, output, row]."""
        n, n_rows, k = scale.n, residuals[0].shape[2], sum(each.shape[1] for each in residuals)
        members = range(max(map(len, residuals)))

        def gathered(member: int) -> Array:
            lines = np.concatenate([each[-member] for each in residuals], out=blank(k, n_rows))
            return orthonormal(scale.observed(lines), picks.basis, n, _OWN_SHARE)

        found = run(gathered, [(member,) for member in members], 1e-9 * n_rows * k * (10 + len(picks.basis)))
        for_linear, boosted = found[0], found[-1]
        lanes, totals, n_contexts = lanes_of(boosted, picks, scale, run, spare)
        straight = np.concatenate([for_linear, boosted]) if len(found) > 1 else boosted
        # Centring a residual takes freedom from it, and scaling it up again has hidden that.
        freedom = max(1, n - len(picks.basis) - scale.n_effects) / n
        counts = n, max(1, len(boosted)), len(for_linear), n_contexts
        against = Directions(*counts, freedom, scale.inflation(boosted), straight, lanes, totals)
        return cls(scale, against, boosted, picks.basis, picks.marks)

    def parts(self, block: Block, which: Array, first_robust: int) -> Array:
        """The surprise of each part of the test: [part, column]. The nominees are asked about more than once."""
        if len(which) > scores.BATCH or first_robust:
            return self._parts(block, which, first_robust)
        mark, known = block.latest[0]
        if mark != self.mark:
            block.latest[0] = self.mark, (known := {})
        if new := [j for j in which.tolist() if j not in known]:
            known.update(zip(new, self._parts(block, np.array(new), 0).T, strict=True))
        return np.array([known[j] for j in which.tolist()]).T

    def _parts(self, block: Block, which: Array, first_robust: int) -> Array:
        columns, against = block.columns, self.against
        sizes = columns.first_cells[which + 1] - columns.first_cells[which]
        n_powers = 1 + (first_robust < len(against.lanes) * LANES)
        powers = simd.aligned((n_powers, min(sizes.sum(), scores.BATCH_CELLS + sizes.max()), LANES), np.float32)
        chi_squares = np.empty((scores.BATCH, len(against.lanes), scores.N_FAMILIES, LANES), np.float32)
        counters, out = np.empty((scores.COUNTERS, scores.BATCH + 1), np.int64), np.zeros((len(which), scores.N_PARTS))
        projections = block.projected(self, which)
        scores.test(columns, which, *projections, against, first_robust, (counters, powers, chi_squares), out)
        return out.T

    def gain(self, block: Block, which: Array, first_robust: int) -> Array:
        """The mean of what the two models would gain, in nats over all rows. That is about a test's surprise."""
        parts = self.parts(block, which, first_robust)
        for_linear = np.maximum(parts[FOR_LINEAR], parts[SHAPED] * (block.columns.n_bins[which] == 0))
        return (for_linear + np.maximum(parts[STRAIGHT], parts[SHAPED]) + parts[JOINT]) / 2

    def surprise(self, block: Block, which: Array) -> Array:
        """-log of the weighted harmonic mean of the parts' p-values.

        Far in the tail that is Bonferroni's bound where the parts differ, and costs nothing where they agree.
        """
        against = self.against
        straight = 1 / 8 if len(against.straight) > against.n_linear else 1 / 4
        shares = np.array([straight, straight, 1 / 2 if against.n_contexts else 3 / 4, 1 / 4])
        return np.logaddexp.reduce(self.parts(block, which, 0) + np.log(shares)[:, None])


def _at_best_scale(tests: list[Test], block: Encoded, which: Array) -> Array:
    best = np.max([test.surprise(each, which) for test, each in zip(tests, block.at_scales, strict=True)], axis=0)
    return np.maximum(best - np.log(len(tests)), 0)


@attrs.frozen(eq=False, slots=False)
class Residuals(Probe):
    """There is one of the `tests` for each scale. `target` is one line that stands for the target.

    Several targets' losses add up, so their gains come from tests `of_each_target`.
    `quantities` are the standardised values of the targets that are numbers, and `weights` the rows'.
    """

    tests: list[Test]
    of_each_target: list[list[Test]]
    target: Array
    n_rows: int
    known: float  # I(S;C)
    most: float  # the most that can still be gained: the classes' loss, or else infinity
    is_quantity: bool
    quantities: list[Array]
    weights: Array
    neighbours: Neighbours | None

    def _gain(self, block: Encoded, which: Array, first_robust: int | None, only_between: bool = False) -> Array:
        nats = np.zeros(len(which))
        for tests in self.of_each_target:
            for test, own in zip(tests, block.at_scales, strict=True):
                if test.scale.units is not None or not only_between:
                    nats += test.gain(
                        own, which, len(test.against.lanes) * LANES if first_robust is None else first_robust
                    )
        nats /= self.n_rows
        return nats if self.most == np.inf else -self.most * np.expm1(-nats / self.most)

    def glance(self, block: Encoded, which: Array) -> Array:
        """The promise, or somewhat more, in half the time."""
        return self._gain(block, which, None)

    def glance_between(self, block: Encoded, which: Array) -> Array:
        """The same at the scales that compare groups or stretches of time with each other."""
        return self._gain(block, which, None, only_between=True)

    def promise(self, block: Encoded, which: Array) -> Array:
        """The gain by the test alone. It divides by the loss's curvature, which is constant for a quantity."""
        return self._gain(block, which, int(self.is_quantity))

    def information(self, block: Encoded, which: Array) -> Array:
        gain = self.promise(block, which)
        if self.neighbours is not None:
            gain = (2 * gain + self.neighbours.gain(block.of_rows, which)) / 3
        return self.known + gain

    def surprise(self, block: Encoded, which: Array) -> Array:
        return _at_best_scale(self.tests, block, which)

    def surprise_alone(self, block: Encoded, which: Array) -> Array:
        """With no picks. A column may shift only a quantity's ranks, if that is skewed, or only its spread."""
        found = [_at_best_scale(tests, block, which) for tests in [self.tests, *self._tests_of_shapes]]
        return np.logaddexp.reduce(found) - np.log(len(found))

    @functools.cached_property
    def _tests_of_shapes(self) -> list[list[Test]]:
        n, shapes = self.n_rows, []
        for values in self.quantities:
            encoded = encode(Column(values[:n], False).as_table(), np.arange(n), bins_for(n))
            shapes.append(filled(encoded.shapes[encoded.dense(0, n)[1]].T) * self.weights)
        return [
            [
                Test.of([own[None, None, i] for own in shapes], Picks.none(t.scale.n), t.scale, in_turn, Spare())
                for t in self.tests
            ]
            for i in range(2 if shapes else 0)
        ]

    @functools.cached_property
    def _runs(self) -> list[tuple[int, pairs.Runs]]:
        """One scan for each line of residuals at each scale."""
        return [(i, pairs.Runs.of(line, test.scale.n)) for i, test in enumerate(self.tests) for line in test.boosted]

    def packed(self, block: Encoded, which: Array, numbers: Array, is_pick: Array) -> list[pairs.Packed]:
        return [
            pairs.packed(block.at_scales[scale].columns, which, numbers, is_pick, runs) for scale, runs in self._runs
        ]

    def joined(self, *parts: list[pairs.Packed]) -> list[pairs.Packed]:
        return [pairs.joined(list(each)) for each in zip(*parts, strict=True)]

    def leading_pairs(self, left: list[pairs.Packed], right: list[pairs.Packed], *share: int) -> pairs.Leaders:
        return pairs.together([pairs.leading_pairs(*both, *share) for both in zip(left, right, strict=True)], 2)

    def leading_triples(self, whole: list[pairs.Packed], *share: int) -> pairs.Leaders:
        return pairs.together([pairs.leading_triples(each, *share) for each in whole], 3)

    def members(self, block: Encoded, which: Array) -> list[list[Member]]:
        """[column, scale]"""
        scales = list(zip(self.tests, block.at_scales, strict=True))
        return [[Member.of(own.columns, j, test.scale.n) for test, own in scales] for j in which.tolist()]

    def interplay(self, sets: Array, *parts: list[list[Member]]) -> Array:
        """The surprise of each set, whose numbers count through the parts."""
        members = [member for part in parts for member in part]
        found = [
            [
                joint_surprise([members[j][i] for j in own], t.boosted, t.basis, t.scale, t.against.inflation)
                for i, t in enumerate(self.tests)
            ]
            for own in sets.tolist()
        ]
        return np.maximum(np.max(found, axis=1) - np.log(len(self.tests)), 0)

    def lines(self, block: Encoded, which: Array) -> Array:
        return likeness.lines_of(block.of_rows, which, self.target, self.n_rows)

    def correlations(self, block: Encoded, which: Array, lines: Array) -> Array:
        return likeness.correlations(block.of_rows, which, lines, self.target, self.n_rows)

    def filled_cells(self, block: Encoded, which: Array) -> Array:
        """1 for a constant column, and the number of rows for a key."""
        columns = block.of_rows
        counts = np.add.reduceat(columns.counts > 0, columns.first_cells[:-1], dtype=np.int64)
        return np.where(columns.n_bins > 0, np.minimum(counts, 2), counts)[which]
