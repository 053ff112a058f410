"""How well a fitted model does on a split's test rows, and what that measure is called."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsframe.evaluators.split import Split
from fsframe.evaluators.weights import drawn, takes_sample_weight
from fsframe.table import Target
from fsframe.table.targets import Survival

Scoring = str | Callable[..., float] | None

_DEFAULTS = {"classification": "ROC AUC", "regression": "R²", "survival": "concordance"}
_IN_WORDS = {"roc_auc": "ROC AUC", "r2": "R²", "balanced_accuracy": "balanced accuracy"}


def metric_name(scoring: Scoring, target: Target) -> str:
    if scoring is None:
        name = " and ".join(sorted({_DEFAULTS[part.task] for part in target.parts}))
    elif isinstance(scoring, str):
        name = _IN_WORDS.get(scoring, scoring)
    else:
        name = getattr(getattr(scoring, "_score_func", scoring), "__name__", "a custom score")
    return f"mean {name}" if len(target.parts) > 1 else name


def measure(scoring: Scoring, model: Any, test: np.ndarray, split: Split) -> float:
    """Larger is better. The common scores are worked out here, since a scorer costs more than a small fit."""
    target, labels, weights = split.target, split.labels_test, split.weights_test
    if isinstance(target, Survival):
        from fsframe.evaluators.concordance import concordance

        own = target.take(split.test)
        return concordance(np.ravel(model.predict(test)), own.values, own.events, weights)
    if target.categorical and scoring is None:
        return _mean_auc(model, test, split)
    if target.categorical and scoring == "accuracy":
        return float(np.average(model.predict(test) == labels, weights=weights))
    from sklearn.metrics import get_scorer

    scorer = get_scorer(scoring or "r2")
    if weights is None:
        return float(scorer(model, test, labels))
    if takes_sample_weight(scorer):
        return float(scorer(model, test, labels, sample_weight=weights))
    rows = drawn(labels, weights)
    return float(scorer(model, test[rows], labels[rows]))


def _mean_auc(model: Any, test: np.ndarray, split: Split) -> float:
    """Each class of the test rows against the others. One that the model never saw scores as a guess."""
    from fsframe.evaluators.concordance import roc_auc

    present, known = np.unique(split.labels_test), np.unique(split.labels_train)
    if len(present) < 2:
        return np.nan
    by_class = dict(zip(known.tolist(), _class_scores(model, test, known).T, strict=True))
    if len(known) == 2 and np.array_equal(present, known):  # both have the same area
        present = present[1:]
    areas = [
        roc_auc(by_class[label], split.labels_test == label, split.weights_test) if label in by_class else 0.5
        for label in present.tolist()
    ]
    return float(np.mean(areas))


def _class_scores(model: Any, test: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Test rows by classes: larger where the model favours the class."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(test))
    if hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(test))
        if margins.ndim == 1:
            return np.column_stack([-margins, margins])
        if margins.shape[1] == len(classes) and getattr(model, "decision_function_shape", "ovr") == "ovr":
            return margins
    return np.ravel(model.predict(test))[:, None] == classes
