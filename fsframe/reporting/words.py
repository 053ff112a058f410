"""Numbers and names as a sentence or a table shows them."""

import math
import unicodedata
from typing import Any


def nats(value: float) -> str:
    """Two digits at least, but no more than five decimals, past which nothing is measured."""
    decimals = 3 if abs(value) >= 0.01 else 4 if abs(value) >= 0.001 else 5
    return f"{value:z.{decimals}f}" if round(value, 5) else "0"


def cell(value: float | None, form: str) -> str:
    """Empty where it is not known."""
    return "" if value is None or math.isnan(value) else format(value, form)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def quoted(name: str) -> str:
    """As typed, so that it can be searched for. `repr` would double a backslash."""
    return f"'{name}'"


def shortened(name: Any, longest: int = 32) -> str:
    """Short enough to leave room for a plot, and without the control characters that SVG forbids."""
    text = "".join(each if each.isprintable() else " " for each in str(name))
    n_wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)  # each is as wide as two letters
    room = longest * len(text) // (len(text) + n_wide or 1)
    return text if len(text) <= room else f"{text[: room // 2]}…{text[1 - room // 2 :]}"
