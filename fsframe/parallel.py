"""The seam between the search and the machines: where blocks of columns live and where work runs."""

import copy
import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from fsframe.interrupt import watching
from fsframe.table import Column, Table
from fsframe.table.hashing import row_hashes

Calls = Sequence[tuple[Any, ...]]

BLOCK_CELLS = 1 << 24
_BLOCK_ALIGNMENT = 64
_LONG_SECONDS = 0.1


@functools.cache
def _quota() -> float:
    """A container's share of the processor, in cores."""
    try:
        limit, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, round(int(limit) / int(period)))
    except (OSError, ValueError):
        return float("inf")


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`. Worker processes of joblib and Dask announce their share in the environment."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    shares = [os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")]
    cores = int(min(cores, _quota(), *(int(share) for share in shares if share.isdigit())))
    return max(1, cores + 1 + (n_jobs or -1))


def block_starts(n_columns: int, count: int) -> np.ndarray:
    """The first column of each of about `count` blocks, and then the column count."""
    width = -(-n_columns // count)
    if width > 2 * _BLOCK_ALIGNMENT:
        width += -width % _BLOCK_ALIGNMENT
    return np.append(np.arange(0, n_columns, width), n_columns)


class Store:
    """A table as blocks of whole columns, and the means to run functions beside them.

    `blocks` and the results of `keep` are handles. Passed as an argument, a handle arrives as its value.
    """

    names: Sequence[str]
    n_rows: int
    starts: np.ndarray  # the first column of each block, and then the column count
    blocks: list[Any]
    threads: int
    call_seconds: float  # the least work that is worth a call of its own
    remote = False  # whether the table may be too large for this process
    hashes = np.empty(0, np.uint64)  # of X's first rows, as far as they are known

    @property
    def local_threads(self) -> int:
        """Threads for work that stays in this process."""
        return thread_count(None) if self.remote else self.threads

    def keep(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
        """Run the function on each tuple of arguments, and leave the results where they were made.

        `seconds` is a guess at the time of all the calls together.
        """
        raise NotImplementedError

    def fetch(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
        """The same, but bring the results here."""
        raise NotImplementedError

    def total(self, function: Callable[..., Any], calls: Calls) -> Any:
        """The sum of the results, for those that are too large to bring here one by one."""
        return sum(self.fetch(function, calls))

    def for_few_rows(self, rows: np.ndarray) -> tuple["Store", np.ndarray | None]:
        """A store whose blocks suit these rows, and which of its rows they are. Closing this one closes it."""
        return self, rows

    def share(self, value: Any) -> Any:
        """A handle on a value from here, so that many calls can take it while it is sent once."""
        return value

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        raise NotImplementedError

    def row_hashes(self, target: Column, rows: np.ndarray | None = None) -> np.ndarray:
        """Hashes of whole rows, target included. All rows are hashed at most once, and a few only when asked."""
        blocks = list(zip(self.blocks, self.starts.tolist(), strict=False))
        of_target = row_hashes(target.as_table(), len(self.names), rows)
        if rows is not None and 8 * len(rows) < self.n_rows:
            return self.total(row_hashes, [(*block, rows) for block in blocks]) + of_target
        if len(self.hashes) < self.n_rows:
            rest = slice(len(self.hashes), None)
            self.hashes = np.append(self.hashes, self.total(row_hashes, [(*block, rest) for block in blocks]))
        return (self.hashes if rows is None else self.hashes[rows]) + of_target

    def kept_column(self, position: int) -> Any:
        """A handle on a column."""
        return self.column(position)

    def close(self) -> None:
        """Let go of threads and of what was kept."""


class LocalStore(Store):
    """A table in this process. The pool lives for one fit, so forks and users' threads share nothing."""

    call_seconds = 1e-4

    def __init__(self, table: Table, n_jobs: int | None) -> None:
        self.threads = thread_count(n_jobs)
        self._pool = ThreadPoolExecutor(self.threads, thread_name_prefix="fsframe")
        self._hold(table)

    def _hold(self, table: Table) -> None:
        self.table, self.names, self.n_rows, self.hashes = table, table.names, table.n_rows, Store.hashes
        cells = table.values.nnz * 16 if table.sparse else table.values.size
        # Narrow blocks would leave most lanes of a vector empty, and each would pass over a C array's rows.
        rounds = min(
            -(-cells // (BLOCK_CELLS * self.threads)), -(-table.n_columns // (_BLOCK_ALIGNMENT * self.threads))
        )
        count = 1 if cells < 30_000 else self.threads * rounds
        self.starts = block_starts(table.n_columns, count)
        self.blocks = [table.take(slice(*ends)) for ends in itertools.pairwise(self.starts.tolist())]

    def for_few_rows(self, rows: np.ndarray) -> tuple[Store, np.ndarray | None]:
        if len(self.blocks) <= self.threads or 8 * len(rows) > self.n_rows:
            return self, rows
        smaller = copy.copy(self)
        smaller._hold(self.table.take_rows(rows))
        return smaller, None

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
                    other.result()
        finally:
            waiting.clear()
            unwanted[0] = True
        return results

    keep = fetch

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        return self.table.column(position, rows)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
