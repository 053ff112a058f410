"""The neighborhood relation of mixed columns, and how many rows it relates to each row."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.interrupt import stop_flag
from fsframe.estimators.neighborhood_counts import kernels
from fsframe.estimators.neighborhood_counts.lines import line_counts
from fsframe.estimators.neighborhood_counts.pairs import Pairs
from fsframe.table import Column, Table
from fsframe.table.scaling import joint_codes, min_ranks, scaled

_APART = 4.0  # between two categories, in units of delta
_MOST_PAIRS_PER_ROW = 24
_FEWEST_TO_MERGE, _HEAD = 2500, 200  # rows


def coordinates(table: Table, delta: float, scale: str) -> np.ndarray:
    """One row per column, in units of delta, with categories and gaps placed out of each other's reach."""
    unit = delta * (1 + 1e-10) + 1e-13  # a distance that equals delta but for rounding is inside
    out = np.empty((table.n_columns, table.n_rows))
    for which, columns in table.chunks(np.flatnonzero(table.categorical)):
        out[which] = min_ranks(columns)[0] * _APART
    for which, columns in table.chunks(np.flatnonzero(~table.categorical)):
        values = scaled(columns, scale) / unit
        gaps = np.isnan(values)
        out[which] = np.where(gaps, values.min(axis=1, where=~gaps, initial=0, keepdims=True) - _APART, values)
    return out


