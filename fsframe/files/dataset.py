"""A file split into candidate columns and a target, ready for selection."""

import os
from collections.abc import Collection, Iterable
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, listing
from fsframe.files.columns import check_for_second_header, typed
from fsframe.files.design import as_y, per_row
from fsframe.files.formats import read_source
from fsframe.files.layout import HEAD_ROWS, TRANSPOSE
from fsframe.files.names import folded, numbered
from fsframe.files.request import Request
from fsframe.files.roles import OTHERS, Roles
from fsframe.files.source import Source
from fsframe.table import Table
from fsframe.table.numerals import is_gap


@attrs.frozen(eq=False)
class Dataset:
    """The labelled rows of a file. Pass `per_row` on to `fit`, and `categorical` as the setting of that name."""

    X: Any
    y: Any
    per_row: dict[str, Any]
    label: str
    source: Source
    roles: Roles
    marked_targets: list[str]
    names: list[str]
    categorical: list[str]
    dropped: list[str]
    n_rows: int
    n_unlabelled: int
    notes: list[str]

    @property
    def target(self) -> str | list[str] | None:
        return self.roles.target

    def candidates(self, typed: Iterable[str], what: str, all_needed: bool = False) -> list[str]:
        """The columns of X among those typed. Positions count the file's columns, as in every flag."""
        found, own = self.source.find_all(typed, what, set(self.roles.names)), set(self.names)
        if all_needed and (gone := [name for name in found if name not in own]):
            raise InputError(f"{gone[0]!r} cannot be a {what}: it is the target, describes the rows, or was dropped.")
        return [name for name in found if name in own]

    def summary(self) -> str:
        """How the file was read, in a few lines."""
        targets = self.roles.targets
        lines = [
            f"Read {self.label} ({self.source.form}): {self.n_rows:,} rows, {len(self.names):,} columns "
            f"and the target{'s' * (len(targets) > 1)} {listing(map(repr, targets), 5)}."
        ]
        if others := self.roles.others:
            lines.append(" ".join(f"{role.title()}: {name!r}." for role, name in others.items()))
        if self.n_unlabelled:
            lines.append(f"Left out {self.n_unlabelled:,} row(s) without a label.")
        if self.dropped:
            lines.append(f"Dropped {len(self.dropped):,} column(s): {listing(map(repr, self.dropped), 5)}.")
        more = [f"There are {len(self.notes) - 8} more such notes."] if len(self.notes) > 8 else []
        return "\n".join(lines + self.notes[:8] + more)


def read_dataset(
    path: str | os.PathLike[str],
    target: str | int | Iterable[str] | None = None,
    *,
    drop: Iterable[str] = (),
    categorical: Iterable[str] = (),
    **options: Any,
) -> Dataset:
    """Read a file of any known format, with the options of `Request` and the other `Roles`.

    Columns are given by name, position from 1 or glob pattern.
    """
    roles = Roles.of({"target": target} | {role: options.pop(role, None) for role in OTHERS})
    request = Request(os.fspath(path), roles, **options)
    return split(read_source(request), request.label, roles, drop, categorical)


def split(source: Source, label: str, typed: Roles, drop: Iterable[str], categorical: Iterable[str]) -> Dataset:
    every, notes, roles = source.names, list(source.notes), _found(source, label, typed)
    taken = set(roles.names)
    dropped = [name for name in source.find_all(drop, "column to drop") if name not in taken]
    if roles.weights is None and source.roles.weights not in (*taken, *dropped):
        roles = attrs.evolve(roles, weights=source.roles.weights)
        taken = set(roles.names)
    # The format's own weights, and the other labels of a row, are never candidates.
    unused = [*source.roles.others.values(), *source.roles.targets * (len(source.roles.targets) > 1)]
    dropped += [name for name in unused if name not in taken and name not in dropped]
    if every[0] not in (*taken, *dropped) and (source.is_keyed or _has_row_names(source)):
        notes.append("Left out the first column, which only labels the rows.")
        dropped.insert(0, every[0])
    gone = {*taken, *dropped}
    names = [name for name in every if name not in gone]
    if not names:
        raise InputError(f"{label} has no columns left to choose from, besides the target.")
    patterns = ["*" if each == "all" and "all" not in every else each for each in categorical]
    marked = source.find_all(patterns, "categorical column", taken)
    X, columns, n_all = _labelled(source, names, roles, {*marked, *filter(None, [roles.groups])}, notes)
    if not len(columns):
        raise InputError(f"No row of {label} has a value in the target {listing(map(repr, roles.outcome))}.")
    classes = [name for name in roles.targets if name in marked]
    if classes and roles.event is not None:
        raise InputError(f"With --event, {classes[0]!r} is a survival time, so it cannot be categorical.")
    columns = columns.astype(dict.fromkeys(classes, "category")) if classes else columns
    return Dataset(
        X,
        as_y(columns, roles),
        per_row(columns, roles),
        label,
        source,
        roles,
        marked_targets=classes,
        names=names,
        categorical=[name for name in marked if name not in gone],
        dropped=dropped,
        n_rows=len(columns),
        n_unlabelled=n_all - len(columns),
        notes=notes,
    )


