"""The errors that a user's mistake raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad data or a bad setting. The message names the cause."""


def unknown(what: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a name that is not among `valid`, with the nearest ones that are."""
    names = [str(each) for each in valid]
    by_lower_case = {each.lower(): each for each in names}
    near = [by_lower_case[each] for each in difflib.get_close_matches(str(name).lower(), by_lower_case)]
    message = f"Unknown {what} {name!r}."
    if near:
        message += f" Did you mean {' or '.join(map(repr, near))}?"
    return InputError(f"{message} Valid: {listing(names, 25) or 'none'}.")


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names joined by commas, cut short so that a wide table cannot flood a message."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")
