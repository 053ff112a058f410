"""The one description of a fit's rows. It makes the folds and the samples."""

import functools
import numbers
from typing import Any

import attrs
import numpy as np

from fsframe.table import folds
from fsframe.table.folds import Fold
from fsframe.table.model import Table
from fsframe.table.target import Target, as_groups


@attrs.frozen(eq=False, slots=False)
class Rows:
    """The rows that count, and what is known of them besides their cells. Each array has an entry per row.

    `groups` are numbers from 0, and `group_labels` the same as the user gave them. `places` put the rows in an
    order that follows from their contents, sorted by target; `View.ordered_rows` fills them in.
    Where rows were left out, `whole` describes the user's table, and `positions` say where these lie in it.
    """

    target: Target
    groups: np.ndarray | None = None
    group_labels: np.ndarray | None = None
    places: np.ndarray | None = None
    positions: np.ndarray | None = None
    whole: "Rows | None" = None

    @classmethod
    def of(cls, target: Target, groups: Any = None) -> "Rows":
        """From the user's arguments, checked."""
        if groups is None:
            return cls(target)
        return cls(target, *as_groups(groups, len(target.values)))

    def __len__(self) -> int:
        return len(self.target.values)

    def in_table(self, subset: np.ndarray) -> np.ndarray:
        """Where some of these rows lie in the user's table."""
        return subset if self.positions is None else self.positions[subset]

    def take(self, subset: np.ndarray) -> "Rows":
        arrays = {name: each[subset] for name, each in attrs.asdict(self, recurse=False).items() if _is_array(each)}
        arrays["positions"] = self.in_table(subset)
        return attrs.evolve(self, target=self.target.take(subset), whole=self.whole or self, **arrays)

    def as_table(self) -> Table:
        """The target and the groups as columns."""
        if self.groups is None:
            return self.target.as_table()
        return Table(np.array([self.target.values, self.groups]).T, np.array([self.target.categorical, True]))

    @functools.cached_property
    def order(self) -> np.ndarray:
        """The rows, sorted by `places`."""
        assert self.places is not None
        return np.argsort(self.places)

    def folds(self, cv: Any, seed: int | None, repeats: int = 1) -> list[Fold]:
        """(train, test) rows for a number of folds, a test share, a splitter or a list of such pairs."""
        if isinstance(cv, numbers.Real):
            return folds.drawn(self.order, self.target, self.groups, cv, seed, repeats)
        whole = self.whole or self  # the user's folds speak of the user's table
        given = folds.given(cv, whole.target, whole.groups)
        if self.positions is None:
            return given
        return [tuple(np.flatnonzero(np.isin(self.positions, side)) for side in fold) for fold in given]  # type: ignore[misc]


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)
