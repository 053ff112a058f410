"""The log losses. Each takes a model's outputs eta, one line per output, and has the gradient w (y - mean)."""

from typing import NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel
from fsframe.estimators.predictive.vectors import LANES

Array = np.ndarray
NORMAL, BINARY, SOFTMAX, POISSON = range(4)
LEAST_VARIANCE = 1e-8  # of a standardised quantity. Below it, float32's rounding would pass for structure


class Training(NamedTuple):
    """What one fold's models learn from. `weights` are zero for its own rows, from `start` to `stop`.

    `mean` and `gradient` are scratch, which `update` fills.
    """

    loss: int
    y: Array
    weights: Array
    start: int
    stop: int
    mean: Array
    gradient: Array


@inline
def _exp(x: Array) -> Array:
    """e^x as (e^(x/64))^64. Plain arithmetic gives the same bits on every processor, and libm would not."""
    x = simd.minimum(simd.maximum(x, -20), 20) * (1 / 64)
    power = ((((x * (1 / 120) + 1 / 24) * x + 1 / 6) * x + 0.5) * x + 1) * x + 1
    for _ in range(6):
        power = power * power
    return power


@inline
def variance(loss: int, mean: Array) -> Array:
    """The loss's curvature in one output."""
    return simd.full_like(mean, 1) if loss == NORMAL else mean if loss == POISSON else mean - mean * mean


@kernel
def update(rows: Training, eta: Array) -> None:
    for i in range(0, eta.shape[1], LANES):
        top = simd.load(eta, (0, i), LANES)
        weights, scale = simd.load(rows.weights, i, LANES), simd.full_like(top, 1)
        if rows.loss == SOFTMAX:
            total = simd.full_like(top, 0)
            for k in range(1, len(eta)):
                top = simd.maximum(top, simd.load(eta, (k, i), LANES))
            for k in range(len(eta)):
                odds = _exp(simd.load(eta, (k, i), LANES) - top)
                simd.store(rows.mean, (k, i), odds)
                total = total + odds
            scale = scale / total
        else:
            mean = top if rows.loss == NORMAL else _exp(top)
            simd.store(rows.mean, (0, i), mean / (mean + 1) if rows.loss == BINARY else mean)
        for k in range(len(eta)):
            mean = simd.load(rows.mean, (k, i), LANES) * scale
            simd.store(rows.mean, (k, i), mean)
            simd.store(rows.gradient, (k, i), (simd.load(rows.y, (k, i), LANES) - mean) * weights)


@helper
def dispersion(rows: Training) -> float:
    """A quantity's residual variance, which turns squared errors into nats. The other losses are in nats already."""
    if rows.loss != NORMAL:
        return 1.0
    squares = weights = simd.full_like(simd.load(rows.weights, 0, LANES), 0)
    for i in range(0, len(rows.weights), LANES):
        error = simd.load(rows.y, (0, i), LANES) - simd.load(rows.mean, (0, i), LANES)
        squares = squares + error * simd.load(rows.gradient, (0, i), LANES)
        weights = weights + simd.load(rows.weights, i, LANES)
    return simd.total(squares) / simd.total(weights) + LEAST_VARIANCE


def normal_losses(errors: Array, weights: Array) -> Array:
    """Each row's loss under a normal law with the variance of these errors. Rows are on the last axis."""
    losses = np.square(errors, dtype=np.float64)  # worked on in place, since a long table's copies are dear
    losses += LEAST_VARIANCE
    mean_square = np.einsum("...i,i", losses, weights)[..., None] / weights.sum(dtype=np.float64)
    losses *= 0.5 / mean_square
    losses += np.log(2 * np.pi * mean_square) / 2
    return losses


def of_rows(rows: Training, n: int) -> Array:
    """Each row's loss under `rows.mean`, for classes or a quantity."""
    y, mean = rows.y[:, :n], rows.mean[:, :n]
    if rows.loss == NORMAL:
        return normal_losses(y[0] - mean[0], rows.weights[:n])
    chance = 1 - np.abs(y[0] - mean[0]) if rows.loss == BINARY else np.einsum("ki,ki->i", y, mean)
    # n rows cannot show a chance below 1 / n, and one wrong label must not outweigh all the others.
    return -np.log(chance * (1 - 1 / n) + 1 / (n * max(2, len(y))))


@kernel
def write_curvatures(rows: Training, out: Array) -> None:
    for k in range(len(out)):
        for i in range(0, out.shape[1], LANES):
            h = variance(rows.loss, simd.load(rows.mean, (k, i), LANES))
            simd.store(out, (k, i), h * simd.load(rows.weights, i, LANES))
