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
from fsframe.jit import helper, inline, kernel

LANES = 16
MEMO = 1024
COUNT, COUNT_JOINT, COUNT_ALL = 0, -1, -2
Array = np.ndarray

# Columns of `facts`, which has a row for each row of the probe.
CELL, LABEL, GROUP, RANK = range(4)
# Rows of `points`. Further coordinates follow X.
WEIGHT, KIND, Y, X = range(4)
# Rows of `lanes`. The k + 1 smallest distances follow, a point's own zero among them.
INSIDE, WITHIN, SAME_INSIDE, SAME_WITHIN, BY_COLUMNS, BY_TARGET, RADIUS, NEAREST = range(8)
# Rows of `work`.
KEY, ENDS, ORDER, SPARE, MEMBER, COPIES, SLOT, OFFSETS, LOCAL, PRESENT, SIZE, WORK_ROWS = range(12)
# Rows of `lines`.
VALUE, LINE, LOW, HIGH = range(4)


@inline
def _digamma(x: float) -> float:
    shift = 0.0
    while x < 6:
        shift, x = shift + 1 / x, x + 1
    inverse = 1 / (x * x)
    return math.log(x) - 0.5 / x - inverse * (1 / 12 - inverse * (1 / 120 - inverse / 252)) - shift


@inline
def _even_mean_psi(inside: int, places: int, psi: Array) -> float:
    """The mean of psi(inside + 1), ..., psi(inside + places), by psi(1) + ... + psi(n) = n psi(n + 1) - n."""
    last = psi[np.uint64(inside + places + 1)]
    return last - 1 + inside * (last - psi[np.uint64(inside + 1)]) / places


@helper
def _mean_psi(inside: int, j: int, marked: int, tied: int, psi: Array, memo: Array) -> float:
    """The mean of psi(inside + J), J being the place of the j-th of `marked` among `tied` shuffled rows."""
    if inside == 0:
        return psi[j] + psi[tied + 1] - psi[marked + 1]
    slot = (inside * 31 + j * 7 + marked * 353 + tied * 101) % MEMO
    if (memo[slot, 0] == inside) & (memo[slot, 1] == j) & (memo[slot, 2] == marked) & (memo[slot, 3] == tied):
        return memo[slot, 4]
    place = j * (tied + 1.0) / (marked + 1)
    variance = place * (tied - marked) * (marked + 1 - j) / ((marked + 1.0) * (marked + 2))
    spread = variance / (inside + place) ** 2
    if spread <= 0.02 and tied - marked > 8:
        mean = _digamma(inside + place) - math.log1p(spread) / 2
    else:
        chance, mean, mass = 1.0, 0.0, 0.0
        for i in range(j):
            chance *= (marked - i) / (tied - i)
        for t in range(j, tied - marked + j + 1):
            mean, mass = mean + chance * psi[inside + t], mass + chance
            if mass > 1 - 1e-9:
                break
            chance *= t / (t - j + 1) * (tied - t - marked + j) / (tied - t)
    memo[slot, 0], memo[slot, 1], memo[slot, 2], memo[slot, 3], memo[slot, 4] = inside, j, marked, tied, mean
    return mean


@helper
def _marginal_psi(
    inside: int, on: int, shared: int, corners: int, j: int, marked: int, psi: Array, memo: Array
) -> float:
    """KSG's psi(n + 1) in one margin, as its mean under jitter.

    The j-th of `marked` rows on the joint ball's boundary sets the radius. `on` rows lie on it in this margin,
    `shared` of them marked. `corners` lie on it in both margins, so they need two small jitters to come first.
    """
    if on == 0:
        return psi[inside + 1]
    if shared == marked and not corners:
        return _mean_psi(inside, j, marked, on, psi, memo)
    free, sides = on - shared, marked - corners
    # The quantile of jitter at which the radius falls: (sides + 1) t + corners t^2 = j.
    t = 2 * j / (sides + 1 + math.sqrt((sides + 1.0) ** 2 + 4.0 * corners * j))
    earlier = (j - 1) / (sides + corners * t)
    early_corners, sets_radius = corners * t * earlier, 2 * corners * t / (sides + 2 * corners * t)
    late_corners = max(0.0, corners - early_corners - sets_radius)
    mean = inside + 1 + free * t + (shared - corners) * earlier
    mean += early_corners + sets_radius / 2 + late_corners * t / (1 + t)
    spread = free * t * (1 - t) * (marked + 1 + free) / ((marked + 2) * mean * mean)
    return _digamma(mean) - spread / 2


