"""Boosted trees on the picks' cells, with one tree for all outputs.

A split must gain more than the best of all splits would by luck. So a linear truth grows no trees, and a pick
that is noise adds no variance.
"""

import math
from typing import NamedTuple

import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import helper, kernel, merged
from fsframe.estimators.predictive.losses import NORMAL, Training, dispersion, update, variance

Array = np.ndarray
CELLS = 32  # of a pick, so that a set of them is the bits of one word
OUTPUTS = 8  # side by side: a vector holds their gradients and then their curvatures
MOST_NODES = 63

# Picks score the same, to 0.1 points, from 2 trees at a rate of 0.8 to 8 at 0.4, and with half the cost of a split.
_MOST_TREES, _RATE, _MOST_DEPTH = 4, 0.6, 6  # trees for each new pick
_PRIOR_ROWS = 10.0  # a leaf's value shrinks as if it also had this many rows with no residual
_BLIND_COST = 4.0  # in chi-square: twice the price of a parameter in Akaike's criterion

# Columns of `nodes`. A node's rows are `sample[FIRST:END]`. The cells in MASK go to CHILD + 1, the others to CHILD.
FIRST, END, DEPTH, PICK, MASK, CHILD, NODE_FIELDS = range(7)


class Forest(NamedTuple):
    """The picks' cells, and room to grow a tree on the rows of `sample`."""

    codes: Array
    n_cells: Array
    is_ordered: Array
    sample: Array
    spare: Array
    terms: Array  # [row, vector of outputs, lane]
    sums: Array  # [vector of outputs, pick, cell, lane]
    nodes: Array
    totals: Array  # [node, vector of outputs, lane]
    profits: Array  # of each node's split, less what luck would gain
    leaves: Array  # of each row


class Related(NamedTuple):
    """Trees would learn each group's own level by heart. So they see only the differences within the `units`, or,
    where the target has none, they must gain `inflation` times as much. `sums` is scratch.
    """

    units: Array
    inflation: float
    sums: Array


@helper
def _sum_cells(forest: Forest, node: int) -> None:
    sums, codes = forest.sums, forest.codes
    for part in range(len(sums)):
        total = simd.full_like(simd.load(sums, (0, 0, 0, 0), 16), 0)
        for pick in range(len(codes)):
            for cell in range(forest.n_cells[pick]):
                simd.store(sums, (part, pick, cell, 0), total)
        for place in range(forest.nodes[node, FIRST], forest.nodes[node, END]):
            row = np.uint64(forest.sample[place])
            term = simd.load(forest.terms, (row, part, 0), 16)
            total = total + term
            for pick in range(np.uint64(len(codes))):
                at = part, pick, codes[pick, row], 0
                simd.store(sums, at, simd.load(sums, at, 16) + term)
        simd.store(forest.totals, (node, part, 0), total)


@helper
def _best_split(forest: Forest, node: int, ridge: float, noise: float, gains: Array) -> tuple[float, int, int]:
    """The gain in chi-square, the pick and the mask. Categories are split by the sign of their first residual."""
    best, best_pick, best_mask = 0.0, 0, 0
    for pick in range(len(forest.codes)):
        n_cells, mask = forest.n_cells[pick], 0
        if not forest.is_ordered[pick]:
            mean = forest.totals[node, 0, 0] / (forest.totals[node, 0, OUTPUTS] + 1e-9)
            for cell in range(n_cells):
                mask |= int(forest.sums[0, pick, cell, 0] > mean * forest.sums[0, pick, cell, OUTPUTS]) << cell
        for part in range(len(forest.sums)):
            g, h = simd.load(forest.totals, (node, part, 0), 8), simd.load(forest.totals, (node, part, 8), 8)
            left_g = left_h = zero = simd.full_like(g, 0)
            whole = g * g / (h + ridge)
            for cell in range(n_cells):
                if forest.is_ordered[pick] or mask >> cell & 1:
                    left_g = left_g + simd.load(forest.sums, (part, pick, cell, 0), 8)
                    left_h = left_h + simd.load(forest.sums, (part, pick, cell, 8), 8)
                right = g - left_g
                gain = left_g * left_g / (left_h + ridge) + right * right / (h - left_h + ridge) - whole
                simd.store(gains, (cell, 0), gain + (simd.load(gains, (cell, 0), 8) if part else zero))
        for cell in range(0 if forest.is_ordered[pick] else n_cells - 1, n_cells):
            gain = simd.total(simd.load(gains, (cell, 0), 8)) / noise - (0 if forest.is_ordered[pick] else n_cells - 2)
            if gain > best:
                best, best_pick, best_mask = gain, pick, (2 << cell) - 1 if forest.is_ordered[pick] else mask
    return best, best_pick, best_mask


