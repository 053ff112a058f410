"""Numbers the levels of categorical columns by first appearance, so that a new level moves no earlier code."""

import numpy as np

from fsframe.compiled.jit import inline, kernel

Array = np.ndarray
MOST_LEVELS = 250
_SLOT_BITS = 11
_ROWS_AT_ONCE = 4096  # their tile stays in cache while its columns are written one by one


class Levels:
    """A level is known by the row where it first appeared, since the table may give it another value later."""

    def __init__(self, columns: Array) -> None:
        self.columns, self.counts = columns, np.zeros(len(columns), np.int64)
        self._first_rows = np.zeros((len(columns), MOST_LEVELS), np.int64)

    def write_codes(self, values: Array, start: int, width: int, codes: Array) -> bool:
        """Write the rows from `start` on into tiles. False if a column has too many levels."""
        keys, slots = np.empty(1 << _SLOT_BITS, np.uint64), np.empty(1 << _SLOT_BITS, np.int16)
        return _number(values.T, start, self.columns, self._first_rows, self.counts, keys, slots, width, codes)


@inline
def _slot(value: float, keys: Array, slots: Array) -> np.uint64:
    """The value's place in a hash table, where `slots` is negative if it is new."""
    bits = np.float64(value + 0.0 if value == value else np.nan).view(np.uint64)
    slot = bits * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _SLOT_BITS)
    while slots[slot] >= 0 and keys[slot] != bits:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    keys[slot] = bits
    return slot


@kernel
def _number(
    lines: Array,
    start: int,
    columns: Array,
    first_rows: Array,
    counts: Array,
    keys: Array,
    slots: Array,
    width: int,
    codes: Array,
) -> bool:
    end = lines.shape[1]
    for first in range(start, end, _ROWS_AT_ONCE):
        for i, j in enumerate(columns):
            for slot in range(len(slots)):
                slots[slot] = -1
            for level in range(counts[i]):
                slots[_slot(lines[j, first_rows[i, level]], keys, slots)] = level
            place = np.uint64((j // width * (end - start) + first - start) * width + j % width)
            for row in range(np.uint64(first), np.uint64(min(first + _ROWS_AT_ONCE, end))):
                found = _slot(lines[j, row], keys, slots)
                if slots[found] < 0:
                    if counts[i] == MOST_LEVELS:
                        return False
                    slots[found], first_rows[i, counts[i]] = counts[i], row
                    counts[i] += 1
                codes[place], place = slots[found], place + np.uint64(width)
    return True
