"""Measures the points near a tile against its 16 lanes: first the k-th neighbour, then the counts."""

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, inline
from fsframe.estimators.knn.layout import (
    COUNT,
    COUNT_ALL,
    COUNT_JOINT,
    FIND_NEAREST,
    HIGH,
    INSIDE,
    KIND,
    LANES,
    LOW,
    NEAREST,
    RADIUS,
    SAME_INSIDE,
    SAME_WITHIN,
    TO_BAND,
    WEIGHT,
    WITHIN,
    Array,
    X,
    Y,
)
from fsframe.estimators.knn.lines import span_near


@inline
def _distance(points: Array, dims: int, tile: int, x: Array, y: Array, j: int) -> Array:
    distance = simd.maximum(simd.absolute(y - points[Y, j]), simd.absolute(x - points[X, j]))
    for row in range(X + 1, Y + dims):
        distance = simd.maximum(distance, simd.absolute(simd.load(points, (row, tile), LANES) - points[row, j]))
    return distance


@inline
def _keep_nearest(points: Array, dims: int, tile: int, start: int, stop: int, state: Array, k: int) -> None:
    """Each distance sinks through the sorted best by min and max. The first four stay in registers."""
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    a, b = simd.load(state, (NEAREST, 0), LANES), simd.load(state, (NEAREST + 1, 0), LANES)
    c, d = simd.load(state, (NEAREST + 2, 0), LANES), simd.load(state, (NEAREST + 3, 0), LANES)
    for j in range(np.uint64(start), np.uint64(max(start, stop))):
        distance = _distance(points, dims, tile, x, y, j)
        repeats = min(int(points[WEIGHT, j]), k + 1)
        while True:
            a, rest = simd.minimum(a, distance), simd.maximum(a, distance)
            b, rest = simd.minimum(b, rest), simd.maximum(b, rest)
            c, rest = simd.minimum(c, rest), simd.maximum(c, rest)
            d, rest = simd.minimum(d, rest), simd.maximum(d, rest)
            for row in range(NEAREST + 4, NEAREST + k + 1):
                held = simd.load(state, (row, 0), LANES)
                simd.store(state, (row, 0), simd.minimum(held, rest))
                rest = simd.maximum(held, rest)
            repeats -= 1
            if repeats <= 0:
                break
    simd.store(state, (NEAREST, 0), a)
    simd.store(state, (NEAREST + 1, 0), b)
    simd.store(state, (NEAREST + 2, 0), c)
    simd.store(state, (NEAREST + 3, 0), d)
    simd.store(state, (RADIUS, 0), simd.load(state, (NEAREST + k, 0), LANES))


@inline
def _count(
    points: Array, dims: int, tile: int, start: int, stop: int, state: Array, slack: float, by_label: bool
) -> None:
    """Add the weight strictly inside each lane's radius and within it, in all and for the tile's label."""
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    radius = simd.load(state, (RADIUS, 0), LANES)
    below, above, label = radius - slack, radius + slack, simd.load(points, (KIND, tile), LANES)
    inside, within = simd.load(state, (INSIDE, 0), LANES), simd.load(state, (WITHIN, 0), LANES)
    same_inside = simd.load(state, (SAME_INSIDE, 0), LANES)
    same_within = simd.load(state, (SAME_WITHIN, 0), LANES)
    for j in range(np.uint64(start), np.uint64(stop)):
        distance = _distance(points, dims, tile, x, y, j)
        weight = simd.full_like(x, points[WEIGHT, j])
        same = simd.where(simd.equal(label, points[KIND, j]), weight, 0)
        is_inside, is_within = distance < below, distance <= above
        inside = simd.where(is_inside, inside + weight, inside)
        within = simd.where(is_within, within + weight, within)
        same_inside = simd.where(is_inside, same_inside + same, same_inside)
        same_within = simd.where(is_within, same_within + same, same_within)
    simd.store(state, (INSIDE, 0), inside)
    simd.store(state, (WITHIN, 0), within)
    if by_label:
        simd.store(state, (SAME_INSIDE, 0), same_inside)
        simd.store(state, (SAME_WITHIN, 0), same_within)


@inline
def _count_joint(points: Array, dims: int, tile: int, start: int, stop: int, state: Array, slack: float) -> None:
    """The same for a numeric target, the last coordinate: in all means by the columns alone, and for the label
    means jointly. Also the rows within jointly and strictly inside by the columns, or by the target."""
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    target, radius = simd.load(points, (Y + dims - 1, tile), LANES), simd.load(state, (RADIUS, 0), LANES)
    below, above, label = radius - slack, radius + slack, simd.load(points, (KIND, tile), LANES)
    inside = within = same_inside = same_within = by_columns = by_target = simd.full_like(x, 0)
    for j in range(np.uint64(start), np.uint64(stop)):
        if dims > 2:
            distance = _distance(points, dims - 1, tile, x, y, j)
        else:
            distance = simd.absolute(y - points[Y, j]) * (dims - 1)
        apart = simd.where(simd.equal(label, points[KIND, j]), simd.absolute(target - points[Y + dims - 1, j]), np.inf)
        weight = simd.full_like(x, points[WEIGHT, j])
        strictly, weakly = simd.where(distance < below, weight, 0), simd.where(distance <= above, weight, 0)
        inside, within = inside + strictly, within + weakly
        same_inside = simd.where(apart < below, same_inside + strictly, same_inside)
        same_within = simd.where(apart <= above, same_within + weakly, same_within)
        by_columns = simd.where(apart <= above, by_columns + strictly, by_columns)
        by_target = simd.where(apart < below, by_target + weakly, by_target)
    for row, found in enumerate((inside, within, same_inside, same_within, by_columns, by_target)):
        simd.store(state, (row, 0), simd.load(state, (row, 0), LANES) + found)


