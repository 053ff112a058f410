"""The JSON result of a run: what was picked, and enough to repeat it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from fsframe.base.errors import InputError
from fsframe.base.plain import finite_or_none, plain
from fsframe.base.version import __version__
from fsframe.files.roles import Roles
from fsframe.fitting.selection import Selection

FORMAT_VERSION = 1

_REQUIRED = {"selected": list, "config": Mapping, "data": Mapping, "column_kinds": Mapping}


def as_json(
    selection: Selection, config: Mapping[str, Any], data: Mapping[str, Any], explanation: Mapping[str, Sequence[Any]]
) -> str:
    """`data` says which file was read, and how. `explanation` has a list for each field."""
    result = {
        "format_version": FORMAT_VERSION,
        "fsframe_version": __version__,
        "selected": selection.names,
        "scores": selection.scores,
        "stop_reason": selection.stop_reason,
        "task": selection.task,
        "rows": selection.n_rows,
        "notes": selection.notes,
        "data": data,
        "config": config,
        "trace": selection.trace.to_records(),
    }
    kinds = selection.column_kinds
    by_column = {"column_kinds": kinds}
    for key, values in (("relevance", selection.relevance), ("p_values", selection.p_values)):
        if values is not None:
            by_column[key] = dict(zip(kinds, map(finite_or_none, values.tolist()), strict=True))
    head = json.dumps(plain(result, finite_or_none) | by_column, indent=2).removesuffix("\n}")
    # A line for each column. Indenting within them would take several times as long, and ten times the lines.
    rows = zip(*(map(finite_or_none, values) for values in explanation.values()), strict=True)
    lines = ",\n    ".join(json.dumps(dict(zip(explanation, row, strict=True))) for row in rows)
    return f'{head},\n  "explanation": [\n    {lines}\n  ]\n}}'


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
    read = data["data"]
    try:
        roles = Roles.of(read)
    except InputError as error:
        raise InputError(f"The result is damaged: data.{error}") from None
    lists = {"selected": data["selected"], "data.target": list(roles.targets) or None}
    lists |= {f"data.{key}": read[key] for key in ("dropped", "columns") if key in read}
    if isinstance(marked := read.get("categorical_target"), list):
        lists["data.categorical_target"] = marked
    for key, names in lists.items():
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InputError(f"The result is damaged: {key!r} must hold column names.")
    if not set(data["selected"]) <= set(read.get("columns", data["column_kinds"])):
        raise InputError("The result is damaged: 'selected' names a column that the rest of it lacks.")
    return data


def config_of(data: Mapping[str, Any]) -> dict[str, Any]:
    """The config that repeats a result, with the columns that were categorical marked as such."""
    marked = [name for name, kind in checked(data)["column_kinds"].items() if kind == "categorical"]
    return {**data["config"], "categorical": marked or None}
