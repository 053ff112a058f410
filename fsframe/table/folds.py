"""Cuts rows into training and test parts: stratified, whole groups together, whatever the row order."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from fsframe.base.errors import InputError
from fsframe.table.target import Target

Fold = tuple[np.ndarray, np.ndarray]


def check_cv(cv: Any, setting: str) -> None:
    if isinstance(cv, numbers.Real):
        valid = int(cv) >= 2 if isinstance(cv, numbers.Integral) else 0 < float(cv) < 1
    else:
        valid = not isinstance(cv, str | bytes) and (hasattr(cv, "split") or isinstance(cv, list | tuple))
    if not valid:
        raise InputError(
            f"{setting} must be 2 or more folds, a test share between 0 and 1, a scikit-learn splitter "
            f"or a list of (train, test) rows, not {cv!r}."
        )


def drawn(
    order: np.ndarray, target: Target, groups: np.ndarray | None, cv: Any, seed: int | None, repeats: int
) -> list[Fold]:
    """(train, test) rows. Both come shuffled, so that a model that minds row order never sees the file's."""
    rng, folds = np.random.default_rng(seed), []
    for _ in range(repeats):
        rows = rng.permutation(order)
        place = _dealing_order(target.take(rows), None if groups is None else groups[rows])
        units = int(place.max()) + 1
        if units < 2:
            raise InputError("groups has a single label, so no rows can be held out.")
        if isinstance(cv, numbers.Integral):
            tests = [place % int(cv) == fold for fold in range(min(int(cv), units))]
        else:
            tests = [np.isin(place, _spread(units, min(max(round(float(cv) * units), 1), units - 1)))]
        folds += [(rows[~test], rows[test]) for test in tests]
    return folds


def thin(rows: np.ndarray, target: Target, most: int) -> np.ndarray:
    """About `most` of the rows, with the same class shares and at least one row of each class."""
    if len(rows) <= most:
        return rows
    values = target.values[rows]
    chosen = np.argsort(values, kind="stable")[_spread(len(rows), most)]
    if target.categorical:
        classes, first = np.unique(values, return_index=True)
        chosen = np.append(chosen, first[~np.isin(classes, values[chosen])])
    return rows[np.sort(chosen)]


def _spread(total: int, count: int) -> np.ndarray:
    return ((np.arange(count) + 0.5) * total / count).astype(np.intp)


def _dealing_order(target: Target, groups: np.ndarray | None) -> np.ndarray:
    """The place of each row's group in a deck sorted by class mix and size, to be dealt out in turn."""
    classes = target.values if target.categorical else np.zeros(len(target.values))
    if groups is None:
        return np.argsort(np.argsort(classes, kind="stable"))
    _, first, groups, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    mix = np.round(np.bincount(groups, classes) / sizes)
    # Sizes count only by their order of magnitude, which leaves each repeat room to differ.
    return np.argsort(np.lexsort((first, -np.round(np.log2(sizes)), mix)))[groups]


def given(cv: Any, target: Target, groups: np.ndarray | None) -> list[Fold]:
    rows = np.arange(len(target.values))
    try:
        pairs: Iterable[Any] = cv.split(rows[:, None], target.values, groups) if hasattr(cv, "split") else cv
        folds = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"cv cannot split these {len(rows)} rows: {error}") from error
    if not folds or not all(train.size and test.size for train, test in folds):
        raise InputError("cv must give at least one split, each with training rows and test rows.")
    if groups is not None and any(np.isin(groups[test], groups[train]).any() for train, test in folds):
        raise InputError("cv puts rows of one group on both sides. Use a number of folds, or a group splitter.")
    return folds
