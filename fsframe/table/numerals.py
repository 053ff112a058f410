"""Numbers as people and spreadsheets write them: 1,234.5, 1.234,5, (12), 45%."""

import math
import re
import unicodedata
from collections.abc import Iterable

# Gaps in a column of numbers. In a column of text, only the first two are.
GAPS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A")
_GAP_WORDS = frozenset(
    [gap.lower() for gap in GAPS]
    + ["none", "<na>", "n.a.", "missing", "\\n", ".", "-", "--", "\u2013", "\u2014"]
    + ["#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
)

_UNITS = "$€£¥₹% "
_PATTERNS = {
    mark: re.compile(rf"[-+]?(([1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)([eE][-+]?\d+)?")
    for mark, group in (".,", ",.")
}
_PLAIN = {
    ".": str.maketrans("", "", ", '\u2019"),
    ",": str.maketrans(",", ".", ". '\u2019"),
}


def is_gap(text: str) -> bool:
    return text.lower() in _GAP_WORDS


def number(text: str, decimal: str) -> float:
    """The number in `text` under one decimal mark, or NaN."""
    return float(digits(text, decimal))


def digits(text: str, decimal: str) -> str:
    """The number as Python writes numbers, with every digit that `text` has, or "nan"."""
    if not _PATTERNS[decimal].fullmatch(text):
        text = _undecorated(text)
        if text.lower().lstrip("+-") in ("inf", "infinity"):
            return "-inf" if text[0] == "-" else "inf"
        if not _PATTERNS[decimal].fullmatch(text):
            return "nan"
    return text.translate(_PLAIN[decimal])


def is_number(text: str) -> bool:
    return any(not math.isnan(number(text, mark)) for mark in ".,")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells need, or None where they all make sense under both."""
    votes = 0
    for cell in cells:
        if "," in cell or "." in cell:
            votes += math.isnan(number(cell, ",")) - math.isnan(number(cell, "."))
    return None if not votes else "." if votes > 0 else ","


def two_readings(text: str) -> str:
    return f"{text!r} could have a decimal or a thousands mark. Give --decimal ',' or --decimal '.'."


def _undecorated(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip(_UNITS)
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1].strip(_UNITS)
    if text.startswith("-") != text.endswith("-"):
        return "-" + text.strip("-").strip(_UNITS)
    return text
