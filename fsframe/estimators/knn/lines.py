"""Counting on a sorted line, by bisection or from a table."""

import numpy as np

from fsframe import simd
from fsframe.estimators.knn.layout import LANES, Array
from fsframe.jit import helper, inline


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


@helper
def count_on_line(line: Array, start: int, stop: int, at: float, radius: float, slack: float) -> tuple[int, int]:
    """How many sorted values lie strictly inside a radius, and how many within it."""
    low, high = span(line, start, stop, at - radius - slack, at + radius + slack)
    if radius <= slack:
        return 0, high - low
    # Ranks are whole numbers and have no slack, so any step below one makes the bound strict.
    inner = radius - (slack if slack > 0 else 0.5)
    inner_low, inner_high = span(line, low, high, at - inner, at + inner)
    return inner_high - inner_low, high - low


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
def count_by_table(below: Array, at: float, radius: float) -> tuple[int, int]:
    low, high, last = int(at - radius), int(at + radius), len(below) - 1
    inside = below[np.uint64(min(high, last))] - below[np.uint64(min(max(low + 1, 0), last))]
    return max(inside, 0), below[np.uint64(min(high + 1, last))] - below[np.uint64(max(low, 0))]


@inline
def has_long_run(line: Array, size: int) -> bool:
    start = 0
    while start + 4 * LANES < size and line[start] != line[start + 4 * LANES]:
        start += 4 * LANES
    return start + 4 * LANES < size
