"""The tables of a comparison, each with its splits and the counts of picks to score."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import attrs
import numpy as np

from fsframe.base.errors import InputError, unknown
from fsframe.components.validation import Range, check_fields, check_value
from fsframe.evaluators.base import listed_folds
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import Table, Target, as_table
from fsframe.table.folds import Fold, check_cv
from fsframe.table.rows import Rows
from fsframe.table.target import warn_if_reordered
from fsframe.table.targets import read_target

Count = Annotated[int, Range(1)]

MOST_DENSE_CELLS = 50_000_000

_PER_ROW = ("groups", "time", "sample_weight")
_FORMS = '(X, y), (X, y, groups) or (X, y, {"time": ..., "sample_weight": ...})'


@attrs.frozen(eq=False)
class Problem:
    """One checked table. `counts` is None where each method chooses its own number of columns.

    `weights` are those of the evaluators: the rows' own, times any shared `class_weight`.
    """

    name: str
    table: Table
    rows: Rows
    weights: np.ndarray | None
    folds: list[Fold]
    counts: list[int] | None

    @property
    def target(self) -> Target:
        return self.rows.target

    @property
    def has_baseline(self) -> bool:
        """Scoring all columns needs them dense, which a large sparse table must never be."""
        return not self.table.sparse or self.table.n_rows * self.table.n_columns <= MOST_DENSE_CELLS

    def training(self, split: int | None) -> tuple[Table, Rows]:
        """The training rows of a split, or all rows for None."""
        if split is None:
            return self.table, self.rows
        rows = self.rows.take(train := self.folds[split][0])
        # A rare class may be absent, and classes are numbered without holes.
        return self.table.take_rows(train), attrs.evolve(rows, target=rows.target.compacted())


@attrs.frozen(eq=False)
class Design:
    """How every table is split and scored. `picks` and `categorical` may be mappings by table name."""

    picks: Any
    cv: Any = attrs.field(converter=listed_folds)
    repeats: Count
    categorical: Any
    class_weight: Any
    task: Literal["auto", "classification", "regression"]
    held_out: bool
    random_state: Annotated[int, Range(0, 2**32 - 1)] | None

    def __attrs_post_init__(self) -> None:
        check_fields(self)
        check_cv(self.cv, "cv")
        if self.repeats > 1 and not np.isscalar(self.cv):
            raise InputError("repeats needs cv to be a number of folds or a test share, not a splitter.")

    def problems(self, X: Any, y: Any, per_row: Mapping[str, Any]) -> list[Problem]:
        if not isinstance(X, Mapping):
            return [self._problem("table", X, y, per_row)]
        if any(each is not None for each in (y, *per_row.values())) or not X:
            raise InputError(f"Give X and y, or only a mapping from names to {_FORMS}.")
        problems = []
        for name, parts in X.items():
            if not isinstance(parts, tuple | list) or len(parts) not in (2, 3):
                raise InputError(f"The table {name!r} must be given as {_FORMS}.")
            try:
                problems.append(self._problem(str(name), parts[0], parts[1], _named(*parts[2:])))
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
        return problems

    def _problem(self, name: str, X: Any, y: Any, per_row: Mapping[str, Any]) -> Problem:
        marked = self.categorical.get(name) if isinstance(self.categorical, Mapping) else self.categorical
        table = as_table(X, marked)
        target = read_target(y, table.n_rows, self.task)
        warn_if_reordered(X, y=y, **per_row)
        rows = View(LocalStore(table, 1), Rows.of(target, **per_row)).ordered_rows
        folds = [fold for fold in rows.folds(self.cv, self.random_state, self.repeats) if all(map(len, fold))]
        if not folds:
            raise InputError("No split of cv has rows with a sample_weight above zero on both sides.")
        table, rows = table.take_rows(rows.positions), attrs.evolve(rows, positions=None, whole=None)
        weights = rows.with_class_weight(self.class_weight).weights
        return Problem(name, table, rows, weights, folds, self._counts(name, table.n_columns))

    def _counts(self, name: str, n_columns: int) -> list[int] | None:
        if isinstance(self.picks, Mapping) and name not in self.picks:
            raise unknown("table in picks", name, self.picks)
        picks = self.picks[name] if isinstance(self.picks, Mapping) else self.picks
        picks = picks.tolist() if isinstance(picks, np.ndarray) else picks
        if isinstance(picks, Sequence) and not isinstance(picks, str) and picks:
            for count in picks:
                check_value("picks", count, Count)
            return sorted({min(int(count), n_columns) for count in picks})
        check_value("picks", picks, Count | Literal["all", "auto"])
        if picks == "auto":
            return None
        return list(range(1, (n_columns if picks == "all" else min(picks, n_columns)) + 1))


def _named(third: Any = None) -> Mapping[str, Any]:
    """What follows a table's X and y: its groups, or any of `fit`'s other arguments by name."""
    if not isinstance(third, Mapping):
        return {"groups": third}
    for key in third.keys() - set(_PER_ROW):
        raise unknown("argument", key, _PER_ROW)
    return third
