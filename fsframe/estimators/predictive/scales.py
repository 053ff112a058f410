"""The scales at which related rows are compared. At each one, the observations are independent under luck.

- Plain rows have one scale: the rows themselves.
- Groups have two: each row against its own group, and the groups' means against each other.
- Time has one for each power of 8. Rows are compared within stretches of 8, then those stretches' means within
  stretches of 8 of them, and so on. Each stretch loses its level and its slope, so a drift shows at no scale.
"""

import attrs
import numpy as np

from fsframe.compiled.jit import kernel
from fsframe.estimators.predictive.encoding import Columns, encode
from fsframe.estimators.predictive.vectors import blank, filled
from fsframe.table import Table
from fsframe.table.rows import Rows

Array = np.ndarray
_STRETCH = 8  # long enough to keep 3/4 of the freedom, and so short that a random walk is nearly straight in it
_FEWEST_OBSERVATIONS = 12  # with fewer, not even a perfect match is surer than the best of ten columns by luck
_NOTHING_LEFT = 1e-8  # the share of a sum of squares that rounding leaves


@kernel
def _add_by_unit(lines: Array, factors: Array, units: Array, sums: Array) -> None:
    for k in range(len(lines)):
        for i in range(len(units)):
            sums[k, np.uint64(units[i])] += lines[k, i] * factors[i]


@kernel
def _subtract_by_unit(lines: Array, factors: Array, units: Array, sums: Array) -> None:
    for k in range(len(lines)):
        for i in range(len(units)):
            lines[k, i] -= sums[k, np.uint64(units[i])] * factors[i]


@attrs.frozen(eq=False)
class Effect:
    """One function of the rows in each of the `units`, such as its mean or its slope. The `factors` give its shape."""

    units: Array
    factors: Array
    count: int

    @classmethod
    def level(cls, units: Array) -> "Effect":
        """Its sums are the units' means, times the root of their sizes."""
        sizes = np.bincount(units)
        return cls(units, sizes[units] ** -0.5, len(sizes))

    @classmethod
    def slope(cls, units: Array, time: Array) -> "Effect":
        centred = time - (np.bincount(units, time) / np.bincount(units))[units]
        squares = np.bincount(units, centred**2)
        return cls(units, centred / np.sqrt(np.maximum(squares, 1e-6))[units], int(np.count_nonzero(squares > 1e-6)))

    def sums(self, lines: Array) -> Array:
        sums = np.zeros((len(lines), int(self.units.max()) + 1))
        _add_by_unit(lines, self.factors, self.units, sums)
        return sums

    def remove(self, lines: Array) -> None:
        _subtract_by_unit(lines, self.factors, self.units, self.sums(lines))

    def of_columns(self, columns: Columns) -> Table:
        """Each column's z, summed in this way. Listed entries give a sparse table, and leave out `zero_z`."""
        shape = int(self.units.max()) + 1, len(columns.lines)
        is_text = np.zeros(shape[1], bool)
        if len(columns.z):
            return Table((self.sums(columns.z)[columns.lines] * (columns.lines >= 0)[:, None]).T, is_text)
        from scipy.sparse import csc_array

        values = columns.entry_z * self.factors[columns.entry_rows]
        sums = csc_array((values, self.units[columns.entry_rows], columns.first_entries.copy()), shape)
        sums.sum_duplicates()
        return Table(sums, is_text)

    def share_of(self, columns: Columns) -> Array:
        """The share of each column's variance that this effect explains."""
        sums, of_ones = self.of_columns(columns).values, np.bincount(self.units, self.factors)
        cross = np.ravel((sums * of_ones[:, None]).sum(axis=0))
        at_zero = columns.zero_z.astype(np.float64)
        squares = np.ravel((sums * sums).sum(axis=0)) + 2 * at_zero * cross + at_zero**2 * (of_ones**2).sum()
        return squares / len(self.units)


