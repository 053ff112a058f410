"""Gives a source's columns their types, on the rows that have a label."""

import itertools
import shlex

import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.cells import StrayCellError, as_categories, interpret, is_text
from fsframe.files.gaps import replaced
from fsframe.files.source import Source
from fsframe.table.model import EXACT_LIMIT
from fsframe.table.numerals import is_gap, is_number


def typed(frame: pd.DataFrame, source: Source, marked: set[str], notes: list[str]) -> pd.DataFrame:
    """`frame` holds some rows and columns of the source. The `marked` columns are codes."""
    if not source.untyped:
        return frame
    texts = frame[[name for name, dtype in frame.dtypes.items() if is_text(dtype)]]
    changed = {}
    for name, column in texts.items():
        try:
            if (found := _plain_numbers(column, source)) is None:
                found = interpret(column, source.decimal, [] if name in marked else notes)
            changed[name] = found
        except InputError as error:
            if name not in marked:
                raise InputError(f"{error} {_remedies(error, name, source)}") from None
            changed[name] = as_categories(column)
    return _with_codes_apart(replaced(frame, changed), source, marked)


def _plain_numbers(column: pd.Series, source: Source) -> np.ndarray | None:
    """A shortcut for a transposed file, in which each of 50,000 columns of numbers arrives as text."""
    if source.separator is None or column.dtype != object:
        return None
    try:
        values = pd.to_numeric(column.to_numpy())
    except (ValueError, TypeError):
        return None
    is_plain = values.dtype.kind == "i" or (values.dtype.kind == "f" and source.decimal == ".")
    return values if is_plain and not (np.abs(values) >= EXACT_LIMIT).any() else None


def _remedies(error: InputError, name: str, source: Source) -> str:
    categories = f"To read the column as categories instead, add --categorical={shlex.quote(name)}"
    if not isinstance(error, StrayCellError):
        return categories
    line = f", or leave its line out with --skip-rows {source.line_of(error.row)}" if source.line_of else ""
    return f"Correct or empty that cell, or name it with --missing={shlex.quote(error.cell)}{line}. {categories}"


def _with_codes_apart(frame: pd.DataFrame, source: Source, marked: set[str]) -> pd.DataFrame:
    """Text in place of the numbers where two codes, such as 1.1 and 1.10, are one number."""
    parsed = [name for name, dtype in frame.dtypes.items() if name in marked and dtype != "category"]
    if not parsed:
        return frame
    changed = {}
    for (name, text), (_, values) in zip(source.verbatim(parsed).items(), frame[parsed].items(), strict=True):
        if len(text.unique()) > values.nunique():
            text = text.loc[frame.index].mask(values.isna())
            if text.nunique() > values.nunique():
                changed[name] = as_categories(text)
    return replaced(frame, changed)


def check_for_second_header(head: pd.DataFrame, source: Source, marked: set[str]) -> None:
    """Rows of types or units that have a word under the target too would otherwise count as samples."""
    if source.line_of is None or head.iloc[:1].select_dtypes("number").notna().any(axis=None):
        return
    head = head[[name for name in head if name not in marked]]
    cells = [["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in head.to_numpy(object)]
    count = len(list(itertools.takewhile(lambda row: not any(map(is_number, row)), cells)))
    if not 0 < count < len(cells) - count:
        return
    columns = [[cell for cell in column[count:] if not is_gap(cell)] for column in zip(*cells, strict=True)]
    worded = [j for j, below in enumerate(columns) if below and all(map(is_number, below)) and not is_gap(cells[0][j])]
    if len(worded) > 1:
        lines = "-".join(dict.fromkeys(str(source.line_of(head.index[i])) for i in (0, count - 1)))
        raise InputError(
            f"Under the header are words such as {cells[0][worded[0]]!r} in columns of numbers. "
            f"If they give types or units, leave them out with --skip-rows {lines}."
        )