@helper
def _first_third(forest: Forest, node: int, pick: int) -> int:
    """A mask of the first cells. A cut at a third shows part of a symmetric effect, where one at half shows none."""
    cell, below = 0, forest.sums[0, pick, 0, OUTPUTS]
    while cell + 2 < forest.n_cells[pick]:
        below += forest.sums[0, pick, cell + 1, OUTPUTS]
        if 3 * below > forest.totals[node, 0, OUTPUTS]:
            break
        cell += 1
    return (2 << cell) - 1


@helper
def _split(forest: Forest, node: int, pick: int, mask: int, child: int) -> None:
    nodes, sample, spare = forest.nodes, forest.sample, forest.spare
    middle, moved = nodes[node, FIRST], 0
    for place in range(nodes[node, FIRST], nodes[node, END]):
        row = sample[np.uint64(place)]
        is_in = mask >> forest.codes[pick, np.uint64(row)] & 1
        sample[np.uint64(middle)] = spare[np.uint64(moved)] = row
        middle, moved = middle + 1 - is_in, moved + is_in
    for place in range(moved):
        sample[middle + place] = spare[place]
    nodes[node, PICK], nodes[node, MASK], nodes[node, CHILD] = pick, mask, child
    nodes[child, FIRST], nodes[child, END] = nodes[node, FIRST], middle
    nodes[child + 1, FIRST], nodes[child + 1, END] = middle, nodes[node, END]
    nodes[child, DEPTH] = nodes[child + 1, DEPTH] = nodes[node, DEPTH] + 1


@merged
def _grow(forest: Forest, ridge: float, noise: float, cost: float, gains: Array) -> int:
    """Breadth first. Returns the number of nodes.

    Columns that tell nothing alone, as in XOR, give no first split. So the two top levels split on the two newest
    picks if nothing better offers, and such splits are pruned unless those below them pay for them.
    """
    nodes, n_picks, count, node = forest.nodes, len(forest.codes), np.int64(1), np.int64(0)
    nodes[0, FIRST], nodes[0, END], nodes[0, DEPTH] = 0, len(forest.sample), 0
    while node < count:
        _sum_cells(forest, node)
        nodes[node, CHILD], depth = 0, nodes[node, DEPTH]
        if depth < _MOST_DEPTH and count < MOST_NODES:
            gain, pick, mask = _best_split(forest, node, ridge, noise, gains)
            is_blind = gain <= cost and depth < min(2, n_picks - 1)
            if is_blind:
                gain, pick = cost, n_picks - 1 - depth
                mask = _first_third(forest, node, pick)
            if gain > cost or is_blind:
                _split(forest, node, pick, mask, count)
                forest.profits[node], count = gain - cost - _BLIND_COST * is_blind, count + 2
        node += 1
    return int(count)


@helper
def _prune(nodes: Array, profits: Array, count: int) -> None:
    for node in range(count - 1, -1, -1):
        child = nodes[node, CHILD]
        profits[node] = max(0.0, profits[node] + profits[child] + profits[child + 1]) if child else 0.0
        if profits[node] == 0:
            nodes[node, CHILD] = 0


