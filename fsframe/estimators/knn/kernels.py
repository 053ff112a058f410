"""Ross's and KSG's estimates, with each tie replaced by its mean over all orders of the tied rows.

Layout. Categories and gaps cut the rows into segments that are infinitely far apart. In a segment, equal rows
merge into one weighted point. Points are dealt into strips by one coordinate (x) and lie sorted by another (y)
within each, so 16 points in a row are close together. They form a tile, one point per SIMD lane, and each
point near the tile is measured against all lanes at once. The points near a tile number about the same at any
table length, so time is linear in rows, and the inner loops have no branch that depends on the data.
"""

import math

import numpy as np

from fsframe import simd
from fsframe.estimators.knn.layout import (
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
    Y,
)
from fsframe.estimators.knn.lines import count_by_table, count_on_line, has_long_run, tabulate
from fsframe.estimators.knn.strips import deal, merge, merge_by_columns, sort_by
from fsframe.estimators.knn.sweep import sweep
from fsframe.estimators.knn.ties import even_mean_psi, marginal_psi, mean_psi
from fsframe.jit import helper, inline, kernel


@inline
def _others(inside: float, within: float, is_zero: bool) -> tuple[int, int]:
    """Counts that hold the point itself, as the other rows inside its radius and on it."""
    return int(inside) - 1 + is_zero, int(within - inside) - is_zero


@helper
def _ross_tile(
    points: Array,
    tile: int,
    width: int,
    lanes: Array,
    k: int,
    slack: float,
    psi: Array,
    memo: Array,
) -> float:
    """The sum of psi(m) over a tile."""
    total = 0.0
    for lane in range(np.uint64(width)):
        is_zero = lanes[RADIUS, lane] <= slack
        inside, on = _others(lanes[INSIDE, lane], lanes[WITHIN, lane], is_zero)
        same_inside, same_on = _others(lanes[SAME_INSIDE, lane], lanes[SAME_WITHIN, lane], is_zero)
        if (on == same_on) | (on == 2):  # ranks tie in pairs all the time, so this needs no branch of its own
            place = inside + k - same_inside
            term = (psi[np.uint64(place)] + psi[np.uint64(place + on - same_on)]) / 2
        else:
            term = mean_psi(inside, k - same_inside, same_on, on, psi, memo)
        total += term * points[WEIGHT, np.uint64(tile) + lane]
    return total


@helper
def _ksg_tile(
    points: Array,
    dims: int,
    tile: int,
    width: int,
    lanes: Array,
    k: int,
    slack: float,
    psi: Array,
    memo: Array,
    target_line: Array,
    below: Array,
    start: int,
    stop: int,
) -> float:
    """The sum of psi(n_x + 1) + psi(n_y + 1) over a tile. The target is the last coordinate."""
    total = 0.0
    for lane in range(width):
        radius = float(lanes[RADIUS, lane])
        is_zero = radius <= slack
        x_inside, x_on = _others(lanes[INSIDE, lane], lanes[WITHIN, lane], is_zero)
        joint_inside, joint_on = _others(lanes[SAME_INSIDE, lane], lanes[SAME_WITHIN, lane], is_zero)
        at = float(points[Y + dims - 1, tile + lane])
        if len(below) and start == 0:
            inside, within = count_by_table(below, at, radius)
        else:
            inside, within = count_on_line(target_line, start, stop, at, radius, slack)
        y_inside, y_on = _others(float(inside), float(within), is_zero)
        if is_zero:  # jitter makes the tied rows a small independent sample, on which KSG reads zero
            term = psi[x_on + 1] + psi[y_on + 1] + psi[k] - psi[joint_on + 1]
        else:
            j, within_jointly = k - joint_inside, lanes[SAME_WITHIN, lane]
            on_by_x = int(within_jointly - lanes[BY_COLUMNS, lane])
            on_by_y = int(within_jointly - lanes[BY_TARGET, lane])
            corners = on_by_x + on_by_y - joint_on
            if joint_on + corners == 1:
                term = even_mean_psi(x_inside, x_on + 1 - on_by_x, psi)
                term += even_mean_psi(y_inside, y_on + 1 - on_by_y, psi)
            else:
                term = marginal_psi(x_inside, x_on, on_by_x, corners, j, joint_on, psi, memo)
                term += marginal_psi(y_inside, y_on, on_by_y, corners, j, joint_on, psi, memo)
        total += term * points[WEIGHT, tile + lane]
    return total


