"""A Parquet file or folder, read here by pyarrow or on a cluster by Dask."""

import functools
from pathlib import Path
from typing import Any

import pandas as pd

from fsframe.errors import InputError
from fsframe.files.source import Request, Source, optional


def read_parquet(request: Request) -> Source:
    table = _table(request)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    unnamed = [name for name in index if str(name).startswith("__index_level_")]
    frame = table.drop_columns(unnamed).to_pandas(ignore_metadata=True)
    return Source(frame, "Parquet", reread=functools.partial(_exact, request))


def read_parquet_lazily(request: Request) -> Source:
    frame = optional("dask.dataframe", "dask").read_parquet(request.path)
    return Source(frame, "Parquet, on the cluster", reread=functools.partial(_exact, request))


def _table(request: Request, names: list[str] | None = None) -> Any:
    parquet = optional("pyarrow.parquet", "parquet")
    if Path(request.path).is_dir():
        table = parquet.read_table(request.path, columns=names)
        if not table.num_columns:
            raise InputError("It is a folder without Parquet files.")
        return table
    with request.binary() as stream:
        return parquet.ParquetFile(stream).read(names)


def _exact(request: Request, names: list[str]) -> pd.DataFrame:
    """With Arrow's own types, so that whole numbers with gaps stay whole."""
    return _table(request, names).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)[names]