@inline
def _distance(points: Array, dims: int, tile: int, x: Array, y: Array, j: int) -> Array:
    distance = simd.maximum(simd.absolute(y - points[Y, j]), simd.absolute(x - points[X, j]))
    for row in range(X + 1, Y + dims):
        distance = simd.maximum(
            distance, simd.absolute(simd.load(points, (row, tile), LANES) - points[row, j])
        )
    return distance


@inline
def _keep_nearest(points: Array, dims: int, tile: int, start: int, stop: int, lanes: Array, k: int) -> None:
    """Each distance sinks through the sorted best by min and max. The first four stay in registers."""
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    a, b = simd.load(lanes, (NEAREST, 0), LANES), simd.load(lanes, (NEAREST + 1, 0), LANES)
    c, d = simd.load(lanes, (NEAREST + 2, 0), LANES), simd.load(lanes, (NEAREST + 3, 0), LANES)
    for j in range(np.uint64(start), np.uint64(max(start, stop))):
        distance = _distance(points, dims, tile, x, y, j)
        copies = min(int(points[WEIGHT, j]), k + 1)
        while True:
            a, rest = simd.minimum(a, distance), simd.maximum(a, distance)
            b, rest = simd.minimum(b, rest), simd.maximum(b, rest)
            c, rest = simd.minimum(c, rest), simd.maximum(c, rest)
            d, rest = simd.minimum(d, rest), simd.maximum(d, rest)
            for row in range(NEAREST + 4, NEAREST + k + 1):
                kept = simd.load(lanes, (row, 0), LANES)
                simd.store(lanes, (row, 0), simd.minimum(kept, rest))
                rest = simd.maximum(kept, rest)
            copies -= 1
            if copies <= 0:
                break
    simd.store(lanes, (NEAREST, 0), a)
    simd.store(lanes, (NEAREST + 1, 0), b)
    simd.store(lanes, (NEAREST + 2, 0), c)
    simd.store(lanes, (NEAREST + 3, 0), d)
    simd.store(lanes, (RADIUS, 0), simd.load(lanes, (NEAREST + k, 0), LANES))


@inline
def _count(
    points: Array, dims: int, tile: int, start: int, stop: int, lanes: Array, slack: float, by_label: bool
) -> None:
    """Add the weight strictly inside each lane's radius and within it, in all and for the tile's label."""
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    radius = simd.load(lanes, (RADIUS, 0), LANES)
    below, above, label = radius - slack, radius + slack, simd.load(points, (KIND, tile), LANES)
    inside, within = simd.load(lanes, (INSIDE, 0), LANES), simd.load(lanes, (WITHIN, 0), LANES)
    same_inside = simd.load(lanes, (SAME_INSIDE, 0), LANES)
    same_within = simd.load(lanes, (SAME_WITHIN, 0), LANES)
    for j in range(np.uint64(start), np.uint64(stop)):
        distance = _distance(points, dims, tile, x, y, j)
        weight = simd.full_like(x, points[WEIGHT, j])
        same = simd.where(simd.equal(label, points[KIND, j]), weight, 0)
        is_inside, is_within = distance < below, distance <= above
        inside = simd.where(is_inside, inside + weight, inside)
        within = simd.where(is_within, within + weight, within)
        same_inside = simd.where(is_inside, same_inside + same, same_inside)
        same_within = simd.where(is_within, same_within + same, same_within)
    simd.store(lanes, (INSIDE, 0), inside)
    simd.store(lanes, (WITHIN, 0), within)
    if by_label:
        simd.store(lanes, (SAME_INSIDE, 0), same_inside)
        simd.store(lanes, (SAME_WITHIN, 0), same_within)


