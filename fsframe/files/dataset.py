"""A file split into candidate columns and a target, ready for selection."""

import os
import shlex
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, listing
from fsframe.files.cells import as_categories, interpret, is_text
from fsframe.files.formats import read_source
from fsframe.files.names import find, find_all, numbered
from fsframe.files.source import Request, Source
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
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read a file of any known format. Columns are given by name, position from 1 or glob pattern."""
    target = None if target is None else str(target)
    request = Request(os.fspath(path), target, encoding, separator, decimal, sheet)
    return split(read_source(request), request.label, target, drop, categorical)


def split(source: Source, label: str, target: str | None, drop: Iterable[str], categorical: Iterable[str]) -> Dataset:
    every = source.names
    if (target := target or source.target) is None:
        raise InputError(f"Say which column of {label} to predict, with --target: {listing(every, 25)}.")
    target = find(target, every, f"target column in {label}:")
    notes = list(source.notes)
    dropped = [name for name in find_all(drop, every, "column to drop") if name != target]
    if every[0] not in (target, *dropped) and _has_row_names(source):
        notes.append("Left out the first column, which has no name and only labels the rows.")
        dropped.insert(0, every[0])
    gone = {target, *dropped}
    names = [name for name in every if name not in gone]
    if not names:
        raise InputError(f"{label} has no columns left to choose from, besides the target.")
    marked = find_all(categorical, every, "categorical column")
    X, y, n_rows, n_all = _labelled(source, names, target, set(marked), notes)
    if not n_rows:
        raise InputError(f"No row of {label} has a value in the target {target!r}.")
    marked = [name for name in marked if name not in gone]
    return Dataset(X, y, label, source, target, names, marked, dropped, n_rows, n_all - n_rows, notes)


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
        y = source.verbatim([target])[target]
        kept = set(names)
        X = data.take([j for j, name in enumerate(data.names) if name in kept])
        rows = np.flatnonzero(y.notna())
        return X.take_rows(rows if y.hasnans else None), y.dropna(), len(rows), len(y)
    if not isinstance(data, pd.DataFrame):  # Dask
        counts = data[target].notnull().value_counts().compute()
        data = data.dropna(subset=[target])
        return data[names], data[target], int(counts.get(True, 0)), int(counts.sum())
    y = _typed(data[[target]], source, marked, notes)[target]
    X = data[names][y.notna()] if y.hasnans else data[names]
    if odd := [each for each in getattr(y.dtype, "categories", ()) if is_gap(str(each)) and str(each)[0] != "-"]:
        notes.append(f"The label {odd[0]!r} counts as a class. Empty those cells if it means a missing label.")
    y = y.dropna()
    return _typed(X, source, marked, notes), y, len(y), len(data)


def _typed(frame: pd.DataFrame, source: Source, marked: set[str], notes: list[str]) -> pd.DataFrame:
    typed = {}
    for name in [name for name, dtype in frame.dtypes.items() if source.untyped and is_text(dtype)]:
        try:
            typed[name] = interpret(frame[name], source.decimal, [] if name in marked else notes)
        except InputError as error:
            if name not in marked:
                flag = f"--categorical={shlex.quote(name)}"
                raise InputError(f"{error} To read the column as categories instead, add {flag}") from None
            typed[name] = as_categories(frame[name])
    if not typed:
        return frame
    return pd.concat([frame.drop(columns=list(typed)), pd.DataFrame(typed)], axis=1)[frame.columns]
