"""The predictive estimator and the default criterion as docs/methods.md gives them: in float64, one thing at a time."""

import numpy as np
from scipy import optimize, special, stats


def cells_of(column, bins):
    """Each row's cell, and the number of bins, which is 0 for text."""
    values, is_text = column
    if is_text:
        labels = np.nan_to_num(values, nan=np.inf).tolist()
        levels = sorted(set(labels), key=lambda level: (-labels.count(level), labels.index(level)))
        return np.array([levels.index(label) for label in labels]), 0
    left, edges = np.sort(values[~np.isnan(values)]), []
    while len(left):
        share = -(-len(left) // (bins - len(edges)))
        last = left[share - 1]
        edges.append(left[0])
        left = left[left >= last] if last > left[0] and np.sum(left == last) >= share else left[left > last]
    return np.where(np.isnan(values), len(edges), np.searchsorted(edges, values, "right") - 1), len(edges)


def standardised(line):
    line = line - line.mean()
    return line / line.std() if line.std() > 1e-6 else line * 0


def z_of(column):
    values, is_text = column
    if is_text:
        cells = cells_of(column, 0)[0]
        return standardised(cells * (cells.max() == 1.0))
    seen = np.sort(values[~np.isnan(values)])
    if len(seen) < 2:
        return np.zeros(len(values))
    trim = int(0.01 * len(seen) + 0.5)
    inner = np.clip(seen, seen[trim], seen[-1 - trim])
    if np.ptp(inner):
        values = np.clip(values, inner.mean() - 5 * inner.std(), inner.mean() + 5 * inner.std())
    return standardised(np.nan_to_num(values - np.nanmean(values)))


def without(line, others):
    others = np.transpose(others)
    return line - others @ np.linalg.lstsq(others, line, rcond=1e-7)[0]


def shapes_of(column, bins):
    """The rank of the cell and its square, or the flags of the first two levels, made orthonormal."""
    cells, n_bins = cells_of(column, bins)
    seen = cells < n_bins if n_bins else np.full(len(cells), bool(column[1]))
    rank = np.zeros(len(cells))
    rank[seen] = (stats.rankdata(cells[seen]) - 0.5) / max(1, seen.sum()) - 0.5
    first, second = (rank, rank**2) if n_bins else (seen * (cells == 0.0), seen * (cells == 1.0))
    first = standardised(without(first, [seen]))
    return [first, standardised(without(second, [seen, first]))]


def surprise(chi_square, freedom, k, n):
    rank = max(1, min(k, freedom / k))
    share = min(chi_square / (n * rank), 0.75)
    x = -max(0, n - 1.5 - (k + freedom / k) / 2) * rank * np.log(1 - share) + max(0, chi_square - 0.75 * n * rank)
    if freedom < 1 or x <= freedom:
        return 0.0
    decay = (x + 2 - max(freedom, 2)) / (2 * x)
    return max(0.0, -stats.chi2.logpdf(x, freedom) + np.log(decay))


def chi_square(u, r):
    return (u @ r) ** 2 / max(len(u), (u * r) @ (u * r))


def shaped(column, sets, bins):
    """The best of the trend, the curve and the cells, in the best of some sets of directions."""
    (cells, n_bins), (trend, bend), n = cells_of(column, bins), shapes_of(column, bins), len(column[0])
    groups = [cells == cell for cell in np.unique(cells) if np.sum(cells == cell) > 1]

    def of_cells(r):
        return sum((r[g].sum() ** 2 - r[g] @ r[g]) / max(g.sum(), r[g] @ r[g]) + 1 for g in groups)

    families = [(1, 2, lambda r: chi_square(trend, r)), (2, 1, lambda r: chi_square(trend, r) + chi_square(bend, r))]
    families = [each for each in families if each[0] < min(n_bins, len(groups) - 1)] + [(len(groups) - 1, 1, of_cells)]
    found, shares = [0.0], sum(share for _, share, _ in families) * len(sets)
    for freedom, share, statistic in families:
        for directions in sets:
            total, k = sum(map(statistic, directions)), len(directions)
            if total > freedom * k:
                found.append(surprise(total, freedom * k, k, n) + np.log(share / shares))
    return max(found)


def directions_of(residuals, basis):
    found = []
    for line in residuals:
        if (left := without(line, basis + found)) @ left > 1e-4 * (line @ line):
            found.append(standardised(left))
    return found


def parts_of_test(column, picks, residuals, bins):
    """The four surprises of a candidate. `residuals` are the linear model's lines, and then the boosted one's."""
    n, z, basis = len(column[0]), z_of(column), [np.ones(len(column[0]))]
    basis += directions_of([z_of(pick) for pick in picks], basis)
    linear, boosted = (directions_of(lines, basis) for lines in residuals)
    unexplained = np.mean(without(z, basis) ** 2) if z.any() else 1
    factor = (n - len(basis)) / n / (unexplained + 1e-9)
    parts = [
        surprise(factor * sum(chi_square(z, r) for r in each), len(each), len(each), n) for each in (linear, boosted)
    ]
    contexts = [shape for pick in picks[-1:] + picks[:-1] for shape in shapes_of(pick, 31) if shape.any()]
    k = len(boosted)
    products = [[standardised(r * context) for r in boosted] for context in contexts[: -(-k // 8) * 16 // k - 1]]
    return [*parts, shaped(column, [boosted], bins), shaped(column, products, bins) if products else 0.0]


def ridge(design, y, weights, penalties, is_binary):
    """Each row's output under the penalised fit."""

    def cost(coefficients, noise=1.0):
        eta = design @ coefficients
        losses = np.logaddexp(0, eta) - y * eta if is_binary else (y - eta) ** 2 / (2 * noise)
        return weights @ losses + penalties @ coefficients**2 / 2

    found = optimize.minimize(cost, np.zeros(design.shape[1])).x
    if not is_binary:
        found = optimize.minimize(cost, found, np.average((y - design @ found) ** 2, weights=weights)).x
    return design @ found


def tree(cells, g, h, rows, ridge, noise, depth=0):
    """One output and numeric picks. Returns the profit after pruning, and the value for every row."""
    luck = np.log(4 * len(cells))
    cost = 1 + 2 * luck**0.5 + 2 * luck

    def worth(some):
        return g[some].sum() ** 2 / (h[some].sum() + ridge) / noise

    leaf = np.full(len(g), 0.6 * g[rows].sum() / (h[rows].sum() + ridge))
    sides = [own <= cut for own in cells for cut in range(own.max() + 1)]
    gains = [worth(rows & side) + worth(rows & ~side) - worth(rows) for side in sides]
    side, profit = sides[np.argmax(gains)], max(gains) - cost
    if profit <= 0 and depth < min(2, len(cells) - 1):
        own = cells[-1 - depth]
        cuts = [cut for cut in range(own.max()) if 3 * h[rows & (own <= cut)].sum() <= h[rows].sum()]
        side, profit = own <= max(cuts, default=0), -4
    elif profit <= 0 or depth == 6:
        return 0, leaf
    (left, left_values), (right, right_values) = (
        tree(cells, g, h, rows & s, ridge, noise, depth + 1) for s in (side, ~side)
    )
    return (
        (profit + left + right, np.where(side, left_values, right_values)) if profit + left + right > 0 else (0, leaf)
    )


def boosted(cells, y, eta, rows, is_binary):
    for _ in range(4):
        mean = special.expit(eta) if is_binary else eta
        h, noise = (mean * (1 - mean), 1) if is_binary else (np.ones(len(y)), np.mean((y - mean)[rows] ** 2))
        profit, values = tree(cells, y - mean, h, rows, 2.5 if is_binary else 10, noise)
        eta = eta + values * (profit > 0)
    return eta


def neighbour_losses(columns, labels):
    """For classes, and columns without gaps."""
    n, size = len(labels), len(columns)
    squares = 0
    for values, is_text in columns:
        ranks = stats.rankdata(z_of((values, False)).astype(np.float32)) * 12**0.5 / n
        squares = squares + (2.0 * (values[:, None] != values) if is_text else (ranks[:, None] - ranks) ** 2)
    weights = (1 + squares / (1.6 * size * (n / 200) ** (-2 / (size + 4)))) ** -16 * (1 - np.eye(n))
    own = (weights * (labels[:, None] == labels)).sum(axis=1) / weights.sum(axis=1)
    return -np.log(0.9 * own + 0.1 * np.bincount(labels)[labels] / n)


def default_picks(ask, pair, relevance, n_rows, count, max_similar):
    """The default criterion on a table with no pure interaction. `ask(question, f, picks)` is the judge."""
    picks, width = [], len(relevance)

    def top(columns, score, size):
        return sorted(columns, key=lambda f: (-round(score(f), 9), -relevance[f]))[:size]

    def beside_picks(question):
        return lambda f: ask(question, f, picks)

    def alone(f):
        return ask("glance", f, [])

    def jmim(f):
        return min(pair(f, s) for s in picks) if picks else relevance[f]

    while len(picks) < count:
        rest = [f for f in range(width) if f not in picks]
        nominees = top(top(rest, beside_picks("glance"), 6), beside_picks("promise"), 6)
        admitted, merit = [f for f in nominees if ask("surprise", f, picks) > np.log(200 * width / (len(picks) + 1))], 0
        if not admitted:
            standing_out = sum(alone(f) * n_rows > np.log(width) for f in rest)
            field = top(rest, alone, int(np.clip(standing_out, max_similar, 4 * max_similar)))
            likely = [f for f in nominees if ask("surprise", f, picks) > np.log(width / 2)]
            admitted, merit = top(field, jmim, max_similar) + likely, 0.03
        floor = relevance - 2 / n_rows**0.5 if not picks else np.full(width, -np.inf)
        increments = {f: max(ask("information", f, picks) + merit * alone(f), floor[f]) for f in admitted}
        picks += top(increments, increments.get, 1)
    return picks
