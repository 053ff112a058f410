"""Finds the winners that would waste a pick: constants, copies of a pick, and row numbers."""

import functools
import hashlib
from collections.abc import Sequence

import numpy as np

from fsframe.table import Column, Target

_FEW_LEVELS = 20


class _Profile:
    """What the tests need of a column, worked out when first asked."""

    def __init__(self, column: Column) -> None:
        self.column = column

    @functools.cached_property
    def ranks(self) -> np.ndarray:
        return self.column.ranks()

    @functools.cached_property
    def unit_ranks(self) -> np.ndarray | None:
        """Ranks whose dot product is the correlation, for a column without gaps."""
        centred = self.ranks - (len(self.ranks) - 1) / 2
        length = np.sqrt(np.einsum("i,i", centred, centred))
        return (centred / length).astype(np.float32) if length > 0 else None

    @functools.cached_property
    def partition(self) -> tuple[int, bytes]:
        """The level count, and a digest that is the same for every relabelling."""
        values = self.column.values
        many = max(_FEW_LEVELS, len(values) // 10)
        if not self.column.categorical and len(np.unique(values[: 2 * many])) > many:
            return len(values), b""
        codes = self.column.codes()
        last_row = np.empty(codes.max() + 1, np.int32)
        last_row[codes] = np.arange(len(codes))
        return len(last_row), hashlib.sha1(last_row[codes], usedforsecurity=False).digest()


def _relabels(a: _Profile, b: _Profile) -> bool:
    """Measurements all differ from row to row, which does not make them relabellings of one another."""
    n = len(a.column.values)
    most = [_FEW_LEVELS, max(_FEW_LEVELS, n // 10), n][a.column.categorical + b.column.categorical]
    levels = a.partition[0]
    return levels <= most and (levels <= n / 2 or most == n) and a.partition == b.partition


def _rank_correlation(a: _Profile, b: _Profile) -> float:
    if a.unit_ranks is not None and b.unit_ranks is not None:
        return float(np.einsum("i,i", a.unit_ranks, b.unit_ranks, dtype=np.float64))
    in_a, in_b = ~np.isnan(a.ranks), ~np.isnan(b.ranks)
    both = in_a & in_b
    if both.sum() < max(3, (in_a | in_b).sum() / 2):  # their gaps set them apart
        return 0.0
    x, y = (each.ranks[both] - each.ranks[both].mean() for each in (a, b))
    length = np.sqrt((x * x).sum() * (y * y).sum())
    return float((x * y).sum() / length) if length else 0.0


def _is_row_number(column: Column, target: Target) -> bool:
    values = column.values
    if (
        column.categorical
        or not target.categorical
        or not len(values) - 1 <= np.ptp(values) < 2 * len(values)
    ):
        return False
    if (values != np.floor(values)).any():
        return False
    order = np.argsort(values)
    runs = 1 + np.count_nonzero(np.diff(target.values[order]))
    return bool(np.diff(values[order]).all() and runs == np.count_nonzero(np.bincount(target.codes())))


class Screen:
    def __init__(self, target: Target, threshold: float | None, names: Sequence[str]) -> None:
        self._target, self._threshold, self._names = target, threshold, names
        self._picks: dict[int, _Profile] = {}
        self._latest: _Profile | None = None

    def _profile(self, column: Column) -> _Profile:
        if self._latest is None or self._latest.column is not column:
            self._latest = _Profile(column)
        return self._latest

    def picked(self, position: int, column: Column) -> None:
        if self._threshold is not None:
            self._picks[position] = self._profile(column)

    def objection(self, column: Column) -> str | None:
        """Why this column should be passed over, or None."""
        values = column.values
        if (np.isnan(values) if np.isnan(values[0]) else values == values[0]).all():
            return "constant"
        if self._threshold is None:
            return None
        with np.errstate(invalid="ignore"):
            if _is_row_number(column, self._target):
                return "row number"
        own = self._profile(column)
        for position, pick in self._picks.items():
            if _relabels(own, pick):
                return f"relabelling of {self._names[position]}"
            if not (column.categorical or pick.column.categorical):
                correlation = abs(_rank_correlation(own, pick))
                if correlation >= self._threshold - 1e-6:
                    return f"near-copy of {self._names[position]} (rank correlation {correlation:.3f})"
        return None
