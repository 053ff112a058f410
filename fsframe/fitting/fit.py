"""One selection, from the user's table to the result. It needs no scikit-learn, so commands start quickly."""

import contextlib
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fsframe.base.errors import InputError, listing
from fsframe.base.progress import progress_bar
from fsframe.fitting.cautions import cautions
from fsframe.fitting.explaining import findings
from fsframe.fitting.memory import Memory, fingerprint
from fsframe.fitting.selection import Selection
from fsframe.fitting.settings import Settings
from fsframe.information.questions import Information
from fsframe.information.reuse import Reuse
from fsframe.search.auto_count import MOST_PICKS
from fsframe.search.walk import Walk
from fsframe.stores.column_groups import grouped
from fsframe.stores.copies import distinct_rows
from fsframe.stores.opening import in_memory, open_store
from fsframe.stores.view import View
from fsframe.table import Table, positions
from fsframe.table.rows import Rows
from fsframe.table.target import warn_if_reordered
from fsframe.table.targets import read_target

_MOST_JUDGED_CELLS = 200_000


def select(
    X: Any, y: Any, settings: Settings, memory: Memory | None = None, explains: bool = True, **per_row: Any
) -> Selection:
    """`per_row` are `fit`'s other arguments. `memory` fills as the search goes, so an interrupted one can go on.

    Unless it `explains`, the picks are the same, but no gains are worked out.
    """
    warn_if_reordered(X, y=y, **per_row)
    with open_view(X, y, settings, per_row) as view:
        if memory is None:
            return select_from(view, settings, Reuse(), explains=explains)
        results, warning = memory.resume(fingerprint(view, settings))
        return select_from(view, settings, Reuse(results), [warning] if warning else [], explains)


@contextlib.contextmanager
def open_view(
    X: Any, y: Any, settings: Settings, per_row: Mapping[str, Any], known_hashes: np.ndarray | None = None
) -> Iterator[View]:
    """All rows of the user's table, checked, without the excluded columns."""
    with contextlib.closing(open_store(X, settings.categorical, settings.n_jobs)) as store:
        target = read_target(in_memory(y), store.n_rows, settings.task)
        settings.check_target(target)
        rows = Rows.of(target, **{name: in_memory(values) for name, values in per_row.items()})
        settings.check_weights(rows.weights is not None)
        rows.with_class_weight(settings.class_weight)  # only to check it before any work
        yield View(store, rows, _columns(settings, store.names)[1], known_hashes)


def select_from(
    whole: View, settings: Settings, reuse: Reuse, warnings: Sequence[str] = (), explains: bool = True
) -> Selection:
    include = _columns(settings, whole.names)[0].tolist()
    groups = _column_groups(settings, whole)
    limit = _limit(settings.n_features_to_select, *_counts(whole, groups, include))
    estimator = settings.estimator
    view = whole.take(distinct_rows(whole) if estimator.merges_copies else None)
    view = view.of(view.rows.with_class_weight(settings.class_weight))
    if groups:
        view = grouped(view, groups)
        owners = {int(member): group for group, members in view.members.items() for member in members}
        include = list(dict.fromkeys(owners.get(column, column) for column in include))
    settings.criterion.check_size(estimator, view.n_rows, (limit or len(view.candidates)) - 1, view.rows.target)
    with progress_bar(limit, "picks", bool(settings.verbose)) as progress:
        info = Information(estimator, view, reuse, decides=not settings.criterion.is_judged)
        relevance = info.relevance(slice(None))
        walk = Walk(
            info,
            settings.criterion,
            limit=limit,
            include=include,
            copy_threshold=settings.copy_threshold,
            random_state=settings.random_state,
            judge=settings.search.judged_by(),
            n_judged=(n_judged := _n_judged(settings, view, limit) if explains else 0),
            on_step=progress.update,
        )
        chosen, stop_reason = settings.search.run(walk)
        kept, trace = walk.finish(chosen)
    found = findings(walk, kept, len(kept) <= n_judged > 0, len(whole.names))
    p_values = walk.p_values
    for group, members in view.members.items() if p_values is not None else ():
        p_values[members] = p_values[group]  # type: ignore[index]
    selected, width = view.expanded(step.column for step in kept), len(whole.names)
    for step in trace if groups else ():
        own = view.expanded([step.column])
        step.members = tuple(whole.names[j] for j in own) if step.column in view.members else None
        step.column = own[0]
    warnings = [*cautions(info, walk, whole.store.dates), *walk.warnings, *warnings]
    return Selection(
        selected=np.array(selected, np.intp),
        names=[whole.names[j] for j in selected],
        scores=np.array([step.score for step in kept]),
        relevance=relevance[:width],
        trace=trace,
        stop_reason=stop_reason,
        task=info.target.task,
        all_names=whole.names,
        categorical=info.for_relevance.categorical()[:width],
        n_rows=whole.store.n_rows,
        notes=[*_note_copies(whole.n_rows, view.n_rows), *warnings, *walk.notes],
        warnings=warnings,
        findings=found,
        p_values=None if p_values is None else p_values[:width],
    )


def pick_range(settings: Settings, table: Table, rows: Rows) -> tuple[int, int]:
    """How many picks are included, and how many are possible. The settings that name columns are checked."""
    include, allowed = _columns(settings, table.names)
    view = View(open_store(table, settings.categorical, 1), rows, allowed)
    possible, _, included = _counts(view, _column_groups(settings, view), include.tolist())
    return included, possible


def _n_judged(settings: Settings, view: View, limit: int | None) -> float:
    """How many steps get their gain. On a large table that would take many times as long as a counting criterion."""
    if settings.criterion.is_judged or settings.search.is_judged or "losses" in settings.estimator.provides:
        return np.inf
    is_small = view.n_rows * len(view.candidates) <= _MOST_JUDGED_CELLS
    return MOST_PICKS if is_small or limit is None else 0


def _columns(settings: Settings, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    include = positions(settings.include, names, "include")
    allowed = np.ones(len(names), bool)
    allowed[positions(settings.exclude, names, "exclude")] = False
    if not allowed[include].all():
        raise InputError(f"Both include and exclude name {listing(names[j] for j in include if not allowed[j])}.")
    if not allowed.any():
        raise InputError("exclude leaves no column to pick.")
    return include, np.flatnonzero(allowed)


def _column_groups(settings: Settings, view: View) -> dict[str, np.ndarray]:
    """The members of each group that are not excluded."""
    groups, owners, names = {}, dict[int, str](), view.names
    for name, spec in (settings.column_groups or {}).items():
        if not len(members := positions(spec, names, f"column_groups[{name!r}]")):
            raise InputError(f"column_groups[{name!r}] is empty.")
        for member in members.tolist():
            if owners.setdefault(member, name) != name:
                raise InputError(f"column_groups overlap: {names[member]!r} is in {owners[member]!r} and in {name!r}.")
        if len(members := members[np.isin(members, view.candidates)]):
            groups[str(name)] = members
    if taken := groups and groups.keys() & {name for j, name in enumerate(names) if j not in owners}:
        raise InputError(f"The group {min(taken)!r} in column_groups has the name of a column outside it. Rename it.")
    return groups


def _counts(view: View, groups: dict[str, np.ndarray], include: list[int]) -> tuple[int, int, int]:
    """Of the picks that are possible, the same without `exclude`, and those that are included. A group is one."""
    spare = sum(len(members) - 1 for members in groups.values())
    twice = sum(max(0, np.isin(include, members).sum() - 1) for members in groups.values())
    return len(view.candidates) - spare, len(view.names) - spare, len(include) - twice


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
