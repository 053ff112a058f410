"""A tile's whole joint table, for long columns with few cells: counts[group, class, level, lane].

Rows are read once and in order. Each waits in a short list for its cell, and a full list is counted while its
rows are still in cache. So nothing is sorted, and a table can take more rows later.
"""

from typing import Any

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, kernel
from fsframe.estimators.chance import Excess
from fsframe.estimators.histogram.kernels import LEVELS_PER_PASS, TILE, count_cell, excess_at, next_tile

Array = np.ndarray
_ROWS_IN_CACHE = 8192


def _lists(counts: Array) -> tuple[Array, Array, Array]:
    """Room for each cell's waiting rows, where each list ends, and the counts of one list."""
    n_cells = counts.shape[0] * counts.shape[1]
    waiting = np.empty((n_cells, min(255, max(32, _ROWS_IN_CACHE // n_cells)) | 1), np.int32)
    return waiting, np.zeros(n_cells, np.uint32), simd.aligned((1, counts.shape[2] + LEVELS_PER_PASS, TILE), np.uint32)


def add_rows(rows: Array, groups: Array, labels: Array, counts: Array) -> None:
    """Count a whole tile into a table that is kept. `groups` and `labels` are bytes."""
    _add_rows(rows, TILE, counts.shape[2], groups, labels, counts, _lists(counts))


def sum_tiles(codes: Array, width: int, levels: Array, which: Array, *cells: Any, counts: Array) -> Array:
    """The two sums of `kernels`. `cells` are the groups, the labels, n log n and the excess."""
    sums = np.empty((len(which), 2))
    _sum_tiles(codes, width, levels, which, *cells, counts, _lists(counts), sums)
    return sums.T


@helper
def _flush(rows: Array, width: int, levels: int, waiting: Array, size: int, scratch: Array, counts: Array) -> None:
    count_cell(rows, width, waiting, 0, size, levels, scratch, 0, False)
    for level in range(levels):
        simd.store(counts, (level, 0), simd.load(counts, (level, 0), TILE) + simd.load(scratch, (0, level, 0), TILE))


@kernel
def _add_rows(
    rows: Array, width: int, levels: int, groups: Array, labels: Array, counts: Array, lists: tuple[Array, Array, Array]
) -> None:
    (waiting, ends, scratch), n_labels = lists, counts.shape[1]
    for row in range(np.uint64(len(labels))):
        simd.prefetch(rows, (row + np.uint64(32)) * np.uint64(width))
        own = np.uint64(groups[row] * n_labels + labels[row])
        size = np.int64(ends[own]) + 1
        waiting[own, np.uint64(size - 1)], ends[own] = row, size
        if size == waiting.shape[1]:
            _flush(rows, width, levels, waiting[own], size, scratch, counts[groups[row], labels[row]])
            ends[own] = 0
    for cell in range(len(ends)):
        if ends[cell]:
            size, ends[cell] = np.int64(ends[cell]), 0
            _flush(rows, width, levels, waiting[cell], size, scratch, counts[cell // n_labels, cell % n_labels])


@kernel
def column_sums(
    counts: Array, levels: int, lanes: Array, first: int, n_log_n: Array, excess: Excess, sums: Array
) -> None:
    """The two sums for the lanes `lanes - first` of one tile's table."""
    for i in range(len(lanes)):
        lane, of_cells, of_bins = np.uint64(lanes[i] - first), 0.0, 0.0
        for group in range(np.uint64(len(counts))):
            for level in range(np.uint64(levels)):
                m, in_bin = np.uint64(0), 0.0
                for label in range(np.uint64(counts.shape[1])):
                    n = counts[group, label, level, lane]
                    m, in_bin = m + np.uint64(n), in_bin + n_log_n[n]
                of_cells, in_bin = of_cells + in_bin, n_log_n[m]
                for label in range(counts.shape[1] if m and len(excess.table) > 1 else 0):
                    per_row = excess_at(excess, label, np.int64(m), len(n_log_n) - 1)
                    in_bin += counts[group, label, level, lane] * per_row
                of_bins += in_bin
        sums[i, 0], sums[i, 1] = of_cells, of_bins


@kernel
def _sum_tiles(
    codes: Array,
    width: int,
    column_levels: Array,
    which: Array,
    groups: Array,
    labels: Array,
    n_log_n: Array,
    excess: Excess,
    counts: Array,
    lists: tuple[Array, Array, Array],
    sums: Array,
) -> None:
    done = 0
    while done < len(which):
        first, until, levels = next_tile(which, done, width, column_levels)
        zero = simd.full_like(simd.load(counts, (0, 0, 0, 0), TILE), 0)
        for group, label, level in np.ndindex(counts.shape[0] if done else 0, counts.shape[1], levels):
            simd.store(counts, (group, label, level, 0), zero)
        _add_rows(codes[first * len(labels) :], width, levels, groups, labels, counts, lists)
        column_sums(counts, levels, which[done:until], first, n_log_n, excess, sums[done:until])
        done = until
