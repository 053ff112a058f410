"""Naive Bayes for mixed columns. Each column's evidence is found once per split, and subsets add it up."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from fsframe.evaluators.encoding import scaled
from fsframe.evaluators.split import Split
from fsframe.table import Column


class Posterior(ClassifierMixin, BaseEstimator):
    """Predicts from rows of log-likelihoods, one per class, so that any scikit-learn scorer applies."""

    def fit(self, X: None, y: np.ndarray, sample_weight: np.ndarray | None = None) -> "Posterior":
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        totals = np.bincount(self.labels_, weights)
        # A class's share of the weight is its prior. Within it, the weights add up to its rows, which smoothing counts.
        self.log_prior_, self.weights_ = np.log(totals), weights * (np.bincount(self.labels_) / totals)[self.labels_]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[(X + self.log_prior_).argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return softmax(X + self.log_prior_, axis=1)


def fit(split: Split, columns: Sequence[int]) -> tuple[Posterior, np.ndarray]:
    model = split.once("posterior", lambda: Posterior().fit(None, split.labels_train, split.weights_train))

    def evidence(position: int) -> np.ndarray:
        return split.once(("bayes", position), lambda: _evidence(split.column(position), model.labels_, model.weights_))

    return model, functools.reduce(np.add, map(evidence, columns))


def _evidence(column: Column, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """log P(value | class), test rows by classes."""
    n_train, gaps = len(labels), np.isnan(column.values)
    if column.categorical or len(np.unique(column.values[:n_train][~gaps[:n_train]])) <= 2:
        return _counted(column.codes(), labels, weights)
    evidence = np.nan_to_num(_gaussian(scaled(column.values, n_train, "std"), labels, weights))
    return evidence + _counted(gaps.astype(np.intp), labels, weights) if gaps[:n_train].any() else evidence


def _counted(codes: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    train, test = codes[: len(labels)], codes[len(labels) :]
    counts = np.zeros((codes.max() + 1, labels.max() + 1))
    np.add.at(counts, (train, labels), weights)
    seen = counts.sum(axis=1) > 0
    # A level that training never saw says nothing; smoothing would have it favour the rarest class.
    return np.log((counts[test] + 1) / (counts.sum(axis=0) + seen.sum())) * seen[test, None]


def _gaussian(values: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    train, test = values[: len(labels)], values[len(labels) :]
    n_classes, observed = labels.max() + 1, ~np.isnan(train)
    train, labels, weights = train[observed], labels[observed], weights[observed]
    counts = np.bincount(labels, weights, n_classes)
    means = np.bincount(labels, weights * train, n_classes) / np.maximum(counts, 1e-300)
    variances = np.bincount(labels, weights * (train - means[labels]) ** 2, n_classes) / np.maximum(counts, 1e-300)
    # A class without spread borrows one row's worth of the column's, which is 1.
    variances = np.where(variances > 1e-20, variances + 1e-9, 1 / (counts + 1))
    return -0.5 * (np.log(variances) + (test[:, None] - means) ** 2 / variances)
