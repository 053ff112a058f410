"""Finds where the table starts among a file's rows: under any title, with or without a header."""

import itertools
import statistics
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.files.names import folded, numbered
from fsframe.files.request import Request
from fsframe.table.numerals import decimal_mark, is_gap, is_number, number

HEAD_ROWS = 60
COLUMNS_SAMPLED = 200
TRANSPOSE = "If the samples lie in columns, add --transpose."

_RISING_BY_DESIGN = 7  # numbers. In an arbitrary order they all rise or all fall once in 7!/2 = 2,520 rows

Rows = list[list[str]]


@attrs.frozen
class Layout:
    """`start` is the position of the row after the header, or of the first data. `sample` holds the first data."""

    header: list[str] | None
    start: int
    sample: Rows
    notes: list[str]


def first_filled(rows: Iterable[list[str]]) -> dict[int, list[str]]:
    """The first rows that hold anything, by position and without padding."""
    stripped = enumerate(list(map(str.strip, row)) for row in rows)
    return dict(itertools.islice(((i, row) for i, row in stripped if any(row)), HEAD_ROWS))


def locate(rows: Iterable[list[str]], request: Request) -> Layout:
    if not (by_position := first_filled(rows)):
        raise InputError("It is empty.")
    positions, head = list(by_position), list(by_position.values())
    filled = [sum(map(bool, row)) for row in head]
    usual = statistics.median(filled)
    full = [i for i, count in enumerate(filled) if 2 * count > usual]
    landmark = None if request.transpose else request.landmark
    first = _row_naming(landmark, head, [i for i in full if filled[i] >= min(2, usual)], filled)
    has_header = first is not None
    if first is None:
        width = statistics.mode(len(head[i]) for i in full)
        first = next(i for i in full if len(head[i]) >= width - 1)
        has_header = request.transpose or _is_header(head[first], [head[i] for i in full if i > first])
        while not has_header and first and _is_gappy_data(head[first - 1], width):
            first -= 1
    elif _lies_in_a_row(request.target, head[first], [head[i] for i in full]):
        raise InputError(f"{request.target!r} starts a row of values, not a column. {TRANSPOSE}")
    notes = [f"Skipped {first} line(s) above the table."] if first else []
    if not has_header:
        notes.append(f"There is no header, so the columns are called {numbered(1)}, {numbered(2)}, ...")
    if not (sample := head[first + has_header :]):
        raise InputError("It has no data rows.")
    return Layout(head[first] if has_header else None, positions[first] + has_header, sample, notes)


def _is_gappy_data(row: list[str], width: int) -> bool:
    """Such a row has as few cells as a title, but starts with a number."""
    return len(row) == width and is_number(next(filter(None, row), ""))


def _row_naming(landmark: str | None, head: Rows, candidates: list[int], filled: list[int]) -> int | None:
    if landmark is None or is_number(landmark):  # a position, or a name that any data cell might equal
        return None
    key = folded(landmark)
    found = [i for i in candidates if key in folded(" ".join(head[i])) and key in map(folded, head[i])]
    most = max((filled[i] for i in found), default=0)
    return next((i for i in found if filled[i] >= most - 1), None)  # row names have no name of their own


def looks_like_values(cells: list[str]) -> bool:
    """Unlike names, values are numbers or they repeat."""
    cells = [cell for cell in cells if not is_gap(cell)]
    return len(set(cells)) < len(cells) or any(map(is_number, cells))


def _lies_in_a_row(target: str | None, row: list[str], table: Rows) -> bool:
    if target is None or folded(row[0]) != folded(target) or len(table) < 3:
        return False
    are_values = len(set(row[1:])) <= len(row) // 2 or all(map(is_number, row[1:]))
    return are_values and looks_like_values(row[1:]) and not looks_like_values([each[0] for each in table])


def _is_header(first: list[str], below: Rows) -> bool:
    named = [cell for cell in first if cell]
    if len(named) > 2 and any(named == [str(j + start) for j in range(len(named))] for start in (0, 1)):
        return True  # as pandas writes columns that have no names
    numeric, repeats_below = [], False
    columns = range(len(first))
    for j in sorted({*columns[:COLUMNS_SAMPLED], *columns[-COLUMNS_SAMPLED:]}):
        cells = [row[j] for row in below if j < len(row) and not is_gap(row[j])]
        if is_number(first[j]):
            numeric.append(j)
        elif first[j] in cells:
            repeats_below = True
        elif not is_gap(first[j]) and cells and all(map(is_number, cells)):
            return True
    return not repeats_below and (not numeric or _is_a_scale(first, below, numeric))


def _is_a_scale(first: list[str], below: Rows, columns: list[int]) -> bool:
    """Wavelengths or years run one way, and either lie far from the values below or are alone in running so."""

    def runs_one_way(rows: np.ndarray) -> Any:
        steps = np.diff(rows)
        return (steps > 0).all(axis=-1) | (steps < 0).all(axis=-1)

    rows = [[row[j] for j in columns] for row in (first, *below) if len(row) >= len(first)]
    if len(columns) < 3 or len(rows) < 4:
        return False
    mark = decimal_mark(itertools.chain(*rows[:4])) or "."
    scale = np.array([number(cell, mark) for cell in rows[0]])
    with np.errstate(invalid="ignore"):
        if not runs_one_way(scale):
            return False
        values = np.array([[number(cell, mark) for cell in row] for row in rows[1:]])
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        is_far = (np.maximum(scale - high, low - scale) > high - low).all()
        return bool(is_far or (len(columns) >= _RISING_BY_DESIGN and not runs_one_way(values).any()))
