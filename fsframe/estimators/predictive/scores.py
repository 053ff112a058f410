"""The score test: does a candidate explain any of the residuals?

Residuals come as directions r with a mean of 0 and a mean square of 1. For a function u of the candidate,

    chi-square = (sum u r)^2 / max(sum u^2, sum u^2 r^2)

The first divisor is the variance under shuffling. The second is the one that the rows themselves show, and keeps
a few rare rows in a thin cell from passing for a signal. A glance leaves it out, and takes half the time.

One vector holds a row's 16 directions, so a single addition per cell of the table sums them all by cell.
"""

import math
from typing import NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel
from fsframe.estimators.predictive.encoding import Columns
from fsframe.estimators.predictive.vectors import LANES, dot

Array = np.ndarray
BATCH, BATCH_CELLS = 64, 4096  # columns whose sums stay in the cache while the rows pass once
COUNTERS = 4
_BLOCK_ROWS = 2048
_COPY = 1e-9  # the share of a column's variance that rounding leaves outside the span of the picks

# The families of functions u. The first three are functions of the cell.
TREND, CURVE, CELLS, N_FAMILIES = range(4)
# Columns of the result: the surprise, -log p, of each part of the test.
FOR_LINEAR, STRAIGHT, SHAPED, JOINT, N_PARTS = range(5)


class Directions(NamedTuple):
    """What the candidates are tested against. Each set of directions has one for each of `n_outputs`.

    `straight` holds the two models' sets as lines, less their projections on the picks: first `n_linear` of the
    linear model, then the boosted one's. `lanes` is [vector, row, lane]: the boosted model's set, and then its
    products with each of `n_contexts` functions of the picks. `totals` are the lanes' sums of squares.
    `freedom` is the share of it that the residuals have left, and `inflation` divides every statistic.
    """

    n_rows: int
    n_outputs: int
    n_linear: int
    n_contexts: int
    freedom: float
    inflation: float
    straight: Array
    lanes: Array
    totals: Array


@kernel
def surprise(chi_square: float, freedom: float, n_outputs: int, n: int) -> float:
    """-log of a bound on the chi-square law's tail: its density over its rate of decay. It is tight in the tail.

    The statistic is first made a likelihood ratio, with Bartlett's factor, or few rows could show nothing.
    Past a share of 3/4, that would claim more than a perfect match of two fair coins is worth.
    """
    share = min(chi_square / (n * n_outputs), 0.75)
    ratio = -max(0.0, n - 1.5 - (n_outputs + freedom / n_outputs) / 2) * n_outputs * math.log1p(-share)
    a, x = freedom / 2, (ratio + max(0.0, chi_square - 0.75 * n * n_outputs)) / 2
    if freedom < 1 or x <= a:
        return 0.0
    return max(0.0, x - a * math.log(x) + math.lgamma(a) + math.log(x + 1 - max(a, 1.0)))


@helper
def _product(columns: Columns, j: int, line: Array) -> float:
    """sum z line, for a line that sums to zero."""
    if columns.lines[j] >= 0:
        return dot(columns.z[columns.lines[j]], line, np.int64(0), len(line))
    total = 0.0
    for entry in range(columns.first_entries[j], columns.first_entries[j + 1]):
        total += np.float64(columns.entry_z[entry]) * line[np.uint64(columns.entry_rows[entry])]
    return total


@helper
def _product_of_squares(columns: Columns, j: int, line: Array, n: int) -> float:
    """sum z^2 line^2, for a line with a mean square of 1."""
    if columns.lines[j] >= 0:
        z, sums = columns.z[columns.lines[j]], simd.full_like(simd.load(line, 0, LANES), 0)
        for i in range(0, len(line), LANES):
            product = simd.load(z, i, LANES) * simd.load(line, i, LANES)
            sums = sums + product * product
        return float(simd.total(sums))
    at_zero = np.float64(columns.zero_z[j])
    total = at_zero**2 * n
    for entry in range(columns.first_entries[j], columns.first_entries[j + 1]):
        total += ((columns.entry_z[entry] + at_zero) ** 2 - at_zero**2) * line[
            np.uint64(columns.entry_rows[entry])
        ] ** 2
    return total


@kernel
def write_products_with(columns: Columns, which: Array, lines: Array, out: Array) -> None:
    """sum z line, for each column and each line that sums to zero."""
    for i in range(len(which)):
        for line in range(len(lines)):
            out[i, line] = _product(columns, which[i], lines[line])


@helper
def _straight(columns: Columns, j: int, lines: Array, n: int, unexplained: float, is_robust: bool) -> float:
    """u is the part of z that the picks do not explain."""
    chi_square = 0.0
    for k in range(len(lines)):
        spread = max(float(n), _product_of_squares(columns, j, lines[k], n)) if is_robust else n
        chi_square += _product(columns, j, lines[k]) ** 2 / spread
    return surprise(chi_square / (max(unexplained, 0.0) + _COPY), float(len(lines)), len(lines), n)