@inline
def _count_joint(
    points: Array, dims: int, tile: int, start: int, stop: int, lanes: Array, slack: float
) -> None:
    """The same for a numeric target, the last coordinate: in all means by the columns alone, and for the label
    means jointly. Also the rows within jointly and strictly inside by the columns, or by the target."""
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    target, radius = simd.load(points, (Y + dims - 1, tile), LANES), simd.load(lanes, (RADIUS, 0), LANES)
    below, above, label = radius - slack, radius + slack, simd.load(points, (KIND, tile), LANES)
    inside = within = same_inside = same_within = by_columns = by_target = simd.full_like(x, 0)
    for j in range(np.uint64(start), np.uint64(stop)):
        if dims > 2:
            distance = _distance(points, dims - 1, tile, x, y, j)
        else:
            distance = simd.absolute(y - points[Y, j]) * (dims - 1)
        apart = simd.where(
            simd.equal(label, points[KIND, j]), simd.absolute(target - points[Y + dims - 1, j]), np.inf
        )
        weight = simd.full_like(x, points[WEIGHT, j])
        strictly, weakly = simd.where(distance < below, weight, 0), simd.where(distance <= above, weight, 0)
        inside, within = inside + strictly, within + weakly
        same_inside = simd.where(apart < below, same_inside + strictly, same_inside)
        same_within = simd.where(apart <= above, same_within + weakly, same_within)
        by_columns = simd.where(apart <= above, by_columns + strictly, by_columns)
        by_target = simd.where(apart < below, by_target + weakly, by_target)
    for row, found in enumerate((inside, within, same_inside, same_within, by_columns, by_target)):
        simd.store(lanes, (row, 0), simd.load(lanes, (row, 0), LANES) + found)


@inline
def _span(values: Array, start: int, stop: int, low: float, high: float) -> tuple[int, int]:
    """Where sorted values lie in [low, high]: two bisections without branches, then one vector compare."""
    left, right, size = start, start, stop - start
    while size > LANES:
        half = size >> 1
        left = simd.choose(values[np.uint64(left + half - 1)] < low, left + half, left)
        right = simd.choose(values[np.uint64(right + half - 1)] <= high, right + half, right)
        size -= half
    return (
        left + simd.count(simd.first_lanes(simd.load(values, left, LANES) < low, size)),
        right + simd.count(simd.first_lanes(simd.load(values, right, LANES) <= high, size)),
    )


