"""One selection, from the user's table to the result. It needs no scikit-learn, so commands start quickly."""

import numbers
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from fsframe.copies import distinct_rows
from fsframe.errors import InputError, listing
from fsframe.information import Information
from fsframe.memory import Memory, fingerprint
from fsframe.parallel import Store
from fsframe.progress import bar
from fsframe.search.walk import Walk
from fsframe.settings import Settings
from fsframe.sources import open_store
from fsframe.table import Target, positions
from fsframe.trace import Trace


@attrs.frozen(eq=False)
class Selection:
    """The result. It holds none of the data."""

    selected: np.ndarray
    names: list[str]
    scores: np.ndarray
    relevance: np.ndarray
    trace: Trace
    stop_reason: str
    task: str
    all_names: Sequence[str]
    categorical: np.ndarray
    n_rows: int
    notes: list[str]
    warnings: list[str]  # those of the notes that a program should not miss

    def say(self, note: str) -> None:
        """Add a note on the whole fit, which the trace carries on its first step."""
        first = self.trace[0]
        first.note = f"{note}; {first.note}" if first.note else note
        self.notes.append(note)

    @property
    def column_kinds(self) -> dict[str, str]:
        kinds = np.array(["numeric", "categorical"], object)[self.categorical.astype(np.intp)]
        return dict(zip(self.all_names[:], kinds.tolist(), strict=True))


def select(X: Any, y: Any, settings: Settings, groups: Any = None, memory: Memory | None = None) -> Selection:
    """`memory` is filled as the search goes, so that an interrupted one can be continued from it."""
    with open_store(X, y, settings) as (store, target):
        if memory and memory.hashes is not None:
            store.hashes = memory.hashes
        selection = _select(store, target, settings, groups, memory)
        if memory and not settings.warm_start:  # a warm start's memory must stay small, and checks its data
            memory.hashes = store.hashes
        return selection


def _select(store: Store, target: Target, settings: Settings, groups: Any, memory: Memory | None) -> Selection:
    settings.check_needs(target.task)
    include, allowed = _columns(settings, store.names)
    limit = _limit(settings.n_features_to_select, len(store.names), len(allowed), len(include))
    if groups is not None and len(groups := np.asarray(groups)) != store.n_rows:
        raise InputError(f"groups has {len(groups)} entries, but X has {store.n_rows} rows.")
    restart = memory.resume(fingerprint(store, target, groups, settings)) if memory and settings.warm_start else None
    estimator = settings.estimator
    rows = distinct_rows(store, target) if estimator.merges_copies else None
    n_counted = store.n_rows if rows is None else len(rows)
    settings.criterion.check_size(estimator, n_counted, (limit or len(allowed)) - 1, target)
    with bar(limit, "picks", bool(settings.verbose)) as progress:
        info = Information(estimator, store, target, rows, settings.class_weight, memory)
        walk = Walk(info, settings, limit, allowed, groups, progress)
        walk.force(include)
        count, stop_reason = settings.search.run(walk)
        walk.finish()
    for step in walk.steps[count:]:
        step.kept = False
    kept, warnings = walk.steps[:count], _note_tiny_classes(info.target) + ([restart] if restart else [])
    return Selection(
        selected=np.array([step.column for step in kept], np.intp),
        names=[step.name for step in kept],
        scores=np.array([step.score for step in kept]),
        relevance=info.relevance(slice(None)),
        trace=Trace(walk.steps),
        stop_reason=stop_reason,
        task=target.task,
        all_names=store.names,
        categorical=info.scorer.categorical(),
        n_rows=store.n_rows,
        notes=[*_note_copies(store.n_rows, n_counted), *warnings, *walk.notes],
        warnings=warnings,
    )


def _columns(settings: Settings, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    include = positions(settings.include, names, "include")
    allowed = np.ones(len(names), bool)
    allowed[positions(settings.exclude, names, "exclude")] = False
    if not allowed[include].all():
        raise InputError(f"Both include and exclude name {listing(names[j] for j in include if not allowed[j])}.")
    if not allowed.any():
        raise InputError("exclude leaves no column to pick.")
    return include, np.flatnonzero(allowed)


def _limit(asked: Any, n_columns: int, n_allowed: int, n_included: int) -> int | None:
    if asked == "auto":
        return None
    if not isinstance(asked, numbers.Integral):
        return min(n_allowed, max(1, n_included, int(asked * n_columns + 1e-9)))
    count = int(asked)
    if count > n_allowed:
        after = " once exclude is applied" if n_allowed < n_columns else ""
        raise InputError(f"n_features_to_select={count} is more than X's columns: {n_allowed} feature(s){after}.")
    if count < n_included:
        raise InputError(f"include names {n_included} columns, more than n_features_to_select={count}.")
    return count


def _note_copies(n_rows: int, n_counted: int) -> list[str]:
    copies = n_rows - n_counted
    return [f"{copies} of the {n_rows} rows are copies of other rows and were counted once."] if copies else []


def _note_tiny_classes(target: Target) -> list[str]:
    def sizes(values: np.ndarray) -> np.ndarray:
        return np.bincount(values.astype(np.intp), minlength=len(target.classes))

    if not target.categorical or sizes(target.values[:: 1 + len(target.values) // 2000]).min() > 2:
        return []
    tiny = [repr(label) for label, size in zip(target.classes, sizes(target.values), strict=True) if size in (1, 2)]
    return [f"Each of these classes has only one or two rows, too few to learn from: {listing(tiny)}."] if tiny else []
