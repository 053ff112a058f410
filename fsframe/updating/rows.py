"""A table that grows by batches, and always equals the table of all batches read at once."""

from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from fsframe.errors import InputError
from fsframe.table import Table, as_table, take_rows
from fsframe.table.containers import as_array, is_frame, is_sparse
from fsframe.table.target import one_column

_SPARE = 1.25  # room to grow, so that a small batch does not copy the whole table


def _stacked(parts: list[Any]) -> Any:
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
    X = X if is_frame(X) or is_sparse(X) else as_array(X)
    return X.copy() if hasattr(X, "copy") else X


@attrs.frozen(eq=False)
class Rows:
    """`examples` are raw rows that show each level of each text column, at the positions `example_rows`.

    A batch is read together with them. If they come out as before, its codes agree with the table's.
    """

    table: Table
    batches: tuple[Any, ...]
    examples: Any
    example_rows: np.ndarray
    room: np.ndarray | None
    extends_earlier: bool = False

    @classmethod
    def of(cls, X: Any) -> "Rows":
        X = _own_copy(X)
        table = as_table(X)
        rows = [np.zeros(1, np.intp)]
        if table.sparse:
            return cls(table, (X,), None, rows[0], None)
        for j in np.flatnonzero(table.categorical):
            rows.append(np.unique(table.values[:, j], return_index=True)[1])
        if not isinstance(X, np.ndarray) or X.dtype.kind not in "iuf":  # dates and huge keys count from their least
            rows.append(np.nan_to_num(table.values, nan=np.inf).argmin(axis=0))
        example_rows = np.unique(np.concatenate(rows))
        room = np.zeros_like(table.values, shape=(int(_SPARE * table.n_rows), table.n_columns))
        room[: table.n_rows] = table.values
        table = attrs.evolve(table, values=room[: table.n_rows])
        is_plain = isinstance(X, np.ndarray) and X.dtype == room.dtype
        return cls(table, (table.values if is_plain else X,), take_rows(X, example_rows), example_rows, room)

    def appended(self, X: Any) -> "Rows":
        X, old, room = _own_copy(X), self.table, self.room
        if room is not None:
            read = as_table(_stacked([self.examples, X]))
            shown, end = len(self.example_rows), old.n_rows + X.shape[0]
            agrees = read.values.dtype == room.dtype and (read.categorical == old.categorical).all()
            agrees = agrees and np.array_equal(read.values[:shown], old.values[self.example_rows], equal_nan=True)
            if agrees and _has_no_new_level(read, shown):
                if end > len(room):
                    room = np.zeros_like(room, shape=(int(_SPARE * end), old.n_columns))
                    room[: old.n_rows] = old.values
                room[old.n_rows : end] = read.values[shown:]
                table = attrs.evolve(old, values=room[:end])
                return attrs.evolve(self, table=table, batches=(*self.batches, X), room=room, extends_earlier=True)
        return Rows.of(_stacked([*self.batches, X]))


def _has_no_new_level(read: Table, shown: int) -> bool:
    """A new level that sorts last moves no code, but the examples would not show it to the next batch."""
    text = read.values[:, read.categorical]
    return bool((np.fmax.reduce(text[:shown], initial=0) == np.fmax.reduce(text, initial=0)).all())


def appended_labels(earlier: Any, labels: Any, n_rows: int, name: str) -> pd.Series:
    raw, _ = one_column(labels)
    if len(raw) != n_rows:
        raise InputError(f"X and {name} have different lengths: {n_rows} rows in X and {len(raw)} in {name}.")
    if isinstance(raw, np.ndarray) or raw.implementation.is_pandas_like():
        series = pd.Series(raw if isinstance(raw, np.ndarray) else raw.to_native(), copy=True)
    else:
        series = pd.Series(raw.to_list(), dtype="category" if raw.dtype in (nw.Categorical, nw.Enum) else None)
    if earlier is None:
        return series
    both = pd.concat([earlier, series], ignore_index=True)
    return both.astype("category") if "category" in (earlier.dtype, series.dtype) else both
