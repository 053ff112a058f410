"""Sums over the joint table of a candidate's level, the set's group and the class.

With n the rows of a (level, group, class) cell and m those of its (level, group) bin, each kernel gives
sum n log n, and sum [m log m + sum n excess(class, m)]. The table itself is never stored.
"""

from typing import Any

import numpy as np

from fsframe import simd
from fsframe.estimators.chance import Excess
from fsframe.jit import inline, kernel

Array = np.ndarray
TILE = 64
LEVELS_PER_PASS = 5
PREFETCH_ROWS = 96
_FEW_ROWS = 24


@inline
def _excess(excess: Excess, label: int, m: Any, n_rows: int) -> float:
    if m < excess.limits[label]:
        return excess.table[np.uint64(excess.starts[label] + m)]
    return excess.slopes[label] * (n_rows - m) / (max(m, 1) * float(n_rows))


@inline
def _add(counts: Array, slot: int, level: int, tally: Array, is_first: bool) -> None:
    wide = simd.convert(tally, np.uint32)
    simd.store(counts, (slot, level, 0), wide if is_first else wide + simd.load(counts, (slot, level, 0), TILE))


@inline
def _count_cell(
    codes: Array, width: int, order: Array, start: int, stop: int, levels: int, counts: Array, slot: int
) -> None:
    """Count each level for 64 columns at once, in byte counters that stay in registers for 255 rows."""
    one = min(width, 1)  # hidden from the compiler, which would turn one masked add into two instructions
    for first in range(start, stop, 255):
        for level in range(0, levels - 1, LEVELS_PER_PASS):
            a = b = c = d = e = simd.full_like(simd.load(codes, 0, TILE), 0)
            for i in range(np.uint64(first), np.uint64(min(first + 255, stop))):
                simd.prefetch(codes, order[i + np.uint64(PREFETCH_ROWS)] * width)
                row = simd.load(codes, order[i] * width, TILE)
                a = simd.where(simd.equal(row, level), a + one, a)
                b = simd.where(simd.equal(row, level + 1), b + one, b)
                c = simd.where(simd.equal(row, level + 2), c + one, c)
                d = simd.where(simd.equal(row, level + 3), d + one, d)
                e = simd.where(simd.equal(row, level + 4), e + one, e)
            _add(counts, slot, level, a, first == start)
            _add(counts, slot, level + 1, b, first == start)
            _add(counts, slot, level + 2, c, first == start)
            _add(counts, slot, level + 3, d, first == start)
            _add(counts, slot, level + 4, e, first == start)
    rest = simd.full_like(simd.load(counts, (slot, 0, 0), TILE), stop - start)
    for level in range(levels - 1):
        rest = rest - simd.load(counts, (slot, level, 0), TILE)
    simd.store(counts, (slot, levels - 1, 0), rest)


@inline
def _add_small(counts: Array, slot: int, levels: int, n_log_n: Array, sums: Array, row: int) -> None:
    """n log n without a look-up per lane: each step t of the table counts once for every level with n >= t."""
    zero = simd.full_like(simd.load(counts, (slot, 0, 0), TILE), 0)
    for t in range(2, min(_FEW_ROWS + 1, len(n_log_n))):
        reaching = zero
        for level in range(levels):
            reaching = simd.where(simd.load(counts, (slot, level, 0), TILE) >= t, reaching + 1, reaching)
        if not simd.count(reaching > 0):
            break
        step = simd.convert(reaching, np.float64) * (n_log_n[t] - n_log_n[t - 1])
        simd.store(sums, (row, 0), simd.load(sums, (row, 0), TILE) + step)


