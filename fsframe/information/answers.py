"""Puts batches of questions to one estimator, wherever the columns live, and remembers the answers."""

import collections
import functools
import itertools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.estimators.base import NOTHING, TARGET, Estimator, Probe, Tallies
from fsframe.stores.view import View
from fsframe.table import Column, Table

_LONGEST_CALL_SECONDS = 0.1  # a plugin's call cannot be interrupted
_PROBE_BUDGET_ROWS = 2_500_000
_JUDGE_BUDGET_ROWS = 20_000  # a judge's probes are far larger, and older ones are seldom asked again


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
    # All empty columns of one kind get the same answer, so only the first is asked.
    is_empty = np.diff(block.data.values.indptr)[which] == 0
    which, places = np.unique(
        np.where(is_empty, _first_alike(which, is_empty, block.categorical), which), return_inverse=True
    )
    answers, chosen = np.empty(len(which)), Table(block.data.values[:, which], block.categorical[which])
    for where, columns in chosen.chunks(cells=1 << 20):
        dense = block.later.encode(Table(columns.T, chosen.categorical[where]))
        answers[where] = ask(dense, np.arange(len(columns)))
    return answers[places]


def _first_alike(which: np.ndarray, is_empty: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    is_text = categorical[which]
    return np.where(is_text, which[(is_empty & is_text).argmax()], which[(is_empty & ~is_text).argmax()])


def _take(estimator: Estimator, block: _Encoded, which: np.ndarray) -> _Encoded:
    return _Encoded(estimator.take(block.data, which), block.categorical[which])


def _column(estimator: Estimator, block: _Encoded, position: int) -> Column:
    return estimator.column(block.data, position)


def _start(estimator: Estimator, target: Column) -> Probe:
    return estimator.probe(target)


def _extend(probe: Probe, column: Column) -> Probe:
    return probe.extend(column)


def call_method(probe: Probe, method: str, *arguments: Any) -> Any:
    return getattr(probe, method)(*(each.data if isinstance(each, _Encoded) else each for each in arguments))


@attrs.frozen(eq=False)
class _Blocks:
    """Encoded blocks that hold these columns of the table, in order. `starts` count among those columns."""

    handles: list[Any]
    starts: np.ndarray
    places: np.ndarray  # of each column of the table among them, or -1

    def split(self, columns: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        """Each block that holds some of the rising `columns`, and where it holds them."""
        places = self.places[columns]
        cuts = itertools.pairwise(np.searchsorted(places, self.starts).tolist())
        spans = zip(self.handles, self.starts, cuts, strict=False)
        return [(block, places[low:high] - start) for block, start, (low, high) in spans if low < high]


class Answers:
    """Holds the encoded blocks, the recent probes, and the answers by (question, target, *set)."""

    def __init__(
        self, estimator: Estimator, view: View, answers: dict[Any, Any] | None = None, tallies: Tallies | None = None
    ) -> None:
        """`answers` are left for a later fit, and may come from an earlier one."""
        self._answers, self._remembers_all = {} if answers is None else answers, answers is not None
        self.estimator, self.store, self.target, self._tallies = estimator, view.store, view.rows.target, tallies
        self.n_rows, self._column = view.n_rows, view.column
        self._members = {group: view.members[group] for group in view.coarse}
        self._estimator, self._rows = view.store.share(estimator), view.shared_positions
        self._probes: collections.OrderedDict[tuple[int, ...], Any] = collections.OrderedDict()
        self._is_judge = "losses" in estimator.provides
        budget = _JUDGE_BUDGET_ROWS if self._is_judge else _PROBE_BUDGET_ROWS
        self._most_probes = 2 + view.rows.are_related + budget // self.n_rows
        self._for_candidates: collections.OrderedDict[tuple[int, ...], Any] = collections.OrderedDict()
        self._pinned: dict[tuple[int, ...], Any] = {}
        self._relevance: np.ndarray | None = None
        self._focus: _Blocks | None = None
        self._focused: np.ndarray | None = None

    @functools.cached_property
    def _all(self) -> _Blocks:
        handles = self.store.hold(_encode, [(self._estimator, block, self._rows) for block in self.store.blocks])
        return _Blocks(handles, self.store.starts, np.arange(len(self.store.names)))

    def relevance(self, f: Any) -> np.ndarray:
        """Criteria ask this most often, so once all of it is known it skips the look for what is missing."""
        if self._relevance is not None:
            return self._relevance[f]
        everyone = np.arange(len(self.store.names))
        found = self.ask("information", (TARGET,), everyone[f] if isinstance(f, slice) else f)
        if not np.isnan(known := self._answers["information", TARGET]).any():
            self._relevance = known
        return found

    def focus(self, columns: np.ndarray | None) -> None:
        """Say that the next questions will be about these rising columns, which may then be laid side by side."""
        self._focus, self._focused = None, columns if self.estimator.keeps_columns else None

    def split(self, columns: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        if self._focused is not None:  # not before it is needed: remembered answers may make all encoding needless
            parts, places = self._all.split(self._focused), np.full(len(self.store.names), -1)
            places[self._focused], self._focused = np.arange(len(self._focused)), None
            handles = self.store.hold(_take, [(self._estimator, *part) for part in parts])
            self._focus = _Blocks(handles, np.cumsum([0] + [len(which) for _, which in parts]), places)
        return (self._focus if self._focus and self._focus.places[columns].min() >= 0 else self._all).split(columns)

    def categorical(self) -> np.ndarray:
        blocks = self._all.handles if self.store.remote else self.store.blocks
        return np.concatenate(self.store.fetch(getattr, [(block, "categorical") for block in blocks], 0))

    def _target(self, target: int) -> Column:
        if target == NOTHING:
            return Column(np.zeros(self.n_rows), True)
        return self.target if target == TARGET else self._column(target)

    def _handle(self, position: int) -> Any:
        """A column or target for a probe. Workers read a column themselves, so it is never sent from here."""
        if position >= 0 and self.estimator.keeps_columns:
            ((block, which),) = self.split(np.array([position]))
            return self.store.hold(_column, [(self._estimator, block, int(which[0]))])[0]
        if position < 0 or not self.store.remote:
            return self._target(position)
        column = self.store.column_handle(position)
        return column if self._rows is None else self.store.hold(Column.take, [(column, self._rows)])[0]

    def _probe(self, key: tuple[int, ...]) -> Any:
        """The probe for (target, *set), grown from the longest prefix that is still held."""
        known = collections.ChainMap(self._probes, self._pinned)
        if held := next((size for size in range(len(key), 0, -1) if key[:size] in known), 0):
            self._probes[key[:held]] = known[key[:held]]
        else:
            self._probes[key[:1]] = self.store.hold(_start, [(self._estimator, self._handle(key[0]))])[0]
            held = 1
        self._probes.move_to_end(key[:held])
        for size in range(held, len(key)):
            probe = self._probes[key[:size]]
            # A whole set only grows, so its shorter forms are not asked again, except by a judge for the last gain.
            if (outgrown := size - self._is_judge) > 2:
                self._probes.pop(key[:outgrown], None)
            # Only a judge's models can take all members of a coarse group without fading.
            for position in [*(self._members.get(key[size], ()) if self._is_judge else ()), key[size]]:
                probe = self.store.hold(_extend, [(probe, self._handle(position))], self.seconds(size - 1))[0]
            self._probes[key[: size + 1]] = probe
        while len(self._probes) > self._most_probes:
            self._probes.popitem(last=False)
        return self._probes[key]

    def pin(self, key: tuple[int, ...]) -> None:
        """Hold on to this probe, if it is at hand, in place of the one pinned before."""
        if key in self._probes:
            self._pinned = {key: self._probes[key]}

    def asked(self, key: tuple[int, ...]) -> Any:
        """The probe that answers for candidates."""
        if not self._is_judge:
            return self._probe(key)
        if key not in self._for_candidates:
            while len(self._for_candidates) > _JUDGE_BUDGET_ROWS // self.n_rows:
                self._for_candidates.popitem(last=False)
            call = self._probe(key), "for_candidates"
            self._for_candidates[key] = self.store.hold(call_method, [call], self.seconds(0))[0]
        self._for_candidates.move_to_end(key)
        return self._for_candidates[key]

    def once(self, key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        """Remember something that follows from this estimator's answers."""
        if key not in self._answers:
            self._answers[key] = compute()
        return self._answers[key]

    def about_columns(self, method: str, columns: np.ndarray, *arguments: Any) -> np.ndarray:
        """What the probe with no picks says of some rising columns, where that is more than a number for each."""
        calls = [(self.asked((TARGET,)), method, *part, *arguments) for part in self.split(columns)]
        return np.concatenate(self.store.fetch(call_method, calls, self.seconds(0) * len(columns)))

    def about_rows(self, method: str, key: tuple[int, ...]) -> np.ndarray:
        """What a probe says of each row. It is not remembered, since a warm start must hold no rows."""
        return self.store.fetch(call_method, [(self._probe(key), method)])[0]

    def seconds(self, n_given: int, target: int = TARGET) -> float:
        """Rough time per candidate."""
        is_encoded = target >= 0 and self.estimator.keeps_columns  # then the column need not be read
        return self.estimator.cost(self.n_rows, n_given, self._target(TARGET if is_encoded else target))

    def about_set(self, method: str, key: tuple[int, ...]) -> Any:
        if (method, *key) not in self._answers:
            seconds = self.seconds(max(0, len(key) - 2))
            self._answers[method, *key] = self.store.fetch(call_method, [(self._probe(key), method)], seconds)[0]
        return self._answers[method, *key]

    def ask(self, question: str, key: tuple[int, ...], f: Any) -> np.ndarray:
        """What the probe for (target, *set) says of the columns f. Nothing is computed twice."""
        if (question, *key) not in self._answers:
            self._answers[question, *key] = np.full(len(self.store.names), np.nan)
            if len(key) > 4 and not (
                self._remembers_all or self._is_judge
            ):  # or a full order would fill a columns-by-columns matrix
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
        if groups := [group for group in self._members if needed[group]]:  # a group tells at least what a member does
            self.ask(question, key, np.concatenate([self._members[group] for group in groups]))
            answers[groups] = [answers[[group, *self._members[group]]].max() for group in groups]
        return answers[f]

    def least_batch(self) -> int:
        """How many pair questions are worth a round of calls."""
        worth_a_call = self.store.call_seconds / self.seconds(1)
        return max(2 * self.store.threads, int(8 * worth_a_call), self.estimator.lanes)

    def _compute(self, question: str, key: tuple[int, ...], columns: np.ndarray) -> np.ndarray:
        seconds, store = self.seconds(len(key) - 1, key[0]), self.store
        probe = self.asked(key)
        lanes = self.estimator.lanes
        least = max(lanes, int(4 * store.call_seconds / seconds))
        most = max(lanes, int(max(_LONGEST_CALL_SECONDS, 20 * store.call_seconds) / seconds))
        calls, left = [], len(columns)
        for block, which in self.split(columns):
            while len(which):  # calls shrink toward the end, so that all threads finish together
                size = min(max(left // (2 * store.threads), least), most)
                size = min(size + -size % lanes if size > lanes else size, len(which))
                calls.append((probe, question, block, which[:size]))
                which, left = which[size:], left - size
        answers = np.concatenate(store.fetch(_answer, calls, seconds * len(columns)))
        if answers.shape != columns.shape or not np.isfinite(answers).all():
            raise InputError(f"The estimator {self.estimator.name!r} must return one finite number per column.")
        return answers
