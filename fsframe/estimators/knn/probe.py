"""Lays out columns and picks as the knn kernel reads them."""

import functools

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.interrupt import stop_flag
from fsframe.estimators.base import Probe
from fsframe.estimators.knn import kernels, layout, strips
from fsframe.estimators.knn.layout import Plane, Ranked, Scratch, Sorted
from fsframe.table import Column, Table
from fsframe.table.scaling import min_ranks, scaled

# Distances on the other scales are equal when they differ only by rounding.
_ROUNDING = 1e-13
_FEWEST_FOR_BANDS = 6000


def _float_type(n_rows: int, scale: str) -> np.dtype:
    """float32 holds doubled mid-ranks, and sums of two, exactly up to about two million rows."""
    return np.dtype("float32" if scale == "rank" and n_rows <= 2**21 else "float64")


def ranked(table: Table, scale: str) -> Ranked:
    shape = table.n_columns, table.n_rows
    ranks, observed = np.empty(shape, np.int32), np.empty(table.n_columns, np.int64)
    values = np.empty((0, 0) if scale == "rank" else shape)
    for where, columns in table.chunks():
        observed[where] = min_ranks(columns, ranks[where])[1]
        if scale != "rank":
            np.put_along_axis(values[where], ranks[where], scaled(columns, scale), axis=1)
    return Ranked(ranks, observed, table.categorical.copy(), values)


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
        doubled[gaps] = 0
        return cls(ranks, doubled, doubled if scale == "rank" else np.where(gaps, 0, column.scaled(scale)))


def _ranks(values: np.ndarray) -> np.ndarray:
    return min_ranks(values[None])[0][0]


def _ranks_of_codes(codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes)
    return (np.cumsum(counts) - counts).astype(np.int32)[codes]


@functools.lru_cache(maxsize=2)
def _psi(n: int) -> np.ndarray:
    """psi(0), ..., psi(n + 2), from psi(m + 1) = psi(m) + 1 / m. psi(0) is never used."""
    return np.concatenate([[0.0, 0.0], np.cumsum(1 / np.arange(1, n + 2))]) - np.euler_gamma


def _in_order(
    k: int, scale: str, labels: np.ndarray, axes: list[_Axis], is_ksg: bool, groups: np.ndarray | None
) -> Sorted:
    n, sizes = len(labels), np.bincount(labels)
    keys = [*([] if groups is None else [groups]), *(axis.ranks for axis in axes), _ranks_of_codes(labels)]
    rows, spare, ends = np.arange(n, dtype=np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
    for key in reversed(keys):
        strips.sort_by(rows, key, ends, spare)
        rows, spare = spare, rows
    differs = np.zeros(n, bool)
    for key in keys:
        in_order = key.take(rows)
        differs[1:] |= in_order[1:] != in_order[:-1]
    sorted_groups = np.empty(0, np.int32) if groups is None else groups.take(rows)
    facts = np.zeros((n, layout.RANK + 2), np.int32)
    facts[:, layout.CELL], facts[:, layout.LABEL] = np.cumsum(differs), labels.take(rows)
    facts[:, layout.GROUP] = 0 if groups is None else sorted_groups
    coordinates = np.zeros((n, len(axes) + 2), _float_type(n, scale))
    for dim, axis in enumerate(axes):
        coordinates[:, dim] = axis.values.take(rows)
        if dim < 2:
            facts[:, layout.RANK + dim] = axis.doubled_mid_ranks.take(rows)
    line = np.zeros(n + layout.LANES if is_ksg else 0, coordinates.dtype)
    if is_ksg:
        line[: sizes[0]] = np.sort(axes[-1].values[labels == 0])
    counted, slack = int(sizes[sizes > 1].sum()), 0.0 if scale == "rank" else _ROUNDING
    return Sorted(rows, facts, coordinates, sorted_groups, sizes, counted, line, k, slack, _psi(n), _FEWEST_FOR_BANDS)


def _scratch(probe: Sorted) -> tuple[Scratch, Plane | None]:
    (n, width), dtype = probe.coordinates.shape, probe.coordinates.dtype
    # An odd multiple of 16, so that the rows of an array fall into different cache sets.
    room = (n + 2 * layout.LANES) // 32 * 32 + 48
    work = np.empty((layout.WORK_ROWS, room), np.int32)
    work[layout.LOCAL, : len(probe.sizes)] = -1
    has_plane = len(probe.target_line) and width == 4 and n >= probe.fewest_for_bands
    scratch = Scratch(
        work,
        lines=np.empty((layout.LINE_ROWS if has_plane else layout.PICK_LINE, room), dtype),
        points=np.empty((layout.Y + width, n // 16 * 32 + 112), dtype),
        state=simd.aligned((layout.NEAREST + max(4, probe.k + 1), layout.LANES), dtype),
        memo=np.zeros((layout.MEMO, 5)),
        below=np.empty((3 if has_plane else 2, 0 if probe.slack or width > 4 else 2 * n + 1), np.int32),
        bounds=simd.aligned((10, layout.LANES), np.int32),
        stop=stop_flag(),
    )
    if not has_plane:
        return scratch, None
    levels, blocks = -(-n.bit_length() // layout.BLOCK_BITS), n // layout.BLOCK + 1
    return scratch, Plane(
        digits=simd.aligned((levels, blocks * layout.BLOCK), np.uint8),
        before=np.empty((levels - 1, blocks, layout.BLOCK + 1), np.int32),
        places=np.empty((2, room), np.int32),
    )


@attrs.frozen(eq=False, slots=False)
class KnnProbe(Probe):
    """`labels` are the classes, or tell a numeric target's gaps from its values.

    `groups` are min-ranks of the set's categories and gaps taken jointly.
    """

    k: int
    scale: str
    labels: np.ndarray
    target: _Axis | None
    given: tuple[_Axis, ...] = ()
    groups: np.ndarray | None = None
    _sorted: Sorted = attrs.field(init=False)

    @_sorted.default
    def _sort(self) -> Sorted:
        axes = [*self.given, self.target] if self.target else list(self.given)
        return _in_order(self.k, self.scale, self.labels, axes, self.target is not None, self.groups)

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
        values = np.empty((0, 0)) if self.scale == "rank" else self._sorted.target_line[None]
        return Ranked(self.target.ranks[None], self._sorted.sizes[:1], np.zeros(1, bool), values)

    def _estimate(self, block: Ranked, which: np.ndarray) -> np.ndarray:
        out = np.empty(len(which))
        kernels.information(block, which, self._sorted, *_scratch(self._sorted), out)
        return out
