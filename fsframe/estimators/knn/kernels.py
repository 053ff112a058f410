"""Ross's and KSG's estimates, with each tie replaced by its mean over all orders of the tied rows.

Layout. Categories and gaps cut the rows into segments that are infinitely far apart. In a segment, equal rows
merge into one weighted point. Points are dealt into strips by one coordinate (x) and lie sorted by another (y)
within each, so 16 points in a row are close together. They form a tile, one point per SIMD lane, and each
point near the tile is measured against all lanes at once. The points near a tile number about the same at any
table length, so time is linear in rows, and the inner loops have no branch that depends on the data.
"""

import numpy as np

from fsframe import simd
from fsframe.estimators.knn.layout import (
    AHEAD,
    BY_COLUMNS,
    BY_TARGET,
    COUNT,
    COUNT_ALL,
    COUNT_JOINT,
    ENDS,
    GROUP,
    INSIDE,
    KEY,
    LANES,
    LINE,
    LOCAL,
    NEAREST,
    OFFSETS,
    ORDER,
    PRESENT,
    RADIUS,
    SAME_INSIDE,
    SAME_WITHIN,
    SIZE,
    SLOT,
    SPARE,
    VALUE,
    WEIGHT,
    WITHIN,
    Array,
    Ranked,
    Scratch,
    Sorted,
    Y,
)
from fsframe.estimators.knn.lines import count_by_table, count_on_line, has_long_run, tabulate
from fsframe.estimators.knn.strips import count_strips, deal, merge, merge_by_columns, sort_by
from fsframe.estimators.knn.sweep import sweep
from fsframe.estimators.knn.ties import even_mean_psi, marginal_psi, mean_psi
from fsframe.jit import helper, inline, kernel

# Ways to count the rows within a radius regardless of the target.
_SAME_SWEEP, _OWN_SWEEP, _TABLE, _BISECTION, _ALL_TIED = range(5)


@inline
def _others(inside: float, within: float, is_zero: bool) -> tuple[int, int]:
    """Counts that hold the point itself, as the other rows inside its radius and on it."""
    return int(inside) - 1 + is_zero, int(within - inside) - is_zero


@inline
def _ross_tile(probe: Sorted, scratch: Scratch, tile: int, width: int, k: int) -> float:
    """The sum of psi(m) over a tile."""
    lanes, psi, total = scratch.lanes, probe.psi, 0.0
    for lane in range(np.uint64(width)):
        is_zero = lanes[RADIUS, lane] <= probe.slack
        inside, on = _others(lanes[INSIDE, lane], lanes[WITHIN, lane], is_zero)
        same_inside, same_on = _others(lanes[SAME_INSIDE, lane], lanes[SAME_WITHIN, lane], is_zero)
        if (on == same_on) | (on == 2):  # ranks tie in pairs all the time, so this needs no branch of its own
            place = inside + k - same_inside
            term = (psi[np.uint64(place)] + psi[np.uint64(place + on - same_on)]) / 2
        else:
            term = mean_psi(inside, k - same_inside, same_on, on, psi, scratch.memo)
        total += term * scratch.points[WEIGHT, np.uint64(tile) + lane]
    return total


