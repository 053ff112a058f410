"""Sorts the rows into cells of (group of the set, class), as the histogram kernels read them."""

import functools

import attrs
import numpy as np

from fsframe import simd
from fsframe.estimators import chance
from fsframe.estimators.base import Probe
from fsframe.estimators.histogram import kernels
from fsframe.estimators.histogram.binning import Binned, Binner
from fsframe.table import Column
from fsframe.table.scaling import joint_codes

_MOST_TILE_CELLS = 4096  # classes in one group; each takes a few kilobytes of counters


@functools.lru_cache(maxsize=2)
def n_log_n(n: int) -> np.ndarray:
    return np.arange(n + 1) * chance.logs(n)


@attrs.frozen(eq=False)
class Classes:
    """The binned target, shared by every probe that grows from it."""

    labels: np.ndarray
    sizes: np.ndarray
    entropy: float
    excess: chance.Excess
    corrects: bool

    @classmethod
    def of(cls, codes: np.ndarray, correction: bool) -> "Classes":
        n, sizes = len(codes), np.bincount(codes)
        entropy = np.log(n) - n_log_n(n)[sizes].sum() / n
        return cls(
            codes.astype(np.int32),
            sizes,
            entropy,
            chance.excess(np.maximum(sizes, 1), n, correction),
            correction,
        )


class HistogramProbe(Probe):
    """Only the cells that hold rows exist, so memory goes by rows and never by the product of levels."""

    def __init__(self, binner: Binner, classes: Classes, groups: np.ndarray) -> None:
        self.binner, self.classes, self.groups = binner, classes, groups
        n, n_labels = len(groups), len(classes.sizes)
        n_keys = (int(groups.max()) + 1) * n_labels
        if n_keys <= 4 * n:
            self.cell_of_row, counts = np.empty(n, np.int32), np.zeros(n_keys, np.int64)
            kernels.combine(groups, classes.labels, n_labels, self.cell_of_row, counts)
            keys = np.flatnonzero(counts)
            cell_of_key, counts = np.cumsum(counts > 0) - 1, counts[keys]
        else:
            joint = groups.astype(np.int64) * n_labels + classes.labels
            keys, cells, counts = np.unique(joint, return_inverse=True, return_counts=True)
            self.cell_of_row, cell_of_key = cells.astype(np.int32), np.arange(len(keys))
        self.cell_starts = np.concatenate([[0], np.cumsum(counts)])
        self.order = np.zeros(n + kernels.PREFETCH_ROWS, np.int32)
        kernels.order_rows(self.cell_of_row, cell_of_key, self.cell_starts.copy(), self.order)
        groups_of_cells, self.cell_labels = np.divmod(keys, n_labels)
        opens_group = np.concatenate([[True], groups_of_cells[1:] != groups_of_cells[:-1], [True]])
        self.cell_groups, self.first_cells = np.cumsum(opens_group[:-1]) - 1, np.flatnonzero(opens_group)
        self.most_cells = int((self.first_cells[1:] - self.first_cells[:-1]).max())

    def extend(self, column: Column) -> "HistogramProbe":
        codes = self.binner.codes(column)
        if len(self.first_cells) > 2:
            codes = joint_codes(self.groups, codes)
        return HistogramProbe(self.binner, self.classes, codes.astype(np.int32))

    def information(self, block: Binned, which: np.ndarray) -> np.ndarray:
        of_cells, of_bins = self._sums(block, which)
        return (of_cells - of_bins) / len(self.groups) + self.classes.entropy

    def entropy(self, block: Binned, which: np.ndarray) -> np.ndarray:
        """H(S, f, T), never corrected."""
        return np.maximum(0, np.log(len(self.groups)) - self._sums(block, which)[0] / len(self.groups))

    def _sums(self, block: Binned, which: np.ndarray) -> np.ndarray:
        if block.postings is None:
            return self._tile_sums(block, which)
        sums, posted = np.empty((2, len(which))), block.posted[which]
        sums[:, posted >= 0] = self._posting_sums(block, posted[posted >= 0])
        if (posted < 0).any():
            sums[:, posted < 0] = self._tile_sums(block, which[posted < 0])
        return sums

    def _cells(self) -> tuple[object, ...]:
        return (
            self.cell_starts,
            self.cell_labels,
            self.first_cells,
            n_log_n(len(self.groups)),
            self.classes.excess,
        )

    def _tile_sums(self, block: Binned, which: np.ndarray) -> np.ndarray:
        tiles, sums = block.tiles, np.zeros((2, len(which)))
        assert tiles
        if self.most_cells > _MOST_TILE_CELLS:
            postings = tiles.postings(which, len(self.groups))
            return self._posting_sums(Binned(None, postings, which, block.n_rows), np.arange(len(which)))
        shape = self.most_cells + 1, tiles.most_levels + kernels.LEVELS_PER_PASS, kernels.TILE
        counts = simd.aligned(shape, np.uint32)
        kernels.tile_sums(
            tiles.codes,
            tiles.width,
            tiles.levels,
            which,
            self.order,
            *self._cells(),
            self.classes.corrects,
            counts,
            np.zeros((2, kernels.TILE)),
            sums,
        )
        return sums

    def _posting_sums(self, block: Binned, which: np.ndarray) -> np.ndarray:
        postings, sums = block.postings, np.empty((2, len(which)))
        assert postings
        work = np.zeros((8, len(self.cell_starts) + 1), np.int32)
        kernels.posting_sums(
            *attrs.astuple(postings, recurse=False),
            which,
            self.cell_of_row,
            self.cell_groups,
            *self._cells(),
            work,
            sums,
        )
        return sums
