"""Puts batches of questions to one estimator, wherever the columns live."""

import collections
import functools
import itertools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from fsframe.errors import InputError
from fsframe.estimators.base import NOTHING, TARGET, Estimator, Probe, Tallies
from fsframe.parallel import Store
from fsframe.table import Column, Table

_LONGEST_CALL_SECONDS = 0.1  # Ctrl-C is noticed between calls
_PROBE_BUDGET_ROWS = 2_500_000


@attrs.frozen(eq=False)
class _Encoded:
    """A block as the estimator wants it. `later` is set for a sparse one that it cannot take whole."""

    data: Any
    categorical: np.ndarray
    later: Estimator | None = None


def _encode(estimator: Estimator, block: Table, rows: np.ndarray | None) -> _Encoded:
    block = block.take_rows(rows)
    if block.sparse and "sparse" not in estimator.provides:
        return _Encoded(block, block.categorical, estimator)
    return _Encoded(estimator.encode(block), block.categorical)


def _answer(probe: Probe, question: str, block: _Encoded, which: np.ndarray) -> np.ndarray:
    ask = getattr(probe, question)
    if block.later is None:
        return ask(block.data, which)
    answers = np.empty(len(which))
    chosen = block.data.take(which)
    for where, columns in chosen.chunks(cells=1 << 20):
        dense = block.later.encode(Table(columns.T, chosen.categorical[where]))
        answers[where] = ask(dense, np.arange(len(columns)))
    return answers


def _start(estimator: Estimator, target: Column) -> Probe:
    return estimator.probe(target)


def _extend(probe: Probe, column: Column) -> Probe:
    return probe.extend(column)


def _call(probe: Probe, method: str) -> Any:
    return getattr(probe, method)()


def _kinds(block: _Encoded) -> np.ndarray:
    return block.categorical


class Scorer:
    """Holds the encoded blocks and the recent probes. `rows` are the rows that count, or None for all."""

    def __init__(
        self,
        estimator: Estimator,
        store: Store,
        rows: np.ndarray | None,
        target: Column,
        column: Callable[[int], Column],
        answers: dict[Any, Any] | None = None,
        tallies: Tallies | None = None,
    ) -> None:
        """`answers` are kept for a later fit, and may come from an earlier one."""
        self._answers, self._keeps_all, self._tallies = {} if answers is None else answers, answers is not None, tallies
        self.estimator, self.store, self.target, self._column = estimator, store, target, column
        self.n_rows = len(target.values)
        self._estimator, self._rows = store.share(estimator), store.share(rows)
        self._probes: collections.OrderedDict[tuple[int, ...], Any] = collections.OrderedDict()

    @functools.cached_property
    def _blocks(self) -> list[Any]:
        return self.store.keep(_encode, [(self._estimator, block, self._rows) for block in self.store.blocks])

    def categorical(self) -> np.ndarray:
        if not self.store.remote:
            return np.concatenate([block.categorical for block in self.store.blocks])
        return np.concatenate(self.store.fetch(_kinds, [(block,) for block in self._blocks]))

    def _target(self, target: int) -> Column:
        if target == NOTHING:
            return Column(np.zeros(self.n_rows), True)
        return self.target if target == TARGET else self._column(target)

    def _handle(self, position: int) -> Any:
        """A column or target for a probe. Workers read a column themselves, so it is never sent from here."""
        if position < 0 or not self.store.remote:
            return self._target(position)
        column = self.store.kept_column(position)
        return column if self._rows is None else self.store.keep(Column.take, [(column, self._rows)])[0]

    def _probe(self, key: tuple[int, ...]) -> Any:
        """The probe for (target, *set), grown from the longest prefix that is still held."""
        held = next((size for size in range(len(key), 0, -1) if key[:size] in self._probes), 0)
        if not held:
            self._probes[key[:1]] = self.store.keep(_start, [(self._estimator, self._handle(key[0]))])[0]
            held = 1
        self._probes.move_to_end(key[:held])
        for size in range(held, len(key)):
            # A whole set only grows, so its shorter forms are not asked again.
            shorter = self._probes.pop(key[:size]) if size > 2 else self._probes[key[:size]]
            self._probes[key[: size + 1]] = self.store.keep(_extend, [(shorter, self._handle(key[size]))])[0]
        while len(self._probes) > max(2, _PROBE_BUDGET_ROWS // self.n_rows):
            self._probes.popitem(last=False)
        return self._probes[key]

    def seconds(self, n_given: int, target: int = TARGET) -> float:
        """Rough time per candidate."""
        return self.estimator.cost(self.n_rows, n_given, self._target(target))

    def about_set(self, method: str, key: tuple[int, ...]) -> Any:
        if (method, *key) not in self._answers:
            self._answers[method, *key] = self.store.fetch(_call, [(self._probe(key), method)])[0]
        return self._answers[method, *key]

    def ask(self, question: str, key: tuple[int, ...], f: Any) -> np.ndarray:
        """What the probe for (target, *set) says of the columns f. Nothing is computed twice."""
        if (question, *key) not in self._answers:
            self._answers[question, *key] = np.full(len(self.store.names), np.nan)
            if len(key) > 4 and not self._keeps_all:  # or a full order would fill a columns-by-columns matrix
                self._answers.pop((question, *key[:-2]), None)
        answers = self._answers[question, *key]
        found = answers[f]
        if not (unknown := np.isnan(found)).any():
            return found
        needed = np.zeros(len(answers), bool)
        needed[np.asarray(f)[unknown]] = True
        columns = np.flatnonzero(needed)
        tallied = self._tallies.ask(question, key, columns, self.store.fetch) if self._tallies else None
        answers[columns] = self._compute(question, key, columns) if tallied is None else tallied
        return answers[f]

    def _compute(self, question: str, key: tuple[int, ...], columns: np.ndarray) -> np.ndarray:
        seconds, store = self.seconds(len(key) - 1, key[0]), self.store
        probe, spread = self._probe(key), seconds * len(columns) > 3 * store.call_seconds
        cuts = np.searchsorted(columns, store.starts).tolist()
        lanes = self.estimator.lanes
        least = max(lanes, int(4 * store.call_seconds / seconds))
        most = max(1, int(max(_LONGEST_CALL_SECONDS, 20 * store.call_seconds) / seconds))
        calls = []
        for block, start, (low, high) in zip(self._blocks, store.starts, itertools.pairwise(cuts), strict=False):
            while low < high:  # calls shrink toward the end, so that all threads finish together
                size = min(max((len(columns) - low) // (2 * store.threads), least), most)
                size = min(size + -size % lanes if size > lanes else size, high - low)
                calls.append((probe, question, block, columns[low : low + size] - start))
                low += size
        answers = np.concatenate(store.fetch(_answer, calls, spread))
        if answers.shape != columns.shape or not np.isfinite(answers).all():
            raise InputError(f"The estimator {self.estimator.name!r} must return one finite number per column.")
        return answers
