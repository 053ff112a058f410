"""Neighborhood sizes, without a rows-by-rows matrix. Coordinates are in units of delta."""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import inline, kernel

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


@inline
def _distances(coordinates: Array, ball_ends: Array, norm: float, first: int, j: int) -> tuple[Array, Array]:
    """From the 16 rows at `first` to row j, before the root: in the last ball, and in the ball where it is largest."""
    used = worst = zero = simd.full_like(simd.load(coordinates, (0, first), LANES), 0)
    dim = 0
    for end in ball_ends:
        used = zero
        while dim < end:
            apart = simd.load(coordinates, (dim, first), LANES) - coordinates[dim, np.uint64(j)]
            used, dim = _fold(used, simd.absolute(apart), norm), dim + 1
            if dim & 3 == 0 and not simd.count(used <= 1):
                dim = len(coordinates)
        worst = simd.maximum(worst, used)
    return used, worst


@kernel
def ball_counts(
    coordinates: Array,
    ball_ends: Array,
    norm: float,
    target: Array,
    weights: Array,
    windows: Array,
    candidates: Array,
    near: Array,
    reaches: Array,
    counts: Array,
    stop: Array,
) -> None:
    """For each candidate and row: the rows in all its balls, the candidate joining the last (counts[0]), and
    those of them that are also near in the target (counts[1]). A row stands for `weights` equal ones.

    Rows are sorted so that the neighbours of 16 rows, one per lane, lie in one window. The set's distances are
    worked out once for all candidates, which then cost one subtraction and two comparisons per near row.
    """
    for tile in range(len(windows)):
        first, j, end = tile * LANES, windows[tile, 0], windows[tile, 1]
        own_target = simd.load(target, first, LANES)
        while j < end and not stop[0]:
            n_near = 0
            while j < end and n_near < BATCH:
                used, worst = _distances(coordinates, ball_ends, norm, first, j)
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
                    apart, weight = simd.absolute(own - candidates[f, near[i]]), weights[near[i]]
                    rows = simd.where(apart <= simd.load(reaches, (i, 0), LANES), rows + weight, rows)
                    same = simd.where(apart <= simd.load(reaches, (i, LANES), LANES), same + weight, same)
                simd.store(counts, (0, f, first), rows)
                simd.store(counts, (1, f, first), same)


@kernel
def list_pairs(
    coordinates: Array,
    ball_ends: Array,
    norm: float,
    windows: Array,
    lanes: Array,
    rows: Array,
    used: Array,
    stop: Array,
) -> int:
    """Write each related pair once, and return their number, or -1 as soon as they look set to overflow."""
    count = 0
    for tile in range(len(windows)):
        first = tile * LANES
        if stop[0] or count > len(used) * (tile + 16) // len(windows):
            return -1
        for j in range(first + 1, windows[tile, 1]):
            last, worst = _distances(coordinates, ball_ends, norm, first, j)
            if simd.count(worst <= 1):
                if count + LANES > len(used):
                    return -1
                simd.store(lanes, 0, simd.where(worst <= 1, last, 2))
                for lane in range(min(LANES, j - first)):
                    rows[count, 0], rows[count, 1], used[count] = first + lane, j, lanes[lane]
                    count += lanes[lane] <= 1
    return count


@kernel
def fold_pairs(used: Array, apart: Array, norm: float) -> None:
    for i in range(0, len(used) - LANES, LANES):
        simd.store(used, i, _fold(simd.load(used, i, LANES), simd.load(apart, i, LANES), norm))


@kernel
def pair_counts(rows: Array, used: Array, norm: float, target: Array, candidates: Array, counts: Array) -> None:
    """Add the listed pairs to the counts of `ball_counts`. It turns `used` into reaches."""
    for i in range(0, len(rows), LANES):
        simd.store(used, i, _reach(simd.load(used, i, LANES), norm))
    for f in range(len(candidates)):
        for i in range(len(rows)):
            a, b = np.uint32(rows[i, 0]), np.uint32(rows[i, 1])
            is_near = abs(candidates[f, a] - candidates[f, b]) <= used[i]
            for part, is_counted in enumerate((is_near, is_near & (abs(target[a] - target[b]) <= 1))):
                counts[part, f, a] += is_counted
                counts[part, f, b] += is_counted
