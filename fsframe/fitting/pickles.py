"""A selector's pickled state. It is versioned and names none of our classes, so these are free to move."""

from collections.abc import Mapping
from typing import Any

from fsframe.base.errors import InputError
from fsframe.components import registry
from fsframe.components.component import Component
from fsframe.fitting.selection import Selection

FORMAT_VERSION = 2

_BUILT_IN = "fsframe component"


def stored_parameter(value: Any) -> Any:
    """A parameter with each built-in component as its name and settings. A plugin's is pickled as usual."""
    if isinstance(value, Component) and registry.is_built_in(type(value)):
        return {_BUILT_IN: value.kind, "name": value.name, **stored_parameter(value.settings())}
    return {key: stored_parameter(each) for key, each in value.items()} if type(value) is dict else value


def restored_parameter(value: Any) -> Any:
    if type(value) is not dict:
        return value
    value = {key: restored_parameter(each) for key, each in value.items()}
    return registry.build(value.pop(_BUILT_IN), value) if _BUILT_IN in value else value


def current(state: Mapping[str, Any]) -> Mapping[str, Any]:
    """The state in today's format."""
    version = state.get("format_version", 1)
    if version > FORMAT_VERSION:
        raise InputError(
            f"The selector was pickled in format version {version}, but this fsframe reads up to version "
            f"{FORMAT_VERSION}. Upgrade fsframe."
        )
    return _from_version_1(dict(state)) if version == 1 else state


def _from_version_1(attributes: dict[str, Any]) -> dict[str, Any]:
    """Version 1 was the selector's `__dict__`. Its objects arrive through `version_1_modules`.

    The steps of a warm start are dropped, because today's steps must not be joined to them.
    """
    old, stream = attributes.pop("_selection", None), attributes.pop("_stream", None)
    attributes.pop("_memory", None)
    return {
        "registered": attributes.pop("_registered", []),
        "attributes": attributes,
        "selection": old and Selection(**vars(old)).to_state(),
        "warm_start": None,
        "stream": stream
        and {
            "X": list(stream.rows.batches or [stream.rows.table.values]),
            "y": list(stream.y.batches),
            "per_row": {} if stream.groups is None else {"groups": stream.groups},
        },
    }
