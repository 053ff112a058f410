"""Takes out of a table's rows what is not data. A row that might be data stays, so that output loses nothing."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.cells import is_text
from fsframe.files.names import numbered, tidy
from fsframe.table.numerals import is_gap, is_number


def trim(
    frame: pd.DataFrame, header: Sequence[str], verbatim: Callable[[], pd.DataFrame], notes: list[str], n_bare: int = 0
) -> pd.DataFrame:
    """Without empty rows, repeats of the header, footnotes, and the empty columns that trailing separators make.

    `verbatim` gives the cells as written, which tell a row of NA from an empty one. The last `n_bare` rows are
    lines without a separator.
    """
    gaps = frame.isna().to_numpy()
    suspects = np.flatnonzero(gaps.all(axis=1) | _may_repeat(frame, header))
    kept = np.ones(len(frame), bool)
    if len(suspects):
        cells = [[_text(cell) for cell in row] for row in verbatim().iloc[suspects].to_numpy(object)]
        names = list(map(tidy, header))
        repeats = [any(row) and list(filter(None, row)) == list(filter(None, names)) for row in cells]
        kept[suspects] = [any(row) and not is_repeat for row, is_repeat in zip(cells, repeats, strict=True)]
        notes += [f"Skipped {sum(repeats)} line(s) that repeat the header."] if any(repeats) else []
    rows = np.flatnonzero(kept)
    if not len(rows):
        raise InputError("It has no data rows.")
    end = len(rows) - _count_footnotes(frame.iloc[:, 0], gaps, rows, n_bare)
    if end < len(rows):
        notes.append(f"Skipped {len(rows) - end} line(s) below the table, from {frame.iat[rows[end], 0]!r} on.")
    width = frame.shape[1]
    while width > 1 and frame.columns[width - 1] == numbered(width) and gaps[:, width - 1].all():
        width -= 1
    return frame if (end, width) == frame.shape else frame.iloc[rows[:end], :width]


def _text(cell: object) -> str:
    return "" if pd.isna(cell) else tidy(str(cell))


def _may_repeat(frame: pd.DataFrame, header: Sequence[str]) -> np.ndarray:
    """A repeated header leaves text in every column that is named by a word."""
    worded = []
    for j, (name, dtype) in enumerate(zip(header, frame.dtypes, strict=False)):
        if not is_gap(name) and not is_number(name):
            if not is_text(dtype):
                return np.zeros(len(frame), bool)
            worded.append(j)
    if not worded:
        return np.zeros(len(frame), bool)
    return frame.iloc[:, worded[-1]].astype(str).str.contains(header[worded[-1]], regex=False, na=False).to_numpy(bool)


def _count_footnotes(first: pd.Series, gaps: np.ndarray, rows: np.ndarray, n_bare: int) -> int:
    """Of the last rows that hold only a first cell: all from the first that is no number, key or class."""
    start = len(rows)
    while start > 1 and gaps[rows[start - 1], 1:].all() and (gaps.shape[1] > 2 or start > len(rows) - n_bare):
        start -= 1
    if start == len(rows) or not is_text(first.dtype):
        return 0
    above = [cell for cell in map(_text, first.iloc[rows[:start]].unique()) if not is_gap(cell)]
    most_words = 0 if all(map(is_number, above)) else max(len(cell.split()) for cell in above)
    for place in range(start, len(rows)):
        cell = first.iloc[rows[place]]
        is_word = isinstance(cell, str) and not is_number(cell.strip()) and not is_gap(cell.strip())
        if is_word and (place >= len(rows) - n_bare or len(cell.split()) > most_words):
            return len(rows) - place
    return 0
