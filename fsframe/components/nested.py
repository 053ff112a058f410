"""Settings inside settings, such as `search.evaluator.cv`."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from fsframe.base.errors import InputError
from fsframe.components.component import KINDS, Component
from fsframe.components.validation import check_keys, hints


def with_setting(owner: Any, path: str, value: Any) -> Any:
    """A copy of a config mapping, a component or any attrs settings, with the value at a dotted path changed.

    In a config, naming another component drops the old one's settings.
    """
    key, _, rest = path.partition(".")
    if isinstance(owner, Mapping):
        inner = owner.get(key)
        inner = {"name": inner} if isinstance(inner, str) else inner
        if key in KINDS and rest in ("", "name") and isinstance(value, str):
            return {**owner, key: inner if isinstance(inner, Mapping) and inner.get("name") == value else value}
        inner = inner if isinstance(inner, Mapping | Component) else {}
        return {**owner, key: with_setting(inner, rest, value) if rest else value}
    prefix = f"{owner.kind}." if isinstance(owner, Component) else ""
    check_keys(type(owner), [key], prefix)
    if rest and not isinstance(getattr(owner, key), Component):
        raise InputError(f"{prefix}{key} has no settings of its own, so {prefix}{path} cannot be set.")
    return attrs.evolve(owner, **{key: with_setting(getattr(owner, key), rest, value) if rest else value})


def with_settings(owner: Any, changes: Mapping[str, Any]) -> Any:
    """`with_setting` for each of several paths. A component's mapping changes only the settings that it names."""
    for path, value in changes.items():
        if isinstance(owner, Mapping) and path in KINDS and isinstance(value, Mapping) and "model" not in value:
            name_first = sorted(value, key=lambda key: key != "name")
            owner = with_settings(owner, {f"{path}.{key}": value[key] for key in name_first})
        else:
            owner = with_setting(owner, path, value)
    return owner


def all_settings(owner: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted path and the value of every setting, at any depth."""
    for name in hints(type(owner)):
        yield prefix + name, (value := getattr(owner, name))
        if isinstance(value, Component):
            yield from all_settings(value, f"{prefix}{name}.")
