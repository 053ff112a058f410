"""Fits a ridge-penalised linear model by conjugate gradients, from where the last fit ended.

The numeric picks come as an orthonormal basis, so the curvature is close to diagonal and a few passes suffice.
A categorical pick has an effect for each level.
"""

from typing import NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, kernel, merged
from fsframe.estimators.predictive.losses import NORMAL, SOFTMAX, Training, dispersion, update, variance
from fsframe.estimators.predictive.vectors import LANES, add_combination, dot

Array = np.ndarray

MOST_PASSES = 10
ENOUGH = 0.1  # nats over all rows, for each output: a fifth of what a fitted coefficient gains by luck
_LONGEST_STEP = 8.0  # in log odds. Newton's step for a rare, decisive flag would be hundreds

# Lines of `work`, which have the shape of the coefficients.
GRADIENT, CURVATURE, EARLIER, DIRECTION, WORK_LINES = range(5)


class Design(NamedTuple):
    """Coefficient j belongs to `basis[j]`. The levels' effects follow, and `levels` holds each row's place among them.

    `penalties` are the inverse variances of the coefficients' priors.
    """

    basis: Array
    levels: Array
    penalties: Array


@merged
def _sum_gradient(rows: Training, design: Design, gradient: Array, curvature: Array, line: Array) -> None:
    n_basis, size = len(design.basis), len(line)
    below, above = (
        rows.start + -rows.start % LANES,
        max(rows.stop - rows.stop % LANES, rows.start + -rows.start % LANES),
    )
    for k in range(len(gradient)):
        total = simd.full_like(simd.load(line, 0, LANES), 0)
        for i in range(0, size, LANES):
            h = variance(rows.loss, simd.load(rows.mean, (k, i), LANES)) * simd.load(rows.weights, i, LANES)
            simd.store(line, i, h)
            total = total + h
        own = rows.gradient[k]
        for j in range(n_basis):
            gradient[k, j] = dot(design.basis[j], own, np.int64(0), below) + dot(design.basis[j], own, above, size)
            curvature[k, j] = simd.total(total)
        for j in range(n_basis, gradient.shape[1]):
            gradient[k, j] = curvature[k, j] = 0.0
        for pick in range(len(design.levels)):
            for i in range(design.levels.shape[1]):
                place = np.uint64(n_basis + design.levels[pick, i])
                gradient[k, place] += own[i]
                curvature[k, place] += line[i]


@merged
def _write_change(design: Design, direction: Array, change: Array) -> None:
    """How each row's outputs change along a direction of the coefficients."""
    for k in range(len(change)):
        for i in range(change.shape[1]):
            change[k, i] = 0
        add_combination(change[k], direction[k], design.basis)
        for pick in range(len(design.levels)):
            for i in range(design.levels.shape[1]):
                change[k, i] += direction[k, np.uint64(len(design.basis) + design.levels[pick, i])]


@helper
def _along(rows: Training, change: Array) -> tuple[float, float, float]:
    """The log likelihood's slope and curvature along a change of the outputs, and that change's largest size."""
    slope = bend = largest = zero = simd.full_like(simd.load(change, (0, 0), LANES), 0)
    for i in range(0, change.shape[1], LANES):
        first = second = zero
        for k in range(len(change)):
            u, mean = simd.load(change, (k, i), LANES), simd.load(rows.mean, (k, i), LANES)
            slope, largest = (
                slope + u * simd.load(rows.gradient, (k, i), LANES),
                simd.maximum(largest, simd.absolute(u)),
            )
            if rows.loss == SOFTMAX:
                first, second = first + mean * u, second + mean * u * u
            else:
                second = second + variance(rows.loss, mean) * u * u
        bend = bend + (second - first * first) * simd.load(rows.weights, i, LANES)
    return float(simd.total(slope)), max(float(simd.total(bend)), 0.0), float(simd.greatest(largest))


@helper
def _move(rows: Training, step: float, direction: Array, change: Array, coefficients: Array, eta: Array) -> None:
    for k in range(len(eta)):
        for j in range(coefficients.shape[1]):
            coefficients[k, j] += step * direction[k, j]
        for i in range(0, eta.shape[1], LANES):
            simd.store(eta, (k, i), simd.load(eta, (k, i), LANES) + simd.load(change, (k, i), LANES) * step)
    update(rows, eta)


@kernel
def fit(rows: Training, design: Design, coefficients: Array, eta: Array, work: Array, change: Array) -> None:
    """Improve `coefficients` and `eta` together. Whatever else `eta` holds, such as trees, stays as it is."""
    gradient, curvature, earlier, direction = work[GRADIENT], work[CURVATURE], work[EARLIER], work[DIRECTION]
    update(rows, eta)
    last_size = np.inf
    for turn in range(MOST_PASSES):
        noise = dispersion(rows)
        _sum_gradient(rows, design, gradient, curvature, change[0])
        size = overlap = 0.0
        for k in range(len(eta)):
            for j in range(gradient.shape[1]):
                penalty = noise * design.penalties[j]
                gradient[k, j] -= penalty * coefficients[k, j]
                scaled = gradient[k, j] / (curvature[k, j] + penalty)
                size, overlap = (
                    size + scaled * gradient[k, j],
                    overlap + (gradient[k, j] * earlier[k, j] if turn else 0.0),
                )
                earlier[k, j] = scaled
        if size / 2 <= ENOUGH * len(eta) * noise:
            return
        momentum, last_size = max(0.0, (size - overlap) / last_size), size  # Polak and Ribiere's
        pull = stiffness = 0.0
        for k in range(len(eta)):
            for j in range(gradient.shape[1]):
                direction[k, j] = earlier[k, j] + (momentum * direction[k, j] if turn else 0.0)
                pull += noise * design.penalties[j] * direction[k, j] * coefficients[k, j]
                stiffness += noise * design.penalties[j] * direction[k, j] ** 2
        _write_change(design, direction, change)
        slope, bend, largest = _along(rows, change)
        slope -= pull
        step = slope / (bend + stiffness)
        if rows.loss != NORMAL:
            step *= min(1.0, _LONGEST_STEP / (abs(step) * largest))
        _move(rows, step, direction, change, coefficients, eta)
        if rows.loss != NORMAL:
            slope_after = _along(rows, change)[0] - pull - step * stiffness
            if slope_after * slope < -0.25 * slope**2:  # well past the optimum, so go back to where the secant puts it
                _move(rows, step * slope_after / (slope - slope_after), direction, change, coefficients, eta)


def sums_along(line: Array, gradients: Array, curvatures: Array) -> Array:
    """For each output, of a coefficient on this line: the gradient, its terms' squares, and the curvature."""
    terms = gradients * line
    sums = (
        terms.sum(axis=1, dtype=np.float64),
        np.einsum("ki,ki->k", terms, terms),
        np.einsum("ki,i", curvatures, line**2),
    )
    return np.array(sums)
