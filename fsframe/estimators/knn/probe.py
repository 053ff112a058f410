"""Lays out columns and picks as the knn kernel reads them."""

import functools

import attrs
import numpy as np

from fsframe import simd
from fsframe.estimators.base import Probe
from fsframe.estimators.knn import kernels, layout, strips
from fsframe.table import Column, Table
from fsframe.table.scaling import min_ranks, scaled

# Distances on the other scales are equal when they differ only by rounding.
_ROUNDING = 1e-13


def _float_type(n_rows: int, scale: str) -> np.dtype:
    """float32 holds doubled mid-ranks, and sums of two, exactly up to about two million rows."""
    return np.dtype("float32" if scale == "rank" and n_rows <= 2**21 else "float64")


@attrs.frozen(eq=False)
class Ranked:
    """A block of columns as min-ranks, which sort in one pass. Other scales keep each rank's value too."""

    ranks: np.ndarray
    observed: np.ndarray
    categorical: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, table: Table, scale: str) -> "Ranked":
        shape = table.n_columns, table.n_rows
        ranks, observed = np.empty(shape, np.int32), np.empty(table.n_columns, np.int64)
        values = np.empty((0, 0) if scale == "rank" else shape)
        for where, columns in table.chunks():
            observed[where] = min_ranks(columns, ranks[where])[1]
            if scale != "rank":
                np.put_along_axis(values[where], ranks[where], scaled(columns, scale), axis=1)
        return cls(ranks, observed, table.categorical.copy(), values)


@attrs.frozen(eq=False)
class _Axis:
    """A numeric pick or target. Gaps read 0, since they lie in a segment of their own."""

    ranks: np.ndarray
    doubled_mid_ranks: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, column: Column, scale: str) -> "_Axis":
        ranks = _ranks(column.values)
        doubled = (2 * ranks + np.bincount(ranks)[ranks] - 1).astype(np.int32)
        gaps = np.isnan(column.values)
        values = doubled if scale == "rank" else column.scaled(scale)
        return cls(ranks, doubled, np.where(gaps, 0, values) if gaps.any() else values)


def _ranks(values: np.ndarray) -> np.ndarray:
    return min_ranks(values[None])[0][0]


def _ranks_of_codes(codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes)
    return (np.cumsum(counts) - counts).astype(np.int32)[codes]


@functools.lru_cache(maxsize=2)
def _psi(n: int) -> np.ndarray:
    """psi(0), ..., psi(n + 2), from psi(m + 1) = psi(m) + 1 / m. psi(0) is never used."""
    return np.concatenate([[0.0, 0.0], np.cumsum(1 / np.arange(1, n + 2))]) - np.euler_gamma


