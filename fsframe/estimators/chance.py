"""The chance correction of the histogram and neighborhood estimators.

g(c, m) is the mean of log(a / m) under shuffled labels, for a bin or ball of m rows of which a share the
class c. It is log(q) plus an excess, q being the class's share of the rows.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from fsframe.compiled.jit import kernel

_EXACT_BELOW = 8  # expected rows of the class in the bin


class Excess(NamedTuple):
    """excess(c, m) is table[starts[c] + m] for m < limits[c], and slopes[c] (1/m - 1/N) from there on."""

    table: np.ndarray
    starts: np.ndarray
    limits: np.ndarray
    slopes: np.ndarray

    def at(self, m: np.ndarray, n: int) -> np.ndarray:
        """The excess for each m, with the classes on the last axis."""
        exact = self.table.take(self.starts + np.minimum(m, self.limits - 1))
        return np.where(m < self.limits, exact, self.slopes * (1 / m - 1 / n))


def excess(sizes: np.ndarray, n: int, correction: bool) -> Excess:
    """For classes of these sizes among n rows. Classes of one size share their part of the table."""
    if not correction:
        nothing = np.zeros(len(sizes), np.int64)
        return Excess(np.zeros(1), nothing, nothing, np.zeros(len(sizes)))
    distinct, index = np.unique(sizes, return_inverse=True)
    limits = np.minimum(-(-_EXACT_BELOW * n // distinct), n + 1)
    starts = np.cumsum(limits) - limits
    table = np.zeros(limits.sum())
    _exact(distinct, starts, limits, n, logs(n), table)
    return Excess(table, starts[index], limits[index], (n - sizes) / (2.0 * sizes))


@kernel
def _exact(
    sizes: np.ndarray, starts: np.ndarray, limits: np.ndarray, n: int, log: np.ndarray, table: np.ndarray
) -> None:
    """a - 1 is hypergeometric. Each chance follows from the last by a ratio, and their sum normalises them."""
    for c in range(len(sizes)):
        marked, unmarked = sizes[c] - 1, n - sizes[c]
        for m in range(1, limits[c]):
            draws = m - 1
            chance, mass, total = 1.0, 0.0, 0.0
            for hits in range(max(0, draws - unmarked), min(draws, marked) + 1):
                mass, total = mass + chance, total + chance * log[hits + 1]
                chance *= (marked - hits) * (draws - hits) / ((hits + 1.0) * (unmarked - draws + hits + 1))
                if chance < 1e-14 * mass:
                    break
            table[starts[c] + m] = total / mass - log[m] - math.log(sizes[c] / n)


def logs(n: int) -> np.ndarray:
    """log 0 (as 0), log 1, ..., log n."""
    return _logs(_rounded_up(n))[: n + 1]


def n_log_n(n: int) -> np.ndarray:
    return _n_log_n(_rounded_up(n))[: n + 1]


def _rounded_up(n: int) -> int:
    """By up to an eighth, so that one table serves a table that grows, and the folds of one that is split."""
    return n | ((1 << max(0, n.bit_length() - 4)) - 1)


@functools.lru_cache(maxsize=2)
def _logs(n: int) -> np.ndarray:
    return np.log(np.maximum(np.arange(n + 1.0), 1))


@functools.lru_cache(maxsize=2)
def _n_log_n(n: int) -> np.ndarray:
    return np.arange(n + 1) * _logs(n)
