"""Turns values into what JSON can hold. Configs, results, archives and digests all go through here."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fsframe.base.errors import InputError


def plain(value: Any, replace: Callable[[Any], Any] = lambda value: value, path: str = "") -> Any:
    """None, text, numbers, and lists and dicts of these.

    `replace` sees each value first, and may put another in its place. `path` names the value in an error.
    """
    value = replace(value)
    if hasattr(value, "tolist"):
        value = replace(value.tolist())
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {plain(key, path=path): plain(each, replace, f"{path}.{key}") for key, each in value.items()}
    if isinstance(value, Iterable) and not hasattr(value, "fit"):  # a scikit-learn ensemble is iterable too
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [plain(each, replace, path) for each in items]
    raise InputError(f"{path} is a {type(value).__name__}, which a config cannot hold: a config is plain data.")


def finite_or_none(value: Any) -> Any:
    """A `replace` for strict JSON, which has neither NaN nor infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value
