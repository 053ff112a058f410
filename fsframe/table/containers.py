"""NumPy, SciPy sparse, pandas, polars, pyarrow and Dask containers: into a Table, and cut to some columns."""

import datetime
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe

from fsframe.base.errors import InputError
from fsframe.table.model import Column, Table, as_floats, check_width
from fsframe.table.naming import check_names, positions
from fsframe.table.values import from_array, from_pandas, from_series

_EAGER_MODULES = ("pandas", "polars", "modin.pandas", "cudf")
_FRAME_MODULES = (*_EAGER_MODULES, "dask.dataframe")


def is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def _is_a(X: Any, module: str, *names: str) -> bool:
    """Without importing the module, since X cannot come from one that was never imported."""
    return any(isinstance(X, getattr(sys.modules.get(module), name, ())) for name in names)


def is_dask_array(X: Any) -> bool:
    return _is_a(X, "dask.array", "Array")


def is_dask(X: Any) -> bool:
    return is_dask_array(X) or _is_a(X, "dask.dataframe", "DataFrame", "Series")


def is_frame(X: Any) -> bool:
    """By type. Asked of an unknown object, narwhals reads all packages' entry points, and raises on a bad one."""
    return _is_a(X, "pyarrow", "Table", "RecordBatch") or any(_is_a(X, each, "DataFrame") for each in _FRAME_MODULES)


def is_series(X: Any) -> bool:
    return _is_a(X, "pyarrow", "ChunkedArray") or any(_is_a(X, each, "Series") for each in _EAGER_MODULES)


def batch_as_table(X: Any) -> Any:
    """narwhals takes a pyarrow Table but no RecordBatch. Anything else passes through."""
    return sys.modules["pyarrow"].Table.from_batches([X]) if _is_a(X, "pyarrow", "RecordBatch") else X


def with_known_chunks(X: Any) -> Any:
    """A Dask array whose shape is known. That may take a pass over it, and leaves the user's own alone."""
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X


def labels_of(X: Any) -> list[Any] | None:
    """A frame's column labels, or None for an array."""
    if not is_frame(X):
        return None
    labels = X.columns if is_pandas_dataframe(X) else getattr(X, "column_names", None) or X.columns
    return labels.tolist() if hasattr(labels, "tolist") else list(labels)


def as_table(X: Any, categorical: Any = None) -> Table:
    """Check a user's table. Numeric arrays are used as they lie in memory, without a copy."""
    table = unmarked_table(X, categorical)
    if categorical is None:
        return table
    return attrs.evolve(table, categorical=table.categorical | mask_of(categorical, table.names))


def refuse_dask(X: Any) -> None:
    if is_dask(X):
        raise InputError("Only Selector and interactions take a Dask table. Call .compute() on it first.")


def unmarked_table(X: Any, categorical: Any) -> Table:
    """The table in which numbers are still numeric. `categorical` only keeps text from being read as numbers."""
    if isinstance(X, Table):
        return X
    refuse_dask(X)
    if is_sparse(X):
        return _from_sparse(X)
    return _from_frame(X, categorical) if is_frame(X) else _from_array(as_array(X), categorical)


