"""Hashes of rows. A row's hash is the sum of its cells' hashes, so blocks of columns can be hashed apart."""

from typing import Any

import numpy as np

from fsframe.jit import inline, kernel
from fsframe.table.model import Table


@inline
def _cell_hash(value: float, column: int) -> np.uint64:
    """A multiply-and-shift mix of the value's bits, keyed by column. Zero hashes to zero, as if it were absent."""
    bits = np.float64(value + 0.0 if value == value else np.nan).view(np.uint64)  # one pattern for -0.0 and each NaN
    mixed = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * (np.uint64(2 * column + 1) * np.uint64(0xBF58476D1CE4E5B9))
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@kernel
def _add_dense(columns: np.ndarray, first_column: int, hashes: np.ndarray) -> None:
    for j in range(len(columns)):
        for row in range(len(hashes)):
            hashes[row] += _cell_hash(columns[j, row], first_column + j)


@kernel
def _add_sparse(
    values: np.ndarray, rows: np.ndarray, starts: np.ndarray, first_column: int, hashes: np.ndarray
) -> None:
    for j in range(len(starts) - 1):
        for cell in range(starts[j], starts[j + 1]):
            hashes[rows[cell]] += _cell_hash(values[cell], first_column + j)


def row_hashes(table: Table, first_column: int = 0, rows: Any = None) -> np.ndarray:
    """The share of each row's hash that comes from a block, whose first column has this position."""
    table = table.take_rows(rows)
    hashes = np.zeros(table.n_rows, np.uint64)
    if table.sparse:
        _add_sparse(table.values.data, table.values.indices, table.values.indptr, first_column, hashes)
    else:
        for where, columns in table.chunks():
            _add_dense(np.require(columns, requirements="W"), first_column + where.start, hashes)
    return hashes
