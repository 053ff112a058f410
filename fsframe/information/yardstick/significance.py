"""Tests of whether a column beats chance. Each gives a normal score: 0 is typical of noise, 3 is rare."""

import statistics
from typing import Any

import numpy as np

from fsframe.table import Column
from fsframe.table.scaling import joint_codes

_FEWEST_ROWS = 10  # rarer levels are pooled, which keeps the G-test near its limiting law


def _normal_score(chi_square: Any, freedom: float) -> Any:
    """Wilson and Hilferty's cube root."""
    return (np.cbrt(chi_square / freedom) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))


def tail_score(value: float, null: np.ndarray) -> float:
    """Against a chi-square law with the null sample's mean, spread and skew. Few samples understate skew."""
    if (spread := null.std(ddof=1)) < 1e-7:
        return 0.0
    skew = max(float((((null - null.mean()) / spread) ** 3).mean()), 0.0) + 1.5 * np.sqrt(6 / len(null))
    freedom = 8 / skew**2
    return _normal_score(freedom + (value - null.mean()) / spread * np.sqrt(2 * freedom), freedom)


def trend_scores(ranks: np.ndarray, target: np.ndarray, is_classes: bool) -> np.ndarray:
    """The variance of each row of `ranks` that the target explains, by Bartlett's test. Classes lie in runs."""
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    if is_classes:
        starts = np.flatnonzero(np.diff(target, prepend=-np.inf))
        explained = (np.add.reduceat(centred, starts, axis=1) ** 2 / np.diff(starts, append=len(target))).sum(axis=1)
    else:
        along = target - target.mean()
        explained = (centred * along).sum(axis=1) ** 2 / max((along**2).sum(), 1e-9)
    share = np.minimum(explained / np.maximum((centred**2).sum(axis=1), 1e-9), 1 - 1e-9)
    freedom = max(1, len(starts) - 1) if is_classes else 1
    return _normal_score(-max(1, len(target) - 2 - freedom / 2) * np.log1p(-share), freedom)


def bar(false_alarms: float, n_columns: int, n_real: int = 1) -> float:
    """The score that is too high for luck among so many columns, of which some are known to be real."""
    return -statistics.NormalDist().inv_cdf(false_alarms * max(1, n_real) / n_columns)


def count_real(scores: np.ndarray, false_share: float) -> int:
    """How many scores pass Benjamini and Hochberg's rule."""
    ahead = np.sort(scores[scores > bar(false_share, 1)])[::-1].tolist()
    return next((n for n in range(len(ahead), 0, -1) if ahead[n - 1] > bar(false_share, len(scores), n)), 0)


def _levels(column: Column) -> np.ndarray:
    n = len(column.values)
    if not column.categorical:
        bins = min(8, max(2, n // 25))
        column = Column(np.nan_to_num(np.floor(column.ranks() * bins / n), nan=bins), True)
    codes = column.codes()
    return Column(np.where(np.bincount(codes)[codes] < _FEWEST_ROWS, 0, codes + 1.0), True).codes()


def dependence_score(column: Column, target: Column) -> float:
    """The G-test of independence on all rows, with Williams's correction."""
    a, b = _levels(column), _levels(target)
    n, of_a, of_b = len(a), np.bincount(a), np.bincount(b)
    if not (freedom := (len(of_a) - 1) * (len(of_b) - 1)):
        return 0.0
    cells = np.bincount(joint_codes(a, b))
    g = 2 * (sum(sign * (m * np.log(m)).sum() for sign, m in [(1, cells), (-1, of_a), (-1, of_b)]) + n * np.log(n))
    williams = 1 + ((n / of_a).sum() - 1) * ((n / of_b).sum() - 1) / (6 * n * freedom)
    return _normal_score(g / williams, freedom)