def _found(source: Source, label: str, typed: Roles) -> Roles:
    """The roles under the file's own names."""
    others = {role: source.find(name, f"column for --{role} in {label}:") for role, name in typed.others.items()}
    if source.is_joined or not typed.targets:
        targets = list(source.roles.targets)
    else:
        targets = [name for given in typed.targets for name in _find_targets(source, label, given, others.values())]
    if not targets:
        raise InputError(f"Say which column of {label} to predict, with --target: {listing(source.names, 25)}.")
    roles = Roles(tuple(dict.fromkeys(targets)), **others)
    roles.check_apart()
    return roles


def _find_targets(source: Source, label: str, given: str, others: Collection[str]) -> list[str]:
    try:
        return source.find_all([given], f"target column in {label}:", [*others, *source.roles.others.values()])
    except InputError as error:
        if source.line_of is None or given.isdecimal():
            raise
        if folded(given) in (folded(str(cell)) for cell in source.data.iloc[:, 0].unique()):
            raise InputError(f"{given!r} is in the first column of {label}, not in its header. {TRANSPOSE}") from None
        hint = " If the header is further down, leave out the lines above it with --skip-rows."
        raise InputError(f"{error}{hint if 'Did you mean' not in str(error) else ''}") from None


def _has_row_names(source: Source) -> bool:
    """pandas and R write them without a heading. In a sorted file they would give the target away."""
    first, *others = source.names
    if not source.untyped or first != numbered(1) or others[:1] in ([], [numbered(2)]):
        return False
    return source.data[first].is_unique and not source.data[first].hasnans and _is_label(source.data[first])


def _is_label(column: pd.Series) -> bool:
    return column.dtype.kind != "f" or bool((column % 1 == 0).all())


def _labelled(
    source: Source, names: list[str], roles: Roles, marked: set[str], notes: list[str]
) -> tuple[Any, pd.DataFrame, int]:
    """X and the columns that have a role, for the rows with every label; and the number of all rows."""
    data, outcome = source.data, roles.outcome
    if isinstance(data, Table):
        columns = source.verbatim_with_gaps(roles.names)
        has_label, kept = columns[outcome].notna().all(axis=1), set(names)
        X = data.take([j for j, name in enumerate(data.names) if name in kept])
        return X.take_rows(None if has_label.all() else np.flatnonzero(has_label)), columns[has_label], len(columns)
    if not isinstance(data, pd.DataFrame):  # Dask
        columns = data[roles.names].compute()
        return data.dropna(subset=outcome)[names], columns.dropna(subset=outcome), len(columns)
    first_rows = np.flatnonzero(data[outcome].notna().all(axis=1))[:HEAD_ROWS]
    check_for_second_header(data.iloc[first_rows][[*names, *outcome]], source, marked)
    y = typed(data[outcome], source, marked, notes)
    has_label = y.notna().all(axis=1)
    levels = {str(each) for dtype in y.dtypes for each in getattr(dtype, "categories", ())}
    if odd := sorted(each for each in levels if is_gap(each) and each[:1] != "-"):
        notes.append(f"The label {odd[0]!r} counts as a class. If it means a missing label, add --missing {odd[0]}")
    rest = data if has_label.all() else data[has_label]
    others = typed(rest[[name for name in roles.names if name not in y]], source, marked, notes)
    return typed(rest[names], source, marked, notes), pd.concat([y[has_label], others], axis=1), len(data)
