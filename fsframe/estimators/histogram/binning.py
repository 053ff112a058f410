"""Turns columns into bin codes, in one of two layouts."""

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.estimators.histogram import binning_kernels as kernels
from fsframe.table import Column, Table
from fsframe.table.model import EXACT_LIMIT

TILE = 64
MOST_TILE_LEVELS = 32  # a tile's time grows with its levels, and past this postings are faster


@attrs.frozen(eq=False)
class Tiles:
    """Byte codes in tiles of up to 64 columns, row after row, so that one load reads a row of a tile."""

    codes: np.ndarray
    width: int
    levels: np.ndarray
    most_levels: int

    def take(self, which: np.ndarray, n_rows: int) -> "Tiles":
        width = min(TILE, len(which))
        codes = blank_tiles(len(which), width, n_rows)
        kernels.copy_columns(self.codes, self.width, which, n_rows, width, codes)
        return Tiles(codes, width, self.levels[which], self.most_levels)

    def postings(self, which: np.ndarray, n_rows: int) -> "Postings":
        tiles = self.codes[:-TILE].reshape(-1, n_rows, self.width)
        codes = tiles[which // self.width, :, which % self.width]
        rows = np.argsort(codes, axis=1, kind="stable").astype(np.int32)
        columns = np.repeat(np.arange(len(which)), n_rows)
        return Postings.of(rows.ravel(), np.take_along_axis(codes, rows, axis=1).ravel(), columns, len(which))


def blank_tiles(n_columns: int, width: int, n_rows: int) -> np.ndarray:
    return simd.aligned((-(-n_columns // width) * width * n_rows + TILE,), np.uint8)


@attrs.frozen(eq=False)
class Postings:
    """For many levels or sparse input: each column's rows, level after level. Unlisted rows are one more level."""

    rows: np.ndarray
    run_starts: np.ndarray
    first_runs: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, levels: np.ndarray, columns: np.ndarray, n_columns: int) -> "Postings":
        """From entries sorted by column and level."""
        run_starts = np.flatnonzero(np.diff(levels, prepend=-1) | np.diff(columns, prepend=-1))
        first_runs = np.searchsorted(columns[run_starts], np.arange(n_columns + 1))
        return cls(rows.astype(np.int32, copy=False), np.append(run_starts, len(levels)), first_runs)

    @classmethod
    def joined(cls, parts: list["Postings"]) -> "Postings":
        def ends(lists: list[np.ndarray]) -> np.ndarray:
            return np.concatenate([[0], *map(np.diff, lists)]).cumsum()

        rows = np.concatenate([part.rows for part in parts])
        return cls(rows, ends([part.run_starts for part in parts]), ends([part.first_runs for part in parts]))

    def codes(self, position: int, n_rows: int) -> np.ndarray:
        starts = self.run_starts[self.first_runs[position] : self.first_runs[position + 1] + 1]
        codes = np.full(n_rows, len(starts) - 1, np.int32)
        codes[self.rows[starts[0] : starts[-1]]] = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        return codes


@attrs.frozen(eq=False)
class Binned:
    """A block of columns. `posted` is each column's place in the postings, or -1 for one in the tiles."""

    tiles: Tiles | None
    postings: Postings | None
    posted: np.ndarray
    n_rows: int

    def take(self, which: np.ndarray) -> "Binned":
        tiles = self.tiles and self.tiles.take(which, self.n_rows)
        return Binned(tiles, self.postings, self.posted[which], self.n_rows)

    def codes(self, position: int) -> np.ndarray:
        """One column's bins, as small whole numbers."""
        if self.postings and self.posted[position] >= 0:
            return self.postings.codes(self.posted[position], self.n_rows)
        assert self.tiles
        return self.tiles.take(np.array([position]), self.n_rows).codes[: self.n_rows]


class Bins(Column):
    """A column that holds its bins already."""

    def codes(self) -> np.ndarray:
        return self.values


@attrs.frozen
class Binner:
    bins: int | str | tuple[float, ...]
    binning: str

    def count(self, n_rows: int) -> int:
        if isinstance(self.bins, tuple):
            return len(self.bins) + 1
        return min(16, max(3, round(n_rows**0.25))) if self.bins == "auto" else min(int(self.bins), n_rows)

    @property
    def _rule(self) -> int:
        return kernels.WIDTH if self.binning == "width" else kernels.QUANTILE

    def encode(self, table: Table) -> Binned:
        if table.sparse:
            matrix = table.values
            postings = self._postings(matrix.data, matrix.indices, matrix.indptr, table)
            return Binned(None, postings, np.arange(table.n_columns), table.n_rows)
        tiles, is_wide = self._tiles(table)
        if not is_wide.any():
            return Binned(tiles, None, np.full(table.n_columns, -1), table.n_rows)
        parts = []
        for which, columns in table.chunks(np.flatnonzero(is_wide), cells=1 << 20):
            rows = np.tile(np.arange(table.n_rows, dtype=np.int32), len(columns))
            starts, some = np.arange(len(columns) + 1) * table.n_rows, Table(columns.T, table.categorical[which])
            parts.append(self._postings(columns.ravel(), rows, starts, some))
        postings = Postings.joined(parts)
        return Binned(tiles, postings, np.where(is_wide, np.cumsum(is_wide) - 1, -1), table.n_rows)

    def codes(self, column: Column) -> np.ndarray:
        return column.codes() if column.categorical else self.encode(column.as_table()).codes(0)

    def _tiles(self, table: Table) -> tuple[Tiles, np.ndarray]:
        lines, across = contiguous_lines(table.values)
        n, p = table.n_rows, table.n_columns
        width, buffer = min(TILE, p), kernels.word_buffer()
        codes = blank_tiles(p, width, n)
        most = np.where(table.categorical, MOST_TILE_LEVELS, min(self.count(n), MOST_TILE_LEVELS))
        if isinstance(self.bins, tuple):
            most[~table.categorical] = 0
        head = table.values[:4]
        if ((head >= 0) & (head < most) & (head == np.floor(head))).all():  # perhaps codes already: one pass
            kernels.write_codes(
                lines, across, np.empty((0, 0)), np.zeros(p + kernels.LANES, np.int32), width, codes, buffer
            )
            levels = np.empty(p + TILE, np.int64)
            kernels.highest_codes(codes, width, n, levels)
            if (levels[:p] < most).all():
                return Tiles(codes, width, levels[:p] + 1, int(levels[:p].max()) + 1), np.zeros(p, bool)
        facts = np.zeros((4, p + kernels.LANES))
        facts[kernels.LOW], facts[kernels.HIGH] = np.inf, -np.inf
        kernels.describe(lines, across, facts)
        edges, counts, is_wide = self._edges(table, facts, most)
        kernels.write_codes(lines, across, edges, counts, width, codes, buffer)
        levels = np.where(is_wide, 0, counts[:p] + 1 + (facts[kernels.GAPS, :p] > 0))
        return Tiles(codes, width, levels, int(levels.max())), is_wide

    def _edges(self, table: Table, facts: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Edges for the columns that fit a tile, sorting only those that need it."""
        p, bins = table.n_columns, self.count(table.n_rows)
        low, high, fraction = facts[:3, :p]
        with np.errstate(invalid="ignore", over="ignore"):
            span = np.where(high < low, 0, high - low)
        is_code = (fraction == 0) & (span < most) & (np.abs(low) < 2**52)
        is_wide = ~is_code & (table.categorical | (bins > MOST_TILE_LEVELS))
        if table.values.dtype.kind in "iu":  # these need shifting before they become floats
            is_wide |= np.maximum(high, -low) >= EXACT_LIMIT
        counts = np.zeros(p + kernels.LANES, np.int32)
        counts[:p] = np.where(is_code, span, 0)
        height = int(max(counts.max(), 0 if (is_code | is_wide).all() else bins + 1))
        edges = np.full((height, p + kernels.LANES), np.nan)
        if is_code.any():
            steps = np.arange(1.0, counts.max() + 1)[:, None]
            np.add(low, steps, out=edges[: len(steps), :p], where=steps <= counts[:p])
        rest = np.flatnonzero(~is_code & ~is_wide)
        if len(rest) and isinstance(self.bins, tuple):
            edges[: bins - 1, rest], counts[rest] = np.array(self.bins)[:, None], bins - 1
            rest = rest[:0]
        if len(rest) and self.binning == "width":
            head = np.sort(table.values[: bins + 6].T[rest], axis=1)
            is_even = ((head[:, 1:] > head[:, :-1]).sum(axis=1) >= bins) & np.isfinite(span[rest])
            kernels.even_edges(facts, rest[is_even], bins, edges)
            counts[rest[is_even]], rest = bins - 1, rest[~is_even]
        for which, columns in table.chunks(rest):
            found, sizes = np.full((len(columns), 3 * bins), np.nan), np.empty(len(columns), np.int32)
            heavy = np.empty((bins, 2), np.int64)
            kernels.edges_of_sorted(np.sort(columns, axis=1), bins, self._rule, found, sizes, heavy)
            if (missing := sizes.max() - len(edges)) > 0:
                edges = np.vstack([edges, np.full((missing, edges.shape[1]), np.nan)])
            found = found[:, : sizes.max()].T
            edges[: len(found), which] = np.where(np.arange(len(found))[:, None] < sizes, found, np.nan)
            counts[which] = sizes
        return edges, counts, is_wide

    def _postings(self, values: np.ndarray, rows: np.ndarray, starts: np.ndarray, table: Table) -> Postings:
        lengths, bins = np.diff(starts), self.count(table.n_rows)
        columns = np.repeat(np.arange(table.n_columns, dtype=np.int32), lengths)
        if table.sparse:
            order = np.lexsort((values, columns))
        else:
            order = (np.argsort(values.reshape(table.n_columns, -1), axis=1) + starts[:-1, None]).ravel()
        levels = np.empty(len(values), np.int32)
        kernels.runs_of_sorted(
            values[order],
            starts.astype(np.int64),
            table.n_rows,
            np.where(table.categorical, kernels.EACH_VALUE, self._rule),
            bins,
            np.array(self.bins if isinstance(self.bins, tuple) else (), np.float64),
            np.empty(max(3 * bins, lengths.max() + 1)),
            np.empty((bins, 2), np.int64),
            levels,
        )
        listed = levels >= 0
        return Postings.of(rows[order[listed]], levels[listed], columns[listed], table.n_columns)


def contiguous_lines(values: np.ndarray) -> tuple[np.ndarray, bool]:
    """The array with its contiguous axis last, and whether that axis runs across columns."""
    if values.shape[1] > 1 and values.strides[1] == values.itemsize:
        lines, across = values, True
    else:
        lines, across = (values.T if values.strides[0] == values.itemsize else values.T.copy()), False
    lines = np.require(lines, requirements="A").view()
    lines.flags.writeable = False  # one compiled version serves writable and read-only input
    return lines, across
