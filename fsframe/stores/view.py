"""The part of a store that a fit works on. Only here do a fit's rows become the rows of the user's table."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from fsframe.stores.base import Store
from fsframe.stores.ordering import content_places
from fsframe.table import Column, Table
from fsframe.table.hashing import row_hashes
from fsframe.table.rows import Rows

_CACHED_CELLS = 4_000_000


def _on_part(
    function: Callable[..., Any], block: Table, columns: np.ndarray, rows: np.ndarray | None, *arguments: Any
) -> Any:
    is_run = columns[-1] - columns[0] == len(columns) - 1  # a slice needs no copy
    part = (
        block
        if len(columns) == block.n_columns
        else block.take(slice(columns[0], columns[-1] + 1) if is_run else columns)
    )
    return function(part.take_rows(rows), *arguments)


def _hash_from(block: Table, numbers: np.ndarray, first_row: int) -> np.ndarray:
    return row_hashes(block, int(numbers[0]), slice(first_row, None))


class View:
    """Some rows of a store, and its `candidates`: the rising positions of the columns that are not excluded.

    Whatever looks at whole rows sees only the candidates, so excluding a column equals dropping it.
    `known_hashes` are those of the first rows' cells, from an earlier view of the same candidates.
    `members` are the table's columns behind each candidate that stands for a group of them. The `coarse` ones
    say less than their members do.
    """

    def __init__(
        self,
        store: Store,
        rows: Rows,
        candidates: np.ndarray | None = None,
        known_hashes: np.ndarray | None = None,
        members: dict[int, np.ndarray] | None = None,
        coarse: frozenset[int] = frozenset(),
    ) -> None:
        self.store, self.rows, self.names, self.n_rows = store, rows, store.names, len(rows)
        self.candidates = np.arange(len(store.names)) if candidates is None else candidates
        self.members, self.coarse = members or {}, coarse
        self.known_hashes = np.empty(0, np.uint64) if known_hashes is None else known_hashes
        self._cached_column = functools.lru_cache(max(2, _CACHED_CELLS // self.n_rows))(
            functools.partial(store.column, rows=rows.positions)
        )

    def take(self, subset: np.ndarray | None) -> "View":
        """The view of some of these rows."""
        if subset is None:
            return self
        hashes = self.known_hashes[subset] if len(self.known_hashes) == self.n_rows else None
        return View(self.store, self.rows.take(subset), self.candidates, hashes, self.members, self.coarse)

    def sample(self, most: int) -> "View":
        """The view of about this many rows, evenly spread over the target."""
        return self.of(self.ordered_rows.sample(most))

    def of(self, rows: Rows) -> "View":
        """The same columns, with other rows of the store or another description of them."""
        return self if rows is self.rows else View(self.store, rows, self.candidates, None, self.members, self.coarse)

    def expanded(self, candidates: Iterable[int]) -> list[int]:
        """The table's columns that these candidates stand for."""
        return [int(j) for each in candidates for j in self.members.get(each, [each])]

    def column(self, position: int, subset: np.ndarray | None = None) -> Column:
        """A column, or some of its rows. A local store then reads only those."""
        if subset is None or self.store.remote:
            return self._cached_column(int(position)).take(subset)
        return self.store.column(int(position), self.rows.in_table(subset))

    @functools.cached_property
    def shared_positions(self) -> Any:
        """A handle on `rows.positions`, for calls that run beside the blocks."""
        return self.store.share(self.rows.positions)

    def calls(
        self, function: Callable[..., Any], *arguments: Any, among: np.ndarray | None = None
    ) -> tuple[Callable[..., Any], list[tuple[Any, ...]]]:
        """Arguments for the store's `fetch` or `total`, which then runs `function(part, numbers, *arguments)`.

        A part is one block's share of this view, and `numbers` count its columns among the candidates.
        `among` leaves out all but the candidates with these rising numbers.
        """
        numbers = np.arange(len(self.candidates)) if among is None else among
        columns, starts = self.candidates[numbers], self.store.starts
        cuts = itertools.pairwise(np.searchsorted(columns, starts).tolist())
        return _on_part, [
            (function, block, columns[low:high] - start, self.shared_positions, numbers[low:high], *arguments)
            for block, start, (low, high) in zip(self.store.blocks, starts, cuts, strict=False)
            if low < high
        ]

    def row_hashes(self) -> np.ndarray:
        """Equal for rows that agree in every candidate and in all that `rows` knows of them."""
        if len(self.known_hashes) < self.n_rows:
            added = self.store.total(*self.calls(_hash_from, len(self.known_hashes)))
            self.known_hashes = np.append(self.known_hashes, added)
        return self.known_hashes + row_hashes(self.rows.as_table(), len(self.candidates))

    @functools.cached_property
    def ordered_rows(self) -> Rows:
        """The rows with their `places`, which folds and samples need. Finding them takes a pass over the table."""
        return self.rows if self.rows.places is not None else attrs.evolve(self.rows, places=content_places(self))