@inline
def _leap(points: Array, dims: int, tile: int, start: int, end: int, lanes: Array, slack: float) -> int:
    """Gallop over points that are out of reach. Where y ties they are sorted by x, and then by the next."""
    length = LANES
    while length >= LANES and start < end:
        last, row = min(start + length, end) - 1, Y
        is_out = False
        while not is_out and row < Y + dims - 1 and points[row, start] == points[row, last]:
            row += 1
            own, reach = (
                simd.load(points, (row, tile), LANES),
                simd.load(lanes, (RADIUS, 0), LANES) + 2 * slack,
            )
            is_out = not simd.count((own + reach >= points[row, start]) & (own - reach <= points[row, last]))
        start, length = (last + 1, 2 * length) if is_out else (start, length // 2)
    return start


@helper
def _sweep(
    points: Array,
    dims: int,
    tile: int,
    offsets: Array,
    lines: Array,
    home: int,
    lanes: Array,
    k: int,
    slack: float,
) -> None:
    """Visit the points that a lane's radius reaches, strip by strip outward from the tile's own.

    With k > 0 it narrows the radius to the k-th neighbour. Otherwise k names what to count.
    """
    x, y = simd.load(points, (X, tile), LANES), simd.load(points, (Y, tile), LANES)
    seeded_from, seeded_to = 0, 0
    if k > 0:
        seeded_from, seeded_to = max(offsets[home], tile - 4), min(offsets[home + 1], tile + LANES + 4)
        _keep_nearest(points, dims, tile, seeded_from, seeded_to, lanes, k)
    else:
        for row in range(SAME_INSIDE if k == COUNT_ALL else RADIUS):
            simd.store(lanes, (row, 0), simd.full_like(x, 0))
    strip, step = home, 1
    while strip >= 0:
        reach = simd.load(lanes, (RADIUS, 0), LANES) + 2 * slack
        reaches = (x + reach >= lines[LOW, strip]) & (x - reach <= lines[HIGH, strip])
        is_empty = lines[LOW, strip] > lines[HIGH, strip]
        goes_on = is_empty or simd.count(reaches) > 0
        if goes_on and offsets[strip] < offsets[strip + 1]:
            low = simd.least(simd.where(reaches, y - reach, np.inf))
            high = simd.greatest(simd.where(reaches, y + reach, -np.inf))
            start, end = _span(points[Y], offsets[strip], offsets[strip + 1], low, high)
            while start < end:
                stop = end
                if end - start > 6 * LANES and points[Y, start] == points[Y, start + LANES - 1]:
                    start = _leap(points, dims, tile, start, end, lanes, slack)
                    stop = min(start + 2 * LANES, end)
                elif end - start > 6 * LANES:
                    stop = start + 4 * LANES
                if k in (COUNT, COUNT_ALL):
                    _count(points, dims, tile, start, stop, lanes, slack, k == COUNT)
                elif k == COUNT_JOINT:
                    _count_joint(points, dims, tile, start, stop, lanes, slack)
                elif seeded_from <= start < seeded_to:
                    stop = seeded_to
                else:
                    stop = min(stop, seeded_from) if start < seeded_from else stop
                    _keep_nearest(points, dims, tile, start, stop, lanes, k)
                start = stop
        strip += step
        if step < 0 and not goes_on:
            break
        if step > 0 and (not goes_on or strip == len(offsets) - 1):
            strip, step = home - 1, -1


@helper
def _count_on_line(
    line: Array, start: int, stop: int, at: float, radius: float, slack: float
) -> tuple[int, int]:
    """How many sorted values lie strictly inside a radius, and how many within it."""
    low, high = _span(line, start, stop, at - radius - slack, at + radius + slack)
    if radius <= slack:
        return 0, high - low
    # Ranks are whole numbers and have no slack, so any step below one makes the bound strict.
    inner = radius - (slack if slack > 0 else 0.5)
    inner_low, inner_high = _span(line, low, high, at - inner, at + inner)
    return inner_high - inner_low, high - low


@helper
def _tabulate(line: Array, size: int, below: Array) -> None:
    """How many of a line's doubled ranks lie below each whole number, which saves bisecting."""
    for i in range(len(below)):
        below[i] = 0
    for i in range(size):
        below[np.uint32(line[i] + 1)] = i + 1
    most = 0
    for i in range(len(below)):
        below[i] = most = max(most, below[i])


@inline
def _count_by_table(below: Array, at: float, radius: float) -> tuple[int, int]:
    low, high, last = int(at - radius), int(at + radius), len(below) - 1
    inside = below[np.uint64(min(high, last))] - below[np.uint64(min(max(low + 1, 0), last))]
    return max(inside, 0), below[np.uint64(min(high + 1, last))] - below[np.uint64(max(low, 0))]


@inline
def _others(inside: float, within: float, is_zero: bool) -> tuple[int, int]:
    """Counts that hold the point itself, as the other rows inside its radius and on it."""
    return int(inside) - 1 + is_zero, int(within - inside) - is_zero


@helper
def _merge(
    work: Array, lines: Array, facts: Array, sizes: Array, start: int, stop: int
) -> tuple[int, int, int]:
    """Merge a segment's equal rows and number its labels. Returns the counts of rows, points and labels."""
    n_rows, n_points, n_labels = 0, 0, 0
    last_value, last_cell, copies = np.nan, -1, 0
    for i in range(np.uint64(start), np.uint64(stop)):
        row = np.uint32(work[ORDER, i])
        label = np.uint32(facts[row, LABEL])
        if sizes[label] < 2:
            continue
        if work[LOCAL, label] < 0:
            work[LOCAL, label], work[PRESENT, n_labels], work[SIZE, n_labels] = n_labels, label, 0
            n_labels += 1
        work[SIZE, np.uint32(work[LOCAL, label])] += 1
        value = lines[VALUE, i]
        is_copy = (value == last_value) & (facts[row, CELL] == last_cell)
        n_points += 1 - is_copy
        copies = copies * is_copy + 1
        point = np.uint64(n_points - 1)
        work[MEMBER, point], work[COPIES, point], lines[LINE, np.uint64(n_rows)] = i, copies, value
        last_value, last_cell, n_rows = value, facts[row, CELL], n_rows + 1
    return n_rows, n_points, n_labels


@helper
def _deal(
    work: Array,
    lines: Array,
    facts: Array,
    coordinates: Array,
    points: Array,
    first: int,
    n_points: int,
    n_labels: int,
    n_strips: int,
) -> None:
    """Write the points twice, by strip and then by label and strip. `first` is the coordinate that is x."""
    offsets = work[OFFSETS]
    n_buckets = n_strips * (n_labels + 1)
    for bucket in range(n_buckets + 2):
        offsets[bucket] = 0
    for strip in range(n_strips):
        lines[LOW, strip], lines[HIGH, strip] = np.inf, -np.inf
    per_rank = n_strips / (2.0 * len(facts))
    for point in range(np.uint64(n_points)):
        row = np.uint32(work[ORDER, np.uint32(work[MEMBER, point])])
        strip = int(facts[row, RANK + first] * per_rank)
        bucket = (work[LOCAL, np.uint32(facts[row, LABEL])] + 1) * n_strips + strip
        work[SLOT, point], work[SPARE, point] = strip, bucket
        offsets[np.uint64(bucket + 2)] += 1
    for bucket in range(n_strips, n_buckets):
        offsets[bucket % n_strips + 2] += offsets[bucket + 2]
    for bucket in range(n_buckets):
        offsets[bucket + 2] += offsets[bucket + 1]
    for point in range(np.uint64(n_points)):
        i = np.uint32(work[MEMBER, point])
        row, home, own = (
            np.uint32(work[ORDER, i]),
            np.uint32(work[SLOT, point]),
            np.uint32(work[SPARE, point]),
        )
        a, b = np.uint32(offsets[home + np.uint32(1)]), np.uint32(offsets[own + np.uint32(1)])
        offsets[home + np.uint32(1)], offsets[own + np.uint32(1)] = a + 1, b + 1
        points[WEIGHT, a] = points[WEIGHT, b] = work[COPIES, point]
        points[KIND, a] = points[KIND, b] = facts[row, LABEL]
        points[Y, a] = points[Y, b] = lines[VALUE, i]
        points[X, a] = points[X, b] = x = coordinates[row, first]
        for dim in range(first + 1, coordinates.shape[1] - 2):
            points[X + dim - first, a] = points[X + dim - first, b] = coordinates[row, dim]
        lines[LOW, home], lines[HIGH, home] = min(lines[LOW, home], x), max(lines[HIGH, home], x)


@inline
def _has_long_run(line: Array, size: int) -> bool:
    for start in range(0, size - 4 * LANES, 4 * LANES):
        if line[start] == line[start + 4 * LANES]:
            return True
    return False


@helper
def _merge_by_columns(points: Array, dims: int, offsets: Array, n_strips: int) -> None:
    """Merge the first copy's points that differ only in a numeric target, for counting by the columns alone."""
    kept, start = 0, 0
    for strip in range(n_strips):
        for point in range(start, offsets[strip + 1]):
            is_copy = point > start
            for row in range(Y, Y + dims):
                is_copy = is_copy and points[row, point] == points[row, kept - 1]
            if is_copy:
                points[WEIGHT, kept - 1] += points[WEIGHT, point]
            else:
                for row in range(Y + dims):
                    points[row, kept] = points[row, point]
                kept += 1
        start = offsets[strip + 1]
        offsets[-n_strips + strip] = kept
    offsets[-n_strips - 1] = 0


@kernel
def sort_by(order: Array, ranks: Array, ends: Array, out: Array) -> None:
    """Stable counting sort of `order` by min-ranks. Leaves where each rank's run ends in `ends`."""
    for i in range(len(ranks)):
        ends[i] = i
    for i in range(len(ranks)):
        rank = np.uint32(ranks[np.uint32(order[i])])
        out[np.uint32(ends[rank])] = order[i]
        ends[rank] += 1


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
            term = _mean_psi(inside, k - same_inside, same_on, on, psi, memo)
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
            inside, within = _count_by_table(below, at, radius)
        else:
            inside, within = _count_on_line(target_line, start, stop, at, radius, slack)
        y_inside, y_on = _others(float(inside), float(within), is_zero)
        if is_zero:  # jitter makes the tied rows a small independent sample, on which KSG reads zero
            term = psi[x_on + 1] + psi[y_on + 1] + psi[k] - psi[joint_on + 1]
        else:
            j, within_jointly = k - joint_inside, lanes[SAME_WITHIN, lane]
            on_by_x = int(within_jointly - lanes[BY_COLUMNS, lane])
            on_by_y = int(within_jointly - lanes[BY_TARGET, lane])
            corners = on_by_x + on_by_y - joint_on
            if joint_on + corners == 1:
                term = _even_mean_psi(x_inside, x_on + 1 - on_by_x, psi)
                term += _even_mean_psi(y_inside, y_on + 1 - on_by_y, psi)
            else:
                term = _marginal_psi(x_inside, x_on, on_by_x, corners, j, joint_on, psi, memo)
                term += _marginal_psi(y_inside, y_on, on_by_y, corners, j, joint_on, psi, memo)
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
        _tabulate(target_line, sizes[0], below[0])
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
            n_rows, n_points, n_labels = _merge(work, lines, facts, sizes, start, stop)
            dims, n_strips, crowd = n_given + is_numeric, 1, 0.0
            for local in range(n_labels):
                crowd += work[SIZE, local] ** 2 / n_rows
            if dims > 1 and n_rows > 0:  # tiles come out about square
                n_strips = max(1, int(math.sqrt(crowd * n_points / n_rows / LANES)))
            if n_labels < n_rows:
                _deal(work, lines, facts, coordinates, points, 1 - is_numeric, n_points, n_labels, n_strips)
            everyone = offsets[: n_strips + 1]
            # Where columns tie, a sweep for both counts would pass every tied row for each tile.
            counts_apart = is_ksg and dims > 2 and n_labels < n_rows and _has_long_run(lines[LINE], n_rows)
            if counts_apart:
                _merge_by_columns(points, dims - 1, offsets, n_strips)
                everyone = offsets[-n_strips - 1 :]
            has_table = below.size > 0 and dims == 1 + is_ksg and 8 * n_rows > n and (is_ksg or n_labels > 2)
            if has_table:
                _tabulate(lines[LINE], n_rows, below[1])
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
                    total -= members * _mean_psi(n_rows - 1, j, marked, counted - n_rows, psi, memo)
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
                        _sweep(points, dims, tile, own, lines, strip, lanes, own_k, slack)
                        among, mode = (
                            own if bisects or counts_apart else everyone,
                            COUNT_JOINT if is_ksg else COUNT,
                        )
                        _sweep(points, dims, tile, among, lines, strip, lanes, mode, slack)
                        if counts_apart:
                            _sweep(
                                points, dims - 1, tile, everyone, lines, strip, lanes, zero + COUNT_ALL, slack
                            )
                        elif bisects:
                            for lane in range(width):
                                radius, at = float(lanes[RADIUS, lane]), float(points[Y, tile + lane])
                                inside, within = n_rows * (radius > slack), n_rows
                                if has_table:
                                    inside, within = _count_by_table(below[1], at, radius)
                                elif dims > is_ksg:
                                    inside, within = _count_on_line(
                                        lines[LINE], zero, n_rows, at, radius, slack
                                    )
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
