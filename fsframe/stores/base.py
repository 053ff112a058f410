"""The seam between the search and the machines: where blocks of columns live and where work runs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fsframe.stores.threads import thread_count
from fsframe.table import Column

Calls = Sequence[tuple[Any, ...]]
Run = Callable[[Callable[..., Any], Calls, float], list[Any]]  # as `Store.fetch`

BLOCK_CELLS = 1 << 24
BLOCK_ALIGNMENT = 64


def in_turn(function: Callable[..., Any], calls: Calls, seconds: float) -> list[Any]:
    """A `Run` on the calling thread."""
    return [function(*arguments) for arguments in calls]


def block_starts(n_columns: int, count: int) -> np.ndarray:
    """The first column of each of about `count` blocks, and then the column count."""
    width = -(-n_columns // count)
    if width > 2 * BLOCK_ALIGNMENT:
        width += -width % BLOCK_ALIGNMENT
    return np.append(np.arange(0, n_columns, width), n_columns)


class Store:
    """A table as blocks of whole columns, and the means to run functions beside them.

    `blocks` and the results of `hold` are handles. Passed as an argument, a handle arrives as its value.
    """

    names: Sequence[str]
    n_rows: int
    starts: np.ndarray  # the first column of each block, and then the column count
    blocks: list[Any]
    threads: int
    call_seconds: float  # the least work that is worth a call of its own
    dates: Sequence[int] = ()  # the positions of the columns that hold dates
    remote = False  # whether the table may be too large for this process

    @property
    def local_threads(self) -> int:
        """Threads for work that stays in this process."""
        return thread_count(None) if self.remote else self.threads

    def hold(self, function: Callable[..., Any], calls: Calls, seconds: float | None = None) -> list[Any]:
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

    def share(self, value: Any) -> Any:
        """A handle on a value from here, so that many calls can take it while it is sent once."""
        return value

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        raise NotImplementedError

    def column_handle(self, position: int) -> Any:
        """A handle on a column."""
        return self.column(position)

    def close(self) -> None:
        """Let go of threads and of what was held."""
