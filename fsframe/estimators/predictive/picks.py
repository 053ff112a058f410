"""The picks so far, in the forms that the models and the test read."""

import uuid
from collections.abc import Callable

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.estimators.predictive import trees
from fsframe.estimators.predictive.encoding import Columns
from fsframe.estimators.predictive.vectors import filled, orthonormal

_NEW_SHARE = 1e-12  # of its variance, that a pick must have outside the basis. Rounding leaves about 1e-14
_MOST_SPARE = 16  # lines of room, beyond a quarter of those in use


class _Room:
    """Spare lines after those of the picks, so that a pick need not copy them. A line is written only once."""

    def __init__(self, lines: np.ndarray | None = None, used: int = 0) -> None:
        self._lines, self._free = lines, dict.fromkeys(range(used, 0 if lines is None else len(lines)), True)

    def appended(self, earlier: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, "_Room"]:
        lines, size = self._lines, len(earlier)
        if lines is not None and size < len(lines):
            if self._free.pop(size, False):
                lines[size] = line
                return lines[: size + 1], self
            if np.array_equal(lines[size], line):  # the same pick again
                return lines[: size + 1], self
        lines = simd.aligned((size + 1 + min(2 * size + 6, _MOST_SPARE + size // 4), len(line)), earlier.dtype)
        lines[:size], lines[size] = earlier, line
        return lines[: size + 1], _Room(lines, size + 1)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Room, ()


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
    basis_room: _Room = attrs.Factory(_Room)
    codes_room: _Room = attrs.Factory(_Room)

    @classmethod
    def none(cls, n: int) -> "Picks":
        levels, codes = np.empty((0, n), np.int32), np.empty((0, n), np.uint8)
        return cls(n, filled(np.ones((1, n))), (0,), levels, (), codes, np.empty(0, np.int64), np.empty(0, bool), ())

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.codes, self.n_cells, self.is_ordered

    def with_column(self, column: Columns, centre: Callable[[np.ndarray], np.ndarray] = lambda z: z) -> "Picks":
        n, basis, marks, levels, n_levels = self.n_rows, self.basis, self.marks, self.levels, self.n_levels
        (z, codes), room = column.dense(0, n), self.basis_room
        size, is_ordered = len(column.counts), bool(column.n_bins[0])
        if not is_ordered and size > 2:
            levels, n_levels = np.vstack([levels, codes.astype(np.int32) + sum(n_levels)]), (*n_levels, size)
        else:
            if len(line := orthonormal(centre(filled(z[None])), basis, n, _NEW_SHARE)):
                (basis, room), marks = room.appended(basis, line[0]), (*marks, uuid.uuid4().int)
        shapes = column.shapes.T.astype(np.float32)
        cells, codes_room = self.codes_room.appended(self.codes, np.minimum(codes, trees.CELLS - 1))
        return Picks(
            n,
            basis,
            marks,
            levels,
            n_levels,
            cells,
            np.append(self.n_cells, min(size, trees.CELLS)),
            np.append(self.is_ordered, is_ordered),
            (*self.shapes, shapes[shapes.any(axis=1)][:, : trees.CELLS]),
            room,
            codes_room,
        )
