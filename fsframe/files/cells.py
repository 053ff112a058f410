"""Decides what a column of text stands for: numbers, dates, times, or categories."""

import re
import unicodedata
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from fsframe.base.errors import InputError
from fsframe.files.names import tidy
from fsframe.table.model import EXACT_LIMIT
from fsframe.table.numerals import GAPS, digits, is_gap, is_number, number, two_readings

_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d.*)?"
)
_TIME = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([aApP])[mM])?")
_FLAGS = {"true", "false"}


class StrayCellError(InputError):
    """A word in a column of measurements."""

    def __init__(self, message: str, row: int, cell: str) -> None:
        super().__init__(message)
        self.row, self.cell = row, cell


def is_text(dtype: Any) -> bool:
    return dtype.kind == "O" and not isinstance(dtype, pd.CategoricalDtype)


def interpret(column: pd.Series, decimal: str | None, notes: list[str]) -> pd.Series:
    """The column with its type. Raises where the text can be read in two ways, or is numbers with a slip."""
    codes, levels, stored = _levels(column)
    counts = np.bincount(codes, minlength=len(levels))
    present = np.array([not is_gap(level) for level in levels]) & (counts > 0)
    if not present.any():
        return as_categories(column)
    values, mark = _numbers(column.name, levels, stored, present, decimal)
    stray = present & np.isnan(values)
    if not stray.any():
        values = _exact_keys(values, levels, mark)
        return pd.Series(values[codes], column.index, values.dtype, column.name)
    moments = _dates(column.name, levels, present)
    if moments is not None or (moments := _times(levels, present)) is not None:
        return pd.Series(moments[codes], column.index, name=column.name)
    strays, filled = counts[stray].sum(), counts[present].sum()
    if 2 * strays < filled:
        first = int(np.argmax(stray[codes]))
        row, cell = column.index[first], levels[codes[first]]
        mixed = f"Column {column.name!r} holds numbers, but also {cell!r} (data row {row + 1})"
        # A few values such as 0, 1, 2, 3+ lose little as categories. A measurement loses everything.
        if strays <= max(1, filled / 10) and (present & ~stray).sum() > min(10, filled / 2):
            raise StrayCellError(f"{mixed}.", row, cell)
        notes.append(f"{mixed}, so it is read as categories.")
    notes += _near_twins(column.name, levels[present])
    return _categories(column, codes, levels)


def as_categories(column: pd.Series) -> pd.Series:
    return _categories(column, *_levels(column)[:2])


def _levels(column: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct text is looked at once. The last level is the empty cell.

    The third array holds the levels that a sheet stores as numbers, to which no decimal mark applies, or else NaN.
    """
    codes, distinct = pd.factorize(column)
    cells = [*distinct.tolist(), ""]
    levels = np.array([tidy(str(each)) for each in cells], object)
    return codes % len(levels), levels, np.array([each if type(each) is float else np.nan for each in cells])


def _categories(column: pd.Series, codes: np.ndarray, levels: np.ndarray) -> pd.Series:
    texts = [None if level in GAPS[:2] else level for level in levels]
    if all(text is None or text.lower() in _FLAGS for text in texts):
        texts = [text and text.lower() for text in texts]
    return pd.Series(pd.Categorical(texts)[codes], column.index, name=column.name)


def _numbers(
    name: object, levels: np.ndarray, stored: np.ndarray, present: np.ndarray, decimal: str | None
) -> tuple[np.ndarray, str]:
    """The levels' values, and the decimal mark that gave them."""
    marks = (",", ".") if decimal == "," else (".", ",")
    if len(levels) > 1000 and not any(map(is_number, levels[:: len(levels) // 100])):
        return np.full(len(levels), np.nan), marks[0]  # a million names need not each be tried as a number

    def read(mark: str) -> np.ndarray:
        return np.where(np.isnan(stored), [number(level, mark) for level in levels], stored)

    first = read(marks[0])
    if decimal and not np.isnan(first[present]).any():
        return first, marks[0]
    second = read(marks[1])
    unread = [np.isnan(each[present]).sum() for each in (first, second)]
    if unread == [0, 0] and (differs := present & (first != second)).any():
        raise InputError(f"In column {name!r}, {two_readings(levels[differs][0])}")
    return (first, marks[0]) if unread[0] <= unread[1] else (second, marks[1])


def _exact_keys(values: np.ndarray, levels: np.ndarray, mark: str) -> np.ndarray:
    """Python's whole numbers in place of floats that would merge them."""
    if not (np.abs(values) >= EXACT_LIMIT).any():
        return values
    texts = [digits(level, mark) for level in levels]
    if not all(re.fullmatch(r"nan|[-+]?\d{1,300}", text) for text in texts):
        return values
    return np.array([None if text == "nan" else int(text) for text in texts], object)


def _times(levels: np.ndarray, present: np.ndarray) -> np.ndarray | None:
    """Times of day, as the time since midnight."""
    if not all(map(_TIME.fullmatch, levels[present])):
        return None
    times = np.full(len(levels), "NaT", "timedelta64[us]")
    for j in np.flatnonzero(present):
        hours, minutes, seconds, half = _TIME.findall(levels[j])[0]
        hours = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
        times[j] = round(1e6 * (3600 * hours + 60 * int(minutes) + float(seconds or 0)))
    return times


def _dates(name: object, levels: np.ndarray, present: np.ndarray) -> np.ndarray | None:
    texts = levels[present]
    if not all(_DATE.fullmatch(text) for text in texts):
        return None
    with warnings.catch_warnings(action="ignore"):  # pandas warns when the day cannot come where it was told
        formats = {guess_datetime_format(texts[0], dayfirst=first) for first in (False, True)}
    if texts[0][:4].isdecimal():
        formats = {"ISO8601"}
    shown = np.where(present, levels, "")
    tried = [pd.to_datetime(shown, format=each, errors="coerce", utc=True) for each in formats if each]
    readings = [each.tz_localize(None).to_numpy() for each in tried if each[present].notna().all()]
    if len(readings) > 1 and (readings[0][present].argsort() != readings[1][present].argsort()).any():
        raise InputError(
            f"In column {name!r}, dates such as {texts[0]!r} could have the day or the month first. "
            "Write them as 2024-01-31."
        )
    return readings[0] if readings else None


def _near_twins(name: object, levels: np.ndarray) -> list[str]:
    """Spellings are never merged, since `Aa` and `AA` may really differ, but the user should know."""
    seen: dict[str, str] = {}
    for level in levels:
        key = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
        if seen.setdefault(key, level) != level and key not in _FLAGS:
            return [f"In column {name!r}, {seen[key]!r} and {level!r} count as different categories."]
    return []
