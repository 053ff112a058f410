"""The checked table: one matrix of numbers, in which text is level codes and a gap is NaN."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError

EXACT_LIMIT = 2**53  # float64 holds every whole number up to here
MOST_COLUMNS = 100_000_000  # a fit keeps several numbers for every column, empty or not: gigabytes at this width


def check_width(n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise InputError(
            f"The table is {n_columns:,} columns wide, and the limit is {MOST_COLUMNS:,}. "
            "Renumber the columns that hold values."
        )


def as_floats(columns: np.ndarray) -> np.ndarray:
    """Contiguous float64, one column per row. Huge keys and timestamps are shifted, so close ones stay apart."""
    floats = np.ascontiguousarray(columns, dtype=np.float64)
    if columns.dtype.kind in "iu" and columns.itemsize == 8 and floats.size:
        for j in np.flatnonzero(np.maximum(floats.max(axis=1), -floats.min(axis=1)) >= EXACT_LIMIT):
            floats[j] = _shifted(columns[j])
    return floats


def _shifted(whole: np.ndarray) -> np.ndarray:
    offsets = (whole - whole.min()).astype(np.uint64)
    if offsets.max() < EXACT_LIMIT:
        return offsets
    rising = np.sort(offsets)
    distinct = rising[np.append(True, rising[1:] != rising[:-1])]
    rounded = distinct.astype(np.float64)
    return offsets if (rounded[1:] > rounded[:-1]).all() else kept_apart(rounded)[np.searchsorted(distinct, offsets)]


def kept_apart(rounded: np.ndarray) -> np.ndarray:
    """Sorted floats from 0 up, with each that rounding made equal to the one before raised to the next float."""
    steps = np.arange(len(rounded))  # the next float has the next bit pattern
    return (np.maximum.accumulate(rounded.view(np.int64) - steps) + steps).view(np.float64)


@attrs.frozen(eq=False)
class Column:
    """One column as float64. A categorical one holds a number per level. NaN is a missing value."""

    values: np.ndarray
    categorical: bool

    def codes(self) -> np.ndarray:
        """0, 1, ... for the distinct values in rising order, with gaps as the last one."""
        from fsframe.table.scaling import dense_ranks

        return dense_ranks(self.values)

    def ranks(self) -> np.ndarray:
        """Mid-ranks among the observed values, from 0. Gaps stay NaN."""
        from fsframe.table.scaling import mid_ranks

        return mid_ranks(self.values[None])[0]

    def scaled(self, scale: str) -> np.ndarray:
        """The values under "rank", "minmax" or "std". Infinities stand at the ends of the range."""
        from fsframe.table.scaling import scaled

        return scaled(self.values[None], scale)[0]

    def take(self, rows: np.ndarray | None) -> "Column":
        return self if rows is None else Column(self.values[rows], self.categorical)

    def as_table(self) -> "Table":
        return Table(self.values[:, None], np.array([self.categorical]))


class _Numbered(Sequence[str]):
    """x0, x1, ... without building a string for each of a million columns."""

    def __init__(self, count: int) -> None:
        self._range = range(count)

    def __len__(self) -> int:
        return len(self._range)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._range[index]
        return [f"x{each}" for each in chosen] if isinstance(chosen, range) else f"x{chosen}"


def numbered_names(count: int) -> Sequence[str]:
    return _Numbered(count)


@attrs.frozen(eq=False)
class Table:
    """Rows by columns. `values` is a NumPy array of any real type and order, or a SciPy CSC array."""

    values: Any
    categorical: np.ndarray
    names: Sequence[str] = attrs.field(
        default=attrs.Factory(lambda self: _Numbered(self.values.shape[1]), takes_self=True)
    )
    dates: Sequence[int] = ()  # the positions of the columns that were dates

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_columns(self) -> int:
        return self.values.shape[1]

    @property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def dense(self) -> np.ndarray:
        return self.values.toarray() if self.sparse else self.values

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        values = self.values[:, position : position + 1].toarray()[:, 0] if self.sparse else self.values[:, position]
        return Column(as_floats((values if rows is None else values[rows])[None])[0], bool(self.categorical[position]))

    def chunks(self, columns: np.ndarray | None = None, cells: int = 1 << 17) -> Iterator[tuple[Any, np.ndarray]]:
        """A few columns at a time, small enough to stay in cache: which they are, and their float64 values
        with one column per row. The values may be a view of the user's array."""
        width = max(1, cells // self.n_rows)
        count = self.n_columns if columns is None else len(columns)
        for start in range(0, count, width):
            span = slice(start, min(start + width, count))
            which = span if columns is None or count == self.n_columns else columns[span]
            values = self.values[:, which]
            yield which, as_floats((values.toarray() if self.sparse else values).T)

    def take(self, columns: Any) -> "Table":
        """Some columns, by a slice (a view, without names) or by positions."""
        if isinstance(columns, slice):
            return Table(self.values[:, columns], self.categorical[columns])
        columns = np.asarray(columns, dtype=np.intp)
        return Table(self.values[:, columns], self.categorical[columns], [self.names[j] for j in columns])

    def take_rows(self, rows: np.ndarray | slice | None) -> "Table":
        return self if rows is None else attrs.evolve(self, values=self.values[rows])
