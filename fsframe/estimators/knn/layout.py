"""Where things lie in the arrays that the knn kernels share."""

from typing import Any, NamedTuple

import numpy as np

LANES = 16
MEMO = 1024
BLOCK_BITS, BLOCK = 6, 64
AHEAD = 24  # rows are read in a scattered order, so they are fetched this far ahead
# What a sweep does: narrow the radius to the k-th neighbour, or count what lies within it.
FIND_NEAREST, COUNT, COUNT_JOINT, COUNT_ALL = range(4)
Array = np.ndarray
Bounds = tuple[Any, Any, Any, Any]  # on a line: where a radius starts, its inside starts and ends, and it ends

# Columns of `facts`, which has a row for each row of the probe.
CELL, LABEL, GROUP, RANK = range(4)
# Rows of `points`. Further coordinates follow X.
WEIGHT, KIND, Y, X = range(4)
# Rows of `state`, which holds a number for each lane of a tile.
# The k + 1 smallest distances follow, a point's own zero among them.
INSIDE, WITHIN, SAME_INSIDE, SAME_WITHIN, BY_COLUMNS, BY_TARGET, TO_BAND, RADIUS, NEAREST = range(9)
# Rows of `work`.
KEY, ENDS, ORDER, SPARE, MEMBER, REPEATS, SLOT, OFFSETS, LOCAL, PRESENT, SIZE, HINTS, WORK_ROWS = range(13)
# Rows of `lines`.
VALUE, LINE, LOW, HIGH, PICK_LINE, LINE_ROWS = range(6)


class Ranked(NamedTuple):
    """A block of columns as min-ranks, which sort in one pass. Other scales keep each rank's value too."""

    ranks: Array
    observed: Array  # how many values each column has; its gaps take that rank
    categorical: Array
    values: Array


class Sorted(NamedTuple):
    """A probe's rows, sorted by the set's categories and gaps, then by its numbers, then by the target."""

    rows: Array  # their positions in the table
    facts: Array
    coordinates: Array  # the set's numbers, a numeric target, and two columns of zeros for absent ones
    groups: Array  # min-ranks of the set's categories and gaps; empty if there is one group
    sizes: Array  # of the labels: classes, or a numeric target's values and gaps
    counted: int  # the rows whose label has another
    target_line: Array  # a numeric target, sorted; empty for classes
    k: int
    slack: float  # distances this close are equal
    psi: Array
    fewest_for_bands: int  # points


class Scratch(NamedTuple):
    work: Array
    lines: Array
    points: Array
    state: Array
    memo: Array
    below: Array  # counting tables for the target, the candidate and the pick; empty unless the scale is ranks
    bounds: Array  # for each lane, `Bounds` on the candidate's line and the pick's, and two spare rows
    stop: Array


class Plane(NamedTuple):
    """Room to index the plane of candidate and pick, which pays on long tables where the target is their third.

    Elsewhere the kernel gets None, so that numba drops that code and the first fit compiles sooner.
    """

    digits: Array
    before: Array
    places: Array
