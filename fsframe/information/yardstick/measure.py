"""Separation: how much more a row's target resembles its near neighbours' than a random row's.

With d the Euclidean distance on standardised ranks, row j weighs (1 + d^2 / h)^-q for row i, and

    separation = 1 - mean_i [ weighted mean over j != i of loss(i, j) ] / mean loss of all pairs

where the loss is 1 for another class, or the squared difference in the target's ranks. Unlike an estimate on the
largest distance, it listens to every column of a set, as the models that use the picks do.
"""

from typing import NamedTuple

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.estimators.base import Estimator, Probe
from fsframe.information.yardstick import kernels
from fsframe.information.yardstick.kernels import Given
from fsframe.information.yardstick.significance import tail_score, trend_scores
from fsframe.table import Column, Table
from fsframe.table.scaling import mid_ranks

_MOST_LATEST = 24
# h per column at 200 rows. Wide weights rank candidates steadily; narrow ones follow a nearest-neighbour
# model's accuracy along the picks, even where many columns make all distances alike.
_WIDE, _NARROW = 1.6, 0.64
# Squared distances: two categories lie as far apart as two random numbers, and a gap further from any value.
_OTHER_CATEGORY, _GAP, _UNLIMITED = 2.0, 6.0, 12.0
_GAP_PLACE = -10
_LIKELY, _CERTAIN = 1.5, 3.5  # standard errors
_CANDIDATES_IN_CACHE = 32


class _Placed(NamedTuple):
    """Coordinates, padded to whole vectors, and each column's largest squared distance."""

    places: np.ndarray
    limits: np.ndarray


def _placed(table: Table) -> _Placed:
    n = table.n_rows
    places = simd.aligned((table.n_columns, n + -n % kernels.LANES), np.float32)
    limits = np.empty(table.n_columns, np.float32)
    for which, columns in table.chunks():
        is_text, gaps = table.categorical[which], np.isnan(columns)
        observed = n - gaps.sum(axis=1)
        values = mid_ranks(columns) * np.where(is_text, 2, 12**0.5 / np.maximum(observed, 1))[:, None]
        values[gaps] = _GAP_PLACE
        places[which, :n] = values
        limits[which] = np.where(is_text, _OTHER_CATEGORY, np.where(observed < n, _GAP, _UNLIMITED))
    return _Placed(places, limits)


@attrs.frozen
class Separation(Estimator):
    name = "yardstick"
    lanes = 16  # the set's distances cost about as much as a few candidates, so calls are large

    def encode(self, table: Table) -> _Placed:
        return _placed(table)

    def probe(self, target: Column) -> "SeparationProbe":
        n, places = len(target.values), _placed(target.as_table()).places
        if target.categorical:
            worst, chance = 1.0, 1 - ((np.bincount(target.codes()) / n) ** 2).sum()
        else:
            worst, chance = np.inf, 2 * places[0, :n].astype(np.float64).var()
        given = Given(places[:0], places[:0], np.empty(0, np.float32), n)
        return SeparationProbe(places, np.float32(worst), max(chance * n / (n - 1), 1e-9), given, 0)

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return 2e-6 + 4e-11 * n_rows**2


@attrs.frozen(eq=False)
class SeparationProbe(Probe):
    target: np.ndarray
    worst: np.float32
    chance: float
    given: Given
    size: int

    def extend(self, column: Column) -> "SeparationProbe":
        given, (places, limits) = self.given, _placed(column.as_table())
        joined = simd.aligned((len(given.places) + 1, places.shape[1]), np.float32)
        given = given._replace(
            places=np.concatenate([given.places, places], out=joined), limits=np.append(given.limits, limits)
        )
        if len(given.places) > _MOST_LATEST:
            squares = simd.aligned((given.n_rows, places.shape[1]), np.float32)
            kernels.add_up(given, squares)
            given = Given(squares, places[:0], limits[:0], given.n_rows)
        return attrs.evolve(self, given=given, size=self.size + 1)

    def _width(self, per_column: float, size: int) -> np.float32:
        """It shrinks with rows at the usual rate for a kernel."""
        return np.float32(per_column * size * (self.given.n_rows / 200) ** (-2 / (size + 4)))

    def _lines(self) -> np.ndarray:
        return simd.aligned((4, self.target.shape[1]), np.float32)

    def set_information(self) -> float:
        losses, width = np.empty(self.given.n_rows), self._width(_NARROW, self.size)
        kernels.narrow_losses(self.given, width, self.target, self.worst, self._lines(), losses)
        return float(1 - losses.mean() / self.chance)

    def _rows(self, places: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Each row's share in the separation, with each candidate joined."""
        n, width = self.given.n_rows, self._width(_WIDE, self.size + 1)
        sums = simd.aligned((len(places), 2, places.shape[1]), np.float32)
        for first in range(0, len(places), _CANDIDATES_IN_CACHE):
            some = slice(first, first + _CANDIDATES_IN_CACHE)
            kernels.wide_sums(
                self.given, width, places[some], limits[some], self.target, self.worst, self._lines(), sums[some]
            )
        return 1 - np.divide(sums[:, 1, :n], sums[:, 0, :n], dtype=np.float64) / self.chance

    def gain(self, block: _Placed, which: np.ndarray) -> np.ndarray:
        """The rise in separation: as it is where certain, negated where only likely, and 0 where it is within
        chance or less than one row's worth. One number says both, so that one pass serves all candidates."""
        places = simd.aligned((len(which) + 1, self.target.shape[1]), np.float32)  # a constant column comes last
        places[:-1] = block.places[which]
        rows = self._rows(places, np.append(block.limits[which], np.float32(0)))
        gains = rows[:-1] - rows[-1]
        n, mean = gains.shape[1], gains.mean(axis=1)
        error = gains.std(axis=1) / n**0.5
        is_likely = (mean > _LIKELY * error) & (mean * self.chance * n > 1)
        return np.where(is_likely, np.where(mean > _CERTAIN * error, mean, -mean), 0)

    def trend(self, block: _Placed, which: np.ndarray) -> np.ndarray:
        """How far each column's ranks alone shift with the target, as a normal score. Gaps rank first."""
        n, scores = self.given.n_rows, []
        for some in np.array_split(which, -(-len(which) * n // (1 << 17))):
            ranks = block.places[some, :n].astype(np.float64)
            if (gaps := ranks < 0).any():
                ranks[gaps.any(axis=1)] = mid_ranks(ranks[gaps.any(axis=1)])
            scores.append(trend_scores(ranks, self.target[0, :n].astype(np.float64), bool(self.worst == 1)))
        return np.concatenate(scores)

    def surprise(self, block: _Placed, which: np.ndarray) -> np.ndarray:
        """How far a candidate beats its own shuffled values, as a normal score."""
        return np.array([self._surprise(block.places[j : j + 1], block.limits[j : j + 1]) for j in which])

    def _surprise(self, places: np.ndarray, limits: np.ndarray) -> float:
        n, rng = self.given.n_rows, np.random.default_rng(0)
        own, shuffled, score = self._rows(places, limits).mean(), np.empty(0), 0.0
        for count in (16, 48, 192):  # more shuffles only while the verdict is close
            more = simd.aligned((count, places.shape[1]), np.float32)
            more[:, :n] = rng.permuted(np.repeat(places[:, :n], count, axis=0), axis=1)
            shuffled = np.append(shuffled, self._rows(more, np.repeat(limits, count)).mean(axis=1))
            if not 2.5 < (score := tail_score(own, shuffled)) < 9:
                break
        return score
