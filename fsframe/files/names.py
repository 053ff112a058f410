"""Column names: tidying the file's, and finding the ones that a user typed."""

import collections
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

from fsframe.base.errors import listing, unknown
from fsframe.table.naming import check_names, matching

Places = Mapping[int, str] | None  # names by their positions in the file, where some columns were left out


def tidy(text: str) -> str:
    """Without padding, and with accents spelled one way."""
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b\0"))


def folded(text: str) -> str:
    return " ".join(tidy(text).casefold().split())


def numbered(position: int) -> str:
    """The name of a column that has none, by its position from 1."""
    return f"column{position}"


def column_names(header: Iterable[object]) -> list[str]:
    """Columns that share a name are all numbered, so that the bare name never means one of them by chance."""
    names = [tidy(str(cell)) or numbered(j) for j, cell in enumerate(header, 1)]
    uses, seen = collections.Counter(names), collections.Counter[str]()
    for j, name in enumerate(names):
        if uses[name] > 1:
            seen[name] += 1
            names[j] = f"{name}#{seen[name]}"
    return check_names(names)


def repeat_notes(header: Iterable[str]) -> list[str]:
    repeated = [name for name, count in collections.Counter(map(tidy, header)).items() if name and count > 1]
    if not repeated:
        return []
    first = repeated[0]
    return [f"Columns that share a name ({listing(repeated, 5)}) are numbered: {first}#1, {first}#2, ..."]


def spelled_like(typed: str, names: Sequence[str]) -> str | None:
    """The column with this name, in any letter case if that leaves only one."""
    if typed in names:
        return typed
    key = folded(typed)
    alike = [name for name in names if folded(name) == key]
    return alike[0] if len(alike) == 1 else None


def find(typed: str, names: Sequence[str], what: str, places: Places = None) -> str:
    """The column with this name or, failing that, at this position from 1."""
    if (name := _one(typed, names, places)) is None:
        error = unknown(what, typed, names)
        if typed.isdecimal():
            rule = "Columns of only zeros were left out." if places else f"Positions run from 1 to {len(names)}."
            raise type(error)(f"{error} {rule}")
        raise error
    return name


def find_all(
    patterns: Iterable[str], names: Sequence[str], what: str, places: Places = None, spared: Collection[str] = ()
) -> list[str]:
    """The columns meant by names, positions, glob patterns, or several of these joined by commas.

    No glob pattern means the columns `spared`.
    """
    known = set(names)
    found: list[str] = []
    for typed in [patterns] if isinstance(patterns, str) else patterns:
        if (name := typed if typed in known else _one(typed, names, places)) is not None:
            found.append(name)
        elif "," in typed:
            found += find_all(filter(None, map(str.strip, typed.split(","))), names, what, places, spared)
        else:
            matches = [names[j] for j in matching(typed, names)] or [find(typed, names, what, places)]
            found += [each for each in matches if each not in spared]
    return list(dict.fromkeys(found))


def _one(typed: str, names: Sequence[str], places: Places) -> str | None:
    name = spelled_like(typed, names)
    if name is None and typed.isdecimal():
        return (places or dict(enumerate(names, 1))).get(int(typed))
    return name