@attrs.frozen(eq=False)
class Relation:
    """Rows are related when they share a group and lie within 1 in each of the Minkowski `balls`.

    A column whose distinct values are all out of reach only cuts groups, which keeps the work linear.
    `axis` is the coordinate that narrows the search most.
    """

    norm: float
    groups: np.ndarray
    balls: tuple[tuple[np.ndarray, ...], ...] = ((),)
    axis: np.ndarray | None = None

    @classmethod
    def of_nothing(cls, n_rows: int, norm: float) -> "Relation":
        return cls(norm, np.zeros(n_rows, np.intp))

    def joined(self, values: np.ndarray) -> "Relation":
        """With one more coordinate in the last ball."""
        distinct, codes = np.unique(values, return_inverse=True)
        is_break = np.diff(distinct) > 1
        islands = np.concatenate([[0], np.cumsum(is_break)])
        groups = joint_codes(self.groups, islands[codes])
        if is_break.all():
            return attrs.evolve(self, groups=groups)
        balls = (*self.balls[:-1], (*self.balls[-1], values))
        axes = [values] if self.axis is None else [self.axis, values]
        axis = min(axes, key=lambda each: int(np.diff(_layout(groups, each)[2][0]).sum())) if len(axes) > 1 else values
        return Relation(self.norm, groups, balls, axis)

    def with_ball(self, columns: Sequence[np.ndarray] = ()) -> "Relation":
        """Intersected with a new ball on these coordinates."""
        relation = attrs.evolve(self, balls=(*self.balls, ()))
        for values in columns:
            relation = relation.joined(values)
        return relation

    def counts(
        self, candidates: np.ndarray, target: np.ndarray, labels: np.ndarray | None, earlier: np.ndarray | None = None
    ) -> np.ndarray:
        """[related rows, those of them near in the target] for each candidate and row.

        `labels` are the target's classes, if it has them. `earlier` are the counts among the first rows alone.
        """
        if self.axis is None:
            return line_counts(candidates, self.groups, target, labels)
        counts, rest = np.empty((2, *candidates.shape), np.int32), np.ones(len(candidates), bool)
        for f, cells in self._equal_rows(candidates, target):
            weights, rest[f] = np.bincount(cells), False
            rows = np.empty(len(weights), np.intp)
            rows[cells] = np.arange(len(cells))
            counts[:, f] = self._swept(candidates[f : f + 1], target, rows, weights)[:, 0, cells]
        if rest.any():
            every, before = np.arange(len(target)), None if earlier is None else earlier[:, rest]
            counts[:, rest] = self._swept(candidates[rest], target, every, np.ones_like(every), before)
        return counts

    def _equal_rows(self, candidates: np.ndarray, target: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """The candidates with which so many rows are equal that merging pays, and each row's number among those."""
        n, parts = len(target), [self.groups, *itertools.chain(*self.balls), target]
        if n < _FEWEST_TO_MERGE or not _have_few_values(np.array([part[:_HEAD] for part in parts])).all():
            return
        given = functools.reduce(joint_codes, (Column(part, True).codes() for part in parts))
        for f in np.flatnonzero(_have_few_values(candidates[:, :_HEAD])):
            cells = joint_codes(given, Column(candidates[f], True).codes())
            if 4 * cells.max() < n:
                yield int(f), cells

    def _laid_out(self, rows: np.ndarray, n_earlier: int = 0) -> tuple[Any, ...]:
        """What the kernels take of the set, and `_layout` of these rows."""
        assert self.axis is not None
        order, places, sweeps = _layout(self.groups[rows], self.axis[rows], n_earlier)
        balls = [(self.groups * _APART,), *self.balls] if self.groups.any() else self.balls
        given = np.array([values.take(rows[order]) for ball in balls for values in ball])
        return (given, np.cumsum([len(ball) for ball in balls]), float(self.norm)), order, places, sweeps

    def _swept(
        self,
        candidates: np.ndarray,
        target: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        n_earlier = 0 if earlier is None else earlier.shape[2]
        given, order, places, sweeps = self._laid_out(rows, n_earlier)
        target, weights = target[rows[order]], weights[order].astype(np.int32)
        candidates = candidates.take(rows[order], axis=1)
        near, reaches = np.empty(kernels.BATCH, np.uint64), simd.aligned((kernels.BATCH, 2 * kernels.LANES), np.float64)
        counts = np.zeros((2, *candidates.shape), np.int32)
        for windows in sweeps:
            kernels.ball_counts(*given, target, weights, windows, candidates, near, reaches, counts, stop_flag())
        counts = counts.take(places, axis=2)
        if earlier is not None:
            counts[:, :, :n_earlier] += earlier
        return counts

    def listed(self) -> "Relation | Pairs":
        """The same relation as a list of pairs, if it is one of several numeric columns and holds few."""
        if sum(map(len, self.balls)) < 2:
            return self
        n = len(self.groups)
        given, order, _, (windows,) = self._laid_out(np.arange(n))
        rows, used = np.empty((_MOST_PAIRS_PER_ROW * n, 2), np.int32), np.empty(_MOST_PAIRS_PER_ROW * n)
        count = kernels.list_pairs(*given, windows, np.empty(kernels.LANES), rows, used, stop_flag())
        return self if count < 0 else Pairs(self.norm, n, order.astype(np.int32)[rows[:count]], used[:count].copy())

    def sizes(self, target: np.ndarray | None = None, labels: np.ndarray | None = None) -> np.ndarray:
        """The same two counts without a candidate."""
        nothing = np.zeros((1, len(self.groups)))
        if target is None:
            target, labels = nothing[0], np.zeros(len(self.groups), np.intp)
        if sum(map(len, self.balls)) == 1:  # one numeric column is a line, too
            assert self.axis is not None
            return Relation(self.norm, self.groups).counts(self.axis[None], target, labels)[:, 0]
        return self.counts(nothing, target, labels)[:, 0]


def _have_few_values(heads: np.ndarray) -> np.ndarray:
    return 2 * np.count_nonzero(np.diff(np.sort(heads, axis=1), axis=1), axis=1) < heads.shape[1]


def _layout(
    groups: np.ndarray, axis: np.ndarray, n_earlier: int = 0
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The rows in sorted tiles, each row's place there, and for each tile the spans that hold its neighbours.

    The first `n_earlier` rows have tiles of their own, and are not measured against one another.
    """
    key = groups * (np.ptp(axis) + 2 * _APART) + (axis - axis.min())
    reach, size = 1.001 + key.max() * 1e-15, kernels.LANES
    parts = np.argsort(key[:n_earlier]), n_earlier + np.argsort(key[n_earlier:])
    padded = [np.append(rows, rows[-1:].repeat(-len(rows) % size)) for rows in parts]
    order, places, sweeps = np.concatenate(padded), np.empty(len(key), np.intp), []
    low, high = key[order[::size]] - reach, key[order[size - 1 :: size]] + reach
    for rows, start in zip(parts, (0, len(padded[0])), strict=True):
        places[rows], values = start + np.arange(len(rows)), key[rows]
        sweeps.append(start + np.column_stack([np.searchsorted(values, low), np.searchsorted(values, high, "right")]))
    sweeps[0][: len(padded[0]) // size] = 0
    return order, places, sweeps[not n_earlier :]
