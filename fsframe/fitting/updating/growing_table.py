"""A table that grows by batches, and always equals the table of all batches read at once."""

from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.table import Table, take_rows
from fsframe.table.containers import as_container, batch_as_table, is_sparse, unmarked_table
from fsframe.table.model import EXACT_LIMIT, as_floats

_SPARE = 1.25  # room to grow, so that a small batch does not copy the whole table


def stacked(parts: list[Any]) -> Any:
    first = parts[0]
    if any(type(part) is not type(first) and not (is_sparse(first) and is_sparse(part)) for part in parts):
        raise InputError(
            f"Every batch must be a {type(first).__name__}, as the first was, not a {type(parts[-1]).__name__}."
        )
    if is_sparse(first):
        import scipy.sparse

        return scipy.sparse.vstack(parts)
    if isinstance(first, np.ndarray):
        are_alike = len({part.dtype.kind for part in parts}) == 1 or all(part.dtype.kind in "iuf" for part in parts)
        return np.concatenate(parts, dtype=None if are_alike else object)
    if isinstance(first, pd.DataFrame):
        return pd.concat(parts, ignore_index=True)
    if nw.dependencies.is_polars_dataframe(first):
        return nw.get_native_namespace(nw.from_native(first)).concat(parts, how="vertical_relaxed")
    return nw.get_native_namespace(nw.from_native(first)).concat_tables(parts, promote_options="permissive")


def _own_copy(X: Any) -> Any:
    """The caller may fill its buffer again. polars and pyarrow tables cannot change."""
    return X.copy() if hasattr(X, "copy") else X


@attrs.frozen(eq=False)
class GrowingTable:
    """`examples` are raw rows that show each level of each text column, at the positions `example_rows`.

    A batch is read together with them. How they come out says how its codes relate to the table's.
    `batches` are the raw rows, or none while those are plain numbers that the table holds as they came.
    `room` holds the table column by column, because a selection reads single columns far more often than rows.
    """

    table: Table
    batches: tuple[Any, ...]
    examples: Any
    example_rows: np.ndarray
    room: np.ndarray | None
    extends_earlier: bool = False
    keeps_codes: bool = False

    @classmethod
    def of(cls, X: Any, categorical: Any = None) -> "GrowingTable":
        table = _read(X := batch_as_table(as_container(X)), categorical)
        if table.sparse:
            return cls(table, (_own_copy(X),), None, np.empty(0, np.intp), None)
        rows = [_first_rows_of_levels(table, np.flatnonzero(table.categorical))]
        is_plain = isinstance(X, np.ndarray) and X.dtype == table.values.dtype
        for _, c in () if is_plain else table.chunks(np.flatnonzero(~table.categorical)):
            # Dates and huge keys count from their least, and a fraction is what makes text a measurement.
            rows += [np.nan_to_num(c, nan=np.inf).argmin(axis=1), (c > np.floor(c)).argmax(axis=1)]
        example_rows, room = np.unique(np.concatenate(rows)), _room(table.values, table.n_rows)
        table = attrs.evolve(table, values=room[: table.n_rows])
        return cls(table, () if is_plain else (_own_copy(X),), take_rows(X, example_rows), example_rows, room)

    def raw_batches(self) -> list[Any]:
        return list(self.batches or [self.table.values])

    def appended(self, X: Any, categorical: Any = None) -> "GrowingTable":
        X = batch_as_table(as_container(X))
        return self._extended(X, categorical) or GrowingTable.of(stacked([*self.raw_batches(), X]), categorical)

    def _extended(self, X: Any, categorical: Any) -> "GrowingTable | None":
        """None where the batch changes how the earlier rows read, as text in a numeric column does."""
        if self.room is None:
            return None
        old = self.table
        is_plain = not self.batches and isinstance(X, np.ndarray) and X.dtype == old.values.dtype and len(X) > 0
        raw, shown = (X, 0) if is_plain else (stacked([self.examples, X]), len(self.example_rows))
        read, end = _read(raw, categorical), old.n_rows + X.shape[0]
        if read.values.dtype != old.values.dtype or (read.categorical != old.categorical).any():
            return None
        if not is_plain and (read.values >= EXACT_LIMIT).any():  # how such keys are kept apart depends on all rows
            return None
        before, after = old.values[self.example_rows[:shown]], read.values[:shown]
        moved = np.any((before != after) & ~(np.isnan(before) & np.isnan(after)), axis=0)
        if (moved & ~old.categorical).any():
            return None
        room = self.room if end <= len(self.room) else _room(old.values, end)
        room[old.n_rows : end] = read.values[shown:]
        for j in np.flatnonzero(moved):  # safe even if the batch is then refused, since `before` is read from here
            levels = np.argsort(before[:, j])
            room[: old.n_rows, j] = after[levels, j][np.searchsorted(before[levels, j], room[: old.n_rows, j])]
        grown = attrs.evolve(
            self,
            table=attrs.evolve(old, values=room[:end]),
            batches=() if is_plain else (*(self.batches or [old.values]), _own_copy(X)),
            room=room,
            extends_earlier=True,
            keeps_codes=not moved.any(),
        )
        text = np.flatnonzero(read.categorical)
        firsts = _first_rows_of_levels(read, text[_count_levels(after[:, text]) < _count_levels(read.values[:, text])])
        if not len(new := firsts[firsts >= shown]):
            return grown
        examples = take_rows(raw, np.append(np.arange(shown), new))
        return attrs.evolve(
            grown, examples=examples, example_rows=np.append(self.example_rows, new - shown + old.n_rows)
        )


def _read(X: Any, categorical: Any) -> Table:
    """Huge whole numbers become floats here, so that any rows of a column read as they do in the whole."""
    table = unmarked_table(X, categorical)
    values = table.values
    if values.dtype.kind in "iu" and max(int(values.max()), -int(values.min())) >= EXACT_LIMIT:
        return attrs.evolve(table, values=as_floats(values.T).T)
    return table


def _room(values: np.ndarray, n_rows: int) -> np.ndarray:
    room = np.zeros((int(_SPARE * n_rows), values.shape[1]), values.dtype, order="F")
    for start in range(0, len(values), 1024):  # in pieces that stay in cache while they are turned
        room[start : min(start + 1024, len(values))] = values[start : start + 1024]
    return room


def _count_levels(values: np.ndarray) -> np.ndarray:
    in_order = np.sort(np.fmin(values.T, np.inf, dtype=np.float64), axis=1)
    return np.count_nonzero(in_order[:, 1:] != in_order[:, :-1], axis=1)


def _first_rows_of_levels(table: Table, among: np.ndarray) -> np.ndarray:
    """Row 0, and each row that is the first to show some level of these columns."""
    is_first, backward = np.arange(table.n_rows) == 0, np.arange(table.n_rows)[::-1]
    for j in among.tolist():
        codes = table.column(j).codes()
        rows = np.empty(codes.max() + 1, np.intp)
        rows[codes[::-1]] = backward
        is_first[rows] = True
    return np.flatnonzero(is_first)
