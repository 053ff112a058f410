"""Targets that are more than one column: several at once, and a censored time."""

from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.table.containers import as_array, is_frame, is_series, is_sparse, labels_of, take_columns
from fsframe.table.model import Column
from fsframe.table.target import Target, as_target, one_column


@attrs.frozen(eq=False)
class Several(Target):
    """Several targets, each classes or a quantity. As a single column it reads as the first of them."""

    each: tuple[Target, ...] = ()

    @classmethod
    def of(cls, parts: list[Target]) -> "Several":
        return cls(parts[0].values, parts[0].categorical, parts[0].classes, tuple(parts))

    @property
    def task(self) -> str:
        return "multioutput"

    @property
    def parts(self) -> tuple[Target, ...]:
        return self.each

    def take(self, rows: np.ndarray | None) -> "Several":
        return self if rows is None else Several.of([part.take(rows) for part in self.each])

    def compacted(self) -> "Several":
        return Several.of([part.compacted() for part in self.each])


@attrs.frozen(eq=False)
class Survival(Target):
    """`values` are times. Where `events` is false the row was censored: it was only known to last that long."""

    events: np.ndarray = attrs.field(kw_only=True)

    @property
    def task(self) -> str:
        return "survival"

    def columns(self) -> list[Column]:
        return [self, Column(self.events * 1.0, True)]

    def take(self, rows: np.ndarray | None) -> "Survival":
        return self if rows is None else Survival(self.values[rows], False, events=self.events[rows])


def breslow(times: np.ndarray, events: np.ndarray, risks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The baseline hazard at each row's time, and its sum up to then. `times` are dense ranks.

    `events` and `risks`, which are the exponentials of the log hazard ratios, both include the rows' weights.
    """
    at_risk = np.bincount(times, risks)[::-1].cumsum()[::-1]
    hazard = np.bincount(times, events) / np.maximum(at_risk, 1e-300)
    return hazard[times], hazard.cumsum()[times]


def as_records(events: np.ndarray, times: np.ndarray, names: tuple[str, str] = ("event", "time")) -> np.ndarray:
    """A survival target in the form that users give."""
    records = np.empty(len(events), [(names[0], events.dtype), (names[1], times.dtype)])
    records[names[0]], records[names[1]] = events, times
    return records


def is_records(y: Any) -> bool:
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def several_columns(y: Any) -> list[tuple[Any, Any]] | None:
    """The label and the values of each target, or None unless y is a table of several."""
    if isinstance(y, Target) or y is None or is_series(y):
        return None
    table = y if is_frame(y) else y.toarray() if is_sparse(y) else as_array(y)
    if len(table.shape) != 2 or table.shape[1] == 1:
        return None
    return [(label, take_columns(table, [j])) for j, label in enumerate(labels_of(table) or range(table.shape[1]))]


def read_target(y: Any, n_rows: int, task: str = "auto") -> Target:
    """Any kind of target, checked."""
    if is_records(y):
        return _survival(y, n_rows, task)
    if (columns := several_columns(y)) is None:
        return as_target(y, n_rows, task)
    parts = []
    for label, column in columns:
        values = one_column(column)[1].values
        try:
            if len(values) != n_rows or not (values == values[0]).all():  # a rare label may be absent from a fold
                parts.append(as_target(column, n_rows, task))
        except InputError as error:
            raise InputError(f"Target {label!r}: {error}") from None
    if not parts:
        raise InputError("Each column of y has only one class or value, so nothing can predict it.")
    return Several.of(parts)


def _survival(y: np.ndarray, n_rows: int, task: str) -> Survival:
    if task != "auto":
        raise InputError(f'y holds (event, time), which is a survival target, but task="{task}".')
    names = list(y.dtype.names or ())
    if len(names) != 2 or y.ndim != 1:
        raise InputError(f"A structured y must be a vector with two fields, (event, time), not {names}.")
    if y.dtype[1].kind == "b" and y.dtype[0].kind != "b":
        raise InputError(f"A structured y holds the event first and then the time, but its fields are {names}.")
    events, times = (one_column(y[name])[1] for name in names)
    if len(y) != n_rows:
        raise InputError(f"X and y have different lengths: {n_rows} rows in X and {len(y)} in y.")
    if y.dtype[0].kind in "US" or not np.isin(events.values, (0, 1)).all():
        raise InputError(f"The event {names[0]!r} must be true or 1 where it happened, and false or 0 where censored.")
    if times.categorical or not (np.isfinite(times.values) & (times.values >= 0)).all():
        raise InputError(f"The survival time {names[1]!r} must be a number from 0 on in every row, with none missing.")
    return checked_survival(Survival(times.values, False, events=events.values == 1))


def checked_survival(target: Survival) -> Survival:
    if not target.events.any():
        raise InputError("y has no event: every row is censored, so there is no hazard to predict.")
    return target
