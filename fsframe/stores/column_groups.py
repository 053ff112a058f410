"""Columns that are picked together. Each group gets a column of its own, after the table's, that stands for it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fsframe.stores.base import Calls, Store
from fsframe.stores.view import View
from fsframe.table import Column, Table
from fsframe.table.scaling import joint_codes

_ROWS_PER_CELL, _MOST_CELLS = 20, 64  # of a grid over measurements: enough rows to estimate from in each


def grouped(view: View, groups: Mapping[str, np.ndarray]) -> View:
    """The view in which each group is one candidate, and its members are none."""
    values, members, coarse = np.zeros((view.store.n_rows, len(groups)), order="F"), {}, set()
    for number, columns in enumerate(groups.values()):
        codes, is_exact = _cells([view.column(j) for j in columns.tolist()])
        values[view.rows.in_table(np.arange(view.n_rows)), number] = codes
        members[position := len(view.names) + number] = columns
        coarse |= set() if is_exact else {position}
    store = _Widened(view.store, Table(values, np.ones(len(groups), bool), list(groups)))
    candidates = np.append(np.setdiff1d(view.candidates, np.concatenate(list(groups.values()))), list(members))
    return View(store, view.ordered_rows, candidates, members=members, coarse=frozenset(coarse))


def _cells(columns: list[Column]) -> tuple[np.ndarray, bool]:
    """A category for each row, and whether it says all that the columns do.

    It does for a one-hot block, or the sine and cosine of a month. Measurements are cut into a grid.
    """
    n, each = len(columns[0].values), [column.codes() for column in columns]
    most, codes = min(max(n // _ROWS_PER_CELL, 4), _MOST_CELLS), each[0]
    for own in each[1:]:
        codes = joint_codes(codes, own)
    if codes.max() < max(most, len(columns) + 1):
        return codes, True
    bins, codes = max(2, int(most ** (1 / len(columns)))), np.zeros(n, np.intp)
    for column, own in zip(columns, each, strict=True):
        if not column.categorical and own.max() >= bins:
            own = np.nan_to_num(column.ranks() * bins // n, nan=bins)
        if (finer := joint_codes(codes, own)).max() < most + bins:
            codes = finer
    return codes, False


class _Widened(Store):
    """Another store, and a few more columns as one more block."""

    def __init__(self, inner: Store, more: Table) -> None:
        self._inner, self._more = inner, more
        self.names, self.n_rows = [*inner.names[:], *more.names], inner.n_rows
        self.starts, self.blocks = np.append(inner.starts, len(self.names)), [*inner.blocks, inner.share(more)]
        self.threads, self.call_seconds, self.remote = inner.threads, inner.call_seconds, inner.remote

    def hold(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
        return self._inner.hold(function, calls, seconds)

    def fetch(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
        return self._inner.fetch(function, calls, seconds)

    def total(self, function: Callable[..., Any], calls: Calls) -> Any:
        return self._inner.total(function, calls)

    def share(self, value: Any) -> Any:
        return self._inner.share(value)

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        own = position - len(self._inner.names)
        return self._inner.column(position, rows) if own < 0 else self._more.column(own, rows)

    def column_handle(self, position: int) -> Any:
        is_inner = position < len(self._inner.names)
        return self._inner.column_handle(position) if is_inner else self.share(self.column(position))
