"""A scan of all pairs of columns for two kinds of interaction. It only nominates: `interplay` tests the leaders.

A column is cut into two bit planes A and B, and the rows into a few runs of like residual g. For planes a and b,

    T = sum g (a - mean a)(b - mean b)

needs only the population count of a AND b in each run, which is exact on any processor. The four T of a pair,
made orthonormal, give the chi-square of a *product*. How often two A planes disagree tells the correlation, and
with it the chi-square of a *contrast*: a difference of near-copies.

A vector holds one word of 32 rows for each of 16 columns, so three instructions serve 512 cells.
"""

from typing import Any, NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel
from fsframe.estimators.predictive.encoding import Columns

Array = np.ndarray
LANES, WORD = 16, 32

# Lines of `facts`. The orthonormal functions are AA (A - MEAN_A), and BA (A - MEAN_A) + BB (B - MEAN_B).
# SLOPE is the normal score of z against g. IS_SMOOTH marks columns for contrasts, and IS_PICK those already picked.
MEAN_A, MEAN_B, AA, BA, BB, SLOPE, IS_SMOOTH, IS_PICK, N_FACTS = range(9)


class Planes(NamedTuple):
    """Some columns in tiles of 16. The padding has -1 for a number, and no effect."""

    bits: Array  # [tile, word, plane, lane]
    facts: Array  # [tile, fact, lane]
    numbers: Array  # [tile, lane]


class Weights(NamedTuple):
    """Run r has the words from `starts[r]` on. A row's g is the sum of `values[m, r]` over the `masks` m that hold it.

    The first mask holds all rows. g has a sum of squares of 1.
    """

    starts: Array
    masks: Array
    values: Array
    n_rows: int


@helper
def _describe(columns: Columns, j: int, n: int, facts: Array, patterns: Array) -> None:
    """The planes are where the column's two shapes are positive. `patterns` gets their two bits for each cell."""
    first, a, b, both = columns.first_cells[j], 0.0, 0.0, 0.0
    for cell in range(columns.first_cells[j + 1] - first):
        in_a, in_b, share = (
            columns.shapes[first + cell, 0] > 0,
            columns.shapes[first + cell, 1] > 0,
            columns.counts[first + cell] / n,
        )
        patterns[cell] = in_a + (in_b << WORD)
        a, b, both = a + in_a * share, b + in_b * share, both + (in_a and in_b) * share
    least = (4 / n) ** 0.5 / 2  # planes so rare that they share under a row by chance would only nominate luck
    slope = (both - a * b) / max(a - a * a, 1e-9)
    rest = b - b * b - slope * (both - a * b)
    facts[MEAN_A], facts[MEAN_B], facts[AA] = a, b, max(a - a * a, least) ** -0.5
    facts[BB] = max(rest, least) ** -0.5 if rest > 1e-9 else 0.0
    facts[BA], facts[IS_SMOOTH] = -slope * facts[BB], columns.n_bins[j] > 2 and abs(a - 0.5) < 0.25


