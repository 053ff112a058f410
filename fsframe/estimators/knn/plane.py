"""Counts the rows in a rectangle of two coordinates, in time that does not depend on how many there are.

In the order of one coordinate, the rows' places in the other form a permutation. A wavelet tree holds it, six bits
of each place a level. A level's digits lie in blocks of 64, one vector each, and a table counts the digits before
each block. So a count takes one comparison a level, and there are three levels up to 262,143 rows.
"""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline
from fsframe.estimators.knn.layout import (
    BLOCK,
    BLOCK_BITS,
    INSIDE,
    LABEL,
    LANES,
    MEMBER,
    ORDER,
    PICK_LINE,
    SLOT,
    SPARE,
    WITHIN,
    Array,
    Plane,
    Scratch,
    Sorted,
)


@inline
def _top_shift(size: int) -> int:
    shift = 0
    while size >> shift >= BLOCK:
        shift += BLOCK_BITS
    return shift


@helper
def index_plane(probe: Sorted, scratch: Scratch, plane: Plane | None, start: int, stop: int, size: int) -> None:
    """Index a segment by candidate and pick, and write the pick's values in order. The probe lies sorted by them."""
    if plane is None:  # never reached: it only lets numba drop the rest
        return
    order, places, line = scratch.work[ORDER], scratch.work[MEMBER], scratch.lines[PICK_LINE]
    values, spare = scratch.work[SLOT], scratch.work[SPARE]
    first, last, count = len(probe.rows), 0, 0
    for i in range(np.uint64(start), np.uint64(stop)):
        first, last = min(first, order[i]), max(last, order[i])
    for row in range(np.uint64(first), np.uint64(last + 1)):
        places[row] = 0
    for i in range(np.uint64(start), np.uint64(stop)):
        places[np.uint32(order[i])] = 1
    for row in range(np.uint64(first), np.uint64(last + 1)):
        is_in = (places[row] > 0) & (probe.sizes[np.uint32(probe.facts[row, LABEL])] > 1)
        places[row], line[np.uint64(count)] = simd.choose(is_in, count, -1), probe.coordinates[row, 0]
        count += is_in
    count = 0
    for i in range(np.uint64(start), np.uint64(stop)):
        values[np.uint64(count)] = place = places[np.uint32(order[i])]
        count += place >= 0
    for i in range(np.uint64(size)):
        plane.places[0, i], plane.places[1, np.uint32(values[i])] = values[i], i
    for shift in range(_top_shift(size), -1, -BLOCK_BITS):
        digits, table = plane.digits[shift // BLOCK_BITS], plane.before[max(0, shift // BLOCK_BITS - 1)]
        for i in range(np.uint64(size)):
            digits[i] = (values[i] >> shift) & (BLOCK - 1)
        if shift:
            _count_digits(digits, size, table)
            for node in range((size >> shift) + 1):
                places[node] = node << shift
            for i in range(np.uint64(size)):
                home = np.uint32(values[i] >> shift)
                spare[np.uint32(places[home])] = values[i]
                places[home] += 1
            values, spare = spare, values


@inline
def _count_digits(digits: Array, size: int, table: Array) -> None:
    """table[block, d] is how many digits before the block are below d."""
    for digit in range(BLOCK + 1):
        table[0, digit] = 0
    for block in range(np.uint64(size >> BLOCK_BITS)):
        own, after = simd.load(digits, block << np.uint64(BLOCK_BITS), BLOCK), block + np.uint64(1)
        for digit in range(BLOCK + 1):
            table[after, digit] = table[block, digit] + simd.count(own < digit)


@inline
def _descend(plane: Plane, level: int, node: int, offset: int, digit: int) -> tuple[int, int]:
    """Of a node's first `offset` digits, how many are below this one (give or take the same for any offset),
    and how many equal it. `node` counts the blocks before it, whose full nodes hold each digit once a block."""
    block, rest = np.uint64(node + (offset >> BLOCK_BITS)), offset & (BLOCK - 1)
    own = simd.load(plane.digits, (level, block << np.uint64(BLOCK_BITS)), BLOCK)
    below = simd.count_first(own < digit, rest)
    if level == 0:
        return below + (offset >> BLOCK_BITS) * digit, 0
    lower = plane.before[np.uint64(level - 1), block, np.uint64(digit)]
    equal = plane.before[np.uint64(level - 1), block, np.uint64(digit + 1)] - lower - node
    return below + lower, equal + simd.count_first(simd.equal(own, digit), rest)


@helper
def _count_rectangles(scratch: Scratch, plane: Plane, size: int, width: int, inset: int, row: int) -> None:
    """Into a row of `state`. All lanes take a level together, so that their cache misses overlap."""
    bounds, ends, counts = scratch.bounds, scratch.bounds[8:], scratch.state[row]
    for lane in range(width):
        counts[lane] = 0
    for side, sign in ((7 - inset, 1), (4 + inset, -1)):
        simd.store(ends, (0, 0), simd.load(bounds, (inset, 0), LANES))
        simd.store(ends, (1, 0), simd.load(bounds, (3 - inset, 0), LANES))
        for level in range(_top_shift(size) // BLOCK_BITS, -1, -1):
            for lane in range(np.uint64(width)):
                leading = np.int64(bounds[side, lane]) >> level * BLOCK_BITS
                digit, node = leading & (BLOCK - 1), leading >> BLOCK_BITS << level * BLOCK_BITS
                before_start, start = _descend(plane, level, node, ends[0, lane], digit)
                before_stop, stop = _descend(plane, level, node, ends[1, lane], digit)
                ends[0, lane], ends[1, lane] = start, stop
                counts[lane] += sign * (before_stop - before_start)


@inline
def _count_on_side(plane: Plane, axis: int, start: int, stop: int, low: int, high: int) -> int:
    others = simd.load(plane.places, (axis, start), LANES)
    return simd.count_first((others >= low) & (others < high), stop - start)


@inline
def count_in_squares(scratch: Scratch, plane: Plane | None, size: int, width: int) -> None:
    """Each lane's rows strictly inside and within. `bounds` holds four for the candidate and four for the pick."""
    if plane is None:  # as in `index_plane`
        return
    bounds, state, is_crowded = scratch.bounds, scratch.state, False
    _count_rectangles(scratch, plane, size, width, np.int64(0), np.int64(WITHIN))
    for lane in range(np.uint64(width)):  # unless many rows tie on a side, it is quicker to take the sides away
        a, b, c, d = bounds[0, lane], bounds[1, lane], bounds[2, lane], bounds[3, lane]
        e, f, g, h = bounds[4, lane], bounds[5, lane], bounds[6, lane], bounds[7, lane]
        state[INSIDE, lane] = 0
        if b < c and max(b - a, d - c, f - e, h - g) > LANES:
            is_crowded = True
        elif b < c:
            on = _count_on_side(plane, 0, a, b, e, h) + _count_on_side(plane, 0, c, d, e, h)
            on += _count_on_side(plane, 1, e, f, b, c) + _count_on_side(plane, 1, g, h, b, c)
            state[INSIDE, lane] = state[WITHIN, lane] - on
    if is_crowded:
        _count_rectangles(scratch, plane, size, width, np.int64(1), np.int64(INSIDE))
