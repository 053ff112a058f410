"""Numbers and names as a sentence or a table shows them."""

import math
from typing import Any


def nats(value: float) -> str:
    """Two digits at least, but no more than five decimals, past which nothing is measured."""
    decimals = 3 if abs(value) >= 0.01 else 4 if abs(value) >= 0.001 else 5
    return f"{value:z.{decimals}f}" if round(value, 5) else "0"


def cell(value: float | None, form: str | None = None) -> str:
    """Empty where it is not known. Without a format it is in nats."""
    if value is None or math.isnan(value):
        return ""
    return nats(value) if form is None else format(value, form)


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
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
