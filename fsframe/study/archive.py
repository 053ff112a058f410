"""Finished work, kept as JSON under a fingerprint of everything that decided it."""

import json
import os
from pathlib import Path
from typing import Any

from fsframe.base.digests import digest_of
from fsframe.base.errors import InputError
from fsframe.base.version import __version__
from fsframe.files import atomic_write
from fsframe.study.problems import Problem

FORMAT = 2


class Archive:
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
        rows, fold = problem.rows, None if split is None else problem.folds[split]
        parts = [problem.table, rows.target, rows.groups, rows.time, rows.weights, problem.weights, fold, *settings]
        return digest_of([__version__, *map(self._mark, parts)])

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
            self._marks[id(thing)] = thing, digest_of(thing)
        return self._marks[id(thing)][1]
