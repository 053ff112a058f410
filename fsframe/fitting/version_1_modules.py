"""Lets `pickle.load` find the modules that version 1 of a pickled selector names, and that have since moved.

`fsframe/__init__.py` installs this finder, so it imports nothing that is slow.
"""

import importlib
import importlib.machinery
import types
from typing import Any

_MODULES = {
    *("selection", "trace", "memory", "updating", "updating.rows", "updating.labels", "estimators.neighborhood"),
    *(f"estimators.neighborhood.{name}" for name in ("pairs", "probe", "relation", "tallies")),
}
_HOMES = {
    "Step": "fsframe.search.trace",
    "Trace": "fsframe.search.trace",
    "Neighborhood": "fsframe.estimators.neighborhood_counts",
}


class Fields:
    """Stands in for any other class of those modules. It only holds the pickled fields, for the migration."""

    def __new__(cls, *arguments: Any) -> "Fields":
        return super().__new__(cls)


def _class_named(name: str) -> type:
    if not name[0].isupper():
        raise AttributeError(name)
    return getattr(importlib.import_module(_HOMES[name]), name) if name in _HOMES else Fields


class Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        is_moved = name.startswith("fsframe.") and name.removeprefix("fsframe.") in _MODULES
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_moved else None  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        """Python's own will do."""

    def exec_module(self, module: types.ModuleType) -> None:
        vars(module)["__getattr__"] = _class_named
