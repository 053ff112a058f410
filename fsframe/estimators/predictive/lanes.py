"""Lays out the residuals for the score test: a row's 16 directions side by side, as one vector.

Direction c k + o is output o's residual times context c. Context 0 is a constant, and the others are functions of a
pick's cell, so a row's contexts are a sum of one table entry for each pick.
"""

import collections
import weakref

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import kernel
from fsframe.estimators.predictive import trees
from fsframe.estimators.predictive.picks import Picks
from fsframe.estimators.predictive.scales import Scale
from fsframe.estimators.predictive.vectors import LANES
from fsframe.stores.base import Run

Array = np.ndarray
_SPAN_ROWS = 1 << 15  # to a call. It is fixed, so that no sum depends on the number of threads
_EMPTY = 1e-6


class Spare:
    """Keeps the memory of the lanes last let go. For a long table, fresh memory costs more than filling it."""

    def __init__(self) -> None:
        self._free = collections.deque[Array](maxlen=1)

    def lent(self, shape: tuple[int, ...]) -> Array:
        """An array with any contents. No view of it may outlive it."""
        try:
            memory = self._free.pop()
        except IndexError:
            memory = np.empty(0)
        if memory.shape != shape:
            memory = simd.aligned(shape, np.float32)
        weakref.finalize(array := memory.view(), self._free.append, memory)
        return array

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Spare, ()


def lanes_of(residuals: Array, picks: Picks, scale: Scale, run: Run, spare: Spare) -> tuple[Array, Array, int]:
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
    lanes = spare.lent((parts, scale.n, LANES))
    spans = [(start, min(start + _SPAN_ROWS, scale.n)) for start in range(0, scale.n, _SPAN_ROWS)]
    seconds, sums = 4e-10 * lanes.size, np.empty((len(spans), 2, parts, LANES))
    inputs = residuals, outputs, picks.codes, used, tables, lanes
    run(_write, [(*inputs, *span, own) for span, own in zip(spans, sums, strict=True)], seconds)
    sums, squares = sums.sum(axis=0)
    for i, part in enumerate(lanes if scale.effects else ()):
        part[:] = scale.centred(part.T.copy()).T
        sums[i], squares[i] = part.sum(axis=0, dtype=np.float64), np.einsum("ij,ij->j", part, part, dtype=np.float64)
    spread = squares - sums**2 / scale.n
    totals = (spread > _EMPTY) * scale.n  # a lane that holds nothing stays zero, and so does its total
    shift = np.array([sums / scale.n, np.sqrt(totals / np.maximum(spread, _EMPTY))], np.float32)
    run(_standardise, [(lanes, *span, shift) for span in spans], seconds)
    return lanes, totals.astype(np.float32), len(functions)


@kernel
def _write(
    residuals: Array,
    outputs: Array,
    codes: Array,
    used: Array,
    tables: Array,
    lanes: Array,
    start: int,
    stop: int,
    out: Array,
) -> None:
    """Some rows of `lanes`. `out` gets their sums, and their sums of squares."""
    for part in range(len(lanes)):
        first = part * LANES
        constant = simd.load(tables, (len(used), 0, first), LANES)
        sums = squares = simd.convert(simd.full_like(constant, 0), np.float64)
        for row in range(np.uint64(start), np.uint64(stop)):
            context, residual = constant, simd.full_like(constant, 0)
            for place in range(len(used)):
                context = context + simd.load(tables, (place, codes[np.uint64(used[place]), row], first), LANES)
            for output in range(len(residuals)):
                residual = residual + simd.load(outputs, (output, first), LANES) * residuals[output, row]
            simd.store(lanes, (part, row, 0), context * residual)
            term = simd.convert(context * residual, np.float64)
            sums, squares = sums + term, squares + term * term
        simd.store(out, (0, part, 0), sums)
        simd.store(out, (1, part, 0), squares)


@kernel
def _standardise(lanes: Array, start: int, stop: int, shift: Array) -> None:
    """(lane - mean) * factor, for the means and factors in `shift`."""
    for part in range(len(lanes)):
        mean, factor = simd.load(shift, (0, part, 0), LANES), simd.load(shift, (1, part, 0), LANES)
        for row in range(start, stop):
            simd.store(lanes, (part, row, 0), (simd.load(lanes, (part, row, 0), LANES) - mean) * factor)