@inline
def _add(sums: Array, cell: int, term: Array) -> None:
    simd.store(sums, (cell, 0), simd.load(sums, (cell, 0), LANES) + term)


@helper
def _sum_cells(
    columns: Columns, batch: Array, offsets: Array, lanes: Array, squared: bool, dense: Array, sums: Array
) -> None:
    """The sums of `lanes`, or of their squares, over each listed cell of a batch of columns."""
    zero, n_dense, spare = simd.full_like(simd.load(sums, (0, 0), LANES), 0), 0, offsets[len(batch)]
    for cell in range(spare):
        simd.store(sums, (cell, 0), zero)
    for i, j in enumerate(batch):
        if columns.lines[j] >= 0:
            dense[0, n_dense], dense[1, n_dense], n_dense = columns.lines[j], offsets[i], n_dense + 1
        for entry in range(columns.first_entries[j], columns.first_entries[j + 1]):
            term = simd.load(lanes, (np.uint64(columns.entry_rows[entry]), 0), LANES)
            _add(sums, offsets[i] + columns.entry_codes[entry], term * term if squared else term)
    for start in range(0, len(lanes), _BLOCK_ROWS):
        rows, done = range(np.uint64(start), np.uint64(min(start + _BLOCK_ROWS, len(lanes)))), 0
        while done + 4 <= n_dense:  # four columns share each load, and their additions overlap
            a, b = columns.codes[dense[0, done]], columns.codes[dense[0, done + 1]]
            c, d = columns.codes[dense[0, done + 2]], columns.codes[dense[0, done + 3]]
            of_a, of_b = sums[dense[1, done] :], sums[dense[1, done + 1] :]
            of_c, of_d = sums[dense[1, done + 2] :], sums[dense[1, done + 3] :]
            for row in rows:
                term = simd.load(lanes, (row, 0), LANES)
                term = term * term if squared else term
                _add(of_a, a[row], term)
                _add(of_b, b[row], term)
                _add(of_c, c[row], term)
                _add(of_d, d[row], term)
            done += 4
        for last in range(done, n_dense):
            a, of_a = columns.codes[dense[0, last]], sums[dense[1, last] :]
            for row in range(np.uint64(start), np.uint64(min(start + _BLOCK_ROWS, len(lanes)))):
                term = simd.load(lanes, (row, 0), LANES)
                _add(of_a, a[row], term * term if squared else term)


@helper
def _fill_zero_cell(columns: Columns, j: int, total: Array, sums: Array) -> None:
    """A sparse column's unlisted rows have whatever its listed ones leave of the total."""
    for cell in range(columns.first_cells[j + 1] - columns.first_cells[j]):
        total = total - simd.load(sums, (cell, 0), LANES)
    _add(sums, columns.zero_cell[j], total)


@helper
def _write_chi_squares(columns: Columns, j: int, sums: Array, squares: Array, n_plain: int, out: Array) -> int:
    """For each family and lane. The first `n_plain` lanes need no `squares`. Returns the number of cells that count."""
    zero, first, used, n = simd.full_like(simd.load(sums, (0, 0), LANES), 0), columns.first_cells[j], 0, 0.0
    trend = bend = trend_spread = bend_spread = cells = zero
    for cell in range(columns.first_cells[j + 1] - first):
        count, total = columns.counts[first + cell], simd.load(sums, (cell, 0), LANES)
        one, two = np.float32(columns.shapes[first + cell, 0]), np.float32(columns.shapes[first + cell, 1])
        trend, bend, n, used = trend + total * one, bend + total * two, n + count, used + (count > 1)
        if n_plain >= LANES:
            cells = cells + total * total * (1 / count if count > 1 else 0)
            continue
        own = simd.where(simd.first_lanes(zero >= 0, n_plain), zero + count, simd.load(squares, (cell, 0), LANES))
        trend_spread, bend_spread = trend_spread + own * (one * one), bend_spread + own * (two * two)
        if count > 1:  # products of different rows only, which have a mean of zero even in a cell of two
            cells = cells + (total * total - own) / simd.maximum(own, count) + 1
    trend = trend * trend / simd.maximum(trend_spread, n)
    simd.store(out, (TREND, 0), trend)
    simd.store(out, (CURVE, 0), trend + bend * bend / simd.maximum(bend_spread, n))
    simd.store(out, (CELLS, 0), cells)
    return used


