"""Each row's weighted mean loss over all other rows, with weights (1 + d^2 / h)^-16. No matrix of weights is made."""

from typing import NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import inline, kernel

Array = np.ndarray
LANES = 16


class Given(NamedTuple):
    """A set's squared distances: a matrix for its earlier columns, which may be empty, and its latest columns.

    A fresh matrix for each pick would cost more in page faults than all the candidates do.
    """

    squares: Array
    places: Array
    limits: Array
    n_rows: int


@inline
def _square(places: Array, column: int, j: int, own: float, limit: float) -> Array:
    apart = simd.load(places, (column, j), LANES) - own
    return simd.minimum(apart * apart, limit)


@inline
def _fill_squares(given: Given, i: int, start: int, width: float, squares: Array) -> None:
    """h + d^2 from row i to the rows from `start` on. It is infinitely far from itself and from the padding."""
    for j in range(start, len(squares), LANES):
        total = simd.full_like(simd.load(squares, j, LANES), width)
        if len(given.squares):
            total = total + simd.load(given.squares, (i, j), LANES)
        for s in range(len(given.places)):
            total = total + _square(given.places, s, j, given.places[s, i], given.limits[s])
        simd.store(squares, j, total)
    squares[i] = np.inf
    for j in range(given.n_rows, len(squares)):
        squares[j] = np.inf


@inline
def _to_the_16th(ratio: Array) -> Array:
    for _ in range(4):
        ratio = ratio * ratio
    return ratio


@kernel
def add_up(given: Given, out: Array) -> None:
    for i in range(len(out)):
        _fill_squares(given, i, np.int64(0), np.float32(0), out[i])


@kernel
def weighted_sums(
    given: Given, width: float, places: Array, limits: Array, target: Array, worst: float, lines: Array, sums: Array
) -> None:
    """For each candidate joined: every row's sum of weights, and of weighted losses.

    Weights are symmetric, so a pair is weighed once and added to both its rows. Two rows go at a time, which
    halves the stores, and their distances in the set and their losses are worked out once for all candidates.
    """
    zero = simd.full_like(simd.load(target, (0, 0), LANES), 0)
    top = zero + 8 * width  # keeps a 16th power within float32
    for i in range(0, given.n_rows - 1, 2):
        start = i - i % LANES
        for row in range(2):
            _fill_squares(given, i + row, start, width, lines[row])
            for j in range(start, i + row):
                lines[row, j] = np.inf
            for j in range(start, lines.shape[1], LANES):
                simd.store(lines, (2 + row, j), _square(target, 0, j, target[0, i + row], worst))
        for f in range(len(places)):
            weights_a = weights_b = losses_a = losses_b = zero
            own_a, own_b, limit = places[f, i], places[f, i + 1], limits[f]
            for j in range(start, lines.shape[1], LANES):
                a = _to_the_16th(top / (simd.load(lines, (0, j), LANES) + _square(places, f, j, own_a, limit)))
                b = _to_the_16th(top / (simd.load(lines, (1, j), LANES) + _square(places, f, j, own_b, limit)))
                loss_a, loss_b = a * simd.load(lines, (2, j), LANES), b * simd.load(lines, (3, j), LANES)
                weights_a, weights_b, losses_a, losses_b = (
                    weights_a + a,
                    weights_b + b,
                    losses_a + loss_a,
                    losses_b + loss_b,
                )
                simd.store(sums, (f, 0, j), simd.load(sums, (f, 0, j), LANES) + (a + b))
                simd.store(sums, (f, 1, j), simd.load(sums, (f, 1, j), LANES) + (loss_a + loss_b))
            sums[f, 0, i] += simd.total(weights_a)
            sums[f, 0, i + 1] += simd.total(weights_b)
            sums[f, 1, i] += simd.total(losses_a)
            sums[f, 1, i + 1] += simd.total(losses_b)
