"""One selection, from the user's table to the result. It needs no scikit-learn, so commands start quickly."""

import contextlib
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fsframe.base.errors import InputError, listing
from fsframe.base.progress import progress_bar
from fsframe.fitting.memory import Memory, fingerprint
from fsframe.fitting.selection import Selection
from fsframe.fitting.settings import Settings
from fsframe.information.questions import Information
from fsframe.information.reuse import Reuse
from fsframe.search.walk import Walk
from fsframe.stores.copies import distinct_rows
from fsframe.stores.opening import in_memory, open_store
from fsframe.stores.view import View
from fsframe.table import Target, as_target, positions
from fsframe.table.rows import Rows
from fsframe.table.target import warn_if_reordered


def select(X: Any, y: Any, settings: Settings, memory: Memory | None = None, **per_row: Any) -> Selection:
    """`per_row` are `fit`'s other arguments. `memory` fills as the search goes, so an interrupted one can go on."""
    warn_if_reordered(X, y=y, **per_row)
    with open_view(X, y, settings, per_row) as view:
        if memory is None:
            return select_from(view, settings, Reuse())
        results, warning = memory.resume(fingerprint(view, settings))
        return select_from(view, settings, Reuse(results), [warning] if warning else [])


@contextlib.contextmanager
def open_view(
    X: Any, y: Any, settings: Settings, per_row: Mapping[str, Any], known_hashes: np.ndarray | None = None
) -> Iterator[View]:
    """All rows of the user's table, checked, without the excluded columns."""
    with contextlib.closing(open_store(X, settings.categorical, settings.n_jobs)) as store:
        target = as_target(in_memory(y), store.n_rows, settings.task)
        settings.check_needs(target.task)
        rows = Rows.of(target, **{name: in_memory(values) for name, values in per_row.items()})
        yield View(store, rows, _columns(settings, store.names)[1], known_hashes)


def select_from(whole: View, settings: Settings, reuse: Reuse, warnings: Sequence[str] = ()) -> Selection:
    include, candidates = _columns(settings, whole.names)
    limit = _limit(settings.n_features_to_select, len(candidates), len(whole.names), len(include))
    estimator = settings.estimator
    view = whole.take(distinct_rows(whole) if estimator.merges_copies else None)
    settings.criterion.check_size(estimator, view.n_rows, (limit or len(candidates)) - 1, view.rows.target)
    with progress_bar(limit, "picks", bool(settings.verbose)) as progress:
        info = Information(estimator, view, reuse, settings.class_weight)
        walk = Walk(
            info,
            settings.criterion,
            limit=limit,
            include=include.tolist(),
            copy_threshold=settings.copy_threshold,
            random_state=settings.random_state,
            on_step=progress.update,
        )
        chosen, stop_reason = settings.search.run(walk)
        kept, trace = walk.finish(chosen)
    warnings = [*_note_tiny_classes(info.target), *warnings]
    return Selection(
        selected=np.array([step.column for step in kept], np.intp),
        names=[step.name for step in kept],
        scores=np.array([step.score for step in kept]),
        relevance=info.relevance(slice(None)),
        trace=trace,
        stop_reason=stop_reason,
        task=info.target.task,
        all_names=view.names,
        categorical=info.answers.categorical(),
        n_rows=whole.n_rows,
        notes=[*_note_copies(whole.n_rows, view.n_rows), *warnings, *walk.notes],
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


def _limit(asked: Any, n_allowed: int, n_columns: int, n_included: int) -> int | None:
    if asked == "auto":
        return None
    if not isinstance(asked, numbers.Integral):
        return min(n_allowed, max(1, n_included, int(asked * n_allowed + 1e-9)))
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
