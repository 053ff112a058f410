"""Column names: tidying the file's, and finding the ones that a user typed."""

import fnmatch
import unicodedata
from collections.abc import Iterable, Sequence

from fsframe.base.errors import unknown
from fsframe.table.naming import check_names


def tidy(text: str) -> str:
    """Without padding, and with accents spelled one way."""
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b\0"))


def folded(text: str) -> str:
    return " ".join(tidy(text).casefold().split())


def numbered(position: int) -> str:
    """The name of a column that has none, by its position from 1."""
    return f"column{position}"


def column_names(header: Iterable[object]) -> list[str]:
    return check_names([tidy(str(cell)) or numbered(j) for j, cell in enumerate(header, 1)])


def spelled_like(typed: str, names: Sequence[str]) -> str | None:
    """The column with this name, in any letter case if that leaves only one."""
    if typed in names:
        return typed
    key = folded(typed)
    alike = [name for name in names if folded(name) == key]
    return alike[0] if len(alike) == 1 else None


def find(typed: str, names: Sequence[str], what: str) -> str:
    """The column with this name or, failing that, at this position from 1."""
    if (name := _one(typed, names)) is None:
        error = unknown(what, typed, names)
        raise type(error)(f"{error} Positions run from 1 to {len(names)}.") if typed.isdecimal() else error
    return name


def find_all(patterns: Iterable[str], names: Sequence[str], what: str) -> list[str]:
    """The columns meant by names, positions, glob patterns, or several of these joined by commas."""
    known = set(names)
    found: list[str] = []
    for typed in [patterns] if isinstance(patterns, str) else patterns:
        if (name := typed if typed in known else _one(typed, names)) is not None:
            found.append(name)
        elif "," in typed:
            found += find_all(filter(None, map(str.strip, typed.split(","))), names, what)
        else:
            found += [each for each in names if fnmatch.fnmatchcase(each, typed)] or [find(typed, names, what)]
    return list(dict.fromkeys(found))


def _one(typed: str, names: Sequence[str]) -> str | None:
    name = spelled_like(typed, names)
    if name is None and typed.isdecimal() and 1 <= int(typed) <= len(names):
        return names[int(typed) - 1]
    return name
