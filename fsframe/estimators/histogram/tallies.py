"""Joint counts that are kept, so that added rows are the only ones counted."""

from typing import Any

import attrs
import numpy as np

from fsframe import simd
from fsframe.estimators import chance
from fsframe.estimators.base import NOTHING, TARGET, Tallies
from fsframe.estimators.histogram import binning_kernels, kernels
from fsframe.estimators.histogram.binning import TILE, contiguous_lines
from fsframe.estimators.histogram.probe import n_log_n
from fsframe.table import Table, Target
from fsframe.table.model import EXACT_LIMIT

_MOST_LEVELS = 250
_MOST_COUNTS = 1 << 23  # for each pick


@attrs.frozen(eq=False)
class _Batch:
    codes: np.ndarray
    labels: np.ndarray

    def column(self, position: int) -> np.ndarray:
        if position < 0:
            return self.labels * (position == TARGET)
        n = len(self.labels)
        return self.codes[position // TILE * TILE * n + position % TILE :: TILE][:n]


class HistogramTallies(Tallies):
    """Bins are fixed once: `floors[b, j]` is where bin b of column j starts, and a gap has the bin after."""

    def __init__(self, floors: np.ndarray, table: Table, n_classes: int, correction: bool) -> None:
        self.floors, self.categorical, self.correction = floors, table.categorical, correction
        self.n_edges = np.maximum(0, (~np.isnan(floors)).sum(axis=0) - 1).astype(np.int32)
        self.n_levels, self.n_classes = int(self.n_edges.max()) + 2, n_classes
        self.batches: list[_Batch] = []
        self.n_rows = 0
        self.counts: dict[tuple[int, ...], tuple[int, np.ndarray]] = {}
        self.asked: set[tuple[int, ...]] = set()

    @classmethod
    def of(cls, table: Table, target: Target, bins: Any, correction: bool) -> "HistogramTallies | None":
        """None where the bins would move with new rows, or the joint tables would be too large."""
        if table.sparse or not target.categorical or not (table.categorical.all() or isinstance(bins, tuple)):
            return None
        floors = np.full((_MOST_LEVELS, table.n_columns + binning_kernels.LANES), np.nan)
        for j in range(table.n_columns):
            column = table.column(j)
            own = np.unique(column.values) if column.categorical else np.append(-np.inf, bins)
            is_shifted = table.values.dtype.kind in "iu" and abs(int(table.values[0, j])) >= EXACT_LIMIT // 2
            if len(own) > _MOST_LEVELS or is_shifted:
                return None
            floors[: len(own), j] = own
        tallies = cls(floors[: 1 + (~np.isnan(floors)).any(axis=1).sum()], table, len(target.classes), correction)
        size = tallies.n_levels**2 * tallies.n_classes * max(TILE, table.n_columns)
        return tallies if size <= _MOST_COUNTS and tallies.add(table, target) else None

    def add(self, table: Table, target: Target) -> bool:
        values = table.values[self.n_rows :]
        n, p = values.shape
        if not n:
            return True
        codes = simd.aligned((-(-p // TILE) * TILE * n + TILE,), np.uint8)
        buffer = np.empty(512, np.uint8)
        binning_kernels.write_codes(*contiguous_lines(values), self.floors[1:], self.n_edges, TILE, codes, buffer)
        if self.n_rows and not kernels.are_known_levels(values, self.categorical, codes, self.floors):
            return False
        self.batches.append(_Batch(codes, target.values[self.n_rows :].astype(np.int32)))
        self.counts = {key: counts for key, counts in self.counts.items() if key in self.asked}
        self.n_rows, self.asked, self.reused = table.n_rows, set(), False
        return True

    def ask(self, question: str, key: tuple[int, ...], columns: np.ndarray, run: object) -> np.ndarray | None:
        if len(key) > 2 or question not in ("information", "entropy"):
            return None
        counts, n = self._counted(key), self.n_rows
        sizes = counts[0, :, :, :, 0].sum(axis=(0, 2), dtype=np.int64)
        sums = np.zeros((2, len(counts) * TILE))
        kernels.table_sums(counts, n_log_n(n), chance.excess(np.maximum(sizes, 1), n, self.correction), sums)
        if question == "entropy":
            return np.maximum(0, np.log(n) - sums[0, columns] / n)
        return (sums[0, columns] - sums[1, columns] - n_log_n(n)[sizes].sum()) / n + np.log(n)

    def _counted(self, key: tuple[int, ...]) -> np.ndarray:
        """[tile, bin of the pick, class, bin of the candidate, lane]"""
        target, pick = key[0], key[1] if len(key) > 1 else NOTHING
        n_labels, n_groups = ({TARGET: self.n_classes, NOTHING: 1}.get(j, self.n_levels) for j in (target, pick))
        shape = -(-len(self.categorical) // TILE), n_groups, n_labels, self.n_levels, TILE
        done, counts = self.counts.get(key) or (0, np.zeros(shape, np.uint32))
        self.reused |= 0 < done < len(self.batches)
        scratch = simd.aligned((1, self.n_levels + kernels.LEVELS_PER_PASS, TILE), np.uint32)
        for batch in self.batches[done:]:
            cells, sizes = np.empty(len(batch.labels), np.int32), np.zeros(n_groups * n_labels, np.int64)
            kernels.combine(*(batch.column(j).astype(np.int32) for j in (pick, target)), n_labels, cells, sizes)
            starts, order = np.append(0, np.cumsum(sizes)), np.zeros(len(cells) + kernels.PREFETCH_ROWS, np.int32)
            kernels.order_rows(cells, np.arange(len(sizes)), starts.copy(), order)
            kernels.add_counts(batch.codes, order, starts, scratch, counts.reshape(len(counts), -1, *shape[3:]))
        self.counts[key] = len(self.batches), counts
        self.asked.add(key)
        return counts
