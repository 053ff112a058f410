"""Finds the table among a file's rows: under any title, with or without a header, above any footnote."""

import statistics

import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.names import folded, numbered
from fsframe.table.numerals import is_gap, is_number

HEAD_ROWS = 60
COLUMNS_SAMPLED = 200

Rows = list[list[str]]


def locate(head: Rows, landmark: str | None, notes: list[str]) -> tuple[list[str] | None, int]:
    """The header, if the first rows hold one, and the position of the row after it or of the first data."""
    filled = [sum(map(bool, row)) for row in head]
    if not any(filled):
        raise InputError("It is empty.")
    usual = statistics.median(count for count in filled if count)
    full = [i for i, count in enumerate(filled) if 2 * count > usual]
    start = _row_naming(landmark, head, [i for i in full if filled[i] >= min(2, usual)], filled)
    has_header = start is not None
    if start is None:
        width = statistics.mode(len(head[i]) for i in full)
        start = next(i for i in full if len(head[i]) >= width - 1)
        has_header = _is_header(head[start], [head[i] for i in full if i > start])
        while not has_header and start and _is_gappy_data(head[start - 1], width):
            start -= 1
    if above := sum(map(bool, filled[:start])):
        notes.append(f"Skipped {above} line(s) above the table.")
    if not has_header:
        notes.append(f"There is no header, so the columns are called {numbered(1)}, {numbered(2)}, ...")
    return (head[start], start + 1) if has_header else (None, start)


def trim(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Without empty rows, footnotes, and the empty unnamed columns that trailing separators make."""
    gaps = frame.isna().to_numpy()
    rows = np.flatnonzero(~gaps.all(axis=1))
    end = len(rows)
    while end and frame.shape[1] > 2 and gaps[rows[end - 1], 1:].all() and _is_remark(frame, rows[end - 1]):
        end -= 1
    if end < len(rows):
        notes.append(f"Skipped {len(rows) - end} line(s) below the table.")
    if not end:
        raise InputError("It has no data rows.")
    width = frame.shape[1]
    while frame.columns[width - 1] == numbered(width) and gaps[:, width - 1].all():
        width -= 1
    return frame if (end, width) == frame.shape else frame.iloc[rows[:end], :width]


def _is_gappy_data(row: list[str], width: int) -> bool:
    """Such a row has as few cells as a title, but starts with a number."""
    return len(row) == width and is_number(next(filter(None, row), ""))


def _is_remark(frame: pd.DataFrame, row: int) -> bool:
    first = frame.iloc[:, 0]
    cell = first.iloc[row]
    return isinstance(cell, str) and not is_number(cell) and (first == cell).sum() == 1


def _row_naming(landmark: str | None, head: Rows, candidates: list[int], filled: list[int]) -> int | None:
    if landmark is None or is_number(landmark):  # a position, or a name that any data cell might equal
        return None
    key = folded(landmark)
    found = [i for i in candidates if key in folded(" ".join(head[i])) and key in map(folded, head[i])]
    most = max((filled[i] for i in found), default=0)
    return next((i for i in found if filled[i] >= most - 1), None)  # row names have no name of their own


def _is_header(first: list[str], below: Rows) -> bool:
    named = [cell for cell in first if cell]
    if len(named) > 2 and any(named == [str(j + start) for j in range(len(named))] for start in (0, 1)):
        return True  # as pandas writes columns that have no names
    like_data = False
    columns = range(len(first))
    for j in {*columns[:COLUMNS_SAMPLED], *columns[-COLUMNS_SAMPLED:]}:
        cells = [row[j] for row in below if j < len(row) and not is_gap(row[j])]
        if is_number(first[j]) or first[j] in cells:
            like_data = True
        elif not is_gap(first[j]) and cells and all(map(is_number, cells)):
            return True
    return not like_data
