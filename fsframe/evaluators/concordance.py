"""The share of pairs of rows that a model puts in the right order: Harrell's C, of which ROC AUC is a case."""

import numpy as np

from fsframe.compiled.jit import helper, kernel


def concordance(risks: np.ndarray, times: np.ndarray, events: np.ndarray, weights: np.ndarray | None) -> float:
    """A pair counts if one row had its event while the other lasted, and tied risks count half. NaN without pairs."""
    order = np.lexsort((events, -times))
    ranks = np.unique(risks[order], return_inverse=True)[1] + 1
    is_new = np.append(True, (np.diff(times[order]) != 0) | (np.diff(events[order]) != 0))
    weights = np.ones(len(order)) if weights is None else weights[order]
    starts = np.append(np.flatnonzero(is_new), len(order))
    right, pairs = _count(ranks, events[order], weights, starts, np.zeros(len(order) + 1))
    return right / pairs if pairs else np.nan


def roc_auc(scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None) -> float:
    return concordance(scores, np.zeros(len(scores)), is_positive, weights)


@kernel
def _count(
    ranks: np.ndarray, events: np.ndarray, weights: np.ndarray, starts: np.ndarray, tree: np.ndarray
) -> tuple[float, float]:
    """Goes back in time, run by run of tied rows. A Fenwick tree holds the later rows' weights by their ranks."""
    right = pairs = later = 0.0
    for run in range(len(starts) - 1):
        for row in range(starts[run], starts[run + 1]):
            if events[row]:
                right += weights[row] * (_up_to(tree, ranks[row] - 1) + _up_to(tree, ranks[row])) / 2
                pairs += weights[row] * later
        for row in range(starts[run], starts[run + 1]):
            later, node = later + weights[row], ranks[row]
            while node < len(tree):
                tree[node] += weights[row]
                node += node & -node
    return right, pairs


@helper
def _up_to(tree: np.ndarray, node: int) -> float:
    total = 0.0
    while node > 0:
        total += tree[node]
        node -= node & -node
    return total