class KnnProbe(Probe):
    """The rows, sorted by the set's categories and gaps, then by its numbers, then by the target.

    `labels` are the classes. For a numeric target they tell its gaps from its values, and the target is
    the last of the `axes`. `groups` are min-ranks of the set's categories and gaps taken jointly.
    """

    def __init__(
        self,
        k: int,
        scale: str,
        labels: np.ndarray,
        target: _Axis | None,
        given: tuple[_Axis, ...] = (),
        groups: np.ndarray | None = None,
    ) -> None:
        self.k, self.scale, self.labels, self.target, self.given, self.groups = (
            k,
            scale,
            labels,
            target,
            given,
            groups,
        )
        n = len(labels)
        dtype = _float_type(n, scale)
        axes = [*given, target] if target else list(given)
        keys = [
            *([] if groups is None else [groups]),
            *(axis.ranks for axis in axes),
            _ranks_of_codes(labels),
        ]
        rows, spare, ends = np.arange(n, dtype=np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
        for key in reversed(keys):
            strips.sort_by(rows, key, ends, spare)
            rows, spare = spare, rows
        differs = np.zeros(n, bool)
        for key in keys:
            in_order = key.take(rows)
            differs[1:] |= in_order[1:] != in_order[:-1]
        self.rows = rows
        self.sizes = np.bincount(labels)
        self.sorted_groups = np.empty(0, np.int32) if groups is None else groups.take(rows)
        self.facts = np.zeros((n, layout.RANK + 2), np.int32)
        self.facts[:, layout.CELL] = np.cumsum(differs)
        self.facts[:, layout.LABEL] = labels.take(rows)
        self.facts[:, layout.GROUP] = 0 if groups is None else self.sorted_groups
        self.coordinates = np.zeros((n, len(axes) + 2), dtype)  # two of zeros stand in for absent axes
        for dim, axis in enumerate(axes):
            self.coordinates[:, dim] = axis.values.take(rows)
            if dim < 2:
                self.facts[:, layout.RANK + dim] = axis.doubled_mid_ranks.take(rows)
        self.target_line = np.zeros(n + layout.LANES if target else 0, dtype)
        if target:
            self.target_line[: self.sizes[0]] = np.sort(target.values[labels == 0])

    @classmethod
    def of(cls, target: Column, k: int, scale: str) -> "KnnProbe":
        gaps = np.isnan(target.values)
        if target.categorical or gaps.all():
            return cls(k, scale, target.codes(), None)
        return cls(k, scale, gaps.astype(np.int32), _Axis.of(target, scale))

    def extend(self, column: Column) -> "KnnProbe":
        given = self.given if column.categorical else (*self.given, _Axis.of(column, self.scale))
        cuts = column.codes() if column.categorical else np.isnan(column.values)
        groups = _ranks(self._joint(cuts)) if cuts.any() else self.groups
        return KnnProbe(self.k, self.scale, self.labels, self.target, given, groups)

    def _joint(self, codes: np.ndarray) -> np.ndarray:
        return codes + (0.0 if self.groups is None else self.groups * float(len(codes)))

    def information(self, block: Ranked, which: np.ndarray) -> np.ndarray:
        out = np.empty(len(which))
        as_classes = block.categorical[which] & (self.target is not None and not self.given)
        out[~as_classes] = self._estimate(block, which[~as_classes])
        for i in np.flatnonzero(as_classes):  # Ross's estimate, with the categories as the classes
            labels = Column(self._joint(block.ranks[which[i]]), True).codes()
            out[i] = KnnProbe(self.k, self.scale, labels, None)._estimate(self._target_block, np.zeros(1, np.intp))[0]
        return out

    @functools.cached_property
    def _target_block(self) -> Ranked:
        assert self.target
        values = np.empty((0, 0)) if self.scale == "rank" else self.target_line[None, : len(self.rows)]
        return Ranked(self.target.ranks[None], self.sizes[:1], np.zeros(1, bool), values)

    def _estimate(self, block: Ranked, which: np.ndarray) -> np.ndarray:
        n, dtype = len(self.rows), self.coordinates.dtype
        # An odd multiple of 16, so that the rows of a scratch array fall into different cache sets.
        room = (n + n // 4 + 2 * layout.LANES) // 32 * 32 + 48
        work = np.empty((layout.WORK_ROWS, room), np.int32)
        work[layout.LOCAL, : len(self.sizes)] = -1
        out = np.empty(len(which))
        kernels.information(
            block.ranks,
            block.observed,
            block.categorical,
            block.values,
            which,
            self.rows,
            self.facts,
            self.coordinates,
            self.sorted_groups,
            self.sizes,
            self.target_line,
            self.k,
            0.0 if self.scale == "rank" else _ROUNDING,
            _psi(n),
            work,
            np.zeros((4, room), dtype),
            np.zeros((layout.Y + self.coordinates.shape[1], n // 16 * 32 + 80), dtype),
            simd.aligned((layout.NEAREST + max(4, self.k + 1), layout.LANES), dtype),
            np.zeros((layout.MEMO, 5)),
            np.empty((2, 2 * n + 1 if self.scale == "rank" else 0), np.int32),
            out,
        )
        return out
