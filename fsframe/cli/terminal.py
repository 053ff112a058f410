"""Text for a terminal, where a column's name must not be able to move the cursor."""

import unicodedata
from collections.abc import Sequence

import click

_FORMATS = {"share": "z.0%", "p_value": ".2g"}


def printable(text: str) -> str:
    """With control characters spelled out, as in `\\x1b`."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def say(text: str) -> None:
    """Tell the user something that is not the result."""
    click.echo("\n".join(map(printable, text.split("\n"))), err=True)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, with numbers to the right."""
    cells = [list(header), *(list(map(_cell, header, row)) for row in rows)]
    for j in range(len(header)):
        width = max(_width(row[j]) for row in cells)
        is_numeric = any(isinstance(row[j], int | float) for row in rows)
        for row in cells:
            padding = " " * (width - _width(row[j]))
            row[j] = padding + row[j] if is_numeric else row[j] + padding
    return "\n".join("  ".join(row).rstrip() for row in cells)


def _cell(heading: str, value: object) -> str:
    if isinstance(value, float):
        return format(value, _FORMATS.get(heading, "z.4f"))
    return "" if value is None else printable(str(value))


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
