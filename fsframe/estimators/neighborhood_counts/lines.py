"""Neighborhood sizes where the candidate is the only numeric column, by a window that slides along its values."""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import inline, kernel

Array = np.ndarray
_BITS, _FAN = 4, 16


def line_counts(candidates: Array, groups: Array, target: Array, labels: Array | None) -> Array:
    """[related rows, those of them near in the target] for each candidate and row. `labels` are classes."""
    n, orders = len(groups), np.argsort(candidates, axis=1)
    if groups.any():
        small = groups.astype(np.min_scalar_type(groups.max()))  # sorted by radix
        orders = np.take_along_axis(orders, np.argsort(small[orders], axis=1, kind="stable"), axis=1)
    counts, spans, depth = np.empty((2, len(candidates), n), np.int32), np.empty((0, 2), np.intp), 1
    if labels is None:
        labels, spans, depth = np.empty(n, np.intp), np.empty((n, 2), np.intp), -(-n.bit_length() // _BITS)
        _target_spans(target, np.argsort(target), labels, spans)
    tally = simd.aligned((depth, n - n % _FAN + _FAN), np.int32)
    _slide(candidates, orders, groups, labels, spans, tally, counts)
    return counts


@kernel
def _target_spans(target: Array, order: Array, places: Array, spans: Array) -> None:
    """Each row's place in the target's order, and the places of the rows near it."""
    low, high = 0, 0
    for place, row in enumerate(order):
        while high < len(order) and target[order[high]] - target[row] <= 1:
            high += 1
        while target[row] - target[order[low]] > 1:
            low += 1
        places[row], spans[row, 0], spans[row, 1] = place, low, high


@inline
def _add(tally: Array, label: int, change: int, is_tree: bool) -> None:
    """In a tree, each level counts the labels that share the higher digits and have a lower one at that level."""
    if not is_tree:
        tally[0, np.uint64(label)] += change
    for level in range(len(tally) if is_tree else 0):
        node, digit = label >> level * _BITS & -_FAN, label >> level * _BITS & (_FAN - 1)
        before = simd.load(tally, (level, node), _FAN)
        simd.store(tally, (level, node), simd.where(simd.first_lanes(before >= 0, digit + 1), before, before + change))


@kernel
def _slide(
    candidates: Array, orders: Array, groups: Array, labels: Array, spans: Array, tally: Array, counts: Array
) -> None:
    """`tally` counts the window's rows by class, or, where there are `spans`, by their places in the target."""
    is_tree = len(spans) > 0
    for f in range(len(orders)):
        order, values, n = orders[f], candidates[f], orders.shape[1]
        low, high = 0, 0
        for row in order:
            while high < n and groups[order[high]] <= groups[row]:
                if groups[order[high]] == groups[row] and values[order[high]] - values[row] > 1:
                    break
                _add(tally, labels[order[high]], 1, is_tree)
                high += 1
            while groups[order[low]] < groups[row] or values[row] - values[order[low]] > 1:
                _add(tally, labels[order[low]], -1, is_tree)
                low += 1
            same = 0 if is_tree else tally[0, np.uint64(labels[row])]
            for level in range(len(tally) if is_tree else 0):
                start, stop = spans[row, 0] >> level * _BITS, spans[row, 1] >> level * _BITS
                same += tally[level, np.uint64(stop)] - tally[level, np.uint64(start)]
            counts[0, f, row], counts[1, f, row] = high - low, same
        for row in order[low:]:
            _add(tally, labels[row], -1, is_tree)
