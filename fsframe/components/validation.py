"""Checks settings against their type annotations, so that a rule is written once, where it is read."""

import math
import numbers
import types
import typing
from typing import Annotated, Any, Literal, Union

import attrs
import numpy as np

from fsframe.base.errors import InputError, unknown


@attrs.frozen
class Range:
    """Bounds for a number: `Annotated[int, Range(1)]`. `open` leaves the ends out."""

    low: float = -math.inf
    high: float = math.inf
    open: bool = False

    def holds(self, value: float) -> bool:
        return self.low < value < self.high if self.open else self.low <= value <= self.high

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"{'above' if self.open else 'of at least'} {self.low:g}"
        return f"{'strictly ' if self.open else ''}between {self.low:g} and {self.high:g}"


_PLAIN = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    type(None): "None",
}


def _accepts(hint: Any, value: Any) -> bool:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        bounds = [each for each in arguments[1:] if isinstance(each, Range)]
        is_number = isinstance(value, numbers.Real)  # bounds say nothing of None, or of a word such as "auto"
        return _accepts(arguments[0], value) and (not is_number or all(each.holds(value) for each in bounds))
    if origin in (Union, types.UnionType):
        return any(_accepts(each, value) for each in arguments)
    if origin is Literal:
        return any(isinstance(value, type(each)) and value == each for each in arguments)
    is_flag = isinstance(value, bool | np.bool_)
    if hint is bool:
        return is_flag
    if hint in (int, float):
        kind = numbers.Integral if hint is int else numbers.Real
        return isinstance(value, kind) and not is_flag and value == value
    expected = origin or hint
    return hint is Any or not isinstance(expected, type) or isinstance(value, expected)


def describe(hint: Any) -> str:
    """What an annotation allows, in words."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        if typing.get_origin(arguments[0]) in (Union, types.UnionType):
            options = typing.get_args(arguments[0])
            return " or ".join(describe(Annotated[o, *arguments[1:]] if o in (int, float) else o) for o in options)
        return " ".join([describe(arguments[0]), *(str(a) for a in arguments[1:] if isinstance(a, Range))])
    if origin in (Union, types.UnionType):
        return " or ".join(map(describe, arguments))
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    return _PLAIN.get(hint) or f"a {getattr(origin or hint, '__name__', hint)}"


def hints(cls: type) -> dict[str, Any]:
    """The annotation of each setting of an attrs class."""
    declared = {field.alias: field.type for field in attrs.fields(cls) if field.init}
    if any(isinstance(hint, str) for hint in declared.values()):
        try:
            resolved = typing.get_type_hints(cls, include_extras=True)
        except NameError:  # a plugin may name a type that it imports only for type checkers
            resolved = {}
        return {name: resolved.get(name, Any) for name in declared}
    return declared


def check_value(path: str, value: Any, hint: Any) -> None:
    if _accepts(hint, value):
        return
    if typing.get_origin(hint) is Literal and isinstance(value, str):
        raise unknown(f"value of {path}", value, typing.get_args(hint))
    raise InputError(f"{path} must be {describe(hint)}, not {value!r}.")


def check_fields(instance: Any, prefix: str = "") -> None:
    for name, hint in hints(type(instance)).items():
        check_value(prefix + name, getattr(instance, name), hint)


def check_keys(cls: type, keys: typing.Iterable[Any], prefix: str = "") -> None:
    for key in keys:
        if key not in hints(cls):
            raise unknown("setting", f"{prefix}{key}", (prefix + name for name in hints(cls)))
