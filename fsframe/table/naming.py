"""Columns' names, and the columns that a setting means by names, patterns, labels, positions or a mask."""

import collections
import fnmatch
import functools
import numbers
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from fsframe.base.errors import InputError, listing, unknown


class _NumberLabels(list[str]):
    """The names of columns that are labelled with numbers."""

    labels: Sequence[Any]

    @functools.cached_property
    def places(self) -> dict[Any, int]:
        return {label: j for j, label in enumerate(self.labels)}

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # a stored selector names none of our classes


def check_names(labels: Sequence[Any]) -> list[str]:
    """A frame's labels as text."""
    names = list(map(str, labels))
    if len(set(names)) < len(names):
        repeated = [name for name, count in collections.Counter(names).items() if count > 1]
        raise InputError(f"Column names must be unique. Duplicate names: {listing(repeated)}.")
    if not any(issubclass(kind, numbers.Real) for kind in set(map(type, labels))):
        return names
    labelled = _NumberLabels(names)
    labelled.labels = labels
    return labelled


def matching(pattern: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that a glob pattern matches. Letter case counts, on every system."""
    matches = re.compile(fnmatch.translate(pattern)).match
    return [j for j, name in enumerate(names[:]) if matches(name)]


def is_mask(items: Any) -> bool:
    return isinstance(items, Collection) and len(items) > 0 and all(isinstance(item, bool | np.bool_) for item in items)


def positions(spec: Any, names: Sequence[str], setting: str) -> np.ndarray:
    """The positions meant by names, labels, positions, a mask, "all" or None, in the order given.

    Text that is no column's name is a pattern.
    """
    if spec is None:
        return np.empty(0, np.intp)
    if isinstance(spec, str) and spec == "all" and (setting == "categorical" or "all" not in names):
        return np.arange(len(names))
    is_one = not isinstance(spec, Iterable) or isinstance(spec, str) or _is_one_label(spec, names)
    items = [spec] if is_one else list(spec)
    if isinstance(spec, set | frozenset):
        items.sort(key=str)
    if is_mask(items):
        if len(items) != len(names):
            raise InputError(f"The mask in {setting} has {len(items)} entries, but X has {len(names)} columns.")
        return np.flatnonzero(items)
    are_numbers = all(isinstance(item, numbers.Integral) for item in items)
    by_name = {} if are_numbers else {name: j for j, name in enumerate(names)}
    found = []
    for item in items:
        if isinstance(item, numbers.Integral):
            found.append(_position(int(item), names, setting))
        elif _name(item) in by_name:
            found.append(by_name[_name(item)])
        elif isinstance(item, str) and (matches := matching(item, names)):
            found += matches
        elif isinstance(item, str) and re.search(r"[*?]", item):
            raise InputError(f"No column matches the pattern {item!r} in {setting}. Columns: {listing(names, 25)}.")
        elif isinstance(item, str | tuple):
            raise unknown(f"column in {setting}", item, names)
        else:
            raise InputError(f"{setting} takes column names, patterns, positions or a mask, not {item!r}.")
    return np.array(list(dict.fromkeys(found)), np.intp)


def _name(label: Any) -> str:
    """A MultiIndex label may hold NumPy's numbers, and is a list once it has been through a config."""
    if isinstance(label, tuple | list):
        return str(tuple(part.item() if isinstance(part, np.generic) else part for part in label))
    return str(label)


def _is_one_label(spec: Any, names: Sequence[str]) -> bool:
    has_levels = len(names) > 0 and names[0].startswith("(")
    return has_levels and isinstance(spec, tuple | list) and _name(spec) in names


def _position(number: int, names: Sequence[str], setting: str) -> int:
    labelled = names.places.get(number) if isinstance(names, _NumberLabels) else None
    if not -len(names) <= number < len(names):
        if labelled is None:
            raise InputError(f"Position {number} in {setting} is outside X's {len(names)} columns.")
        return labelled
    position = number % len(names)
    if labelled not in (None, position):
        raise InputError(
            f"{number} in {setting} is one column's label and another's position. Give the name as text: "
            f"{names[labelled]!r} for the column with that label, or {names[position]!r} for the one at that position."
        )
    return position
