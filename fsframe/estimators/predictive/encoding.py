"""A block of columns as the predictive estimator reads it: a standard value z and a cell for each row."""

from typing import Any, NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.estimators.predictive import encoding_kernels as kernels
from fsframe.estimators.predictive.vectors import LANES, blank, padded
from fsframe.table import Table
from fsframe.table.scaling import dense_ranks

Array = np.ndarray
MOST_DENSE_CELLS = 64  # of one column. The sums of a few dozen columns then fit in the cache together

# A candidate's bins: a dozen rows each, within these bounds. With 8 at most, picks score up to 0.2 points less.
_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS = 12, 3, 16


class Columns(NamedTuple):
    """A column is dense, with a line of `z` and of `codes`, or it lists its entries.

    Entries serve sparse columns and those with many levels. Their z is less `zero_z`, which the unlisted rows
    have, in the cell `zero_cell`. Numbers have a cell for each bin and one for gaps, and categories one for each
    level, the commonest first. A category with more than two levels has z = 0.
    """

    lines: Array  # of each column, or -1
    z: Array
    codes: Array
    first_entries: Array
    entry_rows: Array
    entry_z: Array
    entry_codes: Array
    zero_z: Array
    zero_cell: Array
    first_cells: Array
    counts: Array  # of each cell
    shapes: Array  # of each cell: see `write_shapes`
    n_bins: Array  # of each column, or 0 for categories

    def dense(self, j: int, n_rows: int) -> tuple[Array, Array]:
        """One column's z, padded, and its codes."""
        if (line := self.lines[j]) >= 0:
            return self.z[line], self.codes[line, :n_rows]
        entries = slice(*self.first_entries[j : j + 2])
        z, codes = blank(n_rows), np.full(n_rows, self.zero_cell[j], np.int32)
        z[:n_rows] = self.zero_z[j]
        z[self.entry_rows[entries]] += self.entry_z[entries]
        codes[self.entry_rows[entries]] = self.entry_codes[entries]
        return z, codes


def bins_for(n_rows: int) -> int:
    return min(max(n_rows // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)


def encode(table: Table, order: Array, bins: int) -> Columns:
    """The rows come in `order`."""
    return (_from_sparse if table.sparse else _from_dense)(table, order, bins)


def _levels(values: Array, weights: Any = None) -> tuple[Array, Array, Array]:
    """Codes that number the levels by size and then by first appearance, and the count and the z of each code."""
    codes = dense_ranks(values)
    sizes = np.bincount(codes, weights)
    first = np.empty(len(sizes), np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    by_size = np.lexsort((first, -sizes))
    sizes, z = sizes[by_size], np.zeros(len(sizes))
    if len(sizes) == 2 and sizes.all():
        z = np.array([-sizes[1], sizes[0]]) / np.sqrt(float(sizes[0]) * sizes[1])
    return np.argsort(by_size)[codes], sizes, z


def _scratch(bins: int, n: int) -> tuple[Array, Array, Array]:
    return np.empty(4), np.empty(bins), np.zeros(n)


def _from_dense(table: Table, order: Array, bins: int) -> Columns:
    n, p = len(order), table.n_columns
    numeric, text = np.flatnonzero(~table.categorical), np.flatnonzero(table.categorical)
    z, codes = blank(p, n), simd.aligned((p, padded(n)), np.uint8)
    lines, counts, scratch = np.empty(p, np.int64), np.zeros((p, bins + 2), np.int64), _scratch(bins, n)
    lines[numeric], lines[text], done = np.arange(len(numeric)), np.arange(len(numeric), p), 0
    for _, columns in table.chunks(numeric):
        span, done = slice(done, done + len(columns)), done + len(columns)
        columns = np.require(columns, requirements="W")
        kernels.encode_dense(
            columns, np.sort(columns, axis=1), order, bins, scratch, z[span], codes[span], counts[span]
        )
    counts, level_sizes, listed, lengths = counts[lines], {}, [np.empty(0, np.int32)], np.zeros(p + 1, np.int64)
    for j in text.tolist():
        own, level_sizes[j], level_z = _levels(table.column(j, order).values)
        if len(level_z) <= MOST_DENSE_CELLS:
            z[lines[j], :n], codes[lines[j], :n] = level_z[own], own
        else:
            lines[j], lengths[j + 1] = -1, n
            listed.append(own.astype(np.int32))
    rows = np.tile(np.arange(n, dtype=np.int32), len(listed) - 1) if len(listed) > 1 else listed[0]
    entries = lengths.cumsum(), rows, np.zeros(len(rows), np.float32), np.concatenate(listed)
    of_zeros = np.zeros(p, np.float32), np.zeros(p, np.int32)
    return Columns(lines, z, codes, *entries, *of_zeros, *_cells(counts, level_sizes, n))


def _from_sparse(table: Table, order: Array, bins: int) -> Columns:
    n, p, matrix = len(order), table.n_columns, table.values
    starts, values, size = matrix.indptr.astype(np.int64), matrix.data, matrix.nnz
    owners = np.repeat(np.arange(p), np.diff(starts))
    rows = np.argsort(order).astype(np.int32)[matrix.indices]
    by_row = np.argsort(owners * n + rows)
    rows, values = rows[by_row], values[by_row]
    z, codes = np.zeros(size + LANES, np.float32), np.zeros(size + LANES, np.int32)
    zero_z, zero_cell = np.zeros(p + LANES, np.float32), np.zeros(p + LANES, np.int32)
    counts, in_order = np.zeros((p, bins + 2), np.int64), values[np.lexsort((values, owners))]
    kernels.encode_sparse(values, in_order, starts, n, bins, _scratch(bins, 1), z, codes, counts, (zero_z, zero_cell))
    level_sizes = {}
    for j in np.flatnonzero(table.categorical).tolist():
        span = slice(starts[j], starts[j + 1])
        length = span.stop - span.start
        own, level_sizes[j], level_z = _levels(np.append(values[span], 0.0), np.append(np.ones(length), n - length))
        codes[span], z[span], zero_cell[j], zero_z[j] = own[:-1], level_z[own[:-1]], own[-1], level_z[own[-1]]
    entries = starts, rows, z[:size] - zero_z[owners], codes[:size]
    no_lines = np.full(p, -1), blank(0, n), simd.aligned((0, padded(n)), np.uint8)
    return Columns(*no_lines, *entries, zero_z[:p], zero_cell[:p], *_cells(counts, level_sizes, n))


def _cells(counts: Array, level_sizes: dict[int, Array], n: int) -> tuple[Array, Array, Array, Array]:
    """The last four fields of `Columns`. A row of `counts` ends with the number of its bins."""
    n_bins, text = counts[:, -1].copy(), list(level_sizes)
    sizes = n_bins + 1
    n_bins[text], sizes[text] = 0, [len(each) for each in level_sizes.values()]
    first_cells = np.concatenate([[0], sizes.cumsum()])
    is_used = np.arange(counts.shape[1]) < sizes[:, None]
    is_used[text] = False
    flat = np.empty(first_cells[-1], np.float32)
    flat[(first_cells[:-1, None] + np.arange(counts.shape[1]))[is_used]] = counts[is_used]
    for j, own in level_sizes.items():
        flat[first_cells[j] : first_cells[j + 1]] = own
    shapes = np.zeros((len(flat), 2))
    kernels.write_shapes(flat, first_cells, n_bins, n, shapes)
    return first_cells, flat, shapes, n_bins