@helper
def _shaped(
    chi_squares: Array, first_set: int, end_set: int, n_outputs: int, n_cells: int, n_bins: int, against: Directions
) -> float:
    """The surprise of the best family in the best of these sets of directions, allowing for their number."""
    best, shares, n = 0.0, 0, against.n_rows
    for family in range(N_FAMILIES):
        freedom = n_cells - 1 if family == CELLS else family + 1
        if family != CELLS and freedom >= min(n_bins, n_cells - 1):  # the cells' own test says the same
            continue
        largest, share = 0.0, 2 if family == TREND else 1  # most real columns show a trend
        shares += share
        for each in range(first_set, end_set):
            total = 0.0
            for lane in range(each * n_outputs, (each + 1) * n_outputs):
                total += chi_squares[lane // LANES, family, lane % LANES]
            largest = max(largest, total / against.inflation)
        if largest > freedom * n_outputs:
            best = max(best, surprise(largest, float(freedom * n_outputs), n_outputs, n) + math.log(share))
    return max(0.0, best - math.log(shares * (end_set - first_set))) if best else 0.0


@kernel
def test(
    columns: Columns,
    which: Array,
    explained: Array,
    against: Directions,
    first_robust: int,
    scratch: tuple[Array, Array, Array, Array],
    out: Array,
) -> None:
    """The lanes from `first_robust` on use the variance that the rows show. If that is all, `straight` does too."""
    (counters, sums, squares, chi_squares), n, done = scratch, against.n_rows, 0
    offsets, n_cells, dense = counters[0], counters[1], counters[2:]
    is_glance = first_robust >= against.n_outputs * (1 + against.n_contexts)
    while done < len(which):
        size = offsets[0] = 0
        while size < min(BATCH, len(which) - done) and offsets[size] < BATCH_CELLS:
            j = which[done + size]
            offsets[size + 1], size = offsets[size] + columns.first_cells[j + 1] - columns.first_cells[j], size + 1
        batch = which[done : done + size]
        for part in range(len(against.lanes)):
            for squared in range(1 if is_glance else 2):
                _sum_cells(
                    columns, batch, offsets, against.lanes[part], squared > 0, dense, squares if squared else sums
                )
            for i, j in enumerate(batch):
                own, own_squares = sums[offsets[i] :], squares[offsets[i] :]
                for squared in range(0 if columns.lines[j] >= 0 else 1 if is_glance else 2):
                    total = simd.load(against.totals, (part, 0), LANES) * squared
                    _fill_zero_cell(columns, j, total, own_squares if squared else own)
                n_cells[i] = _write_chi_squares(
                    columns,
                    j,
                    own,
                    own_squares,
                    first_robust - part * LANES if not is_glance else LANES,
                    chi_squares[i, part],
                )
        for i, j in enumerate(batch):
            left, k = (1 - explained[done + i]) * against.inflation / against.freedom, against.n_outputs
            for model in range(2):
                lines = against.straight[against.n_linear :] if model else against.straight[: against.n_linear]
                out[done + i, STRAIGHT if model else FOR_LINEAR] = (
                    _straight(columns, j, lines, n, left, first_robust == 0)
                    if len(lines)
                    else out[done + i, FOR_LINEAR]
                )
            out[done + i, SHAPED] = _shaped(
                chi_squares[i], np.int64(0), np.int64(1), k, n_cells[i], columns.n_bins[j], against
            )
            out[done + i, JOINT] = _shaped(
                chi_squares[i], np.int64(1), 1 + against.n_contexts, k, n_cells[i], columns.n_bins[j], against
            )
        done += size


@kernel
def write_products(residuals: Array, contexts: Array, lines: Array) -> None:
    for c in range(len(contexts)):
        for k in range(len(residuals)):
            for i in range(0, lines.shape[1], LANES):
                product = simd.load(residuals, (k, i), LANES) * simd.load(contexts, (c, i), LANES)
                simd.store(lines, (c * len(residuals) + k, i), product)


@kernel
def write_lanes(lines: Array, ones: Array, lanes: Array, totals: Array) -> None:
    """The `lanes` and `totals` of `Directions`: the lines centred, scaled and turned, a few rows at a time."""
    n = lanes.shape[1]
    for part in range(len(lanes)):
        for lane in range(LANES):
            line = lines[part * LANES + lane]
            mean = dot(line, ones, np.int64(0), len(line)) / n
            squares = dot(line, line, np.int64(0), len(line)) - n * mean**2
            scale = (n / squares) ** 0.5 if squares > 1e-6 else 0.0
            totals[part, lane] = n * (scale > 0)
            for i in range(0, len(line), LANES):
                simd.store(line, i, (simd.load(line, i, LANES) - mean) * scale)
        for start in range(0, n, 4 * LANES):
            for lane in range(LANES):
                for i in range(np.uint64(start), np.uint64(min(start + 4 * LANES, n))):
                    lanes[part, i, lane] = lines[part * LANES + lane, i]