@inline
def _leap(points: Array, dims: int, tile: int, start: int, end: int, state: Array, slack: float) -> int:
    """Gallop over points that are out of reach. Where y ties they are sorted by x, and then by the next."""
    length = LANES
    while length >= LANES and start < end:
        last, row = min(start + length, end) - 1, Y
        is_out = False
        while not is_out and row < Y + dims - 1 and points[row, start] == points[row, last]:
            row += 1
            own, reach = (
                simd.load(points, (row, tile), LANES),
                simd.load(state, (RADIUS, 0), LANES) + 2 * slack,
            )
            is_out = not simd.count((own + reach >= points[row, start]) & (own - reach <= points[row, last]))
        start, length = (last + 1, 2 * length) if is_out else (start, length // 2)
    return start


@inline
def _sweep_band(
    points: Array,
    dims: int,
    tile: int,
    offsets: Array,
    lines: Array,
    hints: Array,
    first: int,
    home: int,
    last: int,
    state: Array,
    mode: int,
    k: int,
    slack: float,
) -> None:
    """The strips from `first` to `last`, outward from `home`."""
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    seeded_from, seeded_to = 0, 0
    if mode == FIND_NEAREST and offsets[home] <= tile < offsets[home + 1]:
        seeded_from, seeded_to = max(offsets[home], tile - 4), min(offsets[home + 1], tile + LANES + 4)
        _keep_nearest(points, dims, tile, seeded_from, seeded_to, state, k)
    strip, step = home, 1
    while strip >= first:
        reach = simd.load(state, (RADIUS, 0), LANES) + 2 * slack
        in_band = reach >= simd.load(state, (TO_BAND, 0), LANES)
        up_to, down_to = in_band & (x + reach >= lines[LOW, strip]), in_band & (x - reach <= lines[HIGH, strip])
        reaches, goes_on = up_to & down_to, simd.count(up_to if step > 0 else down_to) > 0
        if simd.count(reaches) and offsets[strip] < offsets[strip + 1]:
            low = simd.least(simd.where(reaches, y - reach, np.inf))
            high = simd.greatest(simd.where(reaches, y + reach, -np.inf))
            start, end = span_near(
                points[Y], offsets[strip], offsets[strip + 1], low, high, hints, 4 * strip + 2 * (mode == FIND_NEAREST)
            )
            while start < end:
                stop = end
                if end - start > 6 * LANES and points[Y, start] == points[Y, start + LANES - 1]:
                    start = _leap(points, dims, tile, start, end, state, slack)
                    stop = min(start + 2 * LANES, end)
                elif end - start > 6 * LANES:
                    stop = start + 4 * LANES
                if mode in (COUNT, COUNT_ALL):
                    _count(points, dims, tile, start, stop, state, slack, mode == COUNT)
                elif mode == COUNT_JOINT:
                    _count_joint(points, dims, tile, start, stop, state, slack)
                elif seeded_from <= start < seeded_to:
                    stop = seeded_to
                else:
                    stop = min(stop, seeded_from) if start < seeded_from else stop
                    _keep_nearest(points, dims, tile, start, stop, state, k)
                start = stop
        strip += step
        if step < 0 and not goes_on:
            break
        if step > 0 and (not goes_on or strip > last):
            strip, step = home - 1, -1


@helper
def sweep(
    points: Array,
    dims: int,
    tile: int,
    offsets: Array,
    lines: Array,
    hints: Array,
    grid: tuple[int, int, int, int],
    state: Array,
    mode: int,
    k: int,
    slack: float,
) -> None:
    """Visit the points that a lane's radius reaches, band by band and strip by strip outward from the tile's own.

    `grid` is the tile's band, its strip there, and the counts of bands and of strips in each.
    """
    home, strip, n_bands, per_band = grid
    to_band = simd.full_like(simd.load(state, (RADIUS, 0), LANES), 0)
    for row in range(0 if mode == FIND_NEAREST else SAME_INSIDE if mode == COUNT_ALL else TO_BAND):
        simd.store(state, (row, 0), to_band)
    band, step = home, 1
    while band >= 0:
        low, high = lines[LOW, n_bands * per_band + band], lines[HIGH, n_bands * per_band + band]
        if band != home:
            across = simd.load(points, (X + 1, tile), LANES)
            to_band = simd.absolute(across - (low if band > home else high))
        is_reached = band == home or simd.count(simd.load(state, (RADIUS, 0), LANES) + 2 * slack >= to_band) > 0
        if is_reached:
            simd.store(state, (TO_BAND, 0), to_band)
            first = band * per_band
            _sweep_band(
                points,
                dims,
                tile,
                offsets,
                lines,
                hints,
                first,
                first + strip,
                first + per_band - 1,
                state,
                mode,
                k,
                slack,
            )
        band += step
        if step < 0 and not is_reached:
            break
        if step > 0 and (not is_reached or band == n_bands):
            band, step = home - 1, -1
