"""The score test for a few columns together: what do they explain of the residuals beyond what their parts do?"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from fsframe.estimators.predictive import scores
from fsframe.estimators.predictive.encoding import Columns
from fsframe.estimators.predictive.scales import Effect, Scale
from fsframe.estimators.predictive.vectors import blank, orthonormal, products

Array = np.ndarray
_MOST_LEVELS = {2: 8, 3: 4}  # of a category, by the number of columns. The rarer ones are pooled
_OWN_SHARE = 1e-3  # of its variance, that a product must have beyond its parts. Near-copies' products have less


class Member(NamedTuple):
    """One column: its z, its cell for each row, and its functions of the cell."""

    z: Array
    codes: Array
    shapes: Array
    is_ordered: bool

    @classmethod
    def of(cls, columns: Columns, j: int, n: int) -> "Member":
        shapes = columns.shapes[columns.first_cells[j] : columns.first_cells[j + 1]].T.astype(np.float32)
        return cls(*columns.dense(j, n), shapes[shapes.any(axis=1)], bool(columns.n_bins[j]))

    def functions(self, most_levels: int, ones: Array) -> Array:
        n, size = len(self.codes), self.shapes.shape[1]
        if self.is_ordered:
            lines = blank(len(self.shapes), n)
            lines[:, :n] = self.shapes.take(self.codes, axis=1)
            return lines
        lines = blank(min(size, most_levels) - 1, n)
        lines[:, :n] = self.codes == np.arange(len(lines))[:, None]
        return orthonormal(lines, ones, n, _OWN_SHARE)


def _tensor(functions: tuple[Array, ...]) -> Array:
    lines = functions[0]
    for other in functions[1:]:
        lines = (lines[:, None] * other).reshape(-1, lines.shape[1])
    return lines


def joint_surprise(members: list[Member], residuals: Array, basis: Array, scale: Scale, inflation: float) -> float:
    """-log p of the best of some tests: the product of the trends, all products, and for two columns the contrast.

    `residuals` are orthonormal lines, and `basis` is that of the picks. Each group may have a slope of its own, so
    only products of differences within groups are judged by row. The whole products are judged by group.
    """

    def functions() -> list[Array]:
        """Made anew for each use, since centring overwrites them and a copy would be held throughout."""
        return [member.functions(_MOST_LEVELS[len(members)], basis[:1]) for member in members]

    within = [orthonormal(scale.centred(each), basis[:1], scale.n, _OWN_SHARE) for each in functions()]
    found = _products(members, within, residuals, basis[:1], scale, inflation, None)
    if scale.groups is not None:
        found += _products(members, functions(), residuals, basis[:1], scale, inflation, scale.groups)
    if len(members) == 2:
        found.append(_contrast(members, residuals, basis, scale, inflation))
    return max(0.0, max(found) - math.log(len(found)))


def _products(
    members: list[Member],
    functions: list[Array],
    residuals: Array,
    ones: Array,
    scale: Scale,
    inflation: float,
    groups: Effect | None,
) -> list[float]:
    n = scale.n
    if not len(residuals) or not all(map(len, functions)):
        return [0.0, 0.0]
    parts = [_tensor(some) for size in range(1, len(members)) for some in itertools.combinations(functions, size)]
    lower = np.vstack([ones, *parts, *(member.z for member in members)])
    lower = lower[: 1 + len(orthonormal(scale.centred(lower[1:]), ones, n, _OWN_SHARE))]  # both work in place
    left = residuals.copy()
    for member in members:  # or near-copies would pass the fine shape of one of them off as their product
        if np.bincount(member.codes).max() > 1 and member.is_ordered:
            Effect.level(member.codes.astype(np.intp)).remove(left)
    left = orthonormal(scale.centred(left), lower, n, _OWN_SHARE)
    lines = orthonormal(scale.centred(_tensor(tuple(functions))), lower, n, _OWN_SHARE)
    if not (k := len(left)) or not len(lines):
        return [0.0, 0.0]
    freedom = max(0, n - len(lower) - scale.n_effects - sum(m.shapes.shape[1] for m in members if m.is_ordered)) / n
    chi_squares = _chi_squares(lines, left, n, groups).sum(axis=1) * freedom / inflation
    count = n if groups is None else groups.count
    return [scores.surprise(chi_squares[:size].sum(), float(size * k), k, count) for size in (1, len(lines))]


def _chi_squares(lines: Array, residuals: Array, n: int, groups: Effect | None = None) -> Array:
    """[line, residual]. The variance is the largest of that under shuffling, by row and by group."""
    squares, variances = residuals**2, np.empty((len(lines), len(residuals)))
    for line, own in zip(lines, variances, strict=True):  # one by one, to save memory
        own[:] = np.maximum(products(line[None] ** 2, squares)[0], n)
    if groups:
        variances = np.maximum(variances, [(groups.sums(residuals * line) ** 2).sum(axis=1) for line in lines])
    return products(lines, residuals) ** 2 / variances


def _contrast(members: list[Member], residuals: Array, basis: Array, scale: Scale, inflation: float) -> float:
    """How much more each column shows beside the other than either shows alone, as a normal score.

    Taken as a difference of roots, the chance correlation of two strong columns cannot pass for a contrast.
    """
    n, k = scale.n, len(residuals)
    own = [orthonormal(scale.centred(member.z[None].copy()), basis, n, 1e-12) for member in members]
    if not k or not all(map(len, own)) or abs(products(*own)[0, 0]) < n / 2:  # below that, each shows most of it alone
        return 0.0
    beside = [orthonormal(own[i].copy(), own[1 - i], n, 1e-11) for i in range(2)]
    alone, together = ([_chi_squares(line, residuals, n).sum() ** 0.5 for line in lines] for lines in (own, beside))
    freedom = max(0, n - len(basis) - 2 - scale.n_effects) / n
    return scores.surprise(max(0.0, min(together) - max(alone)) ** 2 * freedom / inflation, float(k), k, n)