@kernel
def pack(
    columns: Columns, which: Array, rows: Array, places: Array, present: Array, patterns: Array, out: Planes
) -> None:
    """`rows` lists the row for each bit, and `places` the bit for each row. `present` has the bits that hold a row."""
    for i, j in enumerate(which):
        bits = out.bits[i // LANES, :, :, i % LANES]
        _describe(columns, j, len(places), out.facts[i // LANES, :, i % LANES], patterns)
        if columns.lines[j] >= 0:
            codes = columns.codes[columns.lines[j]]
            for word in range(len(present)):
                both = 0
                for bit in range(WORD):
                    both |= patterns[codes[np.uint64(rows[np.uint64(word * WORD + bit)])]] << bit
                bits[word, 0], bits[word, 1] = both & present[word], both >> WORD & present[word]
            continue
        usual = patterns[columns.zero_cell[j]]
        for word in range(len(present)):
            bits[word, 0], bits[word, 1] = present[word] * (usual & 1), present[word] * (usual >> WORD)
        for entry in range(columns.first_entries[j], columns.first_entries[j + 1]):
            place, flips = places[columns.entry_rows[entry]], patterns[columns.entry_codes[entry]] ^ usual
            bits[place // WORD, 0] ^= (flips & 1) << place % WORD
            bits[place // WORD, 1] ^= (flips >> WORD) << place % WORD


@inline
def _sums(bits: Array, a: Array, b: Array, weights: Weights) -> tuple[Array, Array, Array, Array, Array]:
    """sum g for each of the planes a and b with each of a tile's two, and how many rows the first two share."""
    none = simd.full_like(simd.load(bits, (0, 0, 0), LANES), 0)
    aa = ab = ba = bb = shared = simd.convert(none, np.float32)
    for m in range(len(weights.masks)):
        mask = weights.masks[m]
        for run in range(len(weights.starts) - 1):
            n_aa = n_ab = n_ba = n_bb = none
            for word in range(np.uint64(weights.starts[run]), np.uint64(weights.starts[run + 1])):
                own_a, own_b = a[word] & mask[word], b[word] & mask[word]
                other_a, other_b = simd.load(bits, (word, 0, 0), LANES), simd.load(bits, (word, 1, 0), LANES)
                n_aa, n_ab = n_aa + simd.bit_count(other_a & own_a), n_ab + simd.bit_count(other_b & own_a)
                n_ba, n_bb = n_ba + simd.bit_count(other_a & own_b), n_bb + simd.bit_count(other_b & own_b)
            g, counted = weights.values[m, run], simd.convert(n_aa, np.float32)
            aa, ab, shared = (
                aa + counted * g,
                ab + simd.convert(n_ab, np.float32) * g,
                shared if m else shared + counted,
            )
            ba, bb = ba + simd.convert(n_ba, np.float32) * g, bb + simd.convert(n_bb, np.float32) * g
    return aa, ab, ba, bb, shared


@kernel
def single_sums(planes: Planes, weights: Weights, out: Array) -> None:
    """sum g over each plane: [tile, plane, lane]."""
    for tile in range(len(planes.bits)):
        of_a, of_b, _, _, _ = _sums(planes.bits[tile], weights.masks[0], weights.masks[0], weights)
        simd.store(out, (tile, 0, 0), of_a)
        simd.store(out, (tile, 1, 0), of_b)


@helper
def _replace_least(scores: Array, pairs: Array, score: float, first: int, second: int) -> None:
    """In a heap whose root is its least."""
    at: Any = np.int64(0)
    while 2 * at + 1 < len(scores):
        other = min(2 * at + 2, len(scores) - 1)
        child = other if scores[other] < scores[2 * at + 1] else 2 * at + 1
        if scores[child] >= score:
            break
        scores[at], pairs[at, 0], pairs[at, 1] = scores[child], pairs[child, 0], pairs[child, 1]
        at = child
    scores[at], pairs[at, 0], pairs[at, 1] = score, first, second


@kernel
def scan(
    left: Planes,
    right: Planes,
    singles: tuple[Array, Array],
    weights: Weights,
    total: float,
    lefts: Array,
    own: Array,
    scores: Array,
    pairs: Array,
    stop: Array,
) -> None:
    """Keep the best pairs of the left columns `lefts` with right ones of a larger number. `total` is sum g."""
    n, has_contrasts = weights.n_rows, len(weights.masks) == 1
    for i in lefts:
        if stop[0]:
            return
        facts, number = left.facts[i // LANES, :, i % LANES], left.numbers[i // LANES, i % LANES]
        for word in range(left.bits.shape[1]):
            own[0, word], own[1, word] = (
                left.bits[i // LANES, word, 0, i % LANES],
                left.bits[i // LANES, word, 1, i % LANES],
            )
        mean_a, mean_b, slope = facts[MEAN_A], facts[MEAN_B], facts[SLOPE]
        sum_a, sum_b = (
            singles[0][i // LANES, 0, i % LANES] - mean_a * total,
            singles[0][i // LANES, 1, i % LANES] - mean_b * total,
        )
        for tile in range(len(right.bits)):
            if 0 <= right.numbers[tile, LANES - 1] <= number:
                continue
            aa, ab, ba, bb, shared = _sums(right.bits[tile], own[0], own[1], weights)
            other = right.facts[tile]
            other_a, other_b = simd.load(other, (MEAN_A, 0), LANES), simd.load(other, (MEAN_B, 0), LANES)
            of_a, of_b = simd.load(singles[1], (tile, 0, 0), LANES), simd.load(singles[1], (tile, 1, 0), LANES)
            aa, ab = aa - of_a * mean_a - other_a * sum_a, ab - of_b * mean_a - other_b * sum_a
            ba, bb = ba - of_a * mean_b - other_a * sum_b, bb - of_b * mean_b - other_b * sum_b
            aa, ab, ba, bb = (
                aa * facts[AA],
                ab * facts[AA],
                aa * facts[BA] + ba * facts[BB],
                ab * facts[BA] + bb * facts[BB],
            )
            first, mixed, second = (
                simd.load(other, (AA, 0), LANES),
                simd.load(other, (BA, 0), LANES),
                simd.load(other, (BB, 0), LANES),
            )
            aa, ab, ba, bb = aa * first, aa * mixed + ab * second, ba * first, ba * mixed + bb * second
            score = aa * aa + ab * ab + ba * ba + bb * bb
            if has_contrasts and facts[IS_SMOOTH]:
                # Normal columns at an angle t disagree in sign in a share t / pi of the rows, and differ by about t.
                apart = other_a + mean_a - shared * (2 / n)
                others, near = simd.load(other, (SLOPE, 0), LANES), simd.minimum(apart, apart * -1 + 1)
                difference = simd.absolute(simd.where(apart < 0.5, others - slope, others + slope))
                contrast = difference / ((simd.absolute(near) + 0.02 / n) * np.pi) - simd.maximum(
                    simd.absolute(others), abs(slope)
                )
                contrast = simd.maximum(contrast, 0) * simd.load(other, (IS_SMOOTH, 0), LANES)
                score = simd.maximum(score, contrast * contrast)
            if facts[IS_PICK]:
                score = simd.where(simd.load(other, (IS_PICK, 0), LANES) < 1, score, 0)
            if simd.count(score > scores[0]):
                simd.store(own[2].view(np.float32), 0, score)
                for lane in range(LANES):
                    found = own[2].view(np.float32)[lane]
                    if found > scores[0] and right.numbers[tile, lane] > number:
                        _replace_least(scores, pairs, found, number, right.numbers[tile, lane])
