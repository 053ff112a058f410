"""Ross's and KSG's estimates, with each tie replaced by its mean over all orders of the tied rows.

Layout. Categories and gaps cut the rows into segments that are infinitely far apart. In a segment, equal rows
merge into one weighted point. Points are dealt into strips by one coordinate (x) and lie sorted by another (y)
within each, so 16 points in a row are close together. They form a tile, one point per SIMD lane, and each
point near the tile is measured against all lanes at once. The points near a tile number about the same at any
table length, so time is linear in rows, and the inner loops have no branch that depends on the data.
That holds for a third coordinate too, once bands cut across it.
"""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline, kernel, merged
from fsframe.estimators.knn.layout import (
    AHEAD,
    BY_COLUMNS,
    BY_TARGET,
    COUNT,
    COUNT_ALL,
    COUNT_JOINT,
    ENDS,
    FIND_NEAREST,
    GROUP,
    HINTS,
    INSIDE,
    KEY,
    LANES,
    LINE,
    LOCAL,
    NEAREST,
    OFFSETS,
    ORDER,
    PICK_LINE,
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
    Plane,
    Ranked,
    Scratch,
    Sorted,
    Y,
)
from fsframe.estimators.knn.lines import around, has_long_run, tabulate
from fsframe.estimators.knn.plane import count_in_squares, index_plane
from fsframe.estimators.knn.strips import count_strips, deal, merge, merge_by_columns, sort_by
from fsframe.estimators.knn.sweep import sweep
from fsframe.estimators.knn.ties import even_mean_psi, marginal_psi, mean_psi

# Ways to count the rows within a radius regardless of the target.
_SAME_SWEEP, _OWN_SWEEP, _ON_LINE, _IN_PLANE, _ALL_TIED = range(5)


@inline
def _others(inside: float, within: float, is_zero: bool) -> tuple[int, int]:
    """Counts that hold the point itself, as the other rows inside its radius and on it."""
    return int(inside) - 1 + is_zero, int(within - inside) - is_zero


@inline
def _ross_tile(probe: Sorted, scratch: Scratch, tile: int, width: int, k: int) -> float:
    """The sum of psi(m) over a tile."""
    state, psi, total = scratch.state, probe.psi, 0.0
    for lane in range(np.uint64(width)):
        is_zero = state[RADIUS, lane] <= probe.slack
        inside, on = _others(state[INSIDE, lane], state[WITHIN, lane], is_zero)
        same_inside, same_on = _others(state[SAME_INSIDE, lane], state[SAME_WITHIN, lane], is_zero)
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
    state, psi, start, total = scratch.state, probe.psi, probe.sizes[0] * label, 0.0
    below = scratch.below[0][: 0 if label else scratch.below.shape[1]]
    for lane in range(width):
        radius, at = float(state[RADIUS, lane]), float(scratch.points[Y + dims - 1, tile + lane])
        low, inner_low, inner_high, high = around(
            probe.target_line, start, start + probe.sizes[label], below, at, radius, probe.slack
        )
        is_zero = radius <= probe.slack
        x_inside, x_on = _others(state[INSIDE, lane], state[WITHIN, lane], is_zero)
        y_inside, y_on = _others(float(inner_high - inner_low), float(high - low), is_zero)
        joint_inside, joint_on = _others(state[SAME_INSIDE, lane], state[SAME_WITHIN, lane], is_zero)
        on_by_x = int(state[SAME_WITHIN, lane] - state[BY_COLUMNS, lane])
        on_by_y = int(state[SAME_WITHIN, lane] - state[BY_TARGET, lane])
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


@helper
def _count_by_index(
    scratch: Scratch, plane: Plane | None, tile: int, width: int, n_rows: int, way: int, tabled: int, slack: float
) -> None:
    """The counts in all, without a sweep. `tabled` is the length of the lines' tables, or 0."""
    state, bounds = scratch.state, scratch.bounds
    for axis in range(0 if way == _ALL_TIED else 2 if way == _IN_PLANE else 1):
        line, below = scratch.lines[PICK_LINE if axis else LINE], scratch.below[1 + axis][:tabled]
        for lane in range(np.uint64(width)):
            at, radius = float(scratch.points[Y + axis, np.uint64(tile) + lane]), float(state[RADIUS, lane])
            for i, bound in enumerate(around(line, np.int64(0), n_rows, below, at, radius, slack)):
                bounds[4 * axis + i, lane] = bound
    if way == _IN_PLANE:
        count_in_squares(scratch, plane, n_rows, width)
    elif way == _ON_LINE:
        for row, first, last in ((INSIDE, 1, 2), (WITHIN, 0, 3)):
            simd.store(state, (row, 0), simd.load(bounds, (last, 0), LANES) - simd.load(bounds, (first, 0), LANES))
    else:
        for lane in range(width):
            state[INSIDE, lane], state[WITHIN, lane] = n_rows * (state[RADIUS, lane] > slack), n_rows


@inline
def _clear(state: Array, width: int) -> None:
    """No neighbour is known yet. Lanes past the tile's end get a radius that reaches nothing."""
    far = simd.full_like(simd.load(state, (RADIUS, 0), LANES), np.inf)
    for row in range(NEAREST, len(state)):
        simd.store(state, (row, 0), simd.where(simd.first_lanes(far > 0, width), far, -np.inf))