def mask_of(categorical: Any, names: Sequence[str]) -> np.ndarray:
    marked = np.zeros(len(names), bool)
    marked[positions(categorical, names, "categorical")] = True
    return marked


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(
            f"X must be a table of rows and columns, but it has {len(shape)} dimension(s). "
            "Reshape your data, with X.reshape(-1, 1) if it is a single column."
        )
    if not shape[0]:
        raise InputError(f"X has no rows: 0 sample(s) (shape={shape}) while a minimum of 2 is required.")
    if not shape[1]:
        raise InputError(f"X has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    check_width(shape[1])


def as_array(X: Any) -> np.ndarray:
    """A NumPy array, except that a Dask matrix stays lazy."""
    if is_dask_array(X) and X.ndim == 2:
        return with_known_chunks(X) if np.isnan(X.shape[1]) else X
    if hasattr(X, "collect_schema") and hasattr(X, "collect"):
        raise InputError("X is a lazy frame. Call .collect() on it first.")
    if np.ma.isMaskedArray(X):
        return np.where(np.ma.getmaskarray(X), np.nan, X.data if X.dtype.kind in "iuf" else X.astype(object))
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise InputError(f"The rows of X differ in length: {error}") from None
    # NumPy makes text of every number in a list that also holds text.
    return np.array(X, dtype=object) if array.dtype.kind in "US" and isinstance(X, list | tuple) else array


def as_container(X: Any) -> Any:
    """Frames and sparse matrices as they are, and anything else as an array."""
    return X if is_frame(X) or is_sparse(X) else as_array(X)


def as_frame_or_matrix(X: Any) -> Any:
    """A single series or vector as a table of one column. Tables pass through."""
    if is_series(X):
        return nw.from_native(X, series_only=True).to_frame().to_native()
    if isinstance(X, Table) or is_frame(X) or is_sparse(X):
        return X
    array = as_array(X)
    return array[:, None] if array.ndim == 1 else array


def _from_array(array: np.ndarray, categorical: Any = None) -> Table:
    check_shape(array.shape)
    if array.dtype.kind in "iufb":
        is_flag = array.dtype == bool
        if not array.dtype.isnative or array.dtype.char in "eg":
            array = array.astype(np.float64)
        return Table(array.view(np.uint8) if is_flag else array, np.full(array.shape[1], is_flag))
    table = _blank(array.shape)
    return _filled(table, enumerate(array.T), from_array, categorical)


def _from_sparse(X: Any) -> Table:
    import scipy.sparse

    check_shape(X.shape)
    from_array(np.empty(0, X.dtype))
    values = scipy.sparse.csc_array(X, dtype=np.float64, copy=True)
    values.sum_duplicates()
    values.eliminate_zeros()
    return Table(values, np.full(X.shape[1], X.dtype == bool))


def _blank(shape: tuple[int, ...]) -> Table:
    return Table(np.empty(shape, order="F"), np.zeros(shape[1], bool))


def _filled(table: Table, cells: Iterable[tuple[int, Any]], read: Callable[..., Column], categorical: Any) -> Table:
    marked = mask_of(categorical, table.names)
    for j, each in cells:
        try:
            column = read(each, marked[j])
        except InputError as error:
            raise InputError(f"Column {table.names[j]!r}: {error}") from None
        table.values[:, j], table.categorical[j] = column.values, column.categorical
    return table


def _from_frame(X: Any, categorical: Any) -> Table:
    check_shape(X.shape)
    names = check_names(labels_of(X) or ())
    if is_pandas := is_pandas_dataframe(X):  # directly, since narwhals takes a microsecond a column to wrap it
        kinds = set(dtypes := X.dtypes.tolist())
        if all(hasattr(dtype, "fill_value") and dtype.kind in "iufb" and dtype.fill_value == 0 for dtype in kinds):
            return _from_sparse_frame(X, names)
        frame, plain = X, {dtype for dtype in kinds if isinstance(dtype, np.dtype) and dtype.kind in "iufb"}
    else:
        frame = nw.from_native(batch_as_table(X), eager_only=True)
        kinds = set(dtypes := frame.schema.dtypes())
        plain = {dtype for dtype in kinds if dtype.is_float()}
    if len(kinds) == len(plain) == 1:
        return attrs.evolve(_from_array(frame.to_numpy()), names=names)
    table, done, cells = _blank(frame.shape), np.zeros(len(names), bool), X.iloc if is_pandas else frame
    for kind in plain:  # a block per type, because taking thousands of columns one by one is slow
        where = [j for j, dtype in enumerate(dtypes) if dtype == kind]
        block = cells[:, where].to_numpy()
        table.values.T[where], table.categorical[where], done[where] = as_floats(block.T), block.dtype == bool, True
    rest = np.flatnonzero(~done).tolist()
    table = attrs.evolve(table, names=names, dates=[j for j in rest if is_date(dtypes[j], cells, j)])
    if is_pandas:
        columns = (series for _, series in (X.iloc[:, rest] if plain else X).items())
        return _filled(table, zip(rest, columns, strict=True), from_pandas, categorical)
    return _filled(table, ((j, frame.get_column(names[j])) for j in rest), from_series, categorical)


def is_date(dtype: Any, cells: Any, position: int) -> bool:
    """By a pandas or narwhals type, or by the first cell where the type is only "object"."""
    if not hasattr(dtype, "kind"):
        return dtype in (nw.Date, nw.Datetime)
    return dtype.kind == "M" or (
        dtype == np.dtype("O") and cells is not None and isinstance(cells[0, position], datetime.date)
    )


def _from_sparse_frame(X: Any, names: list[str]) -> Table:
    """pandas would find no type but object for a mixture of booleans and numbers."""
    import pandas as pd

    are_flags = np.array([dtype.kind == "b" for dtype in X.dtypes])
    numbers = X.astype(pd.SparseDtype(np.float64, 0)) if are_flags.any() else X
    return Table(_from_sparse(numbers.sparse.to_coo()).values, are_flags, names)


def take_columns(X: Any, columns: Sequence[int]) -> Any:
    """Columns by position, in the container and with the types that X has."""
    if hasattr(X, "iloc"):
        return X.iloc[:, list(columns)]
    if _is_a(X, "pyarrow", "Table", "RecordBatch"):
        return X.select(list(columns))
    if is_frame(X):
        frame = nw.from_native(X, eager_only=True)  # polars loses the row count if it selects no column
        return (frame[:, list(columns)] if len(columns) else frame.drop(frame.columns)).to_native()
    if is_sparse(X):
        return X[:, columns] if X.format in ("csr", "csc") else X.tocsc()[:, columns].asformat(X.format)
    return X[:, list(columns)]


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """Rows by position, from a table or a single column."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if is_sparse(X):
        return X.tocsr()[rows]
    if _is_a(X, "pyarrow", "Table", "RecordBatch"):
        return _without_views(X).take(rows).cast(X.schema)
    if is_frame(X) or is_series(X):
        return nw.from_native(X, eager_only=True, allow_series=True)[rows].to_native()
    return as_array(X)[rows]


def _without_views(X: Any) -> Any:
    """Arrow cannot take rows from a string_view."""
    arrow = sys.modules["pyarrow"]
    fields = [each.with_type(arrow.large_string()) if each.type == arrow.string_view() else each for each in X.schema]
    return X.cast(arrow.schema(fields))


def columns_of(X: Any) -> list[Column]:
    """The columns of a table, or of a single series or vector."""
    table = as_table(as_frame_or_matrix(X))
    return [table.column(j) for j in range(table.n_columns)]


def check_lengths(**parts: list[Column]) -> None:
    lengths = {name: len(columns[0].values) for name, columns in parts.items() if columns}
    if len(set(lengths.values())) > 1:
        raise InputError(f"Lengths differ: {', '.join(f'{n} rows in {name}' for name, n in lengths.items())}.")