@kernel
def tile_sums(
    codes: Array,
    width: int,
    column_levels: Array,
    which: Array,
    order: Array,
    cell_starts: Array,
    cell_labels: Array,
    first_cells: Array,
    n_log_n: Array,
    excess: Excess,
    corrects: bool,
    counts: Array,
    small: Array,
    sums: Array,
) -> None:
    """Rows are visited cell by cell, so counting needs no scattered writes and the lanes are candidates."""
    n_rows, done = len(n_log_n) - 1, 0
    while done < len(which):
        tile, until, levels = which[done] // width, done, 1
        while until < len(which) and which[until] // width == tile:
            levels, until = max(levels, column_levels[which[until]]), until + 1
        rows, base = codes[tile * width * n_rows :], tile * width
        for group in range(len(first_cells) - 1):
            first, n_cells = first_cells[group], first_cells[group + 1] - first_cells[group]
            size = cell_starts[first + n_cells] - cell_starts[first]
            if size == 1:  # a lone row is the same to every column
                alone = _excess(excess, cell_labels[first], 1, n_rows)
                for i in range(done, until):
                    sums[1, i] += alone
                continue
            for slot in range(n_cells):
                start, stop = cell_starts[first + slot], cell_starts[first + slot + 1]
                _count_cell(rows, width, order, start, stop, levels, counts, slot + 1)
            for level in range(levels):
                total = simd.load(counts, (1, level, 0), TILE)
                for slot in range(2, n_cells + 1):
                    total = total + simd.load(counts, (slot, level, 0), TILE)
                simd.store(counts, (0, level, 0), total)
            for slot in range(np.uint64(n_cells + 1)):
                label, row = cell_labels[first + max(0, np.int64(slot) - 1)], np.uint64(slot == 0)
                if size <= _FEW_ROWS:
                    _add_small(counts, slot, levels, n_log_n, small, row)
                else:
                    for i in range(np.uint64(done), np.uint64(until)):
                        lane, term = np.uint64(which[i] - base), 0.0
                        for level in range(np.uint64(levels)):
                            term += n_log_n[counts[slot, level, lane]]
                        sums[row, i] += term
                if corrects and slot > 0:
                    for i in range(np.uint64(done), np.uint64(until)):
                        lane, term = np.uint64(which[i] - base), 0.0
                        for level in range(np.uint64(levels)):
                            m = np.int64(counts[0, level, lane])
                            term += counts[slot, level, lane] * _excess(excess, label, m, n_rows)
                        sums[1, i] += term
        for part in range(2):
            for i in range(done, until):
                sums[part, i] += small[part, which[i] - base]
            simd.store(small, (part, 0), simd.full_like(simd.load(small, (part, 0), TILE), 0))
        done = until


@kernel
def posting_sums(
    rows: Array,
    run_starts: Array,
    first_runs: Array,
    which: Array,
    cell_of_row: Array,
    cell_groups: Array,
    cell_starts: Array,
    cell_labels: Array,
    first_cells: Array,
    n_log_n: Array,
    excess: Excess,
    work: Array,
    sums: Array,
) -> None:
    """Time goes by the listed rows alone. Each sum starts as that of a constant column, whose one level holds
    all rows, and is put right in the cells that lose rows to another level."""
    n_rows = len(n_log_n) - 1
    in_cell, in_group, cell_lost, group_lost = work[0], work[1], work[2], work[3]
    cells, losing_cells, losing_groups, group_sizes = work[4], work[5], work[6], work[7]
    plain_cells, plain_bins = 0.0, 0.0
    for group in range(len(first_cells) - 1):
        m = cell_starts[first_cells[group + 1]] - cell_starts[first_cells[group]]
        group_sizes[group], plain_bins = m, plain_bins + n_log_n[m]
        for cell in range(first_cells[group], first_cells[group + 1]):
            n = cell_starts[cell + 1] - cell_starts[cell]
            plain_cells += n_log_n[n]
            plain_bins += n * _excess(excess, cell_labels[cell], m, n_rows)
    for i in range(len(which)):
        of_cells, of_bins, n_losing_cells, n_losing_groups = plain_cells, plain_bins, 0, 0
        for run in range(first_runs[which[i]], first_runs[which[i] + 1]):
            touched = 0
            for entry in range(np.uint64(run_starts[run]), np.uint64(run_starts[run + 1])):
                hit = np.uint32(cell_of_row[np.uint32(rows[entry])])
                cells[np.uint64(touched)] = hit
                touched += in_cell[hit] == 0
                in_cell[hit] += 1
            for cell in cells[:touched]:
                in_group[cell_groups[cell]] += in_cell[cell]
            for cell in cells[:touched]:
                n, m = in_cell[cell], in_group[cell_groups[cell]]
                of_cells += n_log_n[n]
                of_bins += n * _excess(excess, cell_labels[cell], m, n_rows)
                losing_cells[n_losing_cells] = cell
                n_losing_cells += cell_lost[cell] == 0
                cell_lost[cell] += n
            for cell in cells[:touched]:
                group = cell_groups[cell]
                of_bins += n_log_n[in_group[group]]
                losing_groups[n_losing_groups] = group
                n_losing_groups += group_lost[group] == 0
                group_lost[group] += in_group[group]
                in_cell[cell], in_group[group] = 0, 0
        for group in losing_groups[:n_losing_groups]:
            m, left = group_sizes[group], group_sizes[group] - group_lost[group]
            of_bins += n_log_n[left] - n_log_n[m]
            group_lost[group] = 0
            for cell in range(first_cells[group], first_cells[group + 1] if len(excess.table) > 1 else 0):
                n, label = cell_starts[cell + 1] - cell_starts[cell], cell_labels[cell]
                of_bins += (n - cell_lost[cell]) * _excess(excess, label, max(left, 1), n_rows)
                of_bins -= n * _excess(excess, label, m, n_rows)
        for cell in losing_cells[:n_losing_cells]:
            n = cell_starts[cell + 1] - cell_starts[cell]
            of_cells += n_log_n[n - cell_lost[cell]] - n_log_n[n]
            cell_lost[cell] = 0
        sums[0, i], sums[1, i] = of_cells, of_bins


