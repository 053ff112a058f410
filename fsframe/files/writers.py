"""Writes some of a file's columns to another file, with their values unchanged."""

import contextlib
import datetime
import decimal
import math
import numbers
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from fsframe.base.errors import InputError
from fsframe.base.extras import optional
from fsframe.files.atomic import atomic_write, check_output
from fsframe.files.cells import interpret
from fsframe.files.source import COMPRESSIONS, Source, format_suffix

_EXCEL_SHAPE = (1_048_575, 16_384)
_EXCEL_DIGITS = 15


def check_writable(path: str, *inputs: str) -> None:
    """Everything that can be known before the work starts."""
    check_output(path, *inputs)
    _writer(path)


def write_columns(source: Source, names: list[str], path: str) -> tuple[int, int]:
    """Write these columns, in the source's order. Returns the numbers of rows and columns."""
    wanted = set(names)
    frame = source.verbatim([name for name in source.names if name in wanted])
    with atomic_write(path) as draft:
        _writer(path)(frame, source, draft)
    return frame.shape


def _writer(path: str) -> Callable[[pd.DataFrame, Source, Path], None]:
    suffix = Path(path).suffix.lower()
    if suffix in (".parquet", ".pq"):
        optional("pyarrow", "parquet")
        return _write_parquet
    if suffix == ".xlsx":
        optional("xlsxwriter", "excel")
        return _write_excel
    if format_suffix(path) in (".csv", ".tsv", ".txt"):
        return _write_delimited
    raise InputError(f"Cannot write {path}: its name must end in .csv, .tsv, .csv.gz, .parquet or .xlsx.")


def _write_delimited(frame: pd.DataFrame, source: Source, path: Path) -> None:
    separator = "\t" if format_suffix(path) == ".tsv" else ";" if source.separator == ";" else ","
    with COMPRESSIONS.get(path.suffix.lower(), open)(path, "wt", encoding="utf-8", newline="") as stream:
        frame.to_csv(stream, sep=separator, index=False, lineterminator="\n")


def _write_parquet(frame: pd.DataFrame, source: Source, path: Path) -> None:
    typed = _with_numbers(frame, source)
    for name, column in typed.items():
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer") and column.dtype == object:
            typed[name] = column.map(str, na_action="ignore")  # a Parquet column has one type
    arrow = optional("pyarrow", "parquet").Table.from_pandas(typed, preserve_index=False)
    optional("pyarrow.parquet", "parquet").write_table(arrow.replace_schema_metadata(), path)


def _write_excel(frame: pd.DataFrame, source: Source, path: Path) -> None:
    if any(size > limit for size, limit in zip(frame.shape, _EXCEL_SHAPE, strict=True)):
        raise InputError(f"{len(frame):,} rows by {frame.shape[1]:,} columns do not fit in an Excel sheet.")
    with optional("xlsxwriter", "excel").Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        styles = {
            kind: book.add_format({"num_format": style})
            for kind, style in [
                (datetime.datetime, "yyyy-mm-dd hh:mm:ss"),
                (datetime.date, "yyyy-mm-dd"),
                (datetime.time, "hh:mm:ss"),
            ]
        }
        rows = _with_numbers(frame, source).astype(object).itertuples(index=False, name=None)
        for i, row in enumerate([frame.columns, *rows]):
            for j, value in enumerate(row):
                if _write_cell(sheet, i, j, value, styles):
                    raise InputError(f"The text in row {i} of {frame.columns[j]!r} is too long for Excel.")


def _write_cell(sheet: Any, i: int, j: int, value: Any, styles: dict[type, Any]) -> int:
    """Never xlsxwriter's `write`, which makes formulas and links of text. Returns its error code."""
    if pd.isna(value) is True:
        return 0
    if isinstance(value, bool):
        return sheet.write_boolean(i, j, value)
    too_long = isinstance(value, numbers.Integral) and abs(int(value)) >= 10**_EXCEL_DIGITS
    if isinstance(value, numbers.Real | decimal.Decimal) and math.isfinite(value) and not too_long:
        return sheet.write_number(i, j, value)
    for kind, style in styles.items():
        if isinstance(value, kind) and getattr(value, "tzinfo", None) is None:
            return sheet.write_datetime(i, j, value, style)
    return sheet.write_string(i, j, str(value))


def _with_numbers(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Delimited text has no types, and a format that has them should get numbers as numbers."""
    if source.separator is None:
        return frame.copy()
    return pd.DataFrame({name: _as_numbers(column, source.decimal) for name, column in frame.items()})


def _as_numbers(text: pd.Series, mark: str | None) -> pd.Series:
    """Numbers where nothing is lost by it: 020, 45% and a 20-digit key stay text."""
    if not text.str.contains(rf"^[-+]?(?:0\d|\d{{{_EXCEL_DIGITS + 1},}}\s*$)|[%$€£¥₹]").any():
        with contextlib.suppress(InputError):
            if (values := interpret(text, mark, [])).dtype.kind == "f":
                whole = not text.str.contains(r"\d[.,eE]").any() and (values.dropna() % 1 == 0).all()
                return values.astype("Int64") if whole else values
    return text.mask(text == "")
