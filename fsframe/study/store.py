"""Finished work, kept as JSON under a fingerprint of everything that decided it."""

import hashlib
import inspect
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import cloudpickle
import numpy as np

from fsframe import __version__
from fsframe.errors import InputError
from fsframe.files import atomic_write
from fsframe.study.problems import Problem

FORMAT = 1


class Store:
    """A folder with a file per result. Without a folder, nothing is kept and nothing is hashed."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(folder)
        self._marks: dict[int, tuple[Any, str]] = {}
        if self._folder is not None:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"Cannot use {folder} as the folder for resume: {error.strerror}.") from None

    def key(self, problem: Problem, split: int | None, *settings: Any) -> str:
        if self._folder is None:
            return ""
        rows = None if split is None else problem.folds[split]
        parts = [problem.table, problem.target, problem.groups, rows, *settings]
        return _digest(json.dumps([__version__, *map(self._mark, parts)]).encode())

    def load(self, key: str) -> Any:
        """The stored result, or None where it is absent, damaged or of another format."""
        if self._folder is None:
            return None
        try:
            stored = json.loads((self._folder / f"{key}.json").read_bytes())
            return stored["result"] if stored["format"] == FORMAT else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def save(self, key: str, result: Any) -> None:
        if self._folder is not None:
            with atomic_write(self._folder / f"{key}.json") as draft:
                draft.write_text(json.dumps({"format": FORMAT, "result": result}))

    def _mark(self, thing: Any) -> str:
        if id(thing) not in self._marks:  # holding the thing keeps its id from being reused
            self._marks[id(thing)] = thing, _digest(json.dumps(describe(thing)).encode())
        return self._marks[id(thing)][1]


def describe(thing: Any) -> Any:
    """Plain data that differs whenever the thing does."""
    if thing is None or isinstance(thing, str | int | float):
        return thing
    if isinstance(thing, np.ndarray | np.generic) and thing.dtype.kind != "O":
        return [str(thing.dtype), thing.shape, _digest(np.ascontiguousarray(thing).view(np.uint8).data)]
    if hasattr(thing, "indptr"):
        return describe([thing.shape, thing.data, thing.indices, thing.indptr])
    if isinstance(thing, type):
        return _code(thing)
    if attrs.has(type(thing)):
        return [_code(type(thing)), describe(attrs.asdict(thing, recurse=False))]
    if hasattr(thing, "get_params"):
        return [_code(type(thing)), describe(thing.get_params(deep=False))]
    if isinstance(thing, Mapping):
        return describe(sorted(thing.items(), key=lambda item: repr(item[0])))
    if isinstance(thing, list | tuple | set | frozenset):
        return [describe(each) for each in (thing if isinstance(thing, list | tuple) else sorted(thing, key=repr))]
    return [_source(thing), _digest(cloudpickle.dumps(thing))]


def _code(cls: type) -> list[Any]:
    """A class by name, version and source, so that editing a criterion does not bring back old results."""
    package = sys.modules.get(cls.__module__.partition(".")[0])
    version = str(getattr(package, "__version__", ""))
    return [cls.__module__, cls.__qualname__, version, _source(cls) or _digest(cloudpickle.dumps(cls))]


def _source(thing: Any) -> str | None:
    try:
        return _digest(Path(inspect.getfile(thing)).read_bytes())
    except (OSError, TypeError):  # defined in a notebook, or not code
        return None


def _digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
