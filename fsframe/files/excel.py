"""Excel and OpenDocument workbooks, read by calamine."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fsframe.base.errors import InputError, listing, unknown
from fsframe.base.extras import optional
from fsframe.files.layout import HEAD_ROWS, Rows, first_filled, locate, looks_like_values
from fsframe.files.names import column_names, folded
from fsframe.files.request import Request
from fsframe.files.source import Source, library_errors
from fsframe.files.trimming import trim
from fsframe.table.numerals import decimal_mark


def read_excel(request: Request) -> Source:
    calamine = optional("python_calamine", "excel")
    with request.binary() as stream, library_errors():
        book = calamine.CalamineWorkbook.from_filelike(stream)
    sheet = _choose_sheet(book, request, calamine)
    rows, top = _rows(book, sheet, request)
    request.check_skipped(top + len(rows) - 1)
    layout = locate(_texts(rows), request)
    header, start = layout.header or [""] * len(rows[0]), layout.start
    cells = pd.DataFrame([list(map(_value, row)) for row in rows[start:]], columns=column_names(header), dtype=object)
    kept = trim(cells, header, lambda: cells, layout.notes)
    texts = (cell for row in rows[start : start + HEAD_ROWS] for cell in row if isinstance(cell, str))
    return Source(
        kept.infer_objects(),
        f"sheet {sheet!r}",
        untyped=True,
        decimal=request.decimal or decimal_mark(texts),
        notes=layout.notes,
        reread=lambda wanted: kept[wanted],
        header=header,
        line_of=lambda row: top + start + row,
    )


def _rows(book: Any, name: str, request: Request) -> tuple[list[list[Any]], int]:
    """The used cells, with the skipped rows emptied, and the number of their first row in the sheet."""
    with library_errors():
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python()
    top, skipped = sheet.start[0] + 1 if rows else 1, request.skipped()
    return [[""] * len(row) if any(i in span for span in skipped) else row for i, row in enumerate(rows, top)], top


def _choose_sheet(book: Any, request: Request, calamine: Any) -> str:
    """The sheet asked for, else the first visible one with values for the target, else the only visible table."""
    if request.sheet is not None:
        if request.sheet not in book.sheet_names:
            raise unknown("sheet", request.sheet, book.sheet_names)
        return request.sheet
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    if len(sheets) == len(visible) == 1:
        return visible[0]
    tables, naming = [], []
    for name in visible:
        head = list(first_filled(_texts(_rows(book, name, request)[0])).values())
        upright = list(map(list, zip(*head, strict=True))) if request.transpose else head
        found = list(_cells_after(request.landmark, upright))
        if any(map(looks_like_values, found)):  # a codebook has the name too, but only other names under it
            return name
        naming += [name] if found else []
        tables += [name] if sum(sum(map(bool, row)) > 1 for row in head) > 1 else []
    if len(candidates := naming or tables) != 1:
        raise InputError(f"Name the sheet that holds the data, with --sheet: {listing(map(repr, book.sheet_names))}.")
    return candidates[0]


def _cells_after(name: str | None, head: Rows) -> Iterator[list[str]]:
    """For each cell that holds the name, the cells under it. A number is a position, and any cell might equal it."""
    if name is not None and not name.isdecimal():
        key = folded(name)
        for i, row in enumerate(head):
            yield from ([below[j] for below in head[i + 1 :]] for j, cell in enumerate(row) if folded(cell) == key)


def _texts(rows: list[list[Any]]) -> Iterator[list[str]]:
    return (["" if cell == "" else str(_value(cell)) for cell in row] for row in rows)


def _value(cell: Any) -> Any:
    """A workbook keeps whole numbers as floats, and calamine gives an empty cell as empty text."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
