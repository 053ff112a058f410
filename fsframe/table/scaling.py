"""Ranks and scales, for many columns at once. Matrices here hold one column per row."""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import kernel

_LARGEST = np.finfo(np.float64).max
_SIGN, _EXPONENT_STEP = -(2**63), 2**52


def min_ranks(columns: np.ndarray, out: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, how many cells of its column are smaller, gaps last; and each column's observed count."""
    observed = np.full(len(columns), columns.shape[1], np.int64)
    if not np.isfinite(columns).all():  # NumPy's vectorised sort gives up on NaN
        gaps = np.isnan(columns)
        observed -= gaps.sum(axis=1)
        columns = np.where(gaps, np.inf, np.minimum(columns, _LARGEST))
    columns = np.require(columns, np.float64, ["C", "W"])
    ranks = np.empty(columns.shape, np.int32) if out is None else out
    # Sorting values is three times as fast as argsort, so each value's last bits give way to its row.
    row_bits = (1 << columns.shape[1].bit_length()) - 1
    keys = np.empty(columns.shape)
    _tag_rows(columns.view(np.int64), row_bits, keys.view(np.int64))
    keys.sort(axis=1)
    is_sorted = np.empty(len(columns), bool)
    _rank_in_order(columns, keys.view(np.int64), row_bits, ranks, is_sorted)
    for j in np.flatnonzero(~is_sorted):  # its values differ in those last bits
        _rank_in_order(columns[j : j + 1], np.argsort(columns[j : j + 1]), row_bits, ranks[j : j + 1], is_sorted)
    return ranks, observed


@kernel
def _tag_rows(bits: np.ndarray, row_bits: int, keys: np.ndarray) -> None:
    for j in range(len(bits)):
        for row in range(bits.shape[1]):
            # Infinity would become NaN and zero a subnormal, so both move inward by one step of the exponent.
            sign, size = bits[j, row] & _SIGN, bits[j, row] & ~_SIGN
            keys[j, row] = sign | (min(max(size, _EXPONENT_STEP), 0x7FE * _EXPONENT_STEP) & ~row_bits) | row


@kernel
def _rank_in_order(
    columns: np.ndarray, orders: np.ndarray, row_bits: int, ranks: np.ndarray, is_sorted: np.ndarray
) -> None:
    for j in range(len(columns)):
        previous, rank, falls = np.nan, 0, False
        for place in range(columns.shape[1]):
            row = np.uint64(orders[j, place] & row_bits)
            value = columns[j, row]
            rank, falls = simd.choose(value == previous, rank, place), falls | (value < previous)
            ranks[j, row], previous = rank, value
        is_sorted[j] = not falls


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """0, 1, ... for one column's distinct values in rising order, with gaps as the last one."""
    values, codes = np.require(values, np.float64, ["C", "W"]), np.empty(len(values), np.intp)
    if not _number_small_wholes(values, np.empty(2 * len(values), np.int32), codes):
        ranks = min_ranks(values[None])[0][0].astype(np.float64)
        _number_small_wholes(ranks, np.empty(len(values), np.int32), codes)
    return codes


def joint_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The dense ranks of pairs of whole numbers from 0, ordered by the first and then by the second."""
    return dense_ranks(first * (second.max() + 1.0) + second)


@kernel
def _number_small_wholes(values: np.ndarray, places: np.ndarray, codes: np.ndarray) -> bool:
    """Level codes need no sort. False, and nothing done, unless each value is a position in `places`."""
    highest = 0
    for first in range(0, len(values), 256):
        fits = True
        for i in range(np.uint64(first), np.uint64(min(first + 256, len(values)))):
            codes[i] = code = int(min(values[i], len(places) - 1) if values[i] > 0 else 0)
            fits, highest = fits & (code == values[i]), max(highest, code)
        if not fits:
            return False
    for value in range(min(highest + 1, len(places))):
        places[value] = 0
    for code in codes:
        places[np.uint64(code)] = 1
    count = 0
    for value in range(min(highest + 1, len(places))):
        places[value], count = count, count + places[value]
    for i in range(len(codes) if count <= highest else 0):
        codes[i] = places[np.uint64(codes[i])]
    return True


def mid_ranks(columns: np.ndarray) -> np.ndarray:
    """Mid-ranks among the observed values, from 0. Gaps stay NaN."""
    out = np.empty(columns.shape)
    _centre_ties(*min_ranks(columns), np.empty(columns.shape[1], np.int32), out)
    return out


@kernel
def _centre_ties(ranks: np.ndarray, observed: np.ndarray, ties: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(ranks)):
        for rank in range(len(ties)):
            ties[rank] = -1
        for rank in ranks[j]:
            ties[np.uint32(rank)] += 1
        for row, rank in enumerate(ranks[j]):
            out[j, row] = rank + ties[np.uint32(rank)] / 2 if rank < observed[j] else np.nan


def scaled(columns: np.ndarray, scale: str) -> np.ndarray:
    """Columns under "rank", "minmax", "std" or "none". Infinities stand at the ends of the range."""
    if scale == "rank":
        return mid_ranks(columns) / columns.shape[1]
    halves = columns / 2  # so that a range cannot overflow
    finite = np.isfinite(halves)
    low = halves.min(axis=1, where=finite, initial=np.inf, keepdims=True)
    high = halves.max(axis=1, where=finite, initial=-np.inf, keepdims=True)
    with np.errstate(all="ignore"):
        ends_only = np.where(finite, 0, np.sign(halves))
        unit = np.where(high > low, (np.clip(halves, low, high) - low) / (high - low), ends_only)
        if scale == "none":
            return np.where(high > low, np.clip(halves, low, high) * 2, ends_only)
        if scale == "minmax":
            return unit
        observed = ~np.isnan(unit)
        count = observed.sum(axis=1, keepdims=True)
        deviation = unit - unit.sum(axis=1, where=observed, keepdims=True) / count
        spread = np.sqrt((deviation**2).sum(axis=1, where=observed, keepdims=True) / count)
    return unit / np.where(spread > 0, spread, 1)
