"""A file split into candidate columns and a target, ready for selection."""

import os
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, listing
from fsframe.files.columns import check_for_second_header, typed
from fsframe.files.formats import read_source
from fsframe.files.layout import HEAD_ROWS, TRANSPOSE
from fsframe.files.names import folded, numbered
from fsframe.files.request import Request
from fsframe.files.source import Source
from fsframe.table import Table
from fsframe.table.numerals import is_gap


@attrs.frozen(eq=False)
class Dataset:
    """The labelled rows of a file. Pass `categorical` on as the setting of that name."""

    X: Any
    y: Any
    label: str
    source: Source
    target: str
    is_target_marked: bool
    names: list[str]
    categorical: list[str]
    dropped: list[str]
    n_rows: int
    n_unlabelled: int
    notes: list[str]

    def summary(self) -> str:
        """How the file was read, in a few lines."""
        lines = [
            f"Read {self.label} ({self.source.form}): {self.n_rows:,} rows, {len(self.names):,} columns "
            f"and the target {self.target!r}."
        ]
        if self.n_unlabelled:
            lines.append(f"Left out {self.n_unlabelled:,} row(s) without a label.")
        if self.dropped:
            lines.append(f"Dropped {len(self.dropped):,} column(s): {listing(map(repr, self.dropped), 5)}.")
        more = [f"There are {len(self.notes) - 8} more such notes."] if len(self.notes) > 8 else []
        return "\n".join(lines + self.notes[:8] + more)


def read_dataset(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    *,
    drop: Iterable[str] = (),
    categorical: Iterable[str] = (),
    **options: Any,
) -> Dataset:
    """Read a file of any known format, with the options of `Request`.

    Columns are given by name, position from 1 or glob pattern.
    """
    request = Request(os.fspath(path), None if target is None else str(target), **options)
    return split(read_source(request), request.label, request.target, drop, categorical)


def split(source: Source, label: str, target: str | None, drop: Iterable[str], categorical: Iterable[str]) -> Dataset:
    every = source.names
    target = _find_target(source, label, None if source.is_joined else target)
    notes = list(source.notes)
    dropped = [name for name in source.find_all(drop, "column to drop") if name != target]
    if every[0] not in (target, *dropped) and (source.is_keyed or _has_row_names(source)):
        notes.append("Left out the first column, which only labels the rows.")
        dropped.insert(0, every[0])
    gone = {target, *dropped}
    names = [name for name in every if name not in gone]
    if not names:
        raise InputError(f"{label} has no columns left to choose from, besides the target.")
    patterns = ["*" if each == "all" and "all" not in every else each for each in categorical]
    marked = source.find_all(patterns, "categorical column", spared=target)
    X, y, n_rows, n_all = _labelled(source, names, target, set(marked), notes)
    if not n_rows:
        raise InputError(f"No row of {label} has a value in the target {target!r}.")
    y = y.astype("category") if target in marked else y
    kept = [name for name in marked if name not in gone]
    return Dataset(X, y, label, source, target, target in marked, names, kept, dropped, n_rows, n_all - n_rows, notes)


def _find_target(source: Source, label: str, given: str | None) -> str:
    if (given := given or source.target) is None:
        raise InputError(f"Say which column of {label} to predict, with --target: {listing(source.names, 25)}.")
    try:
        return source.find(given, f"target column in {label}:")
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
    source: Source, names: list[str], target: str, marked: set[str], notes: list[str]
) -> tuple[Any, Any, int, int]:
    """X and y for the rows that have a label, the number of these, and the number of all rows."""
    data = source.data
    if isinstance(data, Table):
        y = source.verbatim_with_gaps([target])[target]
        kept = set(names)
        X = data.take([j for j, name in enumerate(data.names) if name in kept])
        rows = np.flatnonzero(y.notna())
        return X.take_rows(rows if y.hasnans else None), y.dropna(), len(rows), len(y)
    if not isinstance(data, pd.DataFrame):  # Dask
        counts = data[target].notnull().value_counts().compute()
        data = data.dropna(subset=[target])
        return data[names], data[target], int(counts.get(True, 0)), int(counts.sum())
    first_rows = np.flatnonzero(data[target].notna())[:HEAD_ROWS]
    check_for_second_header(data.iloc[first_rows][[*names, target]], source, marked)
    y = typed(data[[target]], source, marked, notes)[target]
    X = data[names][y.notna()] if y.hasnans else data[names]
    if odd := [each for each in getattr(y.dtype, "categories", ()) if is_gap(str(each)) and str(each)[:1] != "-"]:
        notes.append(f"The label {odd[0]!r} counts as a class. If it means a missing label, add --missing {odd[0]}")
    y = y.dropna()
    return typed(X, source, marked, notes), y, len(y), len(data)
