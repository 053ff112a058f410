"""A table that stays where Dask has it."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from fsframe.stores.base import Calls, Store, block_starts
from fsframe.stores.dask.columns import Columns
from fsframe.stores.dask.runners import current_runner
from fsframe.stores.dask.tasks import Handle, Held, itself, task
from fsframe.table import Column, Table

_BLOCKS_PER_THREAD = 4  # at least, so that workers come to hold about equal shares
_RECENT_COLUMNS = 16
_FAN_IN = 4


def _add(*terms: Any) -> Any:
    return sum(terms)


class DaskStore(Store):
    """Raw blocks are recipes, read anew by each call that takes one. Only the results of `hold` are held."""

    remote = True

    def __init__(self, X: Any, categorical: Any, n_jobs: int | None) -> None:
        self._columns = columns = Columns(X, categorical)
        self._runner = runner = current_runner(n_jobs)
        self.names, self.n_rows, self.dates = columns.names, columns.n_rows, columns.dates
        self.threads, self.call_seconds = runner.threads, runner.call_seconds
        rounds = -(-self.n_rows * len(self.names) // (runner.block_cells * self.threads))
        self.starts = block_starts(len(self.names), self.threads * max(rounds, _BLOCKS_PER_THREAD))
        self.blocks = [
            columns.block(*ends, shares_chunks=runner.spills) for ends in itertools.pairwise(self.starts.tolist())
        ]
        self._recent = functools.lru_cache(_RECENT_COLUMNS)(self._read_column)

    def hold(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
        tasks = [task(function, arguments, holds=True) for arguments in calls]
        return [Handle(held, Held.get) for held in self._runner.persist(tasks, _held_inputs(calls))]

    def fetch(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
        tasks = [task(function, arguments, holds=False) for arguments in calls]
        return self._runner.compute(tasks, _held_inputs(calls))

    def total(self, function: Callable[..., Any], calls: Calls) -> Any:
        terms = [task(function, arguments, holds=False) for arguments in calls]
        while len(terms) > 1:
            handles = tuple(Handle(term, itself) for term in terms)
            terms = [task(_add, handles[i : i + _FAN_IN], holds=False) for i in range(0, len(terms), _FAN_IN)]
        return self._runner.compute(terms, [[]])[0]

    def share(self, value: Any) -> Any:
        return None if value is None else self.hold(itself, [(value,)])[0]

    def _read_column(self, position: int) -> Handle:
        return self.hold(Table.column, [(self._columns.block(position, position + 1), 0)])[0]

    def column_handle(self, position: int) -> Any:
        return self._recent(int(position))

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        return self.fetch(Column.take, [(self.column_handle(position), rows)])[0]

    def close(self) -> None:
        self._recent.cache_clear()
        self.blocks.clear()  # recipes refer to what the user persisted, which would stay with them
        del self._columns
        self._runner.close()


def _held_inputs(calls: Calls) -> list[list[Any]]:
    """What each call should run beside. One that reads raw columns is best placed by the scheduler."""
    handles = [[each for each in arguments if isinstance(each, Handle)] for arguments in calls]
    return [[each.source for each in own] if all(each.open is Held.get for each in own) else [] for own in handles]
