"""Nearest neighbours, as a model that any scikit-learn scorer takes."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, kernel

_LANES = 32  # test rows that meet each training row together
_MOST_SCANNED = 10_000  # training rows. Up to here a scan of all pairs beats a tree, except in two or three columns


class _Neighbours(BaseEstimator):
    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, X: np.ndarray, y: np.ndarray) -> Any:
        self.rows_, self.y_ = X, y
        return self

    def _nearest_labels(self, X: np.ndarray) -> np.ndarray:
        return self.y_[nearest(self.rows_, X, min(self.k, len(self.rows_)))]


class Vote(ClassifierMixin, _Neighbours):
    @property
    def classes_(self) -> np.ndarray:
        return np.unique(self.y_)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return (self._nearest_labels(X)[:, :, None] == self.classes_).mean(axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Mean(RegressorMixin, _Neighbours):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._nearest_labels(X).mean(axis=1)


def nearest(train: np.ndarray, test: np.ndarray, k: int) -> np.ndarray:
    """For each test row, the positions of the k nearest training rows."""
    if len(train) > _MOST_SCANNED:
        from scipy.spatial import KDTree

        return KDTree(train).query(test, range(1, k + 1))[1]
    train, found = np.ascontiguousarray(train), np.zeros((len(test) + _LANES, k), np.intp)
    tile, distances = simd.aligned((test.shape[1], _LANES), np.float64), simd.aligned((k + 1, _LANES), np.float64)
    for start in range(0, len(test), _LANES):
        rows = test[start : start + _LANES]
        tile[:, : len(rows)], distances[:] = rows.T, np.inf
        _scan(train, tile, distances, found[start : start + _LANES])
    return found[: len(test)]


@kernel
def _scan(train: np.ndarray, tile: np.ndarray, distances: np.ndarray, found: np.ndarray) -> None:
    """`distances` has a line for each place among the nearest, and a last one as scratch."""
    k = found.shape[1]
    for row in range(len(train)):
        worst = simd.load(distances, (k - 1, 0), _LANES)
        total = simd.full_like(worst, 0)
        for j in range(len(tile)):
            step = simd.load(tile, (j, 0), _LANES) - train[row, j]
            total = total + step * step
        if simd.count(total < worst):
            simd.store(distances, (k, 0), total)
            _insert(row, distances, found)


@helper
def _insert(row: int, distances: np.ndarray, found: np.ndarray) -> None:
    k = found.shape[1]
    for lane in range(_LANES):
        distance, place = distances[k, lane], k - 1
        if distance < distances[place, lane]:
            while place and distance < distances[place - 1, lane]:
                distances[place, lane], found[lane, place] = distances[place - 1, lane], found[lane, place - 1]
                place -= 1
            distances[place, lane], found[lane, place] = distance, row
