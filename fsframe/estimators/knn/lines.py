"""Counting on a sorted line, by bisection or from a table."""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline
from fsframe.estimators.knn.layout import BLOCK, LANES, Array, Bounds


@inline
def span(values: Array, start: int, stop: int, low: float, high: float) -> tuple[int, int]:
    """Where sorted values lie in [low, high]: two bisections without branches, then one vector compare."""
    left, right, size = start, start, stop - start
    while size > LANES:
        half = size >> 1
        left = simd.choose(values[np.uint64(left + half - 1)] < low, left + half, left)
        right = simd.choose(values[np.uint64(right + half - 1)] <= high, right + half, right)
        size -= half
    return (
        left + simd.count(simd.first_lanes(simd.load(values, left, LANES) < low, size)),
        right + simd.count(simd.first_lanes(simd.load(values, right, LANES) <= high, size)),
    )


@inline
def span_near(
    values: Array, start: int, stop: int, low: float, high: float, hints: Array, hint: int
) -> tuple[int, int]:
    """The same span, where it mostly lies a little after the last one, whose ends `hints` keeps.

    Two wide compares wait for memory once, and a bisection at each of its steps. Any hint is safe.
    """
    size = min(stop - start, BLOCK - 1)
    left = max(start, min(hints[np.uint64(hint)] - LANES, stop - size))
    right = max(start, min(hints[np.uint64(hint + 1)] - LANES, stop - size))
    before = simd.count_first(simd.load(values, left, BLOCK) < low, size)
    upto = simd.count_first(simd.load(values, right, BLOCK) <= high, size)
    is_found = ((before > 0) | (left == start)) & ((before < size) | (left + size == stop))
    is_found &= ((upto > 0) | (right == start)) & ((upto < size) | (right + size == stop))
    left, right = (left + before, right + upto) if is_found else span(values, start, stop, low, high)
    hints[np.uint64(hint)], hints[np.uint64(hint + 1)] = left, right
    return left, right


@helper
def _bisect(line: Array, start: int, stop: int, at: float, radius: float, slack: float) -> Bounds:
    low, high = span(line, start, stop, at - radius - slack, at + radius + slack)
    if radius <= slack:
        return low, low, low, high
    # Ranks are whole numbers and have no slack, so any step below one makes the bound strict.
    inner = radius - (slack if slack > 0 else 0.5)
    inner_low, inner_high = span(line, low, high, at - inner, at + inner)
    return low, inner_low, inner_high, high


@inline
def around(line: Array, start: int, stop: int, below: Array, at: float, radius: float, slack: float) -> Bounds:
    """Where a sorted line's values come within a radius and strictly inside it, and where they leave again.

    `below` is the line's table, or empty.
    """
    if not len(below):
        return _bisect(line, start, stop, at, radius, slack)
    low, high, last = int(at - radius), int(at + radius), len(below) - 1
    inner_low = np.int64(below[np.uint64(min(max(low + 1, 0), last))])
    inner_high = max(inner_low, np.int64(below[np.uint64(min(high, last))]))
    return (
        np.int64(below[np.uint64(max(low, 0))]),
        inner_low,
        inner_high,
        np.int64(below[np.uint64(min(high + 1, last))]),
    )


@helper
def tabulate(line: Array, size: int, below: Array) -> None:
    """How many of a line's doubled ranks lie below each whole number, which saves bisecting."""
    for i in range(len(below)):
        below[i] = 0
    for i in range(size):
        below[np.uint32(line[i] + 1)] = i + 1
    most = 0
    for i in range(len(below)):
        below[i] = most = max(most, below[i])


@inline
def has_long_run(line: Array, size: int) -> bool:
    start = 0
    while start + 4 * LANES < size and line[start] != line[start + 4 * LANES]:
        start += 4 * LANES
    return start + 4 * LANES < size
