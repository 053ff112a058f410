"""The score test: does a candidate explain any of the residuals?

Residuals come as directions r with a mean of 0 and a mean square of 1. For a function u of the candidate,

    chi-square = (sum u r)^2 / max(sum u^2, sum u^2 r^2)

The first divisor is the variance under shuffling. The second is the one that the rows themselves show, and keeps
a few rare rows in a thin cell from passing for a signal. A glance leaves it out, and takes half the time.

One vector holds a row's 16 directions, so a single addition per cell of the table sums them all by cell.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel, merged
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
    rank = max(1.0, min(float(n_outputs), freedom / n_outputs))  # of canonical correlations, taken to be equal
    share = min(chi_square / (n * rank), 0.75)
    ratio = -max(0.0, n - 1.5 - (n_outputs + freedom / n_outputs) / 2) * rank * math.log1p(-share)
    a, x = freedom / 2, (ratio + max(0.0, chi_square - 0.75 * n * rank)) / 2
    if freedom < 1 or x <= a:
        return 0.0
    return max(0.0, x - a * math.log(x) + math.lgamma(a) + math.log(x + 1 - max(a, 1.0)))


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
def _add_products(columns: Columns, which: Array, some: tuple[Array, Array], out: Array) -> None:
    """A few rows at a time, so that each column is read from memory once."""
    size = some[0].shape[1]
    for start in range(0, size, _BLOCK_ROWS):
        for i, j in enumerate(which):
            place = 0
            for lines in some:
                for k in range(len(lines)):
                    total = 0.0
                    if columns.lines[j] >= 0:
                        total = dot(columns.z[columns.lines[j]], lines[k], start, min(start + _BLOCK_ROWS, size))
                    for entry in range(columns.first_entries[j], columns.first_entries[j + (start == 0)]):
                        total += np.float64(columns.entry_z[entry]) * lines[k, np.uint64(columns.entry_rows[entry])]
                    out[i, place], place = out[i, place] + total, place + 1


def products_with(columns: Columns, which: Array, lines: Array, more: Array | None = None) -> Array:
    """sum z line: [column, line], for lines that sum to zero, and then for `more` of them."""
    some = lines, lines[:0] if more is None else more
    _add_products(columns, which, some, out := np.zeros((len(which), len(lines) + len(some[1]))))
    return out


@merged
def _straight(
    columns: Columns, j: int, lines: Array, products: Array, n: int, unexplained: float, is_robust: bool
) -> float:
    """u is the part of z that the picks do not explain."""
    chi_square = 0.0
    for k in range(len(lines)):
        spread = max(float(n), _product_of_squares(columns, j, lines[k], n)) if is_robust else n
        chi_square += products[k] ** 2 / spread
    return surprise(chi_square / (max(unexplained, 0.0) + _COPY), float(len(lines)), len(lines), n)


@inline
def _add(sums: Array, cell: int, term: Array) -> None:
    simd.store(sums, (cell, 0), simd.load(sums, (cell, 0), LANES) + term)


@inline
def _one(codes: Array, sums: Array, dense: Array, place: int) -> tuple[Array, Array]:
    return codes[dense[0, place]], sums[dense[1, place] :]


@inline
def _four(codes: Array, sums: Array, dense: Array, first: int, last: int) -> Any:
    """The codes and sums of four dense columns. Past the `last`, that one is repeated."""
    return (
        _one(codes, sums, dense, min(first, last)),
        _one(codes, sums, dense, min(first + 1, last)),
        _one(codes, sums, dense, min(first + 2, last)),
        _one(codes, sums, dense, min(first + 3, last)),
    )


@inline
def _plus(four: Any, row: int, term: Array) -> Any:
    """Each column's cell in this row, and that cell's sum with the term."""
    a, b, c, d = four[0][0][row], four[1][0][row], four[2][0][row], four[3][0][row]
    return (a, b, c, d), (
        simd.load(four[0][1], (a, 0), LANES) + term,
        simd.load(four[1][1], (b, 0), LANES) + term,
        simd.load(four[2][1], (c, 0), LANES) + term,
        simd.load(four[3][1], (d, 0), LANES) + term,
    )


@inline
def _put(four: Any, added: Any) -> None:
    cells, sums = added
    simd.store(four[0][1], (cells[0], 0), sums[0])
    simd.store(four[1][1], (cells[1], 0), sums[1])
    simd.store(four[2][1], (cells[2], 0), sums[2])
    simd.store(four[3][1], (cells[3], 0), sums[3])


@merged
def _sum_cells(columns: Columns, batch: Array, offsets: Array, lanes: Array, dense: Array, powers: Array) -> None:
    """The sums of `lanes` over each listed cell of a batch of columns. A second of the `powers` gets their squares.

    Each addition must wait for the last one to that column, so eight run side by side. All eight sums are read before
    any is written, so a repeated column is still counted once.
    """
    zero, n_dense = simd.full_like(simd.load(lanes, (0, 0), LANES), 0), 0
    for i, j in enumerate(batch):
        if columns.lines[j] >= 0:
            dense[0, n_dense], dense[1, n_dense], n_dense = columns.lines[j], offsets[i], n_dense + 1
        for squared in range(len(powers)):
            sums = powers[squared]
            for cell in range(offsets[i], offsets[i + 1]):
                simd.store(sums, (cell, 0), zero)
            for entry in range(columns.first_entries[j], columns.first_entries[j + 1]):
                term = simd.load(lanes, (np.uint64(columns.entry_rows[entry]), 0), LANES)
                _add(sums, offsets[i] + columns.entry_codes[entry], term * term if squared else term)
    is_robust, last = len(powers) > 1, n_dense - 1
    apart = 0 if is_robust else 4  # the second four sums are the same columns' squares, or four more columns
    for start in range(0, len(lanes), _BLOCK_ROWS):
        for done in range(0, n_dense, 4 + apart):
            first = _four(columns.codes, powers[0], dense, done, last)
            second = _four(columns.codes, powers[-1], dense, done + apart, last)
            for row in range(np.uint64(start), np.uint64(min(start + _BLOCK_ROWS, len(lanes)))):
                term = simd.load(lanes, (row, 0), LANES)
                added = _plus(first, row, term), _plus(second, row, term * term if is_robust else term)
                _put(first, added[0])
                _put(second, added[1])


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
    products: Array,
    explained: Array,
    against: Directions,
    first_robust: int,
    scratch: tuple[Array, Array, Array],
    out: Array,
) -> None:
    """`products` are with the lines of `straight`, and `explained` is each column's share that the picks explain.

    The lanes from `first_robust` on use the variance that the rows show. If that is all, `straight` does too.
    A glance has scratch for only one of the `powers`.
    """
    (counters, powers, chi_squares), n, k, done = scratch, against.n_rows, against.n_outputs, 0
    offsets, n_cells, dense = counters[0], counters[1], counters[2:]
    while done < len(which):
        size = offsets[0] = 0
        while size < min(BATCH, len(which) - done) and offsets[size] < BATCH_CELLS:
            j = which[done + size]
            offsets[size + 1], size = offsets[size] + columns.first_cells[j + 1] - columns.first_cells[j], size + 1
        batch = which[done : done + size]
        for part in range(len(against.lanes)):
            _sum_cells(columns, batch, offsets, against.lanes[part], dense, powers)
            n_plain, totals = first_robust - part * LANES, simd.load(against.totals, (part, 0), LANES)
            for i, j in enumerate(batch):
                for squared in range(len(powers) if columns.lines[j] < 0 else 0):
                    _fill_zero_cell(columns, j, totals * squared, powers[squared][offsets[i] :])
                sums, squares = powers[0][offsets[i] :], powers[-1][offsets[i] :]
                n_cells[i] = _write_chi_squares(columns, j, sums, squares, n_plain, chi_squares[i, part])
        for i, j in enumerate(batch):
            left, own = (1 - explained[done + i]) * against.inflation / against.freedom, out[done + i]
            for model in range(2):
                first, end = (against.n_linear, len(against.straight)) if model else (0, against.n_linear)
                lines, along = against.straight[first:end], products[done + i, first:end]
                found = _straight(columns, j, lines, along, n, left, first_robust == 0) if end > first else own[0]
                own[STRAIGHT if model else FOR_LINEAR] = found
            for is_joint in range(2):
                sets = is_joint, 1 + is_joint * against.n_contexts
                own[JOINT if is_joint else SHAPED] = _shaped(
                    chi_squares[i], *sets, k, n_cells[i], columns.n_bins[j], against
                )
        done += size
