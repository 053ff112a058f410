"""A table in this process, worked on by a pool of threads."""

import contextlib
import itertools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from fsframe.compiled.interrupt import watching
from fsframe.stores.base import BLOCK_ALIGNMENT, BLOCK_CELLS, Calls, Store, block_starts
from fsframe.stores.threads import thread_count
from fsframe.table import Column, Table

_LONG_SECONDS = 0.1


def awaited(future: Future[Any]) -> Any:
    """The future's result. On Windows, Ctrl-C cannot end a wait that has no time limit."""
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(_LONG_SECONDS)
    return future.result()


class LocalStore(Store):
    """A table in this process. The pool lives for one fit, so forks and users' threads share nothing."""

    call_seconds = 1e-4

    def __init__(self, table: Table, n_jobs: int | None) -> None:
        self.threads = thread_count(n_jobs)
        self._pool = ThreadPoolExecutor(self.threads, thread_name_prefix="fsframe")
        self.table, self.names, self.n_rows = table, table.names, table.n_rows
        self.dates = table.dates
        cells = table.values.nnz * 16 if table.sparse else table.values.size
        # Narrow blocks would leave most lanes of a vector empty, and each would pass over a C array's rows.
        rounds = min(-(-cells // (BLOCK_CELLS * self.threads)), -(-table.n_columns // (BLOCK_ALIGNMENT * self.threads)))
        count = 1 if cells < 30_000 else self.threads * rounds
        self.starts = block_starts(table.n_columns, count)
        self.blocks = [table.take(slice(*ends)) for ends in itertools.pairwise(self.starts.tolist())]

    def fetch(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
        # Ctrl-C reaches this thread only between calls, so it takes no part in long work.
        only_waits = seconds is not None and seconds > _LONG_SECONDS
        if not only_waits and (len(calls) == 1 or (seconds is not None and seconds < 3 * self.call_seconds)):
            return [function(*arguments) for arguments in calls]
        results: list[Any] = [None] * len(calls)
        waiting, unwanted = list(enumerate(calls))[::-1], np.zeros(1, bool)

        def drain() -> None:
            try:
                with watching(unwanted):
                    while waiting:
                        try:
                            index, arguments = waiting.pop()
                        except IndexError:  # another thread took the last
                            return
                        results[index] = function(*arguments)
            finally:  # after an error the other threads start nothing new
                waiting.clear()

        try:
            others = [self._pool.submit(drain) for _ in range(min(self.threads, len(calls)) - (not only_waits))]
            if not only_waits:
                drain()
            for other in others:
                if only_waits or not other.cancel():
                    awaited(other)
        finally:
            waiting.clear()
            unwanted[0] = True
        return results

    hold = fetch

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        return self.table.column(position, rows)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
