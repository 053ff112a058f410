"""The picks so far, in the forms that the models and the test read."""

import uuid
from collections.abc import Callable

import attrs
import numpy as np

from fsframe.estimators.predictive import trees
from fsframe.estimators.predictive.encoding import Columns
from fsframe.estimators.predictive.vectors import blank, filled, orthonormal

_NEW_SHARE = 1e-12  # of its variance, that a pick must have outside the basis. Rounding leaves about 1e-14


@attrs.frozen(eq=False)
class Picks:
    """`basis` is orthonormal: a constant, and then what each numeric pick adds. `marks` name its lines.

    `levels` number the levels of all picks that have more than two, and `n_levels` says how many each has.
    `codes` are every pick's cells for the trees, and `shapes` its two functions of them.
    """

    n_rows: int
    basis: np.ndarray
    marks: tuple[int, ...]
    levels: np.ndarray
    n_levels: tuple[int, ...]
    codes: np.ndarray
    n_cells: np.ndarray
    is_ordered: np.ndarray
    shapes: tuple[np.ndarray, ...]

    @classmethod
    def none(cls, n: int) -> "Picks":
        levels, codes = np.empty((0, n), np.int32), np.empty((0, n), np.uint8)
        return cls(n, filled(np.ones((1, n))), (0,), levels, (), codes, np.empty(0, np.int64), np.empty(0, bool), ())

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.codes, self.n_cells, self.is_ordered

    def contexts(self, most: int) -> np.ndarray:
        """A constant, and up to `most` functions of the picks: the newest's, then the others' from the first on."""
        count = len(self.shapes)
        picks = [count - 1, *range(count - 1)][: min(count, most)]
        functions = [(s, shape) for s in picks for shape in self.shapes[s]][:most]
        lines = blank(1 + len(functions), self.n_rows)
        lines[0] = self.basis[0]
        for line, (s, shape) in zip(lines[1:], functions, strict=True):
            np.take(shape, self.codes[s], out=line[: self.n_rows], mode="clip")
        return lines

    def with_column(self, column: Columns, centre: Callable[[np.ndarray], np.ndarray] = lambda z: z) -> "Picks":
        n, basis, marks, levels, n_levels = self.n_rows, self.basis, self.marks, self.levels, self.n_levels
        z, codes = column.dense(0, n)
        size, is_ordered = len(column.counts), bool(column.n_bins[0])
        if not is_ordered and size > 2:
            levels, n_levels = np.vstack([levels, codes.astype(np.int32) + sum(n_levels)]), (*n_levels, size)
        else:
            longer = blank(len(basis) + 1, n)
            longer[:-1], longer[-1] = basis, z
            if len(orthonormal(centre(longer[-1:]), basis, n, _NEW_SHARE)):
                basis, marks = longer, (*marks, uuid.uuid4().int)
        shapes = column.shapes.T.astype(np.float32)
        return Picks(
            n,
            basis,
            marks,
            levels,
            n_levels,
            np.vstack([self.codes, np.minimum(codes, trees.CELLS - 1).astype(np.uint8)]),
            np.append(self.n_cells, min(size, trees.CELLS)),
            np.append(self.is_ordered, is_ordered),
            (*self.shapes, shapes[shapes.any(axis=1)][:, : trees.CELLS]),
        )
