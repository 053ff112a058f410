"""Finds rows that are copies, as in a bootstrap sample, and tells them from rows that are equal by chance."""

import numpy as np

from fsframe.stores.view import View
from fsframe.table import Column, Table
from fsframe.table.hashing import count_distinct, row_hashes

_FEWEST_VALUES = 20
_LARGEST_SHARE = 0.05


def distinct_rows(view: View) -> np.ndarray | None:
    """One row of each set of copies, or None where the table has no copies."""
    fetch = view.store.fetch
    first_few = np.arange(min(len(view.candidates), 8 if view.n_rows > 2000 else 32))
    if any(fetch(*view.calls(_tell_rows_apart, among=first_few))):  # most tables are cleared here, cheaply
        return None
    if not any(fetch(*view.calls(_may_have_fine_column))):
        return None
    hashes = view.row_hashes()
    n_distinct = count_distinct(hashes)
    if n_distinct == view.n_rows or n_distinct < _FEWEST_VALUES:
        return None
    counts = np.concatenate(fetch(*view.calls(_fine_value_counts, n_distinct)))
    witness = int(counts.argmax())
    if not counts[witness]:
        return None
    column = view.column(view.candidates[witness])
    if not _ties_are_copies(column, hashes - row_hashes(column.as_table(), witness)):
        return None
    return np.sort(np.unique(hashes, return_index=True)[1])


def _tell_rows_apart(block: Table, numbers: np.ndarray) -> bool:
    return _may_have_fine_column(block, numbers) and count_distinct(row_hashes(block)) == block.n_rows


def _may_have_fine_column(block: Table, numbers: np.ndarray) -> bool:
    """A column with no value in over 5% of the rows all but surely shows 12 values in 256 scattered rows."""
    if block.categorical.all() or block.sparse:
        return block.sparse and bool((np.diff(block.values.indptr) >= (1 - _LARGEST_SHARE) * block.n_rows).any())
    rows = np.random.default_rng(0).integers(0, block.n_rows, 256) if block.n_rows > 256 else slice(None)
    sample, is_numeric = block.values[rows], ~block.categorical
    if sample.dtype.kind in "iu":  # level codes are ruled out without a sort
        is_numeric &= sample.max(axis=0) - sample.min(axis=0).astype(np.float64) >= 11
    in_order = np.sort(sample.T[is_numeric], axis=1)
    return bool(((in_order[:, 1:] > in_order[:, :-1]).sum(axis=1) >= 11).any())


def _fine_value_counts(block: Table, numbers: np.ndarray, n_distinct: int) -> np.ndarray:
    """The number of values of each numeric column that is too fine to make rows equal by chance, else 0."""
    n, counts = block.n_rows, np.zeros(block.n_columns, np.int64)
    eligible = ~block.categorical
    if block.sparse:
        eligible &= np.diff(block.values.indptr) >= (1 - _LARGEST_SHARE) * n
    elif block.values.dtype.itemsize == 1 and n_distinct > 512:
        return counts
    run = int(_LARGEST_SHARE * n)
    for which, columns in block.chunks(np.flatnonzero(eligible)):
        in_order = np.sort(columns, axis=1)
        observed = (~np.isnan(in_order)).sum(axis=1)
        values = 1 + (in_order[:, 1:] > in_order[:, :-1]).sum(axis=1)
        is_fine = (values >= max(_FEWEST_VALUES, n_distinct / 2)) & (observed > 0)
        is_fine &= ~(in_order[:, run:] == in_order[:, : n - run]).any(axis=1)
        counts[which] = values * is_fine
    return counts


def _ties_are_copies(witness: Column, rest: np.ndarray) -> bool:
    """Rows that tie by rounding agree on everything else about as often as rows with neighbouring values do.

    Copies agree far more often.
    """
    observed = ~np.isnan(witness.values)
    value = witness.take(observed).codes()
    other = np.unique(rest[observed], return_inverse=True)[1]
    per_value = np.bincount(value).astype(float)
    width = len(per_value) + 1
    keys, per_key = np.unique(other * width + value, return_counts=True)
    tied_pairs = (per_value * (per_value - 1)).sum()
    if not tied_pairs:
        return False
    tied = (per_key * (per_key - 1.0)).sum() / tied_pairs
    adjacent = (per_key[1:] * per_key[:-1])[np.diff(keys) == 1].sum() / (per_value[1:] * per_value[:-1]).sum()
    error = np.sqrt(adjacent * (1 - adjacent) / (per_value > 1).sum())
    return bool(tied - adjacent > max(4 * error, (1 - adjacent) / 4))