@inline
def _has_large_tie(probe: Sorted, scratch: Scratch, start: int, n_rows: int) -> bool:
    """Whether many of the segment's rows share one value of the candidate or the first pick, judged at a few rows."""
    line, order, step = scratch.lines[LINE], scratch.work[ORDER], n_rows // 10 + 2
    for i in range(0, n_rows - step, step // 2):
        row = order[start + i]
        if line[i] == line[i + step] or probe.coordinates[row, 0] == probe.coordinates[max(0, row - step // 2), 0]:
            return True
    return False


@inline
def _way_to_count(
    probe: Sorted, scratch: Scratch, dims: int, n_rows: int, n_labels: int, has_bands: bool, tabled: int
) -> int:
    """The quickest way to count a segment's rows regardless of the target."""
    is_ksg = len(probe.target_line) > 0
    if dims - is_ksg == 0:
        return _ALL_TIED
    if dims - is_ksg == 1:
        return _ON_LINE if is_ksg or n_labels > (2 if tabled else 24) else _SAME_SWEEP
    if is_ksg and dims == 3 and has_bands:  # the bands cut across the target, which these counts ignore
        return _IN_PLANE
    if is_ksg and has_long_run(scratch.lines[LINE], n_rows):  # one sweep would pass every tied row for each tile
        return _OWN_SWEEP
    return _SAME_SWEEP


@merged
def _segment(probe: Sorted, scratch: Scratch, plane: Plane | None, start: int, stop: int, is_numeric: bool) -> float:
    """The sum of the estimate's terms over one segment. `is_numeric` says whether the candidate is a coordinate."""
    work, lines, points, state, psi, slack = (
        scratch.work,
        scratch.lines,
        scratch.points,
        scratch.state,
        probe.psi,
        probe.slack,
    )
    n_rows, n_points, n_labels = merge(work, lines, probe.facts, probe.sizes, start, stop)
    dims, is_ksg = probe.coordinates.shape[1] - 2 + is_numeric, len(probe.target_line) > 0
    has_bands = is_numeric and dims > 2 and n_points >= probe.fewest_for_bands
    if has_bands and dims == 3 and n_points < 6 * probe.fewest_for_bands:  # without ties they pay later
        has_bands = _has_large_tie(probe, scratch, start, n_rows)
    per_band, n_bands = count_strips(work, n_rows, n_points, n_labels, has_bands) if dims > 1 else (1, 1)
    n_strips, way, total = per_band * n_bands, _ALL_TIED, 0.0
    tabled = scratch.below.shape[1] if 8 * n_rows > len(probe.rows) else 0
    if n_labels < n_rows:
        way = _way_to_count(probe, scratch, dims, n_rows, n_labels, has_bands, tabled)
        first, twice = 1 - is_numeric, way == _OWN_SWEEP or (way == _SAME_SWEEP and n_labels > 1)
        deal(work, lines, probe.facts, probe.coordinates, points, first, n_points, n_labels, per_band, n_bands, twice)
    if way == _OWN_SWEEP:
        merge_by_columns(points, dims - 1, work[OFFSETS], n_strips)
    if way == _IN_PLANE:
        index_plane(probe, scratch, plane, start, stop, n_rows)
    if tabled and way == _IN_PLANE:
        tabulate(lines[PICK_LINE], n_rows, scratch.below[2])
    if tabled and way in (_ON_LINE, _IN_PLANE):
        tabulate(lines[LINE], n_rows, scratch.below[1])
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
        among, mode = everyone if way == _SAME_SWEEP and n_labels > 1 else own, COUNT_JOINT if is_ksg else COUNT
        for band, place in np.ndindex(n_bands, per_band):
            strip, grid = band * per_band + place, (band, place, n_bands, per_band)
            for tile in range(np.int64(own[strip]), own[strip + 1], LANES):
                if scratch.stop[0]:
                    return total
                width = min(LANES, own[strip + 1] - tile)
                _clear(state, width)
                sweep(points, dims, tile, own, lines, work[HINTS], grid, state, np.int64(FIND_NEAREST), k, slack)
                sweep(points, dims, tile, among, lines, work[HINTS], grid, state, mode, k, slack)
                if way == _OWN_SWEEP:
                    sweep(
                        points, dims - 1, tile, everyone, lines, work[HINTS], grid, state, np.int64(COUNT_ALL), k, slack
                    )
                elif way != _SAME_SWEEP:
                    _count_by_index(scratch, plane, tile, width, n_rows, way, tabled, slack)
                if is_ksg:
                    total -= _ksg_tile(probe, scratch, tile, width, k, dims, label)
                else:
                    total -= _ross_tile(probe, scratch, tile, width, k)
    return total


@kernel
def information(block: Ranked, which: Array, probe: Sorted, scratch: Scratch, plane: Plane | None, out: Array) -> None:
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
            total += _segment(probe, scratch, plane, start, stop, is_numeric)
        out[position] = total / max(probe.counted, 1)