@inline
def _ksg_tile(probe: Sorted, scratch: Scratch, tile: int, width: int, k: int, dims: int, label: int) -> float:
    """The sum of psi(n_x + 1) + psi(n_y + 1) over a tile. The target is the last coordinate."""
    lanes, psi, start, total = scratch.lanes, probe.psi, probe.sizes[0] * label, 0.0
    for lane in range(width):
        radius, at = float(lanes[RADIUS, lane]), float(scratch.points[Y + dims - 1, tile + lane])
        if scratch.below.size and label == 0:
            inside, within = count_by_table(scratch.below[0], at, radius)
        else:
            inside, within = count_on_line(
                probe.target_line, start, start + probe.sizes[label], at, radius, probe.slack
            )
        is_zero = radius <= probe.slack
        x_inside, x_on = _others(lanes[INSIDE, lane], lanes[WITHIN, lane], is_zero)
        y_inside, y_on = _others(float(inside), float(within), is_zero)
        joint_inside, joint_on = _others(lanes[SAME_INSIDE, lane], lanes[SAME_WITHIN, lane], is_zero)
        on_by_x = int(lanes[SAME_WITHIN, lane] - lanes[BY_COLUMNS, lane])
        on_by_y = int(lanes[SAME_WITHIN, lane] - lanes[BY_TARGET, lane])
        j, corners = k - joint_inside, on_by_x + on_by_y - joint_on
        if is_zero:  # jitter makes the tied rows a small independent sample, on which KSG reads zero
            term = psi[x_on + 1] + psi[y_on + 1] + psi[k] - psi[joint_on + 1]
        elif joint_on + corners == 1:
            term = even_mean_psi(x_inside, x_on + 1 - on_by_x, psi) + even_mean_psi(y_inside, y_on + 1 - on_by_y, psi)
        else:
            term = marginal_psi(x_inside, x_on, on_by_x, corners, j, joint_on, psi, scratch.memo)
            term += marginal_psi(y_inside, y_on, on_by_y, corners, j, joint_on, psi, scratch.memo)
        total += term * scratch.points[WEIGHT, tile + lane]
    return total


@inline
def _count_on_line(scratch: Scratch, tile: int, width: int, n_rows: int, way: int, slack: float) -> None:
    """The counts in all, where the columns have one numeric coordinate or none."""
    for lane in range(width):
        radius, at = float(scratch.lanes[RADIUS, lane]), float(scratch.points[Y, tile + lane])
        inside, within = n_rows * (radius > slack), n_rows
        if way == _TABLE:
            inside, within = count_by_table(scratch.below[1], at, radius)
        elif way == _BISECTION:
            inside, within = count_on_line(scratch.lines[LINE], np.int64(0), n_rows, at, radius, slack)
        scratch.lanes[INSIDE, lane], scratch.lanes[WITHIN, lane] = inside, within


@inline
def _clear(lanes: Array, width: int) -> None:
    """No neighbour is known yet. Lanes past the tile's end get a radius that reaches nothing."""
    far = simd.full_like(simd.load(lanes, (RADIUS, 0), LANES), np.inf)
    for row in range(NEAREST, len(lanes)):
        simd.store(lanes, (row, 0), simd.where(simd.first_lanes(far > 0, width), far, -np.inf))


@inline
def _prepare_counting(probe: Sorted, scratch: Scratch, dims: int, n_rows: int, n_labels: int, n_strips: int) -> int:
    """The quickest way to count a segment's rows regardless of the target."""
    is_ksg = len(probe.target_line) > 0
    if dims - is_ksg == 0:
        return _ALL_TIED
    if dims - is_ksg == 1 and (is_ksg or n_labels > 2) and scratch.below.size and 8 * n_rows > len(probe.rows):
        tabulate(scratch.lines[LINE], n_rows, scratch.below[1])
        return _TABLE
    if dims - is_ksg == 1:
        return _BISECTION if is_ksg or n_labels > 24 else _SAME_SWEEP
    if is_ksg and has_long_run(scratch.lines[LINE], n_rows):  # one sweep would pass every tied row for each tile
        merge_by_columns(scratch.points, dims - 1, scratch.work[OFFSETS], n_strips)
        return _OWN_SWEEP
    return _SAME_SWEEP