@attrs.frozen(eq=False)
class Scale:
    """An observation is a row, or the mean over one of the `units`. Its `effects` are taken out, and not judged.

    `before` are taken out of the rows first. `sequence` lists the observations in time order, if there is one.
    `examples` hold one row of each unit, whose category stands for it. `groups` sum the rows of each group,
    at the scale that compares rows within them.
    """

    n: int
    effects: tuple[Effect, ...] = ()
    sequence: Array | None = None
    units: Effect | None = None
    examples: Array | None = None
    before: tuple[Effect, ...] = ()
    groups: Effect | None = None

    @property
    def is_plain(self) -> bool:
        return not self.effects and self.units is None

    @property
    def n_effects(self) -> int:
        return sum(effect.count for effect in self.effects)

    def centred(self, lines: Array) -> Array:
        """Lines of observations without the `effects`, in place. One that was nothing else becomes exactly zero."""
        if self.effects:
            squares = np.einsum("ki,ki->k", lines, lines)
            for effect in self.effects * (3 if len(self.effects) > 2 else 1):  # groups and time are not orthogonal
                effect.remove(lines)
            lines[np.einsum("ki,ki->k", lines, lines) < _NOTHING_LEFT * squares] = 0
        return lines

    def observed(self, lines: Array) -> Array:
        """Lines of rows, which are overwritten, as centred lines of observations."""
        for effect in self.before:
            effect.remove(lines)
        return self.centred(lines if self.units is None else filled(self.units.sums(lines)))

    def columns(self, of_rows: Columns, bins: int) -> Columns:
        if self.units is None:
            return of_rows
        assert self.examples is not None
        means, is_text = (
            self.units.of_columns(of_rows).values,
            (of_rows.n_bins == 0) & (np.diff(of_rows.first_cells) > 2),
        )
        if is_text.any():
            means = means.tolil() if hasattr(means, "tolil") else means
            for j in np.flatnonzero(is_text).tolist():
                means[:, [j]] = of_rows.dense(j, len(self.units.units))[1][self.examples, None]
        means = means.tocsc() if hasattr(means, "tocsc") else means
        means = means.astype(np.float32).astype(np.float64)  # so that means which differ only by rounding tie
        return encode(Table(means, is_text), np.arange(self.n), bins)

    def explained(self, columns: Columns) -> Array:
        """The share of each column's variance that is not judged. With groups and time, that of the groups."""
        effects = self.effects[:1] if len(self.effects) > 2 else self.effects
        return sum((effect.share_of(columns) for effect in effects), np.zeros(len(columns.lines)))

    def inflation(self, residuals: Array) -> float:
        """At most how much the residuals' likeness from one observation to the next widens a test's variance."""
        if self.sequence is None or not len(residuals):
            return 1.0
        lines = residuals[:, self.sequence]
        # Taking out a level and a slope makes neighbours in white noise a little unlike.
        likeness = float(np.clip((lines[:, 1:] * lines[:, :-1]).mean() + self.effects[-1].count * 2 / self.n, 0, 0.9))
        return (1 + likeness) / (1 - likeness)


def scales_of(rows: Rows) -> list[Scale]:
    """For rows that are in the estimator's order already."""
    n, groups, shuffled = len(rows), rows.ranked_groups, rows.shuffled if rows.are_related else np.empty(0, np.intp)

    def of_means(units: Array, before: tuple[Effect, ...]) -> Scale:
        sizes = np.bincount(units)
        examples = np.empty(len(sizes), np.intp)
        examples[units[shuffled]] = shuffled
        return Scale(len(sizes), (), None, Effect(units, 1 / sizes[units], len(sizes)), examples, before)

    def stretches(units: Array, time: Array) -> tuple[Effect, ...]:
        return Effect.level(units), Effect.slope(units, time)

    by_group = () if groups is None else (Effect.level(groups),)
    by_time, sequence, coarser = tuple[Effect, ...](), None, []
    if rows.time is not None:
        units = rows.periods(_STRETCH)
        by_time = stretches(units, rows.time * 1.0)
        keys = (rows.time[shuffled],) if groups is None else (rows.time[shuffled], groups[shuffled])
        sequence = shuffled[np.lexsort(keys)]
        while (count := int(units.max()) + 1) >= 2 * _FEWEST_OBSERVATIONS:
            steps = np.arange(count)
            effects = stretches(steps // _STRETCH, steps * 1.0)
            coarser.append(attrs.evolve(of_means(units, by_group), effects=effects, sequence=steps))
            units = units // _STRETCH
    if groups is not None and groups.max() + 1 >= _FEWEST_OBSERVATIONS:
        coarser.append(of_means(groups, (Effect.level(rows.periods(n**0.5)),) if by_time else ()))
    sums = None if groups is None else Effect(groups, np.ones(n), int(groups.max()) + 1)
    of_rows = Scale(n, by_group + by_time, sequence, groups=sums)
    # Where the target is the same all through a group, the residuals there hold only the models' own errors.
    targets = blank(len(columns := rows.target.columns()), n)
    targets[:, :n] = [column.codes() for column in columns] if coarser else 0
    return coarser if coarser and not of_rows.centred(targets).any() else [of_rows, *coarser]
