"""Finds sets of two or three columns that tell more together than apart. Blocks are scanned against blocks."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsframe.estimators.base import TARGET
from fsframe.information.answers import call_method
from fsframe.information.questions import Information

# Seconds on one core, for each row of a pair, and for the pair itself.
_PER_CELL, _PER_PAIR = 2e-12, 1e-9
_MOST_SECONDS_A_CALL = 0.05


class Interaction(NamedTuple):
    """`gain` is what the columns add to their parts, in nats. `surprise` is -log p, not yet allowing for other sets."""

    columns: tuple[int, ...]
    gain: float
    surprise: float


class Scanner:
    """For an estimator that provides "interactions", against what the picks `given` leave unexplained."""

    def __init__(self, info: Information, given: Sequence[int]) -> None:
        self._answers, self._store, self._given = info.answers, info.view.store, list(given)
        self._probe, self._n_rows = info.answers.asked((TARGET, *given)), info.view.n_rows

    def nominees(self, among: np.ndarray, order: int, count: int) -> tuple[list[tuple[int, ...]], np.ndarray]:
        """The `count` most promising sets of the rising columns `among`, best first, and their rough chi-squares."""
        store, probe, calls, done = self._store, self._probe, [], 0
        for block, which in self._answers.split(among):
            numbers, done = among[done : done + len(which)], done + len(which)
            calls.append((probe, "packed", block, which, numbers, np.isin(numbers, self._given)))
        parts, sizes = (
            store.hold(call_method, calls, 1e-9 * self._n_rows * len(among)),
            [len(call[3]) for call in calls],
        )
        seconds = math.comb(len(among), order) * (_PER_CELL * self._n_rows + _PER_PAIR) * (18 if order == 3 else 1)
        if order == 3:
            jobs = [("leading_triples", *store.hold(call_method, [(probe, "joined", *parts)]))]
            shares = [1.0]
        else:
            pairs = list(itertools.combinations_with_replacement(range(len(parts)), 2))
            jobs = [("leading_pairs", parts[a], parts[b]) for a, b in pairs]
            shares = [sizes[a] * sizes[b] * (1 + (a != b)) / len(among) ** 2 for a, b in pairs]
        a_call = min(
            max(seconds / (4 * store.threads), 10 * store.call_seconds),
            max(_MOST_SECONDS_A_CALL, 20 * store.call_seconds),
        )
        turns = [min(math.ceil(seconds * share / a_call), len(among)) or 1 for share in shares]
        scans = [(probe, *job, turn, own, count) for job, own in zip(jobs, turns, strict=True) for turn in range(own)]
        sets, scores = map(np.concatenate, zip(*store.fetch(call_method, scans, seconds), strict=True))
        sets.sort(axis=1)
        best: dict[tuple[int, ...], float] = {}
        for i in np.lexsort((*sets.T[::-1], -scores)).tolist():
            best.setdefault(tuple(sets[i].tolist()), float(scores[i]))
            if len(best) == count:
                break
        return list(best), np.array(list(best.values()))

    def tested(self, sets: Sequence[tuple[int, ...]]) -> list[Interaction]:
        """In the same order."""
        if not sets:
            return []
        store, probe, columns = self._store, self._probe, np.unique(sets)
        parts = store.hold(call_method, [(probe, "members", *part) for part in self._answers.split(columns)], 0)
        places = np.searchsorted(columns, sets)
        seconds = len(sets) * (2e-4 + 2e-8 * self._n_rows)
        batches = np.array_split(
            places, max(1, min(store.threads, len(sets), int(seconds / (10 * store.call_seconds))))
        )
        found = np.concatenate(
            store.fetch(call_method, [(probe, "interplay", batch, *parts) for batch in batches], seconds)
        )
        return [
            Interaction(each, value / self._n_rows, value) for each, value in zip(sets, found.tolist(), strict=True)
        ]
