"""Parquet and Feather. Parquet may be a folder, and may be read a few columns at a time on a Dask cluster."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.base.extras import optional
from fsframe.files.gaps import replaced, without_codes
from fsframe.files.request import Request
from fsframe.files.source import Source, library_errors
from fsframe.table.naming import check_names

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")  # as pandas and Dask store one


def read_parquet(request: Request) -> Source:
    return Source(_frame(_table(request)), "Parquet", reread=_exact(functools.partial(_table, request)))


def read_feather(request: Request) -> Source:
    feather = optional("pyarrow.feather", "parquet")
    with request.binary() as stream, library_errors():
        table = feather.read_table(stream)
    return Source(_frame(table), "Feather", reread=_exact(table.select))


def read_parquet_lazily(request: Request) -> Source:
    """One partition, of which Dask only ever asks some columns. So no rows travel between workers.

    Dask's own reader would give other types and names than `read_parquet`: dates as text, and no index.
    """
    frames, empty = optional("dask.dataframe", "dask"), _frame(_empty_table(request))
    there = attrs.evolve(request, path=os.path.abspath(request.path))
    with optional("dask", "dask").config.set({"dataframe.convert-string": False}):
        frame = frames.from_map(_on_worker, [there], meta=empty, enforce_metadata=False)
    return Source(frame, "Parquet, on the cluster", reread=_exact(functools.partial(_table, request)))


def _on_worker(request: Request, columns: list[str] | None = None) -> pd.DataFrame:
    """Arrow's threads each hoard freed memory, and Dask pauses a worker for good if that fills it."""
    try:
        frame = _frame(_table(request, columns, use_threads=False), use_threads=False)
        return without_codes(frame, request.missing, None)[0]
    except FileNotFoundError:
        raise InputError(f"A worker cannot find {request.path}. Every worker must see it at that path.") from None
    except (OSError, InputError) as error:
        raise InputError(f"A worker cannot read {request.path}. {error}") from error
    finally:
        optional("pyarrow", "parquet").default_memory_pool().release_unused()


def _frame(table: Any, use_threads: bool = True) -> pd.DataFrame:
    table = _plain(table.drop_columns(list(filter(_UNNAMED_INDEX.fullmatch, table.column_names))))
    check_names(table.column_names)
    with library_errors():
        frame = table.to_pandas(ignore_metadata=True, use_threads=use_threads, date_as_object=False)
    wide = [j for j, kind in enumerate(table.schema.types) if str(kind) in ("int64", "uint64")]
    gappy = table.select([j for j in wide if table.column(j).null_count])  # as floats, keys past 2^53 would merge
    return replaced(frame, dict(_with_arrow_types(gappy).items()))


def _exact(read: Callable[[list[str]], Any]) -> Callable[[list[str]], pd.DataFrame]:
    """Reads columns with Arrow's own types, so that whole numbers with gaps stay whole."""
    return lambda names: _with_arrow_types(_plain(read(names)))[names]


def _with_arrow_types(table: Any) -> pd.DataFrame:
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def _plain(table: Any) -> Any:
    """Without the types that pandas cannot convert or write."""
    arrow = optional("pyarrow", "parquet")
    for j, kind in enumerate(table.schema.types):
        if kind == arrow.string_view():
            table = table.set_column(j, table.field(j).name, table.column(j).cast(arrow.large_string()))
        elif _holds_intervals(kind, arrow):
            table = table.set_column(j, table.field(j).name, _as_ordered_levels(table.column(j), arrow))
    return table


def _holds_intervals(kind: Any, arrow: Any) -> bool:
    kind = kind.value_type if arrow.types.is_dictionary(kind) else kind
    kind = getattr(kind, "storage_type", kind)
    return arrow.types.is_struct(kind) and [each.name for each in kind] == ["left", "right"]


def _as_ordered_levels(bins: Any, arrow: Any) -> Any:
    """The bins of `pd.cut`."""
    ends = [cell and (cell["left"], cell["right"]) for cell in bins.to_pylist()]
    places = {pair: place for place, pair in enumerate(sorted(set(ends) - {None}))}
    levels = arrow.array([f"from {left} to {right}" for left, right in places], arrow.string())
    return arrow.DictionaryArray.from_arrays(arrow.array(map(places.get, ends), "int32"), levels, ordered=True)


def _folder(request: Request) -> tuple[Any, list[str]]:
    """The files as one set, under types that hold the values of them all, and the keys in its folders' names."""
    arrow, datasets = optional("pyarrow", "parquet"), optional("pyarrow.dataset", "parquet")
    with library_errors():
        found = datasets.dataset(request.path, format="parquet", partitioning="hive")
        if not (parts := list(found.get_fragments())):
            raise InputError("It is a folder without Parquet files.")
        stored = arrow.unify_schemas([each.physical_schema for each in parts], promote_options="permissive")
        names = set(stored.names)
        keys = [each for each in found.schema if each.name not in names]
        schema = arrow.schema([*(each.with_nullable(True) for each in stored), *keys])
        whole = datasets.FileSystemDataset(parts, schema, found.format, found.filesystem)
    return whole, [each.name for each in keys]


def _with_keys_as_categories(table: Any, keys: list[str]) -> Any:
    for j, name in enumerate(table.column_names):
        if name in keys:
            table = table.set_column(j, name, table.column(j).dictionary_encode())
    return table


def _empty_table(request: Request) -> Any:
    if Path(request.path).is_dir():
        dataset, keys = _folder(request)
        return _with_keys_as_categories(dataset.schema.empty_table(), keys)
    parquet = optional("pyarrow.parquet", "parquet")
    with request.binary() as stream, library_errors():
        return parquet.read_schema(stream).empty_table()


def _table(request: Request, names: list[str] | None = None, use_threads: bool = True) -> Any:
    if Path(request.path).is_dir():
        dataset, keys = _folder(request)
        with library_errors():
            table = dataset.to_table(names, use_threads=use_threads)
        return _with_keys_as_categories(table, keys)
    parquet = optional("pyarrow.parquet", "parquet")
    with request.binary() as stream, library_errors():
        return parquet.ParquetFile(stream).read(names, use_threads=use_threads)
