"""Turns columns into standard values and cells. A sparse column's zeros are a count, and are never listed."""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel

Array = np.ndarray
LANES = 16

# Values are clipped at this many standard deviations, which are measured with the outer 1% at each end pulled in.
# So one wild value neither squashes a column nor decides a fit, while normal and uniform columns are left alone.
CLIP, TRIM = 5.0, 0.01

# Entries of `facts`: z = (clip(x, LOW, HIGH) / 2 - MIDDLE) * SCALE.
LOW, HIGH, MIDDLE, SCALE = range(4)


@helper
def _rank(values: Array, zeros: int, value: float, inclusive: bool) -> int:
    """How many of the sorted values and the zeros are below `value`, or at most `value`."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        is_before = values[middle] < value or (inclusive and values[middle] == value)
        low, high = (middle + 1, high) if is_before else (low, middle)
    return low + zeros * (value > 0 or (inclusive and value == 0))


@inline
def _at(values: Array, negatives: int, zeros: int, place: int) -> float:
    return values[place] if place < negatives else 0.0 if place < negatives + zeros else values[place - zeros]


@helper
def _moments(values: Array, zeros: int, low: float, high: float) -> tuple[float, float]:
    """The mean and standard deviation of the clipped values, both halved so that nothing overflows."""
    origin, span = low / 2, high / 2 - low / 2
    unit = 1 / max(span, 1e-300)
    sums = squares = simd.full_like(simd.load_first(values, 0, LANES, 0), 0)
    for i in range(0, len(values), LANES):
        x = (
            simd.minimum(simd.maximum(simd.load_first(values, i, LANES, len(values) - i), low), high) * 0.5 - origin
        ) * unit
        x = simd.where(simd.first_lanes(x >= 0, len(values) - i), x, 0)
        sums, squares = sums + x, squares + x * x
    n, at_zero = len(values) + zeros, (min(max(0.0, low), high) / 2 - origin) * unit
    mean = (simd.total(sums) + zeros * at_zero) / n
    variance = (simd.total(squares) + zeros * at_zero**2) / n - mean**2
    return origin + mean * span, max(variance, 0.0) ** 0.5 * span


@helper
def _describe(values: Array, zeros: int, n_rows: int, bins: int, facts: Array, edges: Array, counts: Array) -> int:
    """From a sorted column without its gaps: its `facts`, and each bin's least value and count. Returns the bins.

    Each bin takes an equal share of the rows that are left. Equal values stay together, and a value that fills
    a share by itself gets a bin of its own.
    """
    n, negatives = len(values) + zeros, _rank(values, zeros, 0.0, False)
    used, start = 0, 0
    while start < n:
        share = -(-(n - start) // (bins - used))
        last = _at(values, negatives, zeros, start + share - 1)
        first, stop = _rank(values, zeros, last, False), _rank(values, zeros, last, True)
        if first > start and stop - first >= share:
            stop = first
        edges[used], counts[used] = _at(values, negatives, zeros, start), stop - start
        used, start = used + 1, stop
    facts[LOW] = facts[HIGH] = facts[MIDDLE] = facts[SCALE] = 0.0
    first, last = _rank(values, zeros, -np.inf, True), _rank(values, zeros, np.inf, False) - 1
    if first >= last:
        return used
    low, high, trim = _at(values, negatives, zeros, first), _at(values, negatives, zeros, last), int(TRIM * n + 0.5)
    inner = max(first, min(trim, last)), min(last, max(n - 1 - trim, first))
    mean, spread = _moments(
        values, zeros, _at(values, negatives, zeros, inner[0]), _at(values, negatives, zeros, inner[1])
    )
    if spread > 0:
        low, high = max(low, 2 * (mean - CLIP * spread)), min(high, 2 * (mean + CLIP * spread))
    mean, spread = _moments(values, zeros, low, high)
    if spread > 1e-300:
        facts[LOW], facts[HIGH], facts[MIDDLE], facts[SCALE] = low, high, mean, (n_rows / n) ** 0.5 / spread
    return used


@helper
def _write(values: Array, facts: Array, edges: Array, n_bins: int, z: Array, codes: Array) -> None:
    """A gap reads z = 0, and takes the cell after the last bin. `z` and `codes` have room for a whole vector more."""
    for i in range(0, len(values), LANES):
        x = simd.load_first(values, i, LANES, len(values) - i)
        is_value = simd.first_lanes(simd.equal(x, x), len(values) - i)
        clipped = simd.minimum(simd.maximum(x, facts[LOW]), facts[HIGH])
        simd.store(z, i, simd.where(is_value, (clipped * 0.5 - facts[MIDDLE]) * facts[SCALE], 0))
        code = simd.convert(simd.full_like(x, 0), np.int32)
        for edge in range(1, n_bins):
            code = simd.where(x >= edges[edge], code + 1, code)
        simd.store(codes, i, simd.where(is_value, code, n_bins))


@kernel
def encode_dense(
    columns: Array,
    in_order: Array,
    order: Array,
    bins: int,
    scratch: tuple[Array, Array, Array],
    z: Array,
    codes: Array,
    counts: Array,
) -> None:
    """Numeric columns, with their rows put in `order`. `in_order` holds the same columns sorted."""
    (facts, edges, line), n = scratch, len(order)
    for j in range(len(columns)):
        observed = _rank(in_order[j], np.int64(0), np.inf, True)
        n_bins = _describe(in_order[j][:observed], np.int64(0), n, bins, facts, edges, counts[j])
        counts[j, n_bins], counts[j, -1] = n - observed, n_bins
        for i in range(n):
            line[i] = columns[j, np.uint64(order[i])]
        _write(line, facts, edges, n_bins, z[j], codes[j])


@kernel
def encode_sparse(
    values: Array,
    in_order: Array,
    starts: Array,
    n: int,
    bins: int,
    scratch: tuple[Array, Array, Array],
    z: Array,
    codes: Array,
    counts: Array,
    of_zeros: tuple[Array, Array],
) -> None:
    """The listed entries of numeric columns. `of_zeros` gets each column's z and cell for its zeros."""
    facts, edges, zero = scratch
    for j in range(len(starts) - 1):
        start, stop = starts[j], starts[j + 1]
        observed = _rank(in_order[start:stop], np.int64(0), np.inf, True)
        n_bins = _describe(in_order[start : start + observed], n - (stop - start), n, bins, facts, edges, counts[j])
        counts[j, n_bins], counts[j, -1] = stop - start - observed, n_bins
        _write(values[start:stop], facts, edges, n_bins, z[start:], codes[start:])
        _write(zero, facts, edges, n_bins, of_zeros[0][j:], of_zeros[1][j:])


