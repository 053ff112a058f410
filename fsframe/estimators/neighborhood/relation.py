"""The neighborhood relation of mixed columns, and how many rows it relates to each row."""

from collections.abc import Sequence

import attrs
import numpy as np

from fsframe import simd
from fsframe.estimators.neighborhood import kernels
from fsframe.table import Column, Table
from fsframe.table.scaling import min_ranks, scaled

_APART = 4.0  # between two categories, in units of delta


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
        groups = Column(self.groups * (islands[-1] + 1.0) + islands[codes], True).codes()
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
        n = len(self.groups)
        if self.axis is None and labels is not None:
            orders = np.argsort(candidates, axis=1)
            if self.groups.any():
                small = self.groups.astype(np.min_scalar_type(self.groups.max()))  # sorted by radix
                orders = np.take_along_axis(orders, np.argsort(small[orders], axis=1, kind="stable"), axis=1)
            counts = np.empty((2, len(candidates), n), np.int32)
            kernels.line_counts(candidates, orders, self.groups, labels, np.zeros(n, np.int64), counts)
            return counts
        n_earlier = 0 if earlier is None else earlier.shape[2]
        order, places, sweeps = _layout(self.groups, np.zeros(n) if self.axis is None else self.axis, n_earlier)
        balls = [(self.groups * _APART,), *self.balls] if self.groups.any() else self.balls
        given = np.array([values for ball in balls for values in ball]).reshape(-1, n).take(order, axis=1)
        ends, target, candidates = (
            np.cumsum([len(ball) for ball in balls]),
            target[order],
            candidates.take(order, axis=1),
        )
        near, reaches = np.empty(kernels.BATCH, np.uint64), simd.aligned((kernels.BATCH, 2 * kernels.LANES), np.float64)
        counts = np.zeros((2, *candidates.shape), np.int32)
        for windows in sweeps:
            kernels.ball_counts(given, ends, float(self.norm), target, windows, candidates, near, reaches, counts)
        counts = counts.take(places, axis=2)
        if earlier is not None:
            counts[:, :, :n_earlier] += earlier
        return counts

    def sizes(self, target: np.ndarray | None = None, labels: np.ndarray | None = None) -> np.ndarray:
        """The same two counts without a candidate."""
        nothing = np.zeros((1, len(self.groups)))
        if target is None:
            target, labels = nothing[0], np.zeros(len(self.groups), np.intp)
        if labels is not None and sum(map(len, self.balls)) == 1:  # one numeric column is a line, too
            assert self.axis is not None
            return Relation(self.norm, self.groups).counts(self.axis[None], target, labels)[:, 0]
        return self.counts(nothing, target, labels)[:, 0]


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
