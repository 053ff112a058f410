"""Sums over rows. Every array of rows is float32, padded with zeros to whole vectors.

BLAS would do the same work, but its sums depend on its thread count.
"""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel

Array = np.ndarray
LANES = 16


def padded(n_rows: int) -> int:
    return n_rows + -n_rows % LANES


def blank(*shape: int) -> Array:
    """Zeros whose last axis has room for this many rows."""
    return simd.aligned((*shape[:-1], padded(shape[-1])), np.float32)


def filled(values: Array) -> Array:
    out = blank(*values.shape)
    out[..., : values.shape[-1]] = values
    return out


@inline
def _product(a: Array, b: Array, i: int) -> Array:
    return simd.load(a, i, LANES) * simd.load(b, i, LANES)


@helper
def dot(a: Array, b: Array, start: int, stop: int) -> float:
    """Summed in float64, since a near-copy is told from a copy by the ninth digit.

    Widening is the dear step, so four products are added first. That rounds little more than multiplying did.
    """
    total = simd.convert(simd.full_like(simd.load(a, 0, LANES), 0), np.float64)
    rest = stop - (stop - start) % (4 * LANES)
    for i in range(start, rest, 4 * LANES):
        four = _product(a, b, i) + _product(a, b, i + 16) + (_product(a, b, i + 32) + _product(a, b, i + 48))
        total = total + simd.convert(four, np.float64)
    for i in range(rest, stop, LANES):
        total = total + simd.convert(_product(a, b, i), np.float64)
    return simd.total(total)


@helper
def add_combination(out: Array, factors: Array, vectors: Array) -> None:
    """out += factors @ vectors, four vectors of `out` at a time so that its additions overlap."""
    n, i = len(out), 0
    while i + 4 * LANES <= n:
        wide = simd.load(out, i, 64)
        for j in range(len(vectors)):
            wide = wide + simd.load(vectors, (j, i), 64) * factors[j]
        simd.store(out, i, wide)
        i += 4 * LANES
    for rest in range(i, n, LANES):
        total = simd.load(out, rest, LANES)
        for j in range(len(vectors)):
            total = total + simd.load(vectors, (j, rest), LANES) * factors[j]
        simd.store(out, rest, total)


@kernel
def orthonormalise(vectors: Array, basis: Array, n_rows: int, least: float, factors: Array) -> int:
    """Gram-Schmidt in place: each vector less its projection on `basis` and on the earlier ones, with a mean square
    of 1. One that keeps under `least` of its sum of squares is dropped. Returns how many are left, which come first.
    """
    size, count = vectors.shape[1], 0
    for k in range(len(vectors)):
        own = vectors[k]
        before = left = dot(own, own, np.int64(0), size)
        for _ in range(3):  # rounding leaves a trace of what was taken out, which matters if that was nearly all
            for others in (basis, vectors[:count]):
                for j in range(len(others)):
                    factors[j] = -dot(others[j], own, np.int64(0), size) / n_rows
                add_combination(own, factors, others)
            last, left = left, dot(own, own, np.int64(0), size)
            if left > last / 2:
                break
        if left > least * before:
            for i in range(0, size, LANES):
                simd.store(
                    vectors, (count, i), simd.convert(simd.load(own, i, LANES), np.float64) * (n_rows / left) ** 0.5
                )
            count += 1
    return count


def orthonormal(vectors: Array, basis: Array, n_rows: int, least: float) -> Array:
    """What `orthonormalise` leaves of these vectors, which it overwrites."""
    return vectors[: orthonormalise(vectors, basis, n_rows, least, np.empty(len(basis) + len(vectors)))]


@kernel
def _write_products(first: Array, second: Array, out: Array) -> None:
    for a in range(len(first)):
        for b in range(len(second)):
            out[a, b] = dot(first[a], second[b], np.int64(0), first.shape[1])


def products(first: Array, second: Array) -> Array:
    """first @ second.T"""
    _write_products(first, second, out := np.empty((len(first), len(second))))
    return out