@kernel
def write_shapes(counts: Array, first_cells: Array, n_bins: Array, n: int, shapes: Array) -> None:
    """Two orthonormal functions of each column's cell: the rank and its square, with gaps at zero.

    A categorical column, whose `n_bins` is 0, has the flags of its first two levels instead.
    """
    for j in range(len(n_bins)):
        first, size = first_cells[j], first_cells[j + 1] - first_cells[j]
        stop, below = first + (n_bins[j] if n_bins[j] else size), 0.0
        observed = 0.0
        for cell in range(first, stop):
            observed += counts[cell]
        for cell in range(first, stop):
            rank = (below + counts[cell] / 2) / observed - 0.5
            below += counts[cell]
            shapes[cell, 0], shapes[cell, 1] = (rank, rank * rank) if n_bins[j] else (cell == first, cell == first + 1)
        for shape in range(2):
            mean = overlap = squares = 0.0
            for cell in range(first, stop):
                mean += counts[cell] * shapes[cell, shape] / observed
                overlap += shape * counts[cell] * shapes[cell, 1] * shapes[cell, 0] / n
            for cell in range(first, stop):
                shapes[cell, shape] -= mean + overlap * shapes[cell, 0]
                squares += counts[cell] * shapes[cell, shape] ** 2
            for cell in range(first, stop):
                shapes[cell, shape] *= (n / squares) ** 0.5 if squares > 1e-9 else 0.0
