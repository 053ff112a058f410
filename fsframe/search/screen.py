"""Finds the winners that would waste a pick: constants, copies of a pick, and row numbers."""

import functools
import hashlib

import numpy as np

from fsframe.information import Information
from fsframe.table import Column, Target

_FEW_LEVELS = 20


class _Profile:
    """What the tests need of a column, worked out when first asked. It is kept for every pick, so it is small."""

    def __init__(self, info: Information, position: int) -> None:
        self._column = functools.partial(info.column, position)
        self.categorical, self.n_rows = self._column().categorical, len(info.target.values)

    @functools.cached_property
    def ranks(self) -> np.ndarray:
        """Mid-ranks in [-1/2, 1/2], centred on zero unless there are gaps."""
        return ((self._column().ranks() - (self.n_rows - 1) / 2) / self.n_rows).astype(np.float32)

    @functools.cached_property
    def spread(self) -> float:
        """The standard deviation of the ranks, or NaN if there are gaps."""
        return _mean_product(self.ranks, self.ranks) ** 0.5

    @functools.cached_property
    def is_measurement(self) -> bool:
        """Numbers with many values, which most columns show in their first rows."""
        return not self.categorical and len(np.unique(self._column().values[: 3 * _FEW_LEVELS])) > _FEW_LEVELS

    @functools.cached_property
    def partition(self) -> tuple[int, bytes]:
        """The level count, and a digest that is the same for every relabelling."""
        column = self._column()
        values = column.values
        many = max(_FEW_LEVELS, len(values) // 10)
        if not self.categorical and len(np.unique(values[: 2 * many])) > many:
            return len(values), b""
        codes = column.codes()
        last_row = np.empty(codes.max() + 1, np.int32)
        last_row[codes] = np.arange(len(codes))
        return len(last_row), hashlib.sha1(last_row[codes], usedforsecurity=False).digest()


def _relabels(a: _Profile, b: _Profile) -> bool:
    """Measurements all differ from row to row, which does not make them relabellings of one another."""
    if a.is_measurement and not b.categorical:
        return False
    n = a.n_rows
    most = [_FEW_LEVELS, max(_FEW_LEVELS, n // 10), n][a.categorical + b.categorical]
    levels = a.partition[0]
    return levels <= most and (levels <= n / 2 or most == n) and a.partition == b.partition


def _mean_product(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.einsum("i,i", x, y, dtype=np.float64)) / len(x)


def _rank_correlation(a: _Profile, b: _Profile) -> float:
    if a.spread > 0 and b.spread > 0:
        return _mean_product(a.ranks, b.ranks) / (a.spread * b.spread)
    in_a, in_b = ~np.isnan(a.ranks), ~np.isnan(b.ranks)
    both = in_a & in_b
    if both.sum() < max(3, (in_a | in_b).sum() / 2):  # their gaps set them apart
        return 0.0
    x, y = (each.ranks[both] - each.ranks[both].mean(dtype=np.float64) for each in (a, b))
    spreads = (_mean_product(x, x) * _mean_product(y, y)) ** 0.5
    return _mean_product(x, y) / spreads if spreads > 1e-12 else 0.0


def _may_be_row_number(column: Column, target: Target) -> bool:
    """False for a column that no added row can make a row number."""
    head = column.values[:1000]
    is_whole = target.categorical and not column.categorical and (head == np.floor(head)).all()
    return bool(is_whole and len(np.unique(head)) == len(head))


def _is_row_number(values: np.ndarray, target: Target) -> bool:
    if not np.isfinite(values).all() or np.ptp(values) >= 2 * len(values) or (values != np.floor(values)).any():
        return False
    order = np.argsort(values)
    runs = 1 + np.count_nonzero(np.diff(target.values[order]))
    return bool(np.diff(values[order]).all() and runs == np.count_nonzero(np.bincount(target.codes())))


def _safe_growth(a: _Profile, b: _Profile, correlation: float, threshold: float) -> float:
    """The share of added rows that cannot make copies of two columns that are none now."""
    n = a.n_rows
    if n < 2 * _FEW_LEVELS or (a.partition == b.partition and a.partition[1]):
        return 0.0
    if a.categorical or b.categorical:
        return np.inf if min(a.partition[0], b.partition[0]) <= n // 10 else 0.0
    if not (a.spread > 0 and b.spread > 0):
        return 0.0
    # With ranks in [0, 1], a share e of new rows moves a column by at most sqrt(e (1 + e)) / 2.
    turn = (np.arccos(correlation) - np.arccos(threshold)) / 2
    move = np.sin(turn) * min(a.spread, b.spread)
    return float(2 * move**2)


class Screen:
    """`cleared` says up to how many rows a column is known to pass, alone or beside a pick."""

    def __init__(self, info: Information, threshold: float | None) -> None:
        self._info, self._threshold = info, threshold
        self._cleared = info.memory.cleared if info.memory and info.rows is None else {}
        self._profiles: dict[int, _Profile] = {}

    def _profile(self, position: int) -> _Profile:
        if position not in self._profiles:
            self._profiles = {pick: self._profiles[pick] for pick in self._info.picks if pick in self._profiles}
            self._profiles[position] = _Profile(self._info, position)
        return self._profiles[position]

    def objection(self, position: int) -> str | None:
        """Why this column should be passed over, or None."""
        n = len(self._info.target.values)
        for other in [position, *(self._info.picks if self._threshold is not None else ())]:
            if self._cleared.get((position, other), 0) < n:
                why, growth = self._alone(position) if other == position else self._beside(position, other)
                if why:
                    return why
                self._cleared[position, other] = n * (1 + growth)
        return None

    def _alone(self, position: int) -> tuple[str | None, float]:
        column, target = self._info.column(position), self._info.target
        if (np.isnan(column.values) if np.isnan(column.values[0]) else column.values == column.values[0]).all():
            return "constant", 0
        if self._threshold is None or not _may_be_row_number(column, target):
            return None, np.inf
        return "row number" if _is_row_number(column.values, target) else None, 0

    def _beside(self, position: int, pick: int) -> tuple[str | None, float]:
        other = self._profile(pick)
        own, name, threshold = self._profile(position), self._info.store.names[pick], self._threshold or 0.0
        if _relabels(own, other):
            return f"relabelling of {name}", 0
        correlation = 0.0
        if not (own.categorical or other.categorical):
            correlation = abs(_rank_correlation(own, other))
            if correlation >= threshold - 1e-6:
                return f"near-copy of {name} (rank correlation {correlation:.3f})", 0
        return None, _safe_growth(own, other, correlation, threshold) if self._info.memory else 0
