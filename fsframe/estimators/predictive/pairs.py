"""Lays out columns and residuals for the scan of pairs, and runs it. A triple is a pair under a third column."""

from typing import NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.interrupt import stop_flag
from fsframe.estimators.predictive import pair_kernels as kernels
from fsframe.estimators.predictive import scores
from fsframe.estimators.predictive.encoding import Columns
from fsframe.estimators.predictive.pair_kernels import (
    AA,
    BA,
    BB,
    IS_PICK,
    LANES,
    MEAN_A,
    MEAN_B,
    SLOPE,
    WORD,
    Planes,
    Weights,
)

Array = np.ndarray


class Runs(NamedTuple):
    """One line of residuals as four runs of rows, each with its mean. That keeps nine tenths of a normal's power."""

    line: Array
    rows: Array
    places: Array
    weights: Weights

    @classmethod
    def of(cls, line: Array, n: int) -> "Runs":
        g, runs = line[:n], np.zeros(n, np.uint8)
        for _ in range(2):  # cut each run at its mean
            means = np.bincount(runs, g) / np.maximum(np.bincount(runs), 1)
            runs = 2 * runs + (g > (means + 1e-3).astype(np.float32)[runs])
        sizes = np.bincount(runs)
        sums, sizes = np.bincount(runs, g)[sizes > 0], sizes[sizes > 0]
        starts = np.append(0, (-(-sizes // WORD)).cumsum())
        bits = np.arange(n) + np.repeat(starts[:-1] * WORD - (sizes.cumsum() - sizes), sizes)
        rows, places, is_row = (
            np.zeros(starts[-1] * WORD, np.int32),
            np.empty(n, np.int32),
            np.zeros(starts[-1] * WORD, bool),
        )
        order = np.argsort(runs, kind="stable")
        rows[bits], places[order], is_row[bits] = order, bits, True
        present, values = np.packbits(is_row, bitorder="little").view("<u4"), sums / sizes
        values /= max((values**2 * sizes).sum() ** 0.5, 1e-9)
        return cls(line, rows, places, Weights(starts, present[None], values[None].astype(np.float32), n))


class Packed(NamedTuple):
    planes: Planes
    weights: Weights
    n_columns: int


class Leaders(NamedTuple):
    """Sets of columns by their numbers, and the chi-square that nominated each."""

    sets: Array
    scores: Array


def together(parts: list[Leaders], order: int) -> Leaders:
    none = Leaders(np.empty((0, order), np.int64), np.empty(0, np.float32))
    return Leaders(*map(np.concatenate, zip(none, *parts, strict=True)))


def packed(columns: Columns, which: Array, numbers: Array, is_pick: Array, runs: Runs) -> Packed:
    n, tiles, weights = len(runs.places), -(-len(which) // LANES), runs.weights
    planes = Planes(
        simd.aligned((tiles, weights.masks.shape[1], 2, LANES), np.uint32),
        simd.aligned((tiles, kernels.N_FACTS, LANES), np.float32),
        np.append(numbers, np.full(-len(which) % LANES, -1)).reshape(tiles, LANES),
    )
    patterns = np.empty(np.diff(columns.first_cells).max(), np.int64)
    kernels.pack(columns, which, runs.rows, runs.places, weights.masks[0], patterns, planes)
    tile, lane = np.divmod(np.arange(len(which)), LANES)
    slopes = scores.products_with(columns, which, runs.line[None])
    planes.facts[tile, SLOPE, lane], planes.facts[tile, IS_PICK, lane] = slopes[:, 0] / n**0.5, is_pick
    return Packed(planes, weights, len(which))


def joined(parts: list[Packed]) -> Packed:
    planes = Planes(*map(np.concatenate, zip(*(part.planes for part in parts), strict=True)))
    return Packed(planes, parts[0].weights, sum(part.n_columns for part in parts))


def _scan(left: Planes, right: Planes, weights: Weights, lefts: Array, count: int) -> Leaders:
    singles = [np.empty((len(planes.bits), 2, LANES), np.float32) for planes in (left, right)]
    for planes, out in zip((left, right), singles, strict=True):
        kernels.single_sums(planes, weights, out)
    in_runs = np.add.reduceat(np.bitwise_count(weights.masks), weights.starts[:-1], axis=1, dtype=np.int64)
    own = simd.aligned((3, max(LANES, weights.masks.shape[1])), np.uint32)
    best, pairs = np.zeros(count, np.float32), np.zeros((count, 2), np.int64)
    total = np.float32((in_runs * weights.values).sum())
    kernels.scan(left, right, tuple(singles), weights, total, lefts, own, best, pairs, stop_flag())
    return Leaders(pairs[best > 0], best[best > 0])


def leading_pairs(left: Packed, right: Packed, turn: int, turns: int, count: int) -> Leaders:
    """For every `turns`-th left column from `turn` on, so that the calls of a triangle are alike in size."""
    return _scan(left.planes, right.planes, left.weights, np.arange(turn, left.n_columns, turns), count)


def leading_triples(whole: Packed, turn: int, turns: int, count: int) -> Leaders:
    """The same for third columns. The residuals are multiplied by each of the third's two functions in turn."""
    (planes, weights, _), found = whole, []
    everyone = np.flatnonzero(planes.numbers.ravel() >= 0)
    for third in everyone[turn::turns].tolist():
        tile, lane = divmod(third, LANES)
        own, facts = planes.facts[tile, :, lane], planes.facts.copy()
        facts[:, IS_PICK] *= own[IS_PICK]
        facts[tile, AA : BB + 1, lane] = 0  # it is no partner of itself
        others, masks = planes._replace(facts=facts), np.vstack([weights.masks, planes.bits[tile, :, :, lane].T])
        for of_a, of_b in [(own[AA], 0), (own[BA], own[BB])][: 1 + bool(own[BB])]:
            factors = np.array([-of_a * own[MEAN_A] - of_b * own[MEAN_B], of_a, of_b], np.float32)
            under = weights._replace(masks=np.ascontiguousarray(masks), values=factors[:, None] * weights.values)
            pairs, best = _scan(others, others, under, everyone, count)
            found.append(Leaders(np.column_stack([pairs, np.full(len(pairs), planes.numbers[tile, lane])]), best))
    return together(found, 3)
