"""Which pick each column is most like."""

import numpy as np

from fsframe.estimators.predictive import scores
from fsframe.estimators.predictive.encoding import Columns
from fsframe.estimators.predictive.vectors import blank, products

Array = np.ndarray


def is_text(columns: Columns, which: Array) -> Array:
    """Whether each has more than two levels, and so no z."""
    return (columns.n_bins[which] == 0) & (columns.first_cells[which + 1] - columns.first_cells[which] > 2)


def lines_of(columns: Columns, which: Array, target: Array, n: int) -> Array:
    """Each column as one standardised line: its z, or its levels' means of the target."""
    lines = blank(len(which), n)
    for line, j, has_levels in zip(lines, which.tolist(), is_text(columns, which), strict=True):
        line[:], codes = columns.dense(j, n)
        if has_levels:
            means = (np.bincount(codes, target[:n]) / np.maximum(np.bincount(codes), 1))[codes]
            line[:n] = (means - means.mean()) / (means.std() or 1)
    return lines


def correlations(columns: Columns, which: Array, picks: Array, target: Array, n: int) -> Array:
    """[column, pick], in size."""
    found = scores.products_with(columns, which, picks)
    for i in np.flatnonzero(is_text(columns, which)).tolist():
        found[i] = products(lines_of(columns, which[i : i + 1], target, n), picks)[0]
    return np.abs(found) / n
