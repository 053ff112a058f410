"""Bin edges and bin codes. A value's code is the number of edges that it reaches.

Users' arrays are read as they lie: `lines` are the rows of a C-ordered one (`across` is true, and the SIMD
lanes are different columns) or the columns of a Fortran-ordered one. No float copy of the table is made.
"""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel

Array = np.ndarray
LANES = 16
_PANEL = 512  # columns whose state stays in the first-level cache

# Rows of `facts`.
LOW, HIGH, FRACTION, GAPS = range(4)
# Rules for edges.
QUANTILE, WIDTH, EACH_VALUE = range(3)


@inline
def _read(lines: Array, line: int, start: int) -> Array:
    return simd.convert(simd.load_first(lines, (line, start), LANES, lines.shape[1] - start), np.float64)


@inline
def _with_values(low: Array, high: Array, fraction: Array, gaps: Array, values: Array) -> tuple[Array, ...]:
    fraction = simd.maximum(values - simd.floor(values), fraction)
    gaps = simd.where(simd.equal(values, values), gaps, 1)
    return simd.minimum(values, low), simd.maximum(values, high), fraction, gaps


@kernel
def describe(lines: Array, across: bool, facts: Array) -> None:
    """Each column's least and greatest value, its largest fractional part, and whether it has gaps."""
    if across:
        for panel in range(0, lines.shape[1], _PANEL):
            for first in range(0, len(lines), 8):
                for j in range(panel, min(panel + _PANEL, lines.shape[1]), LANES):
                    low, high = simd.load(facts, (LOW, j), LANES), simd.load(facts, (HIGH, j), LANES)
                    fraction, gaps = (
                        simd.load(facts, (FRACTION, j), LANES),
                        simd.load(facts, (GAPS, j), LANES),
                    )
                    for line in range(first, min(first + 8, len(lines))):
                        low, high, fraction, gaps = _with_values(low, high, fraction, gaps, _read(lines, line, j))
                    simd.store(facts, (LOW, j), low)
                    simd.store(facts, (HIGH, j), high)
                    simd.store(facts, (FRACTION, j), fraction)
                    simd.store(facts, (GAPS, j), gaps)
        return
    for j in range(len(lines)):
        gaps = fraction = simd.full_like(simd.load(facts, (LOW, 0), LANES), 0)
        low, high = gaps + np.inf, gaps - np.inf
        for start in range(0, lines.shape[1], LANES):
            values = simd.where(
                simd.first_lanes(gaps >= 0, lines.shape[1] - start), _read(lines, j, start), lines[j, 0]
            )
            low, high, fraction, gaps = _with_values(low, high, fraction, gaps, values)
        facts[LOW, j], facts[HIGH, j] = simd.least(low), simd.greatest(high)
        facts[FRACTION, j], facts[GAPS, j] = simd.greatest(fraction), simd.greatest(gaps)


@inline
def _own_code(values: Array) -> Array:
    """Small whole numbers as they are, and 255 for anything else."""
    clipped = simd.minimum(simd.maximum(values, 0), 255)
    return simd.convert(simd.where(simd.equal(simd.floor(clipped), values), clipped, 255), np.int32)


@kernel
def highest_codes(codes: Array, width: int, n: int, highest: Array) -> None:
    for j in range(0, len(highest) - 64, width):
        most = simd.load(codes, j * n, 64)
        for row in range(n):
            most = simd.maximum(most, simd.load(codes, j * n + row * width, 64))
        simd.store(highest, j, most)


