"""Scores that differ only by rounding are equal, and among equals the earlier wins."""

from typing import Any

import numpy as np

from fsframe.table.scaling import min_ranks


def rounded(scores: Any) -> np.ndarray:
    """Scores on a grid of 2**-32, so that those that differ only by rounding are equal."""
    return np.rint(scores * 2.0**32)


def _falling_order(keys: np.ndarray) -> np.ndarray:
    """Among equals the earlier wins. On many keys, two plain sorts are quicker than one stable one."""
    if (n := len(keys)) < 2000:
        return np.argsort(-keys, kind="stable")
    return np.sort(min_ranks(-keys[None])[0][0] * np.int64(n) + np.arange(n)) % n


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` highest scores are, best first. Among equals the earlier wins."""
    keys = rounded(scores)
    if count == 1:
        return keys.argmax(axis=0, keepdims=True)
    ahead = np.arange(len(keys))
    if count < len(keys):
        ahead = np.flatnonzero(keys >= np.partition(keys, -count)[-count])
    return ahead[_falling_order(keys[ahead])[:count]]
