"""Stability of a selection over splits, and the Friedman test over tables."""

import collections
from collections.abc import Sequence

import numpy as np
from scipy import stats


def stability(subsets: Sequence[Sequence[int]], n_columns: int) -> tuple[float, float]:
    """Kuncheva's index, averaged over all pairs, and Nogueira's. They agree when sizes are equal.

    Kuncheva's is NaN for subsets of unequal sizes, and both are for one subset or for all the columns.
    """
    runs, sizes = len(subsets), [len(subset) for subset in subsets]
    if runs < 2 or not 0 < (size := sum(sizes) / runs) < n_columns:
        return np.nan, np.nan
    picked = np.array(list(collections.Counter(column for subset in subsets for column in subset).values()))
    shared = (picked * (picked - 1)).sum() / (runs * (runs - 1))
    kuncheva = (shared * n_columns - size**2) / (size * (n_columns - size))
    variance = (picked * (runs - picked)).sum() / (runs * (runs - 1))
    return kuncheva if len(set(sizes)) == 1 else np.nan, 1 - variance / (size * (1 - size / n_columns))


def friedman(scores: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
    """For scores of tables by methods: mean ranks (1 is best), and the test with its correction for ties."""
    n_tables, n_methods = scores.shape
    ranks = stats.rankdata(-scores.round(12), axis=1)
    centred = ranks - (n_methods + 1) / 2
    statistic = (n_methods - 1) * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1)
    nemenyi = stats.studentized_range.ppf(0.95, n_methods, np.inf) / np.sqrt(2)
    return ranks.mean(axis=0), {
        "statistic": statistic,
        "p_value": stats.chi2.sf(statistic, n_methods - 1),
        "critical_difference": nemenyi * np.sqrt(n_methods * (n_methods + 1) / (6 * n_tables)),
    }