@kernel
def write_codes(
    lines: Array, across: bool, edges: Array, counts: Array, width: int, codes: Array, buffer: Array
) -> None:
    """Codes in tiles of `width` columns, row after row. A gap takes the code after a column's last bin.

    `edges` has a column for each column, padded with NaN. A store may spill into the next row's place,
    which is written later, or into the padding at the end. With no `edges` at all, values are their own codes.
    """
    is_direct = edges.shape[1] == 0
    if across:
        n = len(lines)
        for j in range(0, lines.shape[1], width):
            stop, most = min(j + width, lines.shape[1]), 0
            for column in range(j, stop):
                most = max(most, counts[column])
            for row in range(n):
                simd.prefetch(lines, (min(row + 12, n - 1), j))
                for start in range(j, stop, LANES):
                    simd.prefetch(lines, (min(row + 12, n - 1), start + 8))
                    simd.prefetch(lines, (min(row + 12, n - 1), start + 16))
                    values = _read(lines, row, start)
                    gap = simd.load(counts, start, LANES) + 1
                    code = _own_code(values) if is_direct else simd.where(simd.equal(values, values), gap * 0, gap)
                    for edge in range(most):
                        code = simd.where(values >= simd.load(edges, (edge, start), LANES), code + 1, code)
                    simd.store(codes, j * n + row * width + start - j, code)
        return
    # Eight columns' codes are packed into a word a row, so that one store places them all.
    n, words, zero = lines.shape[1], buffer.view(np.uint64), simd.full_like(simd.load(counts, 0, LANES), 0)
    for tile in range(0, len(lines), width):
        end = min(tile + width, len(lines))
        for first in range(0, n, len(words)):
            size = min(len(words), n - first)
            for group in range(end - 1 - (end - 1 - tile) % 8, tile - 1, -8):  # the last may spill, so it goes first
                for j in range(min(group + 8, end) - 1, group - 1, -1):
                    n_edges, following = counts[j], j - 1 if j > tile else end - 1
                    ahead = first if j > tile else first + size
                    for start in range(0, size, LANES):
                        simd.prefetch(lines, (following, ahead + start))
                        simd.prefetch(lines, (following, ahead + start + 8))
                        values = _read(lines, j, first + start)
                        gap = simd.where(simd.equal(values, values), zero, n_edges + 1)
                        code = _own_code(values) if is_direct else gap
                        for edge in range(n_edges):
                            code = simd.where(values >= edges[edge, j], code + 1, code)
                        simd.store(words, start, simd.load(words, start, LANES) * 256 + simd.convert(code, np.uint64))
                place = np.uint64(tile * n + first * width + group - tile)
                for i in range(np.uint64(size)):
                    simd.store(codes, place + i * np.uint64(width), simd.load(buffer, i * np.uint64(8), 8))


def word_buffer() -> Array:
    """The `buffer` of `write_codes`."""
    return np.zeros(8 * 512, np.uint8)


