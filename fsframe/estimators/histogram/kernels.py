"""Sums over the joint table of a candidate's level, the set's group and the class.

With n the rows of a (level, group, class) cell and m those of its (level, group) bin, each kernel gives
sum n log n, and sum [m log m + sum n excess(class, m)]. The table itself is never stored.
"""

from typing import Any

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import inline, kernel
from fsframe.estimators.chance import Excess

Array = np.ndarray
TILE = 64
LEVELS_PER_PASS = 5
PREFETCH_ROWS = 96
FEW_ROWS = 80


@inline
def excess_at(excess: Excess, label: int, m: Any, n_rows: int) -> float:
    if m < excess.limits[label]:
        return excess.table[np.uint64(excess.starts[label] + m)]
    return excess.slopes[label] * (n_rows - m) / (max(m, 1) * float(n_rows))


@inline
def _add(counts: Array, slot: int, level: int, tally: Array, is_first: bool) -> None:
    wide = simd.convert(tally, np.uint32)
    simd.store(counts, (slot, level, 0), wide if is_first else wide + simd.load(counts, (slot, level, 0), TILE))


@inline
def count_cell(
    codes: Array, width: int, order: Array, start: int, stop: int, levels: int, counts: Array, slot: int, is_cold: bool
) -> None:
    """Count each level for 64 columns at once, in byte counters that stay in registers for 255 rows."""
    one = min(width, 1)  # hidden from the compiler, which would turn one masked add into two instructions
    for first in range(start, stop, 255):
        for level in range(0, levels - 1, LEVELS_PER_PASS):
            a = b = c = d = e = simd.full_like(simd.load(codes, 0, TILE), 0)
            for i in range(np.uint64(first), np.uint64(min(first + 255, stop))):
                if is_cold:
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
def _add_small(counts: Array, slot: int, levels: int, small: Array, reached: Array) -> None:
    """n log n without a look-up per lane: each step t of its table counts once for every level with n >= t."""
    for level in range(levels):
        simd.store(small, (level, 0), simd.load(counts, (slot, level, 0), TILE))
    zero = simd.full_like(simd.load(small, (0, 0), TILE), 0)
    for t in range(2, FEW_ROWS + 1):
        reaching = zero
        for level in range(levels):
            reaching = simd.where(simd.load(small, (level, 0), TILE) >= t, reaching + 1, reaching)
        if not simd.count(reaching > 0):
            break
        simd.store(reached, (t, 0), simd.convert(reaching, np.uint32) + simd.load(reached, (t, 0), TILE))


@inline
def _sum_steps(reached: Array, n_log_n: Array, out: Array) -> None:
    """It leaves `reached` empty for the next tile."""
    total = simd.full_like(simd.load(out, 0, TILE), 0)
    for t in range(2, FEW_ROWS + 1):
        reaching = simd.load(reached, (t, 0), TILE)
        if not simd.count(reaching > 0):
            break
        total = total + simd.convert(reaching, np.float64) * (n_log_n[t] - n_log_n[t - 1])
        simd.store(reached, (t, 0), simd.full_like(reaching, 0))
    simd.store(out, 0, total)


@inline
def next_tile(which: Array, done: int, width: int, column_levels: Array) -> tuple[int, int, int]:
    """The first column of the tile that holds `which[done]`, where its run in `which` ends, and their most levels."""
    base, until, levels = which[done] // width * width, done, 1
    while until < len(which) and base <= which[until] < base + width:
        levels, until = max(levels, column_levels[which[until]]), until + 1
    return base, until, levels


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
    scratch: tuple[Array, Array, Array],
    sums: Array,
) -> None:
    """Rows are visited cell by cell, so counting needs no scattered writes and the lanes are candidates."""
    (small, reached, of_small), n_rows, done = scratch, len(n_log_n) - 1, 0
    while done < len(which):
        base, until, levels = next_tile(which, done, width, column_levels)
        rows = codes[base * n_rows :]
        for group in range(len(first_cells) - 1):
            first, n_cells = first_cells[group], first_cells[group + 1] - first_cells[group]
            size = cell_starts[first + n_cells] - cell_starts[first]
            if size == 1:  # a lone row is the same to every column
                alone = excess_at(excess, cell_labels[first], 1, n_rows)
                for i in range(done, until):
                    sums[1, i] += alone
                continue
            for slot in range(n_cells):
                start, stop = cell_starts[first + slot], cell_starts[first + slot + 1]
                count_cell(rows, width, order, start, stop, levels, counts, slot + 1, True)
            for level in range(levels):
                total = simd.load(counts, (1, level, 0), TILE)
                for slot in range(2, n_cells + 1):
                    total = total + simd.load(counts, (slot, level, 0), TILE)
                simd.store(counts, (0, level, 0), total)
            for slot in range(np.uint64(n_cells + 1)):
                label, row = cell_labels[first + max(0, np.int64(slot) - 1)], np.uint64(slot == 0)
                cell = np.uint64(first) + slot
                if (cell_starts[cell] - cell_starts[cell - np.uint64(1)] if slot else size) <= FEW_ROWS:
                    _add_small(counts, slot, levels, small, reached[row])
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
                            term += counts[slot, level, lane] * excess_at(excess, label, m, n_rows)
                        sums[1, i] += term
        for part in range(2):
            _sum_steps(reached[part], n_log_n, of_small)
            for i in range(done, until):
                sums[part, i] += of_small[which[i] - base]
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
            plain_bins += n * excess_at(excess, cell_labels[cell], m, n_rows)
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
                of_bins += n * excess_at(excess, cell_labels[cell], m, n_rows)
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
                of_bins += (n - cell_lost[cell]) * excess_at(excess, label, max(left, 1), n_rows)
                of_bins -= n * excess_at(excess, label, m, n_rows)
        for cell in losing_cells[:n_losing_cells]:
            n = cell_starts[cell + 1] - cell_starts[cell]
            of_cells += n_log_n[n - cell_lost[cell]] - n_log_n[n]
            cell_lost[cell] = 0
        sums[0, i], sums[1, i] = of_cells, of_bins


@kernel
def count_levels(codes: Array, counts: Array) -> None:
    """A few levels are counted 64 rows at a time, since adding to one counter row by row waits on each add."""
    whole = len(codes) - len(codes) % TILE if len(counts) <= TILE else 0
    for first in range(0, whole, TILE):
        some = simd.load(codes, first, TILE)
        for level in range(len(counts)):
            counts[level] += simd.count(simd.equal(some, level))
    for code in codes[whole:]:
        counts[code] += 1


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
