"""Puts a table's rows in an order that follows from their contents alone, so that folds and samples do.

The order survives shuffling the rows or the columns, renaming classes or levels, and changing units. Each row
gets a key, to which its cells add their hashes (see `table.hashing.refined_keys`), and rows are sorted by their
target and then by that key.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from fsframe.stores.base import Store
from fsframe.table import Table
from fsframe.table.hashing import count_distinct, refined_keys
from fsframe.table.rows import Rows
from fsframe.table.targets import Survival

# How many columns each round reads. A few measurements tell most tables' rows apart. The last round repeats the
# one before, since better keys tell apart levels and columns that were alike in all that the first keys showed.
_ROUNDS = (2, 32, None, None)
_ROUNDING = 1e-6


class Cells(Protocol):
    """What is needed of a `View`."""

    store: Store
    rows: Rows
    candidates: np.ndarray

    def calls(self, function: Callable[..., Any], *arguments: Any, among: np.ndarray | None = None) -> Any: ...

    def row_hashes(self) -> np.ndarray: ...


def content_places(cells: Cells) -> np.ndarray:
    """Each row's place in the order."""
    rows, store = cells.rows, cells.store
    n = len(rows)
    keys = refined_keys(rows.as_table(), np.zeros(n, np.uint64))
    priority = np.concatenate(store.fetch(*cells.calls(_priority)))
    hashes = None
    for count in _ROUNDS:
        bound = np.inf if count is None else np.sort(priority)[:count][-1] + _ROUNDING
        keys = keys + store.total(*cells.calls(_keys_of, store.share(keys), among=np.flatnonzero(priority <= bound)))
        keys += refined_keys(rows.as_table(), keys)
        if (distinct := count_distinct(keys)) == n:
            break
        if count != _ROUNDS[0] or bound >= priority.max():
            hashes = cells.row_hashes() if hashes is None else hashes
            if distinct == count_distinct(hashes):  # the rows that still tie are equal in every cell
                break
    order = np.argsort(keys) if distinct == n or hashes is None else np.lexsort((hashes, keys))
    order = order[np.argsort(_strata(rows, keys)[order], kind="stable")]
    places = np.empty(n, np.intp)
    places[order] = np.arange(n)
    return places


def _keys_of(block: Table, numbers: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return refined_keys(block, keys)


def _priority(block: Table, numbers: np.ndarray) -> np.ndarray:
    """Which columns are read first: those whose mean lies nearest the middle of their range, and text last.

    Any number would do that ignores units and the order of rows. This one favours finely spread columns.
    """
    values = block.values
    with np.errstate(all="ignore"):
        if block.sparse:
            low, high = (each.toarray().ravel() for each in (values.nanmin(axis=0), values.nanmax(axis=0)))
        else:
            low, high = np.fmin.reduce(values).astype(np.float64), np.fmax.reduce(values).astype(np.float64)
        mean = np.ravel(values.sum(axis=0, dtype=np.float64)) / block.n_rows
        off_centre = np.abs((mean - low) / (high - low) - 0.5)
    return np.where(block.categorical | ~np.isfinite(off_centre), 1.0, off_centre)


def _strata(rows: Rows, keys: np.ndarray) -> np.ndarray:
    """A quantity's ranks, or class numbers that go by the classes' sizes and keys and not by their names."""
    codes = rows.target.codes()
    if isinstance(rows.target, Survival):
        return codes + rows.target.events * len(codes)
    if not rows.target.categorical:
        return codes
    sizes = np.bincount(codes)
    totals = np.zeros(len(sizes), np.uint64)
    np.add.at(totals, codes, keys)
    return np.argsort(np.lexsort((totals, sizes))).astype(np.min_scalar_type(len(sizes)))[codes]
