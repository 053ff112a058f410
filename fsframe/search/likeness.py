"""Whether two columns say the same thing: as relabellings, or by their ranks."""

import functools
import hashlib
from collections.abc import Callable

import numpy as np

from fsframe.table import Column

_FEW_LEVELS = 20
GLANCE_ROWS = 1024
_MARGIN = 0.08  # over the ranks' spread, it is nine standard errors of a correlation on a glance's rows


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


def differ_at_a_glance(a: Profile, b: Profile, threshold: float) -> bool:
    """Whether scattered rows of a long table leave no doubt that the columns are not copies."""
    if not never_relabel(a, b):
        return False
    if a.categorical or b.categorical:
        return True
    correlation, spread = rank_correlation(a, b)
    return (threshold - correlation) * spread > _MARGIN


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
