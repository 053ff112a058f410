"""Neighborhood sizes, without a rows-by-rows matrix. Coordinates are in units of delta."""

import numpy as np

from fsframe import simd
from fsframe.jit import inline, kernel

Array = np.ndarray
LANES = 16
BATCH = 128  # near rows gathered before the candidates are tried; their reaches fit the first-level cache


@inline
def _fold(total: Array, apart: Array, norm: float) -> Array:
    if norm == 2:
        return total + apart * apart
    if norm == 1:
        return total + apart
    return simd.maximum(total, apart) if norm == np.inf else total + simd.power(apart, norm)


@inline
def _reach(used: Array, norm: float) -> Array:
    """How far one more column may differ, given what the ball's other columns have used."""
    left = simd.maximum(simd.full_like(used, 1) - used, 0)
    if norm == 2:
        return simd.sqrt(left)
    if norm == 1:
        return left
    return simd.full_like(used, 1) if norm == np.inf else simd.power(left, 1 / norm)


@kernel
def ball_counts(
    coordinates: Array,
    ball_ends: Array,
    norm: float,
    target: Array,
    windows: Array,
    candidates: Array,
    near: Array,
    reaches: Array,
    counts: Array,
) -> None:
    """For each candidate and row: the rows in all its balls, the candidate joining the last (counts[0]), and
    those of them that are also near in the target (counts[1]).

    Rows are sorted so that the neighbours of 16 rows, one per lane, lie in one window. The set's distances are
    worked out once for all candidates, which then cost one subtraction and two comparisons per near row.
    """
    for tile in range(len(windows)):
        first, j, stop = tile * LANES, windows[tile, 0], windows[tile, 1]
        own_target = simd.load(target, first, LANES)
        zero = simd.full_like(own_target, 0)
        while j < stop:
            n_near = 0
            while j < stop and n_near < BATCH:
                used, worst, dim = zero, zero, 0
                for end in ball_ends:
                    used = zero
                    while dim < end:
                        apart = simd.load(coordinates, (dim, first), LANES) - coordinates[dim, np.uint64(j)]
                        used, dim = _fold(used, simd.absolute(apart), norm), dim + 1
                        if dim & 3 == 0 and not simd.count(used <= 1):
                            dim = len(coordinates)
                    worst = simd.maximum(worst, used)
                if simd.count(worst <= 1):
                    reach = simd.where(worst <= 1, _reach(used, norm), -1)
                    simd.store(reaches, (n_near, 0), reach)
                    is_same = simd.absolute(own_target - target[j]) <= 1
                    simd.store(reaches, (n_near, LANES), simd.where(is_same, reach, -1))
                    near[n_near], n_near = j, n_near + 1
                j += 1
            for f in range(len(candidates)):
                own = simd.load(candidates, (f, first), LANES)
                rows, same = simd.load(counts, (0, f, first), LANES), simd.load(counts, (1, f, first), LANES)
                for i in range(np.uint64(n_near)):
                    apart = simd.absolute(own - candidates[f, near[i]])
                    rows = simd.where(apart <= simd.load(reaches, (i, 0), LANES), rows + 1, rows)
                    same = simd.where(apart <= simd.load(reaches, (i, LANES), LANES), same + 1, same)
                simd.store(counts, (0, f, first), rows)
                simd.store(counts, (1, f, first), same)


@kernel
def line_counts(candidates: Array, orders: Array, groups: Array, labels: Array, tally: Array, counts: Array) -> None:
    """The same where only the candidate is numeric: a window slides along rows sorted by group and value."""
    for f in range(len(orders)):
        order, values, n = orders[f], candidates[f], orders.shape[1]
        low, high = 0, 0
        for row in order:
            while high < n and groups[order[high]] <= groups[row]:
                if groups[order[high]] == groups[row] and values[order[high]] - values[row] > 1:
                    break
                tally[labels[order[high]]], high = tally[labels[order[high]]] + 1, high + 1
            while groups[order[low]] < groups[row] or values[row] - values[order[low]] > 1:
                tally[labels[order[low]]], low = tally[labels[order[low]]] - 1, low + 1
            counts[0, f, row], counts[1, f, row] = high - low, tally[labels[row]]
        for row in order[low:]:
            tally[labels[row]] = 0
