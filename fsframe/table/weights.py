"""How much each row matters. Only the ratios of weights count, never their scale."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from fsframe.base.errors import InputError, unknown
from fsframe.table.target import Target

_FEWEST_ROWS = 10  # nothing can be learnt from fewer, so so few rows never set the scale for all the others


def relative(weights: np.ndarray) -> np.ndarray | None:
    """With 1 as the largest, and None if all are equal. Rounded, so that another scale gives the very same."""
    mantissas, exponents = np.frexp(weights / weights.max())
    weights = np.ldexp(np.rint(mantissas * 2.0**40) / 2.0**40, exponents)
    return None if weights.min() == 1 else weights


def of_classes(class_weight: Any, target: Target, weights: np.ndarray | None) -> np.ndarray:
    """The weight of each row's class."""
    if target.task != "classification":
        raise InputError(f"class_weight needs classes, but the task is {target.task}. Use sample_weight.")
    labels = target.values.astype(np.intp)
    if not isinstance(class_weight, Mapping):
        sizes = np.bincount(labels)
        least = min(_FEWEST_ROWS, np.sort(sizes)[-2])
        return np.minimum(sizes / max(least, 1), 1)[labels] / np.bincount(labels, weights)[labels]
    # Keys in a TOML file are text, whatever the labels are.
    places = {str(label): i for i, label in enumerate(target.classes)} | {c: i for i, c in enumerate(target.classes)}
    by_class = np.ones(len(target.classes))
    for label, weight in class_weight.items():
        if label not in places:
            raise unknown("class in class_weight", label, target.classes)
        if not isinstance(weight, numbers.Real) or not 0 < float(weight) < np.inf:
            raise InputError(f"class_weight[{label!r}] must be a number above 0, not {weight!r}.")
        by_class[places[label]] = weight
    return by_class[labels]


def chances(weights: np.ndarray, most: float = np.inf) -> np.ndarray:
    """Each row's chance to be in an unweighted sample that stands for the weighted rows, of at most `most` rows."""
    count = min(_FEWEST_ROWS, len(weights))
    found = np.minimum(weights / np.partition(weights, -count)[-count], 1)
    return found * min(1.0, most / found.sum())


def drawn(order: np.ndarray, chance: np.ndarray, turn: float) -> np.ndarray:
    """Rows by their chances, without randomness: one is taken each time that their running sum passes a whole number.

    Samples whose `turn`, from 0 to 1, differs take turns through the rows.
    """
    passed = np.floor(np.cumsum(chance[order]) + (turn + 0.5**0.5 / 64) % 1)  # irrational, so that no sum ties
    return order[np.diff(passed, prepend=0) > 0]
