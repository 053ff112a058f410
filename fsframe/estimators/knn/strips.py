"""Merges a segment's equal rows into weighted points, and deals these into strips."""

import math

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel
from fsframe.estimators.knn.layout import (
    AHEAD,
    CELL,
    HIGH,
    KIND,
    LABEL,
    LANES,
    LINE,
    LOCAL,
    LOW,
    MEMBER,
    OFFSETS,
    ORDER,
    PRESENT,
    RANK,
    REPEATS,
    SIZE,
    SLOT,
    SPARE,
    VALUE,
    WEIGHT,
    Array,
    X,
    Y,
)


@kernel
def sort_by(order: Array, ranks: Array, ends: Array, out: Array) -> None:
    """Stable counting sort of `order` by min-ranks. Leaves where each rank's run ends in `ends`."""
    for i in range(len(ranks)):
        ends[i] = i
    for i in range(len(ranks)):
        rank = np.uint32(ranks[np.uint32(order[i])])
        out[np.uint32(ends[rank])] = order[i]
        ends[rank] += 1


@helper
def merge(work: Array, lines: Array, facts: Array, sizes: Array, start: int, stop: int) -> tuple[int, int, int]:
    """Merge a segment's equal rows and number its labels. Returns the counts of rows, points and labels."""
    n_rows, n_points, n_labels = 0, 0, 0
    last_value, last_cell, repeats = np.nan, -1, 0
    for i in range(np.uint64(start), np.uint64(stop)):
        row = np.uint32(work[ORDER, i])
        simd.prefetch(facts, (work[ORDER, i + np.uint64(AHEAD)], 0))
        label = np.uint32(facts[row, LABEL])
        if sizes[label] < 2:
            continue
        if work[LOCAL, label] < 0:
            work[LOCAL, label], work[PRESENT, n_labels], work[SIZE, n_labels] = n_labels, label, 0
            n_labels += 1
        work[SIZE, np.uint32(work[LOCAL, label])] += 1
        value = lines[VALUE, i]
        is_copy = (value == last_value) & (facts[row, CELL] == last_cell)
        n_points += 1 - is_copy
        repeats = repeats * is_copy + 1
        point = np.uint64(n_points - 1)
        work[MEMBER, point], work[REPEATS, point], lines[LINE, np.uint64(n_rows)] = i, repeats, value
        last_value, last_cell, n_rows = value, facts[row, CELL], n_rows + 1
    return n_rows, n_points, n_labels


@inline
def count_strips(work: Array, n_rows: int, n_points: int, n_labels: int, has_bands: bool) -> tuple[int, int]:
    """Strips in a band, and bands: so many that a typical row's tile comes out about a square or a cube,
    and each label has room for an offset in each."""
    crowd, most = 0.0, n_points // max(4, n_labels + 2)
    for local in range(n_labels):
        crowd += n_points * (work[SIZE, local] / n_rows) ** 2
    if has_bands:
        side = max(1, min(int((crowd / LANES / 2) ** (1 / 3) + 0.5), int(math.sqrt(most))))
        return side, side
    return max(1, min(int(math.sqrt(crowd / LANES)), most)), 1


@inline
def _bound_empties(lines: Array, start: int, stop: int) -> None:
    """An empty strip starts where the next starts and ends where the last ended, so a search stops at it."""
    for step in range(1, stop - start):
        if lines[LOW, stop - 1 - step] == np.inf:
            lines[LOW, stop - 1 - step] = lines[LOW, stop - step]
        if lines[HIGH, start + step] == -np.inf:
            lines[HIGH, start + step] = lines[HIGH, start + step - 1]


