"""Joint counts that are kept, so that added rows are the only ones counted."""

from typing import Any

import attrs
import numpy as np

from fsframe.estimators import chance
from fsframe.estimators.base import NOTHING, TARGET, Tallies
from fsframe.estimators.chance import n_log_n
from fsframe.estimators.histogram import binning_kernels, tables
from fsframe.estimators.histogram.binning import TILE, blank_tiles, contiguous_lines
from fsframe.estimators.histogram.levels import MOST_LEVELS, Levels
from fsframe.table import Table, Target

_MOST_COUNTS = 1 << 23  # for each pick
_SECONDS_PER_ROW = 3e-9  # of a tile


@attrs.frozen(eq=False)
class _Batch:
    codes: np.ndarray
    labels: np.ndarray

    def column(self, position: int) -> np.ndarray:
        if position < 0:
            return self.labels * (position == TARGET)
        n = len(self.labels)
        return self.codes[position // TILE * TILE * n + position % TILE :: TILE][:n].copy()


class HistogramTallies(Tallies):
    """Numeric columns have fixed `edges`, and a gap has the bin after the last."""

    def __init__(self, edges: tuple[float, ...], categorical: np.ndarray, correction: bool) -> None:
        self.edges, self.categorical, self.correction = edges, categorical, correction
        self.levels, self.classes = Levels(np.flatnonzero(categorical)), Levels(np.zeros(1, np.intp))
        self.batches: list[_Batch] = []
        self.n_rows = 0
        self.counts: dict[tuple[int, ...], tuple[int, np.ndarray]] = {}
        self.sums: dict[tuple[int, ...], tuple[np.ndarray, float]] = {}

    @classmethod
    def of(cls, table: Table, target: Target, bins: Any, correction: bool) -> "HistogramTallies | None":
        """None where the bins would move with new rows, or the joint tables would be too large."""
        has_edges = isinstance(bins, tuple) and len(bins) < MOST_LEVELS
        if table.sparse or not target.categorical or not (table.categorical.all() or has_edges):
            return None
        tallies = cls(() if table.categorical.all() else bins, table.categorical, correction)
        return tallies if tallies.add(table, target) else None

    def add(self, table: Table, target: Target) -> bool:
        n, p = table.n_rows - self.n_rows, table.n_columns
        codes, labels = blank_tiles(p, TILE, n), np.empty(n, np.uint8)
        if self.edges and n:
            width = p + binning_kernels.LANES
            edges, counts = np.repeat(self.edges, width).reshape(-1, width), np.full(width, len(self.edges), np.int32)
            lines = contiguous_lines(table.values[self.n_rows :])
            binning_kernels.write_codes(*lines, edges, counts, TILE, codes, binning_kernels.word_buffer())
        fits = self.levels.write_codes(table.values, self.n_rows, TILE, codes)
        fits = fits and self.classes.write_codes(target.values[:, None], self.n_rows, 1, labels)
        self.n_levels = int(self.levels.counts.max(initial=len(self.edges) + 2))
        self.n_classes = int(self.classes.counts[0])
        self.batches.append(_Batch(codes, labels))
        self.counts = {key: counts for key, counts in self.counts.items() if key in self.sums}
        self.n_rows, self.sums, self.reused = table.n_rows, {}, False
        return fits and self.n_levels**2 * self.n_classes * max(TILE, p) <= _MOST_COUNTS

    def ask(self, question: str, key: tuple[int, ...], columns: np.ndarray, run: Any) -> np.ndarray | None:
        if len(key) > 2 or question not in ("information", "entropy"):
            return None
        n = self.n_rows
        if key not in self.sums:
            counts = self._counted(key, run)
            sizes, sums = counts[0, :, :, :, 0].sum(axis=(0, 2), dtype=np.int64), np.empty((len(counts), TILE, 2))
            terms = n_log_n(n), chance.excess(np.maximum(sizes, 1), n, self.correction)
            for tile, table in enumerate(counts):
                lanes = np.arange(min(TILE, len(self.categorical) - tile * TILE))
                tables.column_sums(table, self.n_levels, lanes, 0, *terms, sums[tile])
            self.sums[key] = sums.reshape(-1, 2).T, n_log_n(n)[sizes].sum()
        (of_cells, of_bins), of_classes = self.sums[key]
        if question == "entropy":
            return np.maximum(0, np.log(n) - of_cells[columns] / n)
        return (of_cells[columns] - of_bins[columns] - of_classes) / n + np.log(n)

    def _counted(self, key: tuple[int, ...], run: Any) -> np.ndarray:
        """[tile, bin of the pick, class, bin of the candidate, lane]"""
        target, pick = key[0], key[1] if len(key) > 1 else NOTHING
        n_labels, n_groups = ({TARGET: self.n_classes, NOTHING: 1}.get(j, self.n_levels) for j in (target, pick))
        shape = -(-len(self.categorical) // TILE), n_groups, n_labels, self.n_levels, TILE
        done, counts = self.counts.get(key) or (0, np.zeros(shape, np.uint32))
        if counts.shape != shape:  # a new level or class
            counts = np.pad(counts, [(0, new - old) for new, old in zip(shape, counts.shape, strict=True)])
        self.reused |= done > 0
        batches = [(batch.codes, batch.column(pick), batch.column(target)) for batch in self.batches[done:]]

        def count(tile: int) -> None:
            for codes, groups, labels in batches:
                tables.add_rows(codes[tile * TILE * len(labels) :], groups, labels, counts[tile])

        seconds = _SECONDS_PER_ROW * len(counts) * sum(len(labels) for *_, labels in batches)
        run(count, [(tile,) for tile in range(len(counts))], seconds)
        self.counts[key] = len(self.batches), counts
        return counts
