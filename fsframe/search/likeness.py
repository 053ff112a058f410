"""Whether two columns say the same thing: as relabellings, or by their ranks."""

import collections
import functools
import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from fsframe.table import Column

_FEW_LEVELS = 20
GLANCE_ROWS = 1024
MARGIN = 0.08  # over the ranks' spread, it is nine standard errors of a correlation on a glance's rows


class Profile:
    """What the tests need of a column, worked out when first asked. It is kept for every pick, so it is small."""

    def __init__(self, read: Callable[[], Column]) -> None:
        self.read, column = read, read()
        self.categorical, self.n_rows = column.categorical, len(column.values)

    @functools.cached_property
    def ranks(self) -> np.ndarray:
        """Mid-ranks in [-1/2, 1/2], centred on zero unless there are gaps."""
        return ((self.read().ranks() - (self.n_rows - 1) / 2) / self.n_rows).astype(np.float32)

    @functools.cached_property
    def spread(self) -> float:
        """The standard deviation of the ranks, or NaN if there are gaps."""
        return _mean_product(self.ranks, self.ranks) ** 0.5

    @functools.cached_property
    def is_measurement(self) -> bool:
        """Numbers with many values, which most columns show in their first rows."""
        return not self.categorical and len(np.unique(self.read().values[: 3 * _FEW_LEVELS])) > _FEW_LEVELS

    @functools.cached_property
    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's level, and each level's count."""
        codes = self.read().codes()
        return codes, np.bincount(codes)

    @functools.cached_property
    def partition(self) -> tuple[int, bytes]:
        """The level count, and a digest that is the same for every relabelling."""
        codes = self.read().codes()
        last_row = np.empty(codes.max() + 1, np.int32)
        last_row[codes] = np.arange(len(codes))
        return len(last_row), hashlib.sha1(last_row[codes], usedforsecurity=False).digest()


def never_relabel(a: Profile, b: Profile) -> bool:
    """Whether these rows rule out a relabelling, whatever rows are added to them."""
    if not (a.categorical or b.categorical) and (a.is_measurement or b.is_measurement):
        return True  # measurements all differ from row to row, which does not make them relabellings
    return a.partition != b.partition


def relabels(a: Profile, b: Profile) -> bool:
    if never_relabel(a, b):
        return False
    n, levels = a.n_rows, a.partition[0]
    most = [_FEW_LEVELS, max(_FEW_LEVELS, n // 10), n][a.categorical + b.categorical]
    return levels <= most and (levels <= n / 2 or most == n)


def _mean_product(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.einsum("i,i", x, y, dtype=np.float64)) / len(x)


def rank_correlation(a: Profile, b: Profile) -> tuple[float, float]:
    """Its size, and the lesser spread of ranks behind it, scaled down by the rows that gaps leave out."""
    if a.spread > 0 and b.spread > 0:
        return abs(_mean_product(a.ranks, b.ranks)) / (a.spread * b.spread), min(a.spread, b.spread)
    in_a, in_b = ~np.isnan(a.ranks), ~np.isnan(b.ranks)
    both = in_a & in_b
    if both.sum() < max(3, (in_a | in_b).sum() / 2):  # their gaps set them apart
        return 0.0, 0.0
    x, y = (each.ranks[both] - each.ranks[both].mean(dtype=np.float64) for each in (a, b))
    low, high = sorted(_mean_product(each, each) ** 0.5 for each in (x, y))
    return (abs(_mean_product(x, y)) / (low * high), low * both.mean() ** 0.5) if low * high > 1e-12 else (0.0, 0.0)


def correlation_ratio(a: Profile, b: Profile) -> float:
    """How closely a text column's levels fix a numeric column's ranks, less what as many levels would by chance."""
    (codes, sizes), numbers = (a.levels, b) if a.categorical else (b.levels, a)
    if not 2 < len(sizes) <= len(codes) / 2:
        return 0.0
    ranks = numbers.ranks if numbers.spread > 0 else np.nan_to_num(numbers.ranks, nan=-1.0)
    sums, squares = np.bincount(codes, ranks), _mean_product(ranks, ranks) * len(codes)
    within, whole = squares - (sums**2 / sizes).sum(), squares - sums.sum() ** 2 / len(codes)
    return max(0.0, 1 - within / whole * (len(codes) - 1) / (len(codes) - len(sizes))) ** 0.5 if whole > 1e-9 else 0.0


def differ_at_a_glance(a: Profile, b: Profile, threshold: float) -> bool:
    """Whether scattered rows of a long table leave no doubt that the columns are not copies."""
    if not never_relabel(a, b):
        return False
    if a.categorical or b.categorical:
        return True
    correlation, spread = rank_correlation(a, b)
    return (threshold - correlation) * spread > MARGIN


class Picked:
    """The picks' profiles side by side, so that one product clears a column of most of them."""

    def __init__(self, threshold: float, is_glance: bool) -> None:
        self._threshold, self._is_glance, self.count = threshold, is_glance, 0
        self._ranks, self._spreads = np.empty((0, 0), np.float32), np.empty(0)
        self._by_partition: dict[Any, list[int]] = collections.defaultdict(list)

    def add(self, pick: Profile) -> None:
        if self.count == len(self._ranks):
            self._ranks = np.resize(self._ranks, (2 * self.count + 8, pick.n_rows))
            self._spreads = np.resize(self._spreads, len(self._ranks))
        self._ranks[self.count], self._spreads[self.count] = (0, 1) if pick.categorical else (pick.ranks, pick.spread)
        self._by_partition[None if pick.is_measurement else pick.partition].append(self.count)
        self.count += 1

    def suspects(self, own: Profile) -> list[int]:
        """The places of the picks that the column may copy."""
        alike = self._by_partition
        if own.is_measurement:  # it can only relabel text with as many levels
            found = [i for key, places in alike.items() if key and key[0] > _FEW_LEVELS for i in places]
        else:
            found = alike.get(own.partition, []) + (alike.get(None, []) if own.partition[0] > _FEW_LEVELS else [])
        if not own.categorical and self.count:
            spreads = self._spreads[: self.count]
            products = np.abs(np.einsum("ij,j", self._ranks[: self.count], own.ranks)) / own.n_rows
            margin = MARGIN / np.maximum(np.minimum(spreads, own.spread), 1e-9) if self._is_glance else 1e-3
            is_clear = products < (self._threshold - margin) * spreads * own.spread  # false where there are gaps
            found = found + np.flatnonzero(~is_clear).tolist()
        return sorted(set(found))


def safe_growth(a: Profile, b: Profile, correlation: float, threshold: float) -> float:
    """The share of added rows that cannot make copies of two columns that are none now."""
    if not never_relabel(a, b):
        return 0.0
    if a.categorical or b.categorical:
        return np.inf
    if not (a.spread > 0 and b.spread > 0):
        return 0.0
    # With ranks in [0, 1], a share e of new rows moves a column by at most sqrt(e (1 + e)) / 2.
    turn = (np.arccos(correlation) - np.arccos(threshold)) / 2
    move = np.sin(turn) * min(a.spread, b.spread)
    return float(2 * move**2)
