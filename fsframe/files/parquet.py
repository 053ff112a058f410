"""A Parquet file or folder, read whole here or a few columns at a time on a Dask cluster."""

import functools
import os
from pathlib import Path
from typing import Any

import pandas as pd

from fsframe.base.errors import InputError
from fsframe.base.extras import optional
from fsframe.files.source import Request, Source


def read_parquet(request: Request) -> Source:
    return Source(_frame(_table(request)), "Parquet", reread=functools.partial(_exact, request))


def read_parquet_lazily(request: Request) -> Source:
    """One partition, of which Dask only ever asks some columns. So no rows travel between workers.

    Dask's own reader would give other types and names than `read_parquet`: dates as text, and no index.
    """
    frames, empty = optional("dask.dataframe", "dask"), _frame(_schema(request).empty_table())
    with optional("dask", "dask").config.set({"dataframe.convert-string": False}):
        frame = frames.from_map(_on_worker, [os.path.abspath(request.path)], meta=empty, enforce_metadata=False)
    return Source(frame, "Parquet, on the cluster", reread=functools.partial(_exact, request))


def _on_worker(path: str, columns: list[str] | None = None) -> pd.DataFrame:
    """Arrow's threads each hoard freed memory, and Dask pauses a worker for good if that fills it."""
    try:
        return _frame(_table(Request(path), columns, use_threads=False), use_threads=False)
    except FileNotFoundError:
        raise InputError(f"A worker cannot find {path}. Every worker must see it at that path.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"A worker cannot read {path}. {error}") from error
    finally:
        optional("pyarrow", "parquet").default_memory_pool().release_unused()


def _frame(table: Any, use_threads: bool = True) -> pd.DataFrame:
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    unnamed = [name for name in table.column_names if name.startswith("__index_level_") and name in index]
    return table.drop_columns(unnamed).to_pandas(ignore_metadata=True, use_threads=use_threads)


def _folder(request: Request) -> Any:
    dataset = optional("pyarrow.parquet", "parquet").ParquetDataset(request.path)
    if not dataset.schema.names:
        raise InputError("It is a folder without Parquet files.")
    return dataset


def _schema(request: Request) -> Any:
    if Path(request.path).is_dir():
        return _folder(request).schema
    with request.binary() as stream:
        return optional("pyarrow.parquet", "parquet").read_schema(stream)


def _table(request: Request, names: list[str] | None = None, use_threads: bool = True) -> Any:
    if Path(request.path).is_dir():
        return _folder(request).read(names, use_threads=use_threads)
    with request.binary() as stream:
        return optional("pyarrow.parquet", "parquet").ParquetFile(stream).read(names, use_threads=use_threads)


def _exact(request: Request, names: list[str]) -> pd.DataFrame:
    """With Arrow's own types, so that whole numbers with gaps stay whole."""
    return _table(request, names).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)[names]
