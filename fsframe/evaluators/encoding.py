"""Turns one raw column into numbers for a model. Everything is learnt from the training rows alone."""

import numpy as np

from fsframe.table import Column

MOST_LEVELS = 64


def encode(column: Column, n_train: int, scale: str) -> np.ndarray:
    """A block of model inputs for a column whose first `n_train` rows are the training rows."""
    if column.categorical:
        return _one_hot(column.codes(), n_train)
    values = filled(scaled(column.values, n_train, scale), n_train)[:, None]
    gaps = np.isnan(column.values)
    return np.column_stack([values, gaps]) if gaps[:n_train].any() else values


def scaled(values: np.ndarray, n_train: int, scale: str) -> np.ndarray:
    """Values under "std", "minmax" or "none". Infinities go to the ends of the range, and gaps stay."""
    seen = values[:n_train][np.isfinite(values[:n_train])]
    low, high = (seen.min(), seen.max()) if len(seen) else (0.0, 0.0)
    if low == high:  # a range of its own for the infinities, which would otherwise vanish
        return np.sign(values - low) if np.isinf(values[:n_train]).any() else np.sign(values) * 0
    values = np.nan_to_num(values, nan=np.nan, neginf=low, posinf=high)
    if scale == "none":
        return values
    with np.errstate(over="ignore"):  # halved so that the range cannot overflow; a far test row still may
        unit = np.clip((values / 2 - low / 2) / (high / 2 - low / 2), -1e9, 1e9)
    return unit if scale == "minmax" else (unit - np.nanmean(unit[:n_train])) / np.nanstd(unit[:n_train])


def filled(values: np.ndarray, n_train: int) -> np.ndarray:
    """Gaps replaced by the training median."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    seen = values[:n_train][~gaps[:n_train]]
    return np.where(gaps, np.median(seen) if len(seen) else 0.0, values)


def _one_hot(codes: np.ndarray, n_train: int) -> np.ndarray:
    """Only the commonest levels get a column, so that a key costs no more than any other text."""
    counts = np.bincount(codes[:n_train])
    levels = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    levels = np.sort(levels[counts[levels] > 1])
    return codes[:, None] == (levels if len(levels) else [-1])
