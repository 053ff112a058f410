"""A study config: one or several comparisons, written down, to run on a folder of data."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from fsframe.base.errors import InputError, unknown
from fsframe.components.validation import check_value
from fsframe.files.roles import OTHERS, Roles
from fsframe.fitting import config
from fsframe.study.comparison import Comparison
from fsframe.study.run import compare

_OF_THE_RUN = ("X", "y", "groups", "time", "sample_weight", "resume", "n_jobs", "verbose")
_ARGUMENTS = [name for name in inspect.signature(compare).parameters if name not in _OF_THE_RUN]


@attrs.frozen
class Protocol:
    """`parts` holds the arguments of `compare` for each part, and the names of its "tables"."""

    title: str
    roles: Roles
    parts: dict[str, dict[str, Any]]

    @classmethod
    def load(cls, path: str | Path) -> "Protocol":
        data = config.read(path)
        title = str(data.pop("title", Path(path).stem))
        roles = Roles.of({key: data.pop(key, None) for key in ("target", *OTHERS)})
        own = data.pop("parts", None) or {"": {}}
        check_value("parts", own, Mapping)
        parts = {}
        for name, changes in own.items():
            check_value(f"parts.{name}", changes, Mapping)
            part = parts[name] = {**data, **changes}
            for key in part.keys() - {"tables", *_ARGUMENTS}:
                raise unknown(f"setting in {path}", key, ["title", "target", *OTHERS, "parts", "tables", *_ARGUMENTS])
            check_value(f"tables in {path}", part.get("tables"), list)
            for table in part["tables"]:
                check_value(f"A table's name in {path}", table, str)
        return cls(title, roles, parts)

    def narrowed(self, parts: Sequence[str], tables: Sequence[str]) -> "Protocol":
        """Only these parts and tables. An empty list keeps them all."""
        every = dict.fromkeys(name for part in self.parts.values() for name in part["tables"])
        for what, names, known in (("part", parts, self.parts), ("table", tables, every)):
            for name in set(names) - known.keys():
                raise unknown(what, name, known)
        kept = {
            name: {**part, "tables": [each for each in part["tables"] if each in (tables or every)]}
            for name, part in self.parts.items()
            if name in (parts or self.parts)
        }
        if not any(part["tables"] for part in kept.values()):
            raise InputError("No part of the study has any of these tables.")
        return attrs.evolve(self, parts={name: part for name, part in kept.items() if part["tables"]})

    def files(self, folder: str | Path) -> dict[str, Path]:
        """Each table's file: its name, with any extension."""
        found = {}
        for name in (name for part in self.parts.values() for name in part["tables"]):
            matches = [path for path in Path(folder).iterdir() if f"{path.name}.".startswith(f"{name}.")]
            if len(matches) != 1:
                raise InputError(f"The study needs one file {name}.* in {folder}, but there are {len(matches)}.")
            found[name] = matches[0]
        return found

    def run(
        self, tables: Mapping[str, Any], change: Callable[[dict[str, Any]], dict[str, Any]] = dict
    ) -> dict[str, Comparison]:
        """Every part, on tables as `compare` takes them. `change` may alter a part's arguments first."""
        results = {}
        for name, part in self.parts.items():
            arguments = change({key: value for key, value in part.items() if key != "tables"})
            results[name] = compare({each: tables[each] for each in part["tables"]}, **arguments)
        return results
