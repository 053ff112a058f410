"""Excel and OpenDocument workbooks, read by calamine."""

from typing import Any

import pandas as pd

from fsframe.base.errors import InputError, unknown
from fsframe.base.extras import optional
from fsframe.files.layout import HEAD_ROWS, Rows, locate, trim
from fsframe.files.names import column_names, folded
from fsframe.files.source import Request, Source
from fsframe.table.numerals import decimal_mark


def read_excel(request: Request) -> Source:
    calamine = optional("python_calamine", "excel")
    with request.binary() as stream:
        book = calamine.CalamineWorkbook.from_filelike(stream)
    sheet = _choose_sheet(book, request)
    rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()
    notes: list[str] = []
    header, start = locate(_head(rows), request.landmark, notes)
    names = column_names(header or [""] * len(rows[0]))
    cells = pd.DataFrame([list(map(_value, row)) for row in rows[start:]], columns=names, dtype=object)
    cells = trim(cells, notes)
    texts = (cell for row in rows[start:HEAD_ROWS] for cell in row if isinstance(cell, str))
    return Source(
        cells.infer_objects(),
        f"sheet {sheet!r}",
        untyped=True,
        decimal=request.decimal or decimal_mark(texts),
        notes=notes,
        reread=lambda wanted: cells[wanted],
    )


def _choose_sheet(book: Any, request: Request) -> str:
    """The sheet asked for, else the first that names the target, else the first with any cells."""
    if request.sheet is not None:
        if request.sheet not in book.sheet_names:
            raise unknown("sheet", request.sheet, book.sheet_names)
        return request.sheet
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    used = []
    for name in book.sheet_names:
        head = _head(book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS))
        if request.landmark and any(folded(request.landmark) in map(folded, row) for row in head):
            return name
        used += [name] if head else []
    if not used:
        raise InputError("It is empty.")
    return used[0]


def _head(rows: list[list[Any]]) -> Rows:
    return [["" if cell == "" else str(_value(cell)).strip() for cell in row] for row in rows[:HEAD_ROWS]]


def _value(cell: Any) -> Any:
    """A workbook keeps whole numbers as floats, and calamine gives an empty cell as empty text."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
