"""CSV cannot mark a cell as text, so text that a spreadsheet would run gets a leading apostrophe."""

import re
from collections.abc import Collection
from typing import Any

import pandas as pd

from fsframe.files.gaps import replaced
from fsframe.table.numerals import is_number

_FORMULA = re.compile(r"\s*(=\s*\S|[-+@].*?[\w\"])", re.DOTALL)  # a sign without an operand, as in "+", is inert


def as_inert(frame: pd.DataFrame, copied: Collection[str] = ()) -> tuple[pd.DataFrame, int]:
    """The frame with its names and cells escaped, except the `copied` columns, and how many were."""
    changed, names, count = {}, {}, 0
    for name, column in frame.items():
        if name not in copied and column.dtype.kind in "OU":
            cells = column.astype(object).tolist()
            if found := sum(map(_would_run, cells)):
                changed[name] = pd.Series([f"'{c}" if _would_run(c) else c for c in cells], frame.index, object)
                count += found
        if name not in copied and _would_run(name):
            names[name] = f"'{name}"
    return replaced(frame, changed).rename(columns=names), count + len(names)


def _would_run(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell)) and not is_number(cell.strip())
