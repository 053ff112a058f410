"""The JSON result of a run: what was picked, and enough to repeat it."""

from collections.abc import Mapping
from typing import Any

from fsframe.base.errors import InputError
from fsframe.base.plain import finite_or_none, plain
from fsframe.base.version import __version__
from fsframe.fitting.selection import Selection

FORMAT_VERSION = 1

_REQUIRED = {"selected": list, "config": Mapping, "data": Mapping, "column_kinds": Mapping}


def build(selection: Selection, config: Mapping[str, Any], data: Mapping[str, Any]) -> dict[str, Any]:
    """The result as plain data. `data` says which file was read, and how."""
    kinds = selection.column_kinds
    return plain(
        {
            "format_version": FORMAT_VERSION,
            "fsframe_version": __version__,
            "selected": selection.names,
            "scores": selection.scores,
            "stop_reason": selection.stop_reason,
            "task": selection.task,
            "rows": selection.n_rows,
            "data": data,
            "config": config,
            "trace": selection.trace.to_records(),
            "column_kinds": kinds,
            "relevance": dict(zip(kinds, selection.relevance.tolist(), strict=True)),
        },
        finite_or_none,
    )


def is_result(data: Mapping[str, Any]) -> bool:
    return "format_version" in data


def checked(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """`data`, if it is a result that this version can read."""
    if not is_result(data):
        raise InputError("This is not a saved result. Make one with: fsframe select --format json")
    if data["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"The result has format version {data['format_version']!r}, "
            f"but this fsframe reads version {FORMAT_VERSION}. Upgrade fsframe."
        )
    for key, kind in _REQUIRED.items():
        if not isinstance(data.get(key), kind):
            raise InputError(f"The result is damaged: {key!r} is missing or of the wrong type.")
    if not all(isinstance(name, str) for name in [*data["selected"], data["data"].get("target")]):
        raise InputError("The result is damaged: 'selected' and 'data.target' must hold column names.")
    dropped = data["data"].get("dropped", [])
    if not isinstance(dropped, list) or not all(isinstance(name, str) for name in dropped):
        raise InputError("The result is damaged: 'data.dropped' must be a list of column names.")
    return data


def config_of(data: Mapping[str, Any]) -> dict[str, Any]:
    """The config that repeats a result, with the columns that were categorical marked as such."""
    marked = [name for name, kind in checked(data)["column_kinds"].items() if kind == "categorical"]
    return {**data["config"], "categorical": marked or None}
