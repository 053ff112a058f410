"""The one description of a fit's rows. It makes the folds and the samples."""

import contextlib
import functools
import math
import numbers
from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.table import folds, weights
from fsframe.table.containers import is_frame
from fsframe.table.folds import Fold
from fsframe.table.model import Column, Table
from fsframe.table.scaling import dense_ranks, min_ranks
from fsframe.table.target import Target, one_column
from fsframe.table.targets import Survival, checked_survival


@attrs.frozen(eq=False, slots=False)
class Rows:
    """The rows that count, and what is known of them besides their cells. Each array has an entry per row.

    `groups` are numbers from 0, and `group_labels` the same as the user gave them. `time` rises with time.
    `weights` are at most 1, and None where all are equal. `places` put the rows in an order that follows from
    their contents, sorted by target; `View.ordered_rows` fills them in.
    Where rows were left out, `whole` describes the user's table, and `positions` say where these lie in it.
    """

    target: Target
    groups: np.ndarray | None = None
    group_labels: np.ndarray | None = None
    time: np.ndarray | None = None
    weights: np.ndarray | None = None
    places: np.ndarray | None = None
    positions: np.ndarray | None = None
    whole: "Rows | None" = None

    @classmethod
    def of(cls, target: Target, groups: Any = None, time: Any = None, sample_weight: Any = None) -> "Rows":
        """From the user's arguments, checked. Rows whose weight is zero are left out."""
        n, found = len(target.values), dict[str, Any]()
        if groups is not None:
            labels, column = _per_row(groups, n, "groups", "label")
            found |= {"groups": column.codes(), "group_labels": labels}
        if time is not None:
            found["time"] = _numbers(time, n, "time", "dates or numbers").codes()
        if sample_weight is not None:
            found["weights"] = _checked_weights(_numbers(sample_weight, n, "sample_weight", "numbers").values)
        rows = cls(target, **found)
        if rows.weights is not None and not rows.weights.all():
            rows = rows.take(np.flatnonzero(rows.weights))
            rows = attrs.evolve(rows, target=_checked_rest(rows.target.compacted()))
        if rows.groups is not None and rows.groups.min() == rows.groups.max():
            raise InputError("groups has a single label: with one group, no rows can be held out.")
        if rows.time is not None and rows.time.min() == rows.time.max():
            raise InputError("time is the same in every row, so no rows are apart in time.")
        return rows

    def __len__(self) -> int:
        return len(self.target.values)

    @property
    def are_related(self) -> bool:
        """Whether rows share a group or lie near in time, and so are not independent."""
        return self.groups is not None or self.time is not None

    @property
    def is_plain(self) -> bool:
        """Whether these are independent, equal rows with one target, as every estimator takes them to be."""
        return not self.are_related and self.weights is None and type(self.target) is Target

    def in_table(self, subset: np.ndarray) -> np.ndarray:
        """Where some of these rows lie in the user's table."""
        return subset if self.positions is None else self.positions[subset]

    def take(self, subset: np.ndarray) -> "Rows":
        fields = attrs.asdict(self, recurse=False).items()
        arrays = {name: each[subset] for name, each in fields if isinstance(each, np.ndarray)}
        arrays["positions"] = self.in_table(subset)
        if self.weights is not None:
            arrays["weights"] = weights.relative(arrays["weights"])
        return attrs.evolve(self, target=self.target.take(subset), whole=self.whole or self, **arrays)

    def with_class_weight(self, class_weight: Any) -> "Rows":
        if class_weight is None:
            return self
        own = weights.of_classes(class_weight, self.target, self.weights)
        return attrs.evolve(self, weights=weights.relative(own if self.weights is None else own * self.weights))

    def as_table(self) -> Table:
        """All that is known of the rows, as columns."""
        known = [(self.groups, True), (self.time, False), (self.weights, False)]
        columns = [*self.target.columns(), *(Column(each, is_text) for each, is_text in known if each is not None)]
        if len(columns) == 1:
            return columns[0].as_table()
        return Table(np.array([each.values for each in columns]).T, np.array([each.categorical for each in columns]))

    @functools.cached_property
    def order(self) -> np.ndarray:
        """The rows, sorted by `places`."""
        assert self.places is not None
        if self.places.max() >= len(self):
            return np.argsort(self.places)
        order = np.empty(len(self), np.intp)
        order[self.places] = np.arange(len(self))
        return order

    @functools.cached_property
    def shuffled(self) -> np.ndarray:
        """The rows in an order that follows from their contents, but has nothing to do with the target."""
        return np.random.default_rng(0).permutation(self.order)

    @functools.cached_property
    def strata(self) -> Target:
        """What folds and samples should balance. Classes are numbered as they come in `order`, not by their names."""
        target = Column(self.target.events * 1.0, True) if isinstance(self.target, Survival) else self.target
        if not target.categorical:
            return Target(target.values, False)
        in_order, ranked = target.values[self.order], np.empty(len(self))
        ranked[self.order] = np.cumsum(np.diff(in_order, prepend=in_order[0]) != 0)
        return Target(ranked, True)

    @functools.cached_property
    def ranked_groups(self) -> np.ndarray | None:
        """The groups, numbered from 0 by the mean place of their rows: by their targets, not by their names."""
        if self.groups is None:
            return None
        in_order, ranked = dense_ranks(self.groups)[self.order], np.empty(len(self), np.intp)
        _, first, sizes = np.unique(in_order, return_index=True, return_counts=True)
        ranked[self.order] = np.argsort(np.lexsort((first, np.bincount(in_order, np.arange(len(self))) / sizes)))[
            in_order
        ]
        return ranked

    def periods(self, size: float) -> np.ndarray:
        """Numbers from 0 for stretches of time with about this many rows. Rows of one time stay together."""
        assert self.time is not None
        return dense_ranks(min_ranks(self.time[None] * 1.0)[0][0] // size)

    @functools.cached_property
    def units(self) -> np.ndarray | None:
        """Numbers from 0 for the sets of rows that are independent of each other: groups, or stretches of time."""
        return self.ranked_groups if self.groups is not None or self.time is None else self.periods(len(self) ** 0.5)

    def fold_numbers(self, count: int) -> np.ndarray:
        """Each row's fold, of at most `count`, with no randomness. Rows, or groups, are dealt out in their order."""
        if self.ranked_groups is not None:
            return self.ranked_groups % count
        if self.time is not None:
            periods = self.periods(len(self) / count)
            return periods if periods.any() else (self.time == self.time.max()).astype(np.intp)
        folds = np.empty(len(self), np.intp)
        folds[self.order] = np.arange(len(self)) % count
        return folds

    def mean(self, values: np.ndarray) -> tuple[float, float]:
        """The weighted mean of a value per row, and its standard error, for which related rows count together."""
        total = len(values) if self.weights is None else self.weights.sum()
        mean = (values if self.weights is None else values * self.weights).sum() / total
        terms = values - mean if self.weights is None else (values - mean) * self.weights
        terms = terms if self.units is None else np.bincount(self.units, terms)
        return float(mean), math.sqrt(np.einsum("i,i", terms, terms) * len(terms) / max(1, len(terms) - 1)) / total

    def sample(self, most: int) -> "Rows":
        """About this many rows at most, evenly spread over the target. Heavier rows are more often among them."""
        if self.weights is None:
            return self.take(folds.thin(self.order, self.strata, most))
        return attrs.evolve(self.take(weights.drawn(self.order, weights.chances(self.weights, most), 0)), weights=None)

    def folds(self, cv: Any, seed: int | None, repeats: int = 1) -> list[Fold]:
        """(train, test) rows for a number of folds, a test share, a splitter or a list of such pairs."""
        if not isinstance(cv, numbers.Real):
            whole = self.whole or self  # the user's folds speak of the user's table
            given = folds.given(cv, whole.target, whole.groups)
            if self.positions is None:
                return given
            return [(self._among(train), self._among(test)) for train, test in given]
        if self.time is None or self.groups is not None:
            return folds.drawn(self.order, self.strata, self.groups, cv, seed, repeats)
        if repeats > 1:
            raise InputError("With time, the folds are fixed stretches of it, so repeats cannot apply.")
        if isinstance(cv, numbers.Integral):
            own = self.fold_numbers(int(cv))[self.shuffled]
            tests = [own == fold for fold in range(own.max() + 1)]
        else:
            start = np.sort(self.time)[min(round((1 - float(cv)) * len(self)), len(self) - 1)]
            tests = [self.time[self.shuffled] >= max(start, self.time[self.time > self.time.min()].min())]
        return [(self.shuffled[~test], self.shuffled[test]) for test in tests]

    def _among(self, positions: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(self.in_table(np.arange(len(self))), positions))


def _per_row(values: Any, n_rows: int, name: str, what: str) -> tuple[np.ndarray, Column]:
    """The entries as the user gave them, and as numbers."""
    shape = values.shape if is_frame(values) or hasattr(values, "shape") else np.asarray(values, object).shape
    if shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"{name} needs one {what} for each of the {n_rows} rows, but has {math.prod(shape)}.")
    labels, column = one_column(values)
    if (gaps := np.flatnonzero(np.isnan(column.values))).size:
        raise InputError(f"{name} is missing in {len(gaps)} row(s), the first being row {gaps[0]}. Fill or drop them.")
    if not isinstance(labels, np.ndarray):
        labels = np.array(labels.to_list()) if labels.implementation.is_pyarrow() else labels.to_numpy()
    return labels, column


def _numbers(values: Any, n_rows: int, name: str, kinds: str) -> Column:
    labels, column = _per_row(values, n_rows, name, "value")
    if column.categorical and name == "time" and isinstance(labels[0], str) and "-" in labels[0]:
        with contextlib.suppress(ValueError):  # dates written as 2024-01-31 can be read in only one way
            return one_column(labels.astype(str).astype("datetime64[us]"))[1]
    if column.categorical and labels.dtype != bool:
        raise InputError(f"{name} must hold {kinds}, not text such as {labels[0]!r}. Convert it first.")
    return column


def _checked_weights(values: np.ndarray) -> np.ndarray | None:
    if (wrong := np.flatnonzero((values < 0) | np.isinf(values))).size:
        raise InputError(f"sample_weight must be finite and not negative, but row {wrong[0]} has {values[wrong[0]]:g}.")
    if not values.any():
        raise InputError("sample_weight is zero in every row, so no row is left. It needs a non-zero number.")
    return weights.relative(values)


def _checked_rest(target: Target) -> Target:
    if isinstance(target, Survival):
        return checked_survival(target)
    if all(part.values.min() == part.values.max() for part in target.parts):
        raise InputError("y has only one class or value among the rows whose sample_weight is above zero.")
    return target