@kernel
def information(
    ranks: Array,
    observed: Array,
    categorical: Array,
    values: Array,
    which: Array,
    rows: Array,
    facts: Array,
    coordinates: Array,
    groups: Array,
    sizes: Array,
    target_line: Array,
    k: int,
    slack: float,
    psi: Array,
    work: Array,
    lines: Array,
    points: Array,
    lanes: Array,
    memo: Array,
    below: Array,
    out: Array,
) -> None:
    """I(S + f; T) for each column f in `which`; `KnnProbe` describes the arrays.

    Ross: psi(N) + mean[psi(k) - psi(N_c) - psi(m)].  KSG: psi(N) + mean[psi(k) - psi(n_x+1) - psi(n_y+1)].
    """
    n, is_ksg, n_given = len(rows), len(target_line) > 0, coordinates.shape[1] - 2
    counted = 0
    for size in sizes:
        counted += size if size > 1 else 0
    key, ends, order, offsets = work[KEY], work[ENDS], work[ORDER], work[OFFSETS]
    zero = np.int64(0)  # a literal 0 would compile each helper a second time
    if is_ksg and below.size:
        tabulate(target_line, sizes[0], below[0])
    for position in range(len(which)):
        column = which[position]
        for i in range(n):
            key[i], work[SLOT, i] = ranks[column, np.uint32(rows[i])], i
        sort_by(work[SLOT], key[:n], ends, work[SPARE] if len(groups) else order)
        if len(groups):
            sort_by(work[SPARE], groups, work[SLOT], order)
        numbers_below = 0 if categorical[column] else observed[column]
        total, stop = 0.0, zero
        while stop < n:
            start = stop
            level, group = key[order[start]], facts[order[start], GROUP]
            is_numeric = level < numbers_below
            while stop < n:
                row = np.uint32(order[np.uint64(stop)])
                rank = key[row]
                if facts[row, GROUP] != group or (rank >= numbers_below if is_numeric else rank != level):
                    break
                if not is_numeric:
                    lines[VALUE, stop] = coordinates[row, 0]
                elif len(values):
                    lines[VALUE, stop] = values[column, rank]
                else:
                    lines[VALUE, np.uint64(stop)] = rank + ends[np.uint32(rank)] - 1
                stop += 1
            n_rows, n_points, n_labels = merge(work, lines, facts, sizes, start, stop)
            dims, n_strips, crowd = n_given + is_numeric, 1, 0.0
            for local in range(n_labels):
                crowd += work[SIZE, local] ** 2 / n_rows
            if dims > 1 and n_rows > 0:  # tiles come out about square
                n_strips = int(math.sqrt(crowd * n_points / n_rows / LANES))
                n_strips = max(1, min(n_strips, n_points // (n_labels + 2)))  # each label has an offset per strip
            if n_labels < n_rows:
                deal(work, lines, facts, coordinates, points, 1 - is_numeric, n_points, n_labels, n_strips)
            everyone = offsets[: n_strips + 1]
            # Where columns tie, a sweep for both counts would pass every tied row for each tile.
            counts_apart = is_ksg and dims > 2 and n_labels < n_rows and has_long_run(lines[LINE], n_rows)
            if counts_apart:
                merge_by_columns(points, dims - 1, offsets, n_strips)
                everyone = offsets[-n_strips - 1 :]
            has_table = below.size > 0 and dims == 1 + is_ksg and 8 * n_rows > n and (is_ksg or n_labels > 2)
            if has_table:
                tabulate(lines[LINE], n_rows, below[1])
            for local in range(n_labels):
                label, members = work[PRESENT, local], np.int64(work[SIZE, local])
                work[LOCAL, label] = -1
                size = sizes[label]
                own_k = min(k, (members if is_ksg else size) - 1)
                if own_k == 0:
                    continue
                total += members * (psi[counted] + psi[own_k] - (0.0 if is_ksg else psi[size]))
                if members <= own_k:  # the k-th neighbour is in another segment, as are all rows tied with it
                    j, marked = own_k - members + 1, size - members
                    total -= members * mean_psi(n_rows - 1, j, marked, counted - n_rows, psi, memo)
                    continue
                own = offsets[(local + 1) * n_strips :][: n_strips + 1]
                # On a line, counts in all come from a table or bisection when a sweep would pass many other labels.
                bisects = dims <= 2 if is_ksg else has_table or (dims <= 1 and n_rows > 24 * members)
                for strip in range(n_strips):
                    for tile in range(np.int64(own[strip]), own[strip + 1], LANES):
                        width = min(LANES, own[strip + 1] - tile)
                        far = simd.full_like(simd.load(lanes, (RADIUS, 0), LANES), np.inf)
                        blank = simd.where(simd.first_lanes(far > 0, width), far, -np.inf)
                        for level_row in range(NEAREST, len(lanes)):
                            simd.store(lanes, (level_row, 0), blank)
                        sweep(points, dims, tile, own, lines, strip, lanes, own_k, slack)
                        among, mode = (
                            own if bisects or counts_apart else everyone,
                            COUNT_JOINT if is_ksg else COUNT,
                        )
                        sweep(points, dims, tile, among, lines, strip, lanes, mode, slack)
                        if counts_apart:
                            sweep(points, dims - 1, tile, everyone, lines, strip, lanes, zero + COUNT_ALL, slack)
                        elif bisects:
                            for lane in range(width):
                                radius, at = float(lanes[RADIUS, lane]), float(points[Y, tile + lane])
                                inside, within = n_rows * (radius > slack), n_rows
                                if has_table:
                                    inside, within = count_by_table(below[1], at, radius)
                                elif dims > is_ksg:
                                    inside, within = count_on_line(lines[LINE], zero, n_rows, at, radius, slack)
                                lanes[INSIDE, lane], lanes[WITHIN, lane] = inside, within
                        if is_ksg:
                            begin = sizes[0] * label
                            total -= _ksg_tile(
                                points,
                                dims,
                                tile,
                                width,
                                lanes,
                                own_k,
                                slack,
                                psi,
                                memo,
                                target_line,
                                below[0],
                                begin,
                                begin + size,
                            )
                        else:
                            total -= _ross_tile(points, tile, width, lanes, own_k, slack, psi, memo)
        out[position] = total / max(counted, 1)
