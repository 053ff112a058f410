"""Lays out the residuals for the score test: a row's 16 directions side by side, as one vector.

Direction c k + o is output o's residual times context c. Context 0 is a constant, and the others are functions of a
pick's cell, so a row's contexts are a sum of one table entry for each pick.
"""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import kernel
from fsframe.estimators.predictive import trees
from fsframe.estimators.predictive.picks import Picks
from fsframe.estimators.predictive.scales import Scale
from fsframe.estimators.predictive.vectors import LANES

Array = np.ndarray


def lanes_of(residuals: Array, picks: Picks, scale: Scale) -> tuple[Array, Array, int]:
    """The `lanes`, `totals` and `n_contexts` of `scores.Directions`.

    The contexts fill the vectors that one would need: the newest pick's functions, then the others' from the first on.
    """
    k, count = max(1, len(residuals)), len(picks.shapes)
    most = (2 * k + -2 * k % LANES) // k - 1
    in_turn = [count - 1, *range(count - 1)][: min(count, most)]
    functions = [(place, shape) for place, pick in enumerate(in_turn) for shape in picks.shapes[pick]][:most]
    used, parts = (
        np.array(in_turn[: functions[-1][0] + 1] if functions else [], np.int64),
        -(-k * (1 + len(functions)) // LANES),
    )
    tables = np.zeros((len(used) + 1, trees.CELLS, parts * LANES), np.float32)
    tables[-1, 0, :k] = 1
    for context, (place, shape) in enumerate(functions, 1):
        tables[place, : len(shape), context * k : (context + 1) * k] = shape[:, None]
    outputs = (np.arange(parts * LANES) % k == np.arange(k)[:, None]).astype(np.float32)
    lanes, totals = simd.aligned((parts, scale.n, LANES), np.float32), np.empty((parts, LANES), np.float32)
    _write(residuals, outputs, picks.codes, used, tables, lanes)
    for part in lanes if scale.effects else ():
        part[:] = scale.centred(part.T.copy()).T
    _standardise(lanes, totals)
    return lanes, totals, len(functions)


@kernel
def _write(residuals: Array, outputs: Array, codes: Array, used: Array, tables: Array, lanes: Array) -> None:
    for part in range(len(lanes)):
        first = part * LANES
        constant = simd.load(tables, (len(used), 0, first), LANES)
        for row in range(np.uint64(lanes.shape[1])):
            context, residual = constant, simd.full_like(constant, 0)
            for place in range(len(used)):
                context = context + simd.load(tables, (place, codes[np.uint64(used[place]), row], first), LANES)
            for output in range(len(residuals)):
                residual = residual + simd.load(outputs, (output, first), LANES) * residuals[output, row]
            simd.store(lanes, (part, row, 0), context * residual)


@kernel
def _standardise(lanes: Array, totals: Array) -> None:
    """To a mean of 0 and a mean square of 1. A lane that holds nothing stays zero, and so does its total."""
    n = lanes.shape[1]
    for part in range(len(lanes)):
        sums = squares = zero = simd.convert(simd.full_like(simd.load(totals, (0, 0), LANES), 0), np.float64)
        for row in range(n):
            term = simd.convert(simd.load(lanes, (part, row, 0), LANES), np.float64)
            sums, squares = sums + term, squares + term * term
        spread = squares - sums * sums * (1 / n)
        mean = simd.convert(sums * (1 / n), np.float32)
        factor = simd.convert(simd.where(spread > 1e-6, simd.sqrt((zero + n) / spread), 0), np.float32)
        simd.store(totals, (part, 0), simd.where(spread > 1e-6, zero + n, 0))
        for row in range(n):
            simd.store(lanes, (part, row, 0), (simd.load(lanes, (part, row, 0), LANES) - mean) * factor)
