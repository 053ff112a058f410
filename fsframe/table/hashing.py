"""Hashes of rows. A row's hash is the sum of its cells' hashes, so blocks of columns can be hashed apart."""

from typing import Any

import numpy as np

from fsframe.compiled.jit import inline, kernel
from fsframe.table.model import Table
from fsframe.table.scaling import dense_ranks


@inline
def _cell_hash(value: float, column: int) -> np.uint64:
    """A multiply-and-shift mix of the value's bits, keyed by column. Zero hashes to zero, as if it were absent."""
    bits = np.float64(value + 0.0 if value == value else np.nan).view(np.uint64)  # one pattern for -0.0 and each NaN
    return _mix(bits, column)


@inline
def _mix(bits: np.uint64, column: int) -> np.uint64:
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


def count_distinct(hashes: np.ndarray) -> int:
    in_order = np.sort(hashes)
    return 1 + int(np.count_nonzero(in_order[1:] != in_order[:-1]))


def refined_keys(table: Table, keys: np.ndarray) -> np.ndarray:
    """What a block's cells add to the rows' keys. Positions, units and the names of levels play no part in it.

    A cell hashes to the sum of the keys of all rows that share its value. A number adds its rank to that.
    """
    n, keys = table.n_rows, keys | np.uint64(1)  # odd, so that a sum of keys also counts its rows
    added, everyone, common = np.zeros(n, np.uint64), keys.sum(keepdims=True), np.zeros(1, np.uint64)
    for j in range(table.n_columns):
        is_numeric = not table.categorical[j]
        if not table.sparse:
            added += _cell_keys(table.column(j).values, is_numeric, keys)
            continue
        # The zeros act as one row that has all their keys, so the time goes by the other cells.
        span = slice(*table.values.indptr[j : j + 2])
        rows, values = table.values.indices[span], table.values.data[span]
        if len(rows) == n:
            added[rows] += _cell_keys(values, is_numeric, keys[rows])
        elif len(rows):
            of_zeros = everyone - keys[rows].sum(keepdims=True)
            own = _cell_keys(np.append(values, 0.0), is_numeric, np.append(keys[rows], of_zeros))
            added[rows] += own[:-1] - own[-1:]
            common += own[-1:]
    return added + common


def _cell_keys(values: np.ndarray, is_numeric: bool, keys: np.ndarray) -> np.ndarray:
    """A constant column adds nothing, so that empty sparse columns can be skipped."""
    codes, out = dense_ranks(values), np.zeros(len(values), np.uint64)
    if n_values := int(codes.max()):
        _hash_values(codes, is_numeric, keys, np.zeros(n_values + 1, np.uint64), out)
    return out


@kernel
def _hash_values(codes: np.ndarray, is_numeric: bool, keys: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(codes)):
        sums[np.uint64(codes[row])] += keys[row]
    for code in range(len(sums)):
        sums[code] = _mix(sums[code], (code + 1) * is_numeric)
    for row in range(len(codes)):
        out[row] = sums[np.uint64(codes[row])]