@kernel
def copy_columns(codes: Array, width: int, which: Array, n: int, new_width: int, new_codes: Array) -> None:
    """Some columns into tiles of their own, a few hundred rows at a time so that those stay in cache."""
    for first in range(0, n, 256):
        for i, j in enumerate(which):
            source = np.uint64((j // width * n + first) * width + j % width)
            place = np.uint64((i // new_width * n + first) * new_width + i % new_width)
            for row in range(np.uint64(min(256, n - first))):
                new_codes[place + row * np.uint64(new_width)] = codes[source + row * np.uint64(width)]


@inline
def _at(values: Array, negatives: int, zeros: int, place: int) -> float:
    """A place in a sorted column whose zeros are not stored."""
    if place < negatives:
        return values[place]
    return 0.0 if place < negatives + zeros else values[place - zeros]


@helper
def _rank(values: Array, zeros: int, value: float, inclusive: bool) -> int:
    """How many values are below `value`, or at most `value`."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value or (inclusive and values[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low + zeros * (value > 0 or (inclusive and value == 0))


@helper
def _edges(values: Array, zeros: int, bins: int, rule: int, edges: Array, heavy: Array) -> int:
    """The edges of one sorted column without gaps. Returns how many there are."""
    n, negatives = len(values) + zeros, _rank(values, zeros, 0.0, False)
    count, place = 0, 0
    while place < n and (count < bins or rule == EACH_VALUE):
        place = _rank(values, zeros, _at(values, negatives, zeros, place), True)
        if place == n:
            return count
        edges[count], count = _at(values, negatives, zeros, place), count + 1
    if n == 0:
        return 0
    if rule == WIDTH:
        low = _at(values, negatives, zeros, _rank(values, zeros, -np.inf, True))
        high = _at(values, negatives, zeros, _rank(values, zeros, np.inf, False) - 1)
        for i in range(1, bins):
            edges[i - 1] = even_edge(low, high, i, bins)
        return bins - 1
    # A value that fills more than its share is a bin. The others share the remaining bins evenly.
    n_heavy, light, stretches, after = 0, n, 0, 0
    for i in range(bins):
        value = _at(values, negatives, zeros, i * n // bins)
        ahead = _at(values, negatives, zeros, min(n - 1, i * n // bins + n // bins // 2))
        behind = _at(values, negatives, zeros, max(0, i * n // bins - n // bins // 2))
        if behind < value < ahead:
            continue
        start, stop = _rank(values, zeros, value, False), _rank(values, zeros, value, True)
        if (stop - start) * bins > n and stop > after:
            heavy[n_heavy, 0], heavy[n_heavy, 1] = start, stop
            n_heavy, light, stretches, after = (
                n_heavy + 1,
                light - stop + start,
                stretches + (start > after),
                stop,
            )
    stretches += after < n
    light_bins = max(1, bins - n_heavy - max(0, stretches - 1))
    count, last, passed, skipped = 0, 0, 0, 0
    for i in range(1, light_bins + 1):
        place = -(-i * light // light_bins) + skipped
        while passed < n_heavy and heavy[passed, 0] <= place:
            for end in range(2):
                if last < heavy[passed, end] < n:
                    last = heavy[passed, end]
                    edges[count], count = _at(values, negatives, zeros, last), count + 1
            length = heavy[passed, 1] - heavy[passed, 0]
            place, skipped, passed = place + length, skipped + length, passed + 1
        value = _at(values, negatives, zeros, min(place, n - 1))
        if place < n and _at(values, negatives, zeros, place - 1) == value:
            start, stop = _rank(values, zeros, value, False), _rank(values, zeros, value, True)
            place = start if place - start < stop - place else stop
        if last < place < n:
            edges[count], count, last = _at(values, negatives, zeros, place), count + 1, place
    return count


@kernel
def even_edge(low: float, high: float, i: int, bins: int) -> float:
    """The i-th edge of equal widths, a hair low so that rounding cannot push a value on it downward."""
    share = i / bins - 1e-12
    return low + (high / 2 - low / 2) * share + (high / 2 - low / 2) * share


@kernel
def even_edges(facts: Array, columns: Array, bins: int, edges: Array) -> None:
    for i in range(1, bins):
        for j in columns:
            edges[i - 1, j] = even_edge(facts[LOW, j], facts[HIGH, j], i, bins)


@inline
def _n_observed(values: Array) -> int:
    """Sorted values have their gaps at the end."""
    return _rank(values, np.int64(0), np.inf, True)


@kernel
def edges_of_sorted(columns: Array, bins: int, rule: int, edges: Array, counts: Array, heavy: Array) -> None:
    for j in range(len(columns)):
        counts[j] = _edges(columns[j][: _n_observed(columns[j])], np.int64(0), bins, rule, edges[j], heavy)


@kernel
def runs_of_sorted(
    values: Array,
    starts: Array,
    n: int,
    rules: Array,
    bins: int,
    fixed: Array,
    edges: Array,
    heavy: Array,
    levels: Array,
) -> None:
    """The bin of each stored value of columns sorted within `starts`; -1 for the bin of the unstored zeros."""
    for j in range(len(rules)):
        stored = values[starts[j] : starts[j + 1]]
        observed, zeros = stored[: _n_observed(stored)], n - len(stored)
        own = fixed
        if rules[j] == EACH_VALUE or not len(fixed):
            own = edges[: _edges(observed, zeros, bins, rules[j], edges, heavy)]
        zero_level = _rank(own, np.int64(0), 0.0, True) if zeros else -1
        level = 0
        for i in range(len(stored)):
            while level < len(own) and stored[i] >= own[level]:
                level += 1
            levels[starts[j] + i] = len(own) + 1 if i >= len(observed) else -1 if level == zero_level else level
