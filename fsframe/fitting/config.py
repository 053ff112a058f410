"""Settings to and from plain data: a TOML or JSON file, a mapping, or a saved result."""

import contextlib
import json
import math
import os
import tomllib
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from fsframe.base.errors import InputError
from fsframe.base.plain import plain
from fsframe.components.component import KINDS, Component
from fsframe.components.registry import registry
from fsframe.components.validation import check_value, hints
from fsframe.fitting import result
from fsframe.fitting.settings import Settings

COLUMN_SETTINGS = ("categorical", "include", "exclude")

# TOML has no null and JSON no infinity.
_SPELLED = {"none": None, "inf": math.inf, "-inf": -math.inf}
_DEEPEST = 32  # far more than settings need, and far less than overflows the stack


def load(source: str | os.PathLike[str] | Mapping[str, Any]) -> Settings:
    """The settings in a config or a saved result, given as a path or a mapping."""
    data = source if isinstance(source, Mapping) else read(source)
    data = dict(result.config_of(data) if result.is_result(data) else data)
    if isinstance(data.get("class_weight"), list):
        with contextlib.suppress(TypeError, ValueError):  # anything but pairs is refused with the other settings
            data["class_weight"] = dict(data["class_weight"])
    return Settings.from_mapping(_resolved(Settings, data))


def dump(settings: Settings) -> dict[str, Any]:
    """Every setting as data that JSON can hold, and that `load` turns back into the same settings."""
    data = {name: as_config(getattr(settings, name), name) for name in hints(Settings)}
    for name in COLUMN_SETTINGS:
        if isinstance(data[name], str) and data[name].lower() in _SPELLED:  # a column that is really called "none"
            data[name] = [data[name]]
    if isinstance(weights := data["class_weight"], dict) and not all(isinstance(k, str) for k in weights):
        data["class_weight"] = [list(pair) for pair in weights.items()]  # JSON would make text of the labels
    return data


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What a TOML or JSON file holds, unchecked."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A config is a path or a mapping, not {path!r}.")
    content = Path(path).read_bytes()
    is_json = Path(path).suffix.lower() == ".json" or content.lstrip().startswith(b"{")
    try:
        data = json.loads(content) if is_json else tomllib.loads(content.decode("utf-8-sig"))
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML in UTF-8'}: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold an object of settings, not a {type(data).__name__}.")
    return _shallow(data, path)


def _shallow(data: Any, source: object) -> Any:
    level = [data]
    for _ in range(_DEEPEST):
        nested = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        level = [item for each in nested for item in each]
    if level:
        raise _too_deep(source)
    return data


def _too_deep(source: object) -> InputError:
    return InputError(f"{source} is nested more than {_DEEPEST} levels deep, which no setting is.")


def parse_assignment(text: str) -> tuple[str, Any]:
    """The path and value in `estimator.k=5`. The value is TOML, or else text that needs no quotes."""
    path, equals, value = (part.strip() for part in text.partition("="))
    if not (path and equals):
        raise InputError(f"Expected SETTING=VALUE, such as estimator.k=5, not {text!r}.")
    try:
        return path, _shallow(tomllib.loads(f"value = {_lower_flag(value)}")["value"], path)
    except RecursionError:
        raise _too_deep(path) from None
    except tomllib.TOMLDecodeError:
        return path, value


def _lower_flag(text: str) -> str:
    return text.lower() if text in ("True", "False") else text


def _resolved(cls: type, data: Mapping[str, Any]) -> dict[str, Any]:
    """`data` with default component names filled in, and values as the settings of `cls` take them."""
    resolved = dict(data)
    for field in attrs.fields(cls):
        key = field.alias
        if key not in data or not field.init:
            continue
        value = data[key]
        if key in KINDS and isinstance(value, Mapping) and "model" not in value:
            spec = {"name": getattr(field.default, "name", field.default), **value}
            resolved[key] = _resolved(registry().find(key, spec["name"]), spec)
        elif key not in KINDS:
            resolved[key] = _typed(value, hints(cls)[key])
    return resolved


def _typed(value: Any, hint: Any) -> Any:
    if isinstance(value, str) and _fits(meant := _SPELLED.get(value.lower(), value), hint):
        return meant
    if isinstance(value, list) and not _fits(value, hint) and _fits(tuple(value), hint):
        value = tuple(value)
    if isinstance(value, list | tuple) and _holds_floats(hint):
        return type(value)(_typed(item, float) for item in value)
    return value


def _holds_floats(hint: Any) -> bool:
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) in (tuple, list, Sequence):
        return float in arguments
    return any(map(_holds_floats, arguments))


def _fits(value: Any, hint: Any) -> bool:
    try:
        check_value("", value, hint)
    except InputError:
        return False
    return True


def as_config(value: Any, path: str = "") -> Any:
    """One setting as data. `path` names it in the error for a value that is not data."""
    return plain(value, _spelled_out, path)


def _spelled_out(value: Any) -> Any:
    if isinstance(value, Component):
        return value.to_config()
    return str(float(value)) if isinstance(value, float) and math.isinf(value) else value