@helper
def _segment(probe: Sorted, scratch: Scratch, start: int, stop: int, is_numeric: bool) -> float:
    """The sum of the estimate's terms over one segment. `is_numeric` says whether the candidate is a coordinate."""
    work, lines, points, lanes, psi, slack = (
        scratch.work,
        scratch.lines,
        scratch.points,
        scratch.lanes,
        probe.psi,
        probe.slack,
    )
    n_rows, n_points, n_labels = merge(work, lines, probe.facts, probe.sizes, start, stop)
    dims, is_ksg = probe.coordinates.shape[1] - 2 + is_numeric, len(probe.target_line) > 0
    n_strips, way, total = count_strips(work, n_rows, n_points, n_labels) if dims > 1 else 1, _ALL_TIED, 0.0
    if n_labels < n_rows:
        deal(work, lines, probe.facts, probe.coordinates, points, 1 - is_numeric, n_points, n_labels, n_strips)
        way = _prepare_counting(probe, scratch, dims, n_rows, n_labels, n_strips)
    offsets = work[OFFSETS]
    everyone = offsets[-n_strips - 1 :] if way == _OWN_SWEEP else offsets[: n_strips + 1]
    for local in range(n_labels):
        label, members = work[PRESENT, local], np.int64(work[SIZE, local])
        work[LOCAL, label], size = -1, probe.sizes[label]
        k = min(probe.k, (members if is_ksg else size) - 1)
        if k == 0:
            continue
        total += members * (psi[probe.counted] + psi[k] - (0.0 if is_ksg else psi[size]))
        if members <= k:  # the k-th neighbour is in another segment, as are all rows tied with it
            tied = probe.counted - n_rows
            total -= members * mean_psi(n_rows - 1, k - members + 1, size - members, tied, psi, scratch.memo)
            continue
        own = offsets[(local + 1) * n_strips :][: n_strips + 1]
        among, mode = everyone if way == _SAME_SWEEP else own, COUNT_JOINT if is_ksg else COUNT
        for strip in range(n_strips):
            for tile in range(np.int64(own[strip]), own[strip + 1], LANES):
                width = min(LANES, own[strip + 1] - tile)
                _clear(lanes, width)
                sweep(points, dims, tile, own, lines, strip, lanes, k, slack)
                sweep(points, dims, tile, among, lines, strip, lanes, mode, slack)
                if way == _OWN_SWEEP:
                    sweep(points, dims - 1, tile, everyone, lines, strip, lanes, np.int64(COUNT_ALL), slack)
                elif way != _SAME_SWEEP:
                    _count_on_line(scratch, tile, width, n_rows, way, slack)
                if is_ksg:
                    total -= _ksg_tile(probe, scratch, tile, width, k, dims, label)
                else:
                    total -= _ross_tile(probe, scratch, tile, width, k)
    return total


@kernel
def information(block: Ranked, which: Array, probe: Sorted, scratch: Scratch, out: Array) -> None:
    """I(S + f; T) for each column f in `which`.

    Ross: psi(N) + mean[psi(k) - psi(N_c) - psi(m)].  KSG: psi(N) + mean[psi(k) - psi(n_x+1) - psi(n_y+1)].
    """
    n, work, facts, values = len(probe.rows), scratch.work, probe.facts, scratch.lines[VALUE]
    key, ends, order = work[KEY], work[ENDS], work[ORDER]
    if len(probe.target_line) and scratch.below.size:
        tabulate(probe.target_line, probe.sizes[0], scratch.below[0])
    for position, column in enumerate(which):
        for i in range(n):
            key[i], work[SLOT, i] = block.ranks[column, np.uint32(probe.rows[i])], i
        sort_by(work[SLOT], key[:n], ends, work[SPARE] if len(probe.groups) else order)
        if len(probe.groups):
            sort_by(work[SPARE], probe.groups, work[SLOT], order)
        numbers_below = 0 if block.categorical[column] else block.observed[column]
        total, stop = 0.0, np.int64(0)  # a literal 0 would compile each helper a second time
        while stop < n:
            start, level, group = stop, key[order[stop]], facts[order[stop], GROUP]
            is_numeric = level < numbers_below
            while stop < n:
                row = np.uint32(order[np.uint64(stop)])
                rank = key[row]
                simd.prefetch(facts, (order[np.uint64(stop + AHEAD)], 0))
                if facts[row, GROUP] != group or (rank >= numbers_below if is_numeric else rank != level):
                    break
                if not is_numeric:
                    values[stop] = probe.coordinates[row, 0]
                elif len(block.values):
                    values[stop] = block.values[column, rank]
                else:
                    values[np.uint64(stop)] = rank + ends[np.uint32(rank)] - 1  # twice the mid-rank
                stop += 1
            total += _segment(probe, scratch, start, stop, is_numeric)
        out[position] = total / max(probe.counted, 1)
