"""Writes a frame as an Excel workbook, in which text stays text and no digit or date is lost."""

import contextlib
import datetime
import decimal
import io
import itertools
import math
import numbers
from pathlib import Path
from typing import Any

import pandas as pd

from fsframe.base.errors import InputError
from fsframe.base.extras import optional

EXCEL_DIGITS = 15

_SHAPE = (1_048_575, 16_384)
_FIRST_DAY = (1900, 3)  # Excel has no dates before 1900, and takes that year to be a leap year
_STYLES = {datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss"}


class _WithEveryDigit(float):
    """xlsxwriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


def write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """`path` lies in a temporary folder, which also takes the library's own copy of the rows."""
    if any(size > limit for size, limit in zip(frame.shape, _SHAPE, strict=True)):
        raise InputError(f"{len(frame):,} rows by {frame.shape[1]:,} columns do not fit in an Excel sheet.")
    xlsxwriter, packed = optional("xlsxwriter", "excel"), io.BytesIO()
    book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True})
    sheet = book.add_worksheet()
    styles = {kind: book.add_format({"num_format": style}) for kind, style in _STYLES.items()}
    try:
        for i, row in enumerate(itertools.chain([frame.columns], frame.astype(object).itertuples(False, None))):
            for j, value in enumerate(row):
                if _write_cell(sheet, i, j, value, styles):
                    raise InputError(f"The text in row {i} of {frame.columns[j]!r} is too long for Excel.")
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    finally:
        with contextlib.suppress(OSError):  # Windows cannot remove a file that is open
            sheet._opt_close()
    path.write_bytes(packed.getbuffer())


def _write_cell(sheet: Any, i: int, j: int, value: Any, styles: dict[Any, Any]) -> int:
    """Never xlsxwriter's `write`, which makes formulas and links of text. Returns its error code."""
    if pd.isna(value) is True:
        return 0
    if isinstance(value, bool):
        return sheet.write_boolean(i, j, value)
    if _fits_a_number(value):
        return sheet.write_number(i, j, _WithEveryDigit(value) if isinstance(value, float) else value)
    is_too_early = isinstance(value, datetime.date) and (value.year, value.month) < _FIRST_DAY
    for kind, style in styles.items():
        if isinstance(value, kind) and getattr(value, "tzinfo", None) is None and not is_too_early:
            return sheet.write_datetime(i, j, value, style)
    return sheet.write_string(i, j, str(value))


def _fits_a_number(value: Any) -> bool:
    if isinstance(value, numbers.Integral):
        return abs(int(value)) < 10**EXCEL_DIGITS
    if isinstance(value, decimal.Decimal):
        return abs(value) < 10**EXCEL_DIGITS and decimal.Decimal(f"{value:.{EXCEL_DIGITS - 1}e}") == value
    return isinstance(value, numbers.Real) and math.isfinite(value)
