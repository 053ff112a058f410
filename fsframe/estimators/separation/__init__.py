"""Separation: how much more a row's target resembles its near neighbours' than a random row's.

With d the Euclidean distance on standardised ranks, row j weighs (1 + d^2 / h)^-16 for row i, and

    separation = 1 - mean_i [ weighted mean over j != i of loss(i, j) ] / mean loss of all pairs

where the loss is 1 for another class, or the squared difference in the target's ranks. Unlike an estimate on the
largest distance, it listens to every column of a set, as the models that use the picks do.
"""

from typing import NamedTuple

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.estimators.base import Estimator, Probe
from fsframe.estimators.separation import kernels
from fsframe.estimators.separation.kernels import Given
from fsframe.table import Column, Table
from fsframe.table.scaling import mid_ranks

_MOST_LATEST = 24
_WIDTH = 1.6  # h for each column, at 200 rows
# Squared distances: two categories lie as far apart as two random numbers, and a gap further from any value.
_OTHER_CATEGORY, _GAP, _UNLIMITED = 2.0, 6.0, 12.0
_GAP_PLACE = -10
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
    """An increment for `mcjmi`. It is a share, not nats, so it is not offered as a selector's estimator."""

    name = "separation"
    listed = False
    most_rows = 1500  # its time is quadratic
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

    def _width(self, size: int) -> np.float32:
        """It shrinks with rows at the usual rate for a kernel."""
        return np.float32(_WIDTH * size * (self.given.n_rows / 200) ** (-2 / (size + 4)))

    def _lines(self) -> np.ndarray:
        return simd.aligned((4, self.target.shape[1]), np.float32)

    def _rows(self, places: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Each row's share in the separation, with each candidate joined."""
        n, width = self.given.n_rows, self._width(self.size + 1)
        sums = simd.aligned((len(places), 2, places.shape[1]), np.float32)
        for first in range(0, len(places), _CANDIDATES_IN_CACHE):
            some = slice(first, first + _CANDIDATES_IN_CACHE)
            kernels.weighted_sums(
                self.given, width, places[some], limits[some], self.target, self.worst, self._lines(), sums[some]
            )
        return 1 - np.divide(sums[:, 1, :n], sums[:, 0, :n], dtype=np.float64) / self.chance

    def information(self, block: _Placed, which: np.ndarray) -> np.ndarray:
        places = simd.aligned((len(which), self.target.shape[1]), np.float32)
        places[:] = block.places[which]
        return self._rows(places, block.limits[which]).mean(axis=1)
