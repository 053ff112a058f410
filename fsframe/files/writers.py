"""Writes some of a file's columns to another file, with their values unchanged."""

import contextlib
import decimal
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

import pandas as pd

from fsframe.base.errors import InputError
from fsframe.base.extras import optional
from fsframe.files.atomic import atomic_write, check_output
from fsframe.files.cells import interpret, is_text
from fsframe.files.formulas import as_inert
from fsframe.files.gaps import replaced, without_codes
from fsframe.files.request import COMPRESSIONS, format_suffix
from fsframe.files.source import Source
from fsframe.files.workbook import EXCEL_DIGITS, write_workbook
from fsframe.table.numerals import digits, number

Writer = Callable[[pd.DataFrame, Source, Path], list[str]]  # returns what the user should know


def check_writable(path: str, *inputs: str) -> None:
    """Everything that can be known before the work starts."""
    check_output(path, *inputs)
    _writer(path)


def write_columns(source: Source, names: list[str], path: str) -> str:
    """Write these columns, in this order. Returns what was done, in words."""
    frame = source.verbatim(names)
    with atomic_write(path) as draft:
        notes = _writer(path)(frame, source, draft)
    return "\n".join([*notes, f"Wrote {len(frame):,} rows and {frame.shape[1]:,} columns to {path}."])


def _writer(path: str) -> Writer:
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


def _from_text(frame: pd.DataFrame, source: Source) -> list[str]:
    """The columns that hold the cells of delimited text."""
    return [name for name, dtype in frame.dtypes.items() if source.separator and is_text(dtype)]


def _write_delimited(frame: pd.DataFrame, source: Source, path: Path) -> list[str]:
    copied, notes = _from_text(frame, source), []
    if not copied:
        frame = without_codes(frame, source.missing, source.decimal)[0]
    elif source.missing:
        notes.append("From text to text each cell is copied, so the codes of --missing are written as they are.")
    frame, n_escaped = as_inert(frame, set(copied))
    if n_escaped:
        notes.append(f"Put ' before {n_escaped:,} text(s) that a spreadsheet would run. Parquet and xlsx need none.")
    separator = "\t" if format_suffix(path) == ".tsv" else ";" if source.separator == ";" else ","
    with COMPRESSIONS.get(path.suffix.lower(), open)(path, "wt", encoding="utf-8", newline="") as stream:
        frame.to_csv(_WithLineFeeds(stream), sep=separator, index=False, lineterminator="\r\n")
    return notes


class _WithLineFeeds(io.TextIOBase):
    """Before Python 3.13, csv quotes a carriage return in a cell only if its rows end with one."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, row: str) -> int:
        return self._stream.write(row.removesuffix("\r\n") + "\n")


def _write_parquet(frame: pd.DataFrame, source: Source, path: Path) -> list[str]:
    typed = _with_types(frame, source)
    objects = [name for name, dtype in typed.dtypes.items() if dtype == "O"]
    mixed = [name for name in objects if pd.api.types.infer_dtype(typed[name]) in ("mixed", "mixed-integer")]
    typed = replaced(typed, {name: typed[name].map(str, na_action="ignore") for name in mixed})  # a column has one type
    arrow = optional("pyarrow", "parquet").Table.from_pandas(typed, preserve_index=False)
    optional("pyarrow.parquet", "parquet").write_table(arrow.replace_schema_metadata(), path)
    return []


def _write_excel(frame: pd.DataFrame, source: Source, path: Path) -> list[str]:
    write_workbook(_with_types(frame, source), path)
    return []


def _with_types(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Delimited text has no types, and a format that has them should get numbers as numbers and gaps as gaps."""
    frame = without_codes(frame, source.missing, source.decimal)[0]
    return replaced(frame, {name: _as_numbers(frame[name], source.decimal) for name in _from_text(frame, source)})


def _as_numbers(text: pd.Series, mark: str | None) -> pd.Series:
    """Numbers where nothing is lost by it: 020, 45%, a 20-digit key and a 20-digit fraction stay text."""
    if not text.str.contains(r"^\s*[-+]?0\d|[%$€£¥₹]", na=False).any():
        with contextlib.suppress(InputError):
            values = interpret(text, mark, [])
            if values.dtype.kind == "f" and _keeps_every_digit(text, values):
                whole = not text.str.contains(r"\d[.,eE]", na=False).any() and (values.dropna() % 1 == 0).all()
                return values.astype("Int64") if whole else values
    return text.mask(text == "")


def _keeps_every_digit(text: pd.Series, values: pd.Series) -> bool:
    """A float holds any 15 digits. It holds more only if they were printed from a float."""
    doubtful = values.notna() & ((text.str.len() > EXCEL_DIGITS) | text.str.contains("[eE]", na=False))
    for cell, value in set(zip(text[doubtful].str.strip(), values[doubtful].tolist(), strict=True)):
        written = digits(cell, "." if number(cell, ".") == value else ",")
        exact = decimal.Decimal(written)
        is_long_key = re.fullmatch(rf"[-+]?\d{{{EXCEL_DIGITS + 1},}}", written)
        if is_long_key or decimal.Decimal(f"{value:.{len(exact.as_tuple().digits) - 1}e}") != exact:
            return False
    return True
