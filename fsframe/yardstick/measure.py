"""Separation: how much more a row's target resembles its near neighbours' than a random row's.

With d the Euclidean distance on standardised ranks, row j weighs (1 + d^2 / h)^-q for row i, and

    separation = 1 - mean_i [ weighted mean over j != i of loss(i, j) ] / mean loss of all pairs

where the loss is 1 for another class, or the squared difference in the target's ranks. Unlike an estimate on the
largest distance, it listens to every column of a set, as the models that use the picks do.
"""

import functools
from typing import NamedTuple

import attrs
import numpy as np

from fsframe import simd
from fsframe.estimators.base import Estimator, Probe
from fsframe.jit import inline, kernel
from fsframe.table import Column, Table
from fsframe.table.scaling import mid_ranks, min_ranks
from fsframe.yardstick.significance import tail_score, trend_scores

_LANES = 16
_MOST_LATEST = 12
# (h per column at 200 rows, log2 of the power q). Wide weights rank candidates steadily; narrow ones follow
# a nearest-neighbour model's accuracy along the picks, even where many columns make all distances alike.
_WIDE, _NARROW = (1.6, 4), (0.64, 6)
# Squared distances: two categories lie as far apart as two random numbers, and a gap further from any value.
_OTHER_CATEGORY, _GAP, _UNLIMITED = 2.0, 6.0, 12.0
_LIKELY, _CERTAIN = 1.5, 3.5  # standard errors