@helper
def deal(
    work: Array,
    lines: Array,
    facts: Array,
    coordinates: Array,
    points: Array,
    first: int,
    n_points: int,
    n_labels: int,
    per_band: int,
    n_bands: int,
    twice: bool,
) -> None:
    """Write the points by label and strip, and if `twice`, before that by strip alone.

    `first` is the coordinate that is x. Bands cut across the next one, and each has strips of its own.
    The bands' bounds follow the strips'.
    """
    offsets, n_strips = work[OFFSETS], per_band * n_bands
    n_buckets = n_strips * (n_labels + 1)
    for bucket in range(n_buckets + 2):
        offsets[bucket] = 0
    for strip in range(n_strips + n_bands):
        lines[LOW, strip], lines[HIGH, strip] = np.inf, -np.inf
    per_rank = per_band / (2.0 * len(facts))
    for point in range(np.uint64(n_points)):
        i = np.uint32(work[MEMBER, point])
        simd.prefetch(facts, (work[ORDER, i + np.uint32(AHEAD)], 0))
        row = np.uint32(work[ORDER, i])
        strip = int(facts[row, RANK + first] * per_rank)
        if n_bands > 1:
            strip += int(facts[row, RANK + 1] * per_rank) * per_band
        bucket = (work[LOCAL, np.uint32(facts[row, LABEL])] + 1) * n_strips + strip
        work[SLOT, point], work[SPARE, point] = strip, bucket
        offsets[np.uint64(bucket + 2)] += 1
    for bucket in range(n_strips, n_buckets):
        offsets[bucket % n_strips + 2] += offsets[bucket + 2]
    for bucket in range(n_buckets):
        offsets[bucket + 2] += offsets[bucket + 1]
    for point in range(np.uint64(n_points)):
        i = np.uint32(work[MEMBER, point])
        simd.prefetch(coordinates, (work[ORDER, i + np.uint32(AHEAD)], 0))
        simd.prefetch(facts, (work[ORDER, i + np.uint32(AHEAD)], 0))
        row, home, own = (
            np.uint32(work[ORDER, i]),
            np.uint32(work[SLOT, point]),
            np.uint32(work[SPARE, point]),
        )
        a, b = np.uint32(offsets[home + np.uint32(1)]), np.uint32(offsets[own + np.uint32(1)])
        offsets[home + np.uint32(1)], offsets[own + np.uint32(1)] = a + 1, b + 1
        a = a if twice else b
        points[WEIGHT, a] = points[WEIGHT, b] = work[REPEATS, point]
        points[KIND, a] = points[KIND, b] = facts[row, LABEL]
        points[Y, a] = points[Y, b] = lines[VALUE, i]
        points[X, a] = points[X, b] = x = coordinates[row, first]
        for dim in range(first + 1, coordinates.shape[1] - 2):
            points[X + dim - first, a] = points[X + dim - first, b] = coordinates[row, dim]
        lines[LOW, home], lines[HIGH, home] = min(lines[LOW, home], x), max(lines[HIGH, home], x)
        if n_bands > 1:
            band, across = np.uint64(n_strips) + home // np.uint32(per_band), coordinates[row, 1]
            lines[LOW, band], lines[HIGH, band] = min(lines[LOW, band], across), max(lines[HIGH, band], across)
    for start in range(0, n_strips + 1, per_band):
        _bound_empties(lines, start, start + (per_band if start < n_strips else n_bands))


@helper
def merge_by_columns(points: Array, dims: int, offsets: Array, n_strips: int) -> None:
    """Merge the first copy's points that differ only in a numeric target, for counting by the columns alone."""
    n_merged, start = 0, 0
    for strip in range(n_strips):
        for point in range(start, offsets[strip + 1]):
            is_copy = point > start
            for row in range(Y, Y + dims):
                is_copy = is_copy and points[row, point] == points[row, n_merged - 1]
            if is_copy:
                points[WEIGHT, n_merged - 1] += points[WEIGHT, point]
            else:
                for row in range(Y + dims):
                    points[row, n_merged] = points[row, point]
                n_merged += 1
        start = offsets[strip + 1]
        offsets[-n_strips + strip] = n_merged
    offsets[-n_strips - 1] = 0
