"""The yardstick's rows: fixed, scattered places in an order that neither row order nor a column's units move."""

import numpy as np

from fsframe.information.questions import Information
from fsframe.information.ties import best
from fsframe.table.scaling import dense_ranks

MOST_ROWS = 1500
_SORTING_COLUMNS = 8


def draw_sample(info: "Information") -> np.ndarray:
    """Classes follow their weights, and a rare one keeps enough rows."""
    labels, rng = info.target.codes(), np.random.default_rng(0)
    sizes = np.bincount(labels) if info.target.categorical else np.array([len(labels)])
    wanted = sizes if info.weighted_sizes is None else info.weighted_sizes
    wanted = np.maximum(wanted * min(1, MOST_ROWS / wanted.sum()), MOST_ROWS // (12 * len(sizes)) + 1)
    quotas = np.minimum(sizes, np.rint(wanted).astype(np.intp))
    starts = np.cumsum(sizes) - sizes
    places = np.concatenate(
        [s + rng.choice(n, q, replace=False) for s, n, q in zip(starts, sizes, quotas, strict=True)]
    )
    if len(places) > 1.2 * MOST_ROWS:  # more classes than the sample can hold
        places = places[:MOST_ROWS]
    return rows_at(info, labels, np.sort(places))


def rows_at(info: "Information", key: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows at these places when sorted by `key`, then by the most relevant columns, then by their hashes.

    Only rows that still tie with one of the places need the next column, so most cells are never read.
    """
    rows, key, n_keys = None, key.copy(), int(key.max()) + 1
    for position in [*info.candidates[best(info.relevance(info.candidates), _SORTING_COLUMNS)], None]:
        if position is None or n_keys > len(places):  # with fewer, nearly every run of ties holds a place
            key = dense_ranks(key) if n_keys > len(key) else key
            sizes = np.bincount(key)
            runs = np.searchsorted(np.cumsum(sizes), places, "right")
            is_needed = np.bincount(runs, minlength=len(sizes)) > 0
            places, kept = places - np.cumsum(sizes * ~is_needed)[runs], np.flatnonzero(is_needed.take(key))
            rows, key = kept if rows is None else rows[kept], (np.cumsum(is_needed) - 1).take(key[kept])
            n_keys = int(is_needed.sum())
            if n_keys == len(key):
                return rows[np.argsort(key)[places]]
        if position is not None:
            codes = info.column(position, rows).codes()
            n_codes = int(codes.max()) + 1
            key *= n_codes
            key += codes
            n_keys *= n_codes
    assert rows is not None
    return rows[np.lexsort((info.view.row_hashes()[rows], key))[places]]