@helper
def _add_tree(forest: Forest, count: int, ridge: float, values: Array, eta: Array) -> None:
    leaves = forest.leaves
    for i in range(len(leaves)):
        leaves[i] = 0
    for node in range(count):
        if forest.nodes[node, CHILD]:
            codes, here = forest.codes[forest.nodes[node, PICK]], np.uint8(node)
            mask, child = np.uint32(forest.nodes[node, MASK]), np.uint8(forest.nodes[node, CHILD])
            for i in range(len(leaves)):
                side = np.uint8(np.uint32(mask >> np.uint32(codes[i] & 31)) & np.uint32(1))
                leaves[i] = np.uint8(child + side) if leaves[i] == here else leaves[i]
    for k in range(len(eta)):
        for node in range(count):
            sums = forest.totals[node, k // OUTPUTS]
            values[node] = _RATE * sums[k % OUTPUTS] / (sums[OUTPUTS + k % OUTPUTS] + ridge)
        for i in range(len(leaves)):
            eta[k, i] += values[leaves[i]]


@helper
def _centre(rows: Training, related: Related) -> None:
    units, sums = related.units, related.sums
    for k in range(len(rows.gradient) if len(units) else 0):
        for unit in range(len(sums)):
            sums[unit, 0] = sums[unit, 1] = 0.0
        for i in range(len(units)):
            sums[units[i], 0] += rows.gradient[k, i]
            sums[units[i], 1] += rows.weights[i]
        for i in range(len(units)):
            rows.gradient[k, i] -= rows.weights[i] * sums[units[i], 0] / (sums[units[i], 1] + 1e-30)


@kernel
def boost(rows: Training, forest: Forest, related: Related, eta: Array, gains: Array, values: Array) -> int:
    """Add trees to `eta`, for which `rows` must be up to date. Returns how many were worth adding."""
    freedom, luck = max(1, len(eta) - 1), math.log(4.0 * len(forest.codes))
    cost = freedom + 2 * math.sqrt(freedom * luck) + 2 * luck  # a chi-square exceeds it with a chance below e^-luck
    ridge = _PRIOR_ROWS if rows.loss == NORMAL else _PRIOR_ROWS / 4
    zero = simd.full_like(simd.load(forest.sums, (0, 0, 0, 0), 16), 0)
    for tree in range(_MOST_TREES):
        _centre(rows, related)
        noise = dispersion(rows) * related.inflation
        for row in forest.sample:
            simd.store(forest.terms, (row, len(forest.sums) - 1, 0), zero)
            for k in range(len(eta)):
                h = simd.total(variance(rows.loss, simd.load(rows.mean, (k, row), 1))) * rows.weights[row]
                forest.terms[row, k // OUTPUTS, k % OUTPUTS] = rows.gradient[k, row]
                forest.terms[row, k // OUTPUTS, OUTPUTS + k % OUTPUTS] = h
        count = _grow(forest, ridge, noise, cost, gains)
        _prune(forest.nodes, forest.profits, count)
        if not forest.nodes[0, CHILD]:
            return tree
        _add_tree(forest, count, ridge, values, eta)
        update(rows, eta)
    return _MOST_TREES


def add_trees(
    rows: Training, cells: tuple[Array, Array, Array], sample: Array, units: Array, inflation: float, eta: Array
) -> int:
    """`boost`, on the picks' `codes`, `n_cells` and `is_ordered`."""
    (n_picks, n), parts = cells[0].shape, -(-len(eta) // OUTPUTS)
    forest = Forest(
        *cells,
        sample.copy(),
        spare=np.empty(len(sample) + 1, np.int32),
        terms=simd.aligned((int(sample[-1]) + 1, parts, 2 * OUTPUTS), np.float32, np.empty),
        sums=simd.aligned((parts, n_picks, CELLS, 2 * OUTPUTS), np.float32),
        nodes=np.empty((MOST_NODES, NODE_FIELDS), np.int64),
        totals=np.empty((MOST_NODES, parts, 2 * OUTPUTS), np.float32),
        profits=np.empty(MOST_NODES),
        leaves=np.empty(n, np.uint8),
    )
    related = Related(units, inflation, np.empty((units.max(initial=0) + 1, 2)))
    return boost(rows, forest, related, eta, np.empty((CELLS, OUTPUTS), np.float32), np.empty(MOST_NODES, np.float32))