@kernel
def combine(groups: Array, labels: Array, n_labels: int, keys: Array, counts: Array) -> None:
    """Each row's (group, label) as one number, and how many rows have each."""
    for row in range(len(keys)):
        key = np.uint32(groups[row] * n_labels + labels[row])
        keys[row] = key
        counts[key] += 1


@kernel
def order_rows(keys: Array, cell_of_key: Array, places: Array, order: Array) -> None:
    """Counting sort of the rows by cell. `keys` is left holding each row's cell."""
    for row in range(len(keys)):
        cell = np.uint32(cell_of_key[np.uint32(keys[row])])
        order[np.uint64(places[cell])], keys[row] = row, cell
        places[cell] += 1


@kernel
def add_counts(codes: Array, order: Array, cell_starts: Array, scratch: Array, counts: Array) -> None:
    """Add a batch's rows to a table that is kept: counts[tile, cell, level, lane]."""
    n_rows, levels = len(order) - PREFETCH_ROWS, counts.shape[2]
    for tile in range(len(counts)):
        for cell in range(counts.shape[1]):
            start, stop = cell_starts[cell], cell_starts[cell + 1]
            if start < stop:
                _count_cell(codes[tile * TILE * n_rows :], TILE, order, start, stop, levels, scratch, 0)
                for level in range(levels):
                    found = simd.load(scratch, (0, level, 0), TILE)
                    simd.store(counts, (tile, cell, level, 0), found + simd.load(counts, (tile, cell, level, 0), TILE))


@kernel
def table_sums(counts: Array, n_log_n: Array, excess: Excess, sums: Array) -> None:
    """The two sums from a kept table: counts[tile, group, class, level, lane]."""
    for column in range(sums.shape[1]):
        table, lane, of_cells, of_bins = counts[column // TILE], np.uint64(column % TILE), 0.0, 0.0
        for group in range(np.uint64(len(table))):
            for level in range(np.uint64(table.shape[2])):
                m = np.int64(0)
                for label in range(table.shape[1]):
                    m += np.int64(table[group, label, level, lane])
                for label in range(table.shape[1] if m else 0):
                    n = table[group, label, level, lane]
                    of_cells, of_bins = of_cells + n_log_n[n], of_bins + n * _excess(excess, label, m, len(n_log_n) - 1)
                of_bins += n_log_n[m]
        sums[0, column], sums[1, column] = of_cells, of_bins
