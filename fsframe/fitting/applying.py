"""Applies a selection to a later table."""

import collections
from typing import Any

import numpy as np

from fsframe.base.errors import InputError, listing
from fsframe.fitting.selection import Selection
from fsframe.table import take_columns
from fsframe.table.containers import as_array, as_container, check_shape, is_sparse, labels_of


def reduced(X: Any, selection: Selection, had_labels: bool) -> Any:
    """The kept columns in the training order: by name where both tables have names, and otherwise by position."""
    kept, labels = np.sort(selection.selected).tolist(), labels_of(X)
    if labels is None or not had_labels:
        return take_columns(like_the_fitted(X, selection, had_labels), kept)
    places = collections.defaultdict(list)
    for place, label in enumerate(labels):
        places[str(label)].append(place)
    names = [selection.all_names[j] for j in kept]
    if missing := [repr(name) for name in names if name not in places]:
        raise InputError(f"X lacks {len(missing)} of the {len(names)} kept columns: {listing(missing)}.")
    if repeated := [repr(name) for name in names if len(places[name]) > 1]:
        raise InputError(f"The kept columns' names must be unique in X. Duplicate names: {listing(repeated)}.")
    return take_columns(X, [places[name][0] for name in names])


def restored(X: Any, support: np.ndarray) -> Any:
    """An array of the fitted width, with zeros in the columns that were not kept."""
    X = X if is_sparse(X) else as_array(X)
    if support.any() or len(X.shape) != 2:
        check_shape(X.shape)
    if X.shape[1] != support.sum():
        raise InputError(f"X has {X.shape[1]} columns, but {support.sum()} were selected.")
    if is_sparse(X):
        import scipy.sparse

        return X @ scipy.sparse.eye_array(len(support), dtype=X.dtype, format="csr")[support]
    whole = np.zeros((len(X), len(support)), X.dtype)
    whole[:, support] = X
    return whole


def like_the_fitted(X: Any, selection: Selection, had_labels: bool) -> Any:
    """X, if it has all the columns of the fit, in their order."""
    labels = labels_of(X)
    if labels is None:
        X = as_container(X)
        check_shape(X.shape)
    elif had_labels:
        _check_same_names(list(selection.all_names), [str(label) for label in labels])
    if X.shape[1] != (width := len(selection.relevance)):
        raise InputError(f"X has {X.shape[1]} features, but Selector is expecting {width} features as input.")
    return X


def _check_same_names(fitted: list[str], given: list[str]) -> None:
    if fitted == given:
        return
    message = "The feature names should match those that were passed during fit.\n"
    unseen, missing = sorted(set(given) - set(fitted)), sorted(set(fitted) - set(given))
    for title, names in [("unseen at fit time", unseen), ("seen at fit time, yet now missing", missing)]:
        if names:
            message += f"Feature names {title}:\n" + "".join(f"- {name}\n" for name in names[:5])
            message += "- ...\n" * (len(names) > 5)
    if not unseen and not missing:
        message += "Feature names must be in the same order as they were in fit.\n"
    raise InputError(message)