def _places(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates, padded to whole vectors, and each column's largest squared distance."""
    places = np.zeros((table.n_columns, table.n_rows + -table.n_rows % _LANES), np.float32)
    limits = np.empty(table.n_columns, np.float32)
    for which, columns in table.chunks():
        is_text, observed = table.categorical[which], (~np.isnan(columns)).sum(axis=1)
        values = np.nan_to_num(mid_ranks(columns) * (12**0.5 / np.maximum(observed, 1))[:, None], nan=-10)
        values[is_text] = 2 * min_ranks(columns[is_text])[0]
        places[which, : table.n_rows] = values
        limits[which] = np.where(is_text, _OTHER_CATEGORY, np.where(observed < table.n_rows, _GAP, _UNLIMITED))
    return places, limits


class _Given(NamedTuple):
    """A set's squared distances: a matrix for its earlier columns, which may be empty, and its latest columns.

    A fresh matrix for each pick would cost more in page faults than all the candidates do.
    """

    squares: np.ndarray
    places: np.ndarray
    limits: np.ndarray
    n_rows: int


@inline
def _fill_squares(given: _Given, i: int, squares: np.ndarray) -> None:
    """From row i to every row. It is infinitely far from itself and from the padding."""
    for j in range(0, len(squares), _LANES):
        total = simd.full_like(simd.load(squares, j, _LANES), 0)
        if len(given.squares):
            total = simd.load(given.squares, (i, j), _LANES)
        for s in range(len(given.places)):
            apart = simd.load(given.places, (s, j), _LANES) - given.places[s, i]
            total = total + simd.minimum(apart * apart, given.limits[s])
        simd.store(squares, j, total)
    squares[i] = np.inf
    for j in range(given.n_rows, len(squares)):
        squares[j] = np.inf


@kernel
def _losses(
    given: _Given,
    squares: np.ndarray,
    width: float,
    squarings: int,
    places: np.ndarray,
    limits: np.ndarray,
    target: np.ndarray,
    worst: float,
    out: np.ndarray,
) -> None:
    """Each row's loss with each candidate joined. A row of the set's distances is made once for all of them."""
    zero = simd.full_like(simd.load(target, 0, _LANES), 0)
    faintest = zero + 1e-36 ** (1 / 2**squarings)  # a smaller weight would be subnormal, and slow
    for i in range(given.n_rows):
        _fill_squares(given, i, squares)
        top = zero + 8 * width  # keeps a 16th power within float32
        if squarings > 4:  # a higher one is taken relative to the nearest row's
            top = zero + np.inf
            for j in range(0, len(target), _LANES):
                top = simd.minimum(top, simd.load(squares, j, _LANES))
            top = zero + (simd.least(top) + width)
        for f in range(len(places)):
            weights, losses, own, limit, own_target = zero, zero, places[f, i], limits[f], target[i]
            for j in range(0, len(target), _LANES):
                apart = simd.load(places, (f, j), _LANES) - own
                unlike = simd.load(target, j, _LANES) - own_target
                square = simd.load(squares, j, _LANES) + width + simd.minimum(apart * apart, limit)
                weight = simd.maximum(top / square, faintest)
                for _ in range(4):
                    weight = weight * weight
                if squarings > 4:
                    weight = (weight * weight) * (weight * weight)
                weights, losses = weights + weight, losses + weight * simd.minimum(unlike * unlike, worst)
            out[f, i] = simd.total(losses) / simd.total(weights)


@kernel
def _add_up(given: _Given, out: np.ndarray) -> None:
    for i in range(len(out)):
        _fill_squares(given, i, out[i])


@attrs.frozen
class Separation(Estimator):
    name = "yardstick"
    lanes = 4  # the set's distances cost about as much as a few candidates

    def probe(self, target: Column) -> "SeparationProbe":
        n, places = len(target.values), _places(target.as_table())[0][0]
        if target.categorical:
            worst, chance = 1.0, 1 - ((np.bincount(target.codes()) / n) ** 2).sum()
        else:
            worst, chance = np.inf, 2 * places[:n].astype(np.float64).var()
        empty = np.empty((0, len(places)), np.float32)
        given = _Given(empty, empty, np.empty(0, np.float32), n)
        return SeparationProbe(places, worst, max(chance * n / (n - 1), 1e-9), given, 0)

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return 2e-6 + 1.5e-10 * n_rows**2


@attrs.frozen(eq=False, slots=False)
class SeparationProbe(Probe):
    target: np.ndarray
    worst: float
    chance: float
    given: _Given
    size: int

    def extend(self, column: Column) -> "SeparationProbe":
        given, (places, limits) = self.given, _places(column.as_table())
        given = given._replace(places=np.vstack([given.places, places]), limits=np.append(given.limits, limits))
        if len(given.places) > _MOST_LATEST:
            squares = np.empty((given.n_rows, len(self.target)), np.float32)
            _add_up(given, squares)
            given = _Given(squares, places[:0], limits[:0], given.n_rows)
        return attrs.evolve(self, given=given, size=self.size + 1)

    def _rows(self, places: np.ndarray, limits: np.ndarray, size: int, weights: tuple[float, int]) -> np.ndarray:
        """Each row's share in the separation. The width shrinks with rows at the usual rate for a kernel."""
        n = self.given.n_rows
        out, width = np.empty((len(places), n)), weights[0] * size * (n / 200) ** (-2 / (size + 4))
        squares = simd.aligned(self.target.shape, np.float32)
        _losses(
            self.given, squares, np.float32(width), weights[1], places, limits, self.target, np.float32(self.worst), out
        )
        return 1 - out / self.chance

    def _alone(self, size: int, weights: tuple[float, int]) -> np.ndarray:
        return self._rows(np.zeros((1, len(self.target)), np.float32), np.zeros(1, np.float32), size, weights)[0]

    @functools.cached_property
    def _without_candidate(self) -> np.ndarray:
        return self._alone(self.size + 1, _WIDE)

    def set_information(self) -> float:
        return float(self._alone(self.size, _NARROW).mean())

    def likely_gain(self, block: Table, which: np.ndarray) -> np.ndarray:
        return self._gain(block, which, _LIKELY)

    def certain_gain(self, block: Table, which: np.ndarray) -> np.ndarray:
        return self._gain(block, which, _CERTAIN)

    def _gain(self, block: Table, which: np.ndarray, errors: float) -> np.ndarray:
        """The rise in separation, or 0 where that is within chance or less than one row's worth."""
        gains = self._rows(*_places(block.take(which)), self.size + 1, _WIDE) - self._without_candidate
        n, mean = gains.shape[1], gains.mean(axis=1)
        return np.where((mean > errors * gains.std(axis=1) / n**0.5) & (mean * self.chance * n > 1), mean, 0)

    def trend(self, block: Table, which: np.ndarray) -> np.ndarray:
        """How far each column alone shifts with the target, as a normal score."""
        target = self.target[: self.given.n_rows].astype(np.float64)
        ranks = (mid_ranks(np.nan_to_num(columns, nan=-np.inf)) for _, columns in block.chunks(which))
        return np.concatenate([trend_scores(each, target, self.worst == 1) for each in ranks])

    def surprise(self, block: Table, which: np.ndarray) -> np.ndarray:
        """How far a candidate beats its own shuffled values, as a normal score."""
        return np.array([self._surprise(*_places(block.take([j]))) for j in which])

    def _surprise(self, places: np.ndarray, limits: np.ndarray) -> float:
        n, rng = self.given.n_rows, np.random.default_rng(0)
        own, shuffled, score = self._rows(places, limits, self.size + 1, _WIDE).mean(), np.empty(0), 0.0
        for count in (16, 48, 192):  # more shuffles only while the verdict is close
            more = np.repeat(places, count, axis=0)
            more[:, :n] = rng.permuted(more[:, :n], axis=1)
            rows = self._rows(more, np.repeat(limits, count), self.size + 1, _WIDE)
            shuffled = np.append(shuffled, rows.mean(axis=1))
            if not 2.5 < (score := tail_score(own, shuffled)) < 9:
                break
        return score
