"""Puts the rows into cells of (group of the set, class), and chooses the kernel that counts them."""

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.estimators import chance
from fsframe.estimators.base import Probe
from fsframe.estimators.chance import n_log_n
from fsframe.estimators.histogram import kernels, tables
from fsframe.estimators.histogram.binning import Binned, Binner, Tiles
from fsframe.table import Column
from fsframe.table.scaling import joint_codes

_MOST_TILE_CELLS = 4096  # classes in one group; each takes a few kilobytes of counters
_MOST_TABLE_CELLS, _FEWEST_TABLE_ROWS = 128, 30_000


def _narrowed(codes: np.ndarray, n_levels: int) -> np.ndarray:
    return codes.astype(np.uint8 if n_levels <= 256 else np.int32, copy=False)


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
        n, sizes = len(codes), np.zeros(int(codes.max()) + 1, np.int64)
        codes = _narrowed(codes, len(sizes))
        kernels.count_levels(codes, sizes)
        entropy = np.log(n) - n_log_n(n)[sizes].sum() / n
        return cls(
            codes,
            sizes,
            entropy,
            chance.excess(np.maximum(sizes, 1), n, correction),
            correction,
        )


class _Cells:
    """Only the cells that hold rows exist, so memory goes by rows and never by the product of levels."""

    def __init__(self, groups: np.ndarray, n_groups: int, classes: Classes) -> None:
        n, n_labels = len(groups), len(classes.sizes)
        if n_groups * n_labels <= 4 * n:
            self.of_row, counts = np.empty(n, np.int32), np.zeros(n_groups * n_labels, np.int64)
            kernels.combine(groups.astype(np.int32), classes.labels.astype(np.int32), n_labels, self.of_row, counts)
            keys = counts.nonzero()[0]
            cell_of_key, counts = (counts > 0).cumsum() - 1, counts[keys]
        else:
            joint = groups.astype(np.int64) * n_labels + classes.labels
            keys, cells, counts = np.unique(joint, return_inverse=True, return_counts=True)
            self.of_row, cell_of_key = cells.astype(np.int32), np.arange(len(keys))
        starts = np.concatenate([[0], counts.cumsum()])
        self.order = np.zeros(n + kernels.PREFETCH_ROWS, np.int32)
        kernels.order_rows(self.of_row, cell_of_key, starts.copy(), self.order)
        groups_of_cells, labels = np.divmod(keys, n_labels)
        opens_group = np.concatenate([[True], groups_of_cells[1:] != groups_of_cells[:-1], [True]])
        self.groups, firsts = opens_group[:-1].cumsum() - 1, opens_group.nonzero()[0]
        self.most_in_group = int((firsts[1:] - firsts[:-1]).max())
        self.layout = starts, labels, firsts, n_log_n(n), classes.excess


class HistogramProbe(Probe):
    """`groups` numbers the set's joint bins."""

    def __init__(self, binner: Binner, classes: Classes, groups: np.ndarray) -> None:
        self.binner, self.classes, self.n_groups = binner, classes, int(groups.max()) + 1
        self.groups, n_cells = _narrowed(groups, self.n_groups), self.n_groups * len(classes.sizes)
        self.streams = n_cells <= _MOST_TABLE_CELLS and len(groups) >= _FEWEST_TABLE_ROWS
        self._sorted = None if self.streams else _Cells(self.groups, self.n_groups, classes)

    @property
    def cells(self) -> _Cells:
        """Threads that race here make the same cells."""
        self._sorted = self._sorted or _Cells(self.groups, self.n_groups, self.classes)
        return self._sorted

    def extend(self, column: Column) -> "HistogramProbe":
        codes = self.binner.codes(column)
        groups = joint_codes(self.groups, codes) if self.n_groups > 1 else codes
        return HistogramProbe(self.binner, self.classes, groups)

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

    def _tile_sums(self, block: Binned, which: np.ndarray) -> np.ndarray:
        tiles, sums = block.tiles, np.zeros((2, len(which)))
        assert tiles
        if self.streams:
            return self._table_sums(tiles, which)
        cells = self.cells
        if cells.most_in_group > _MOST_TILE_CELLS:
            postings = tiles.postings(which, len(self.groups))
            return self._posting_sums(Binned(None, postings, which, block.n_rows), np.arange(len(which)))
        shape = cells.most_in_group + 1, tiles.most_levels + kernels.LEVELS_PER_PASS, kernels.TILE
        counts, reached = simd.aligned(shape, np.uint32), np.zeros((2, kernels.FEW_ROWS + 1, kernels.TILE), np.uint32)
        scratch = np.empty(shape[1:], np.uint8), reached, np.empty(kernels.TILE)
        given = cells.order, *cells.layout, self.classes.corrects
        kernels.tile_sums(tiles.codes, tiles.width, tiles.levels, which, *given, counts, scratch, sums)
        return sums

    def _table_sums(self, tiles: Tiles, which: np.ndarray) -> np.ndarray:
        classes = self.classes
        counts = simd.aligned((self.n_groups, len(classes.sizes), tiles.most_levels, kernels.TILE), np.uint32)
        cells = self.groups, classes.labels, n_log_n(len(self.groups)), classes.excess
        return tables.sum_tiles(tiles.codes, tiles.width, tiles.levels, which, *cells, counts=counts)

    def _posting_sums(self, block: Binned, which: np.ndarray) -> np.ndarray:
        postings, sums, cells = block.postings, np.empty((2, len(which))), self.cells
        assert postings
        work = np.zeros((8, len(cells.groups) + 2), np.int32)
        runs = postings.rows, postings.run_starts, postings.first_runs
        kernels.posting_sums(*runs, which, cells.of_row, cells.groups, *cells.layout, work, sums)
        return sums
