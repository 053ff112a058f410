"""Neighborhood sizes that are kept, so that only pairs with an added row are measured."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsframe.estimators.base import TARGET, Tallies
from fsframe.estimators.neighborhood_counts.probe import NeighborhoodProbe
from fsframe.table import Table, Target

_MOST_COUNTS = 1 << 27


def _ranges(values: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    numbers = values[:, ~categorical].astype(np.float64)
    finite = np.isfinite(numbers)
    return np.array(
        [numbers.min(axis=0, where=finite, initial=np.inf), numbers.max(axis=0, where=finite, initial=-np.inf)]
    )


class NeighborhoodTallies(Tallies):
    """Distances between earlier rows hold while the ranges that scale them do."""

    def __init__(self, estimator: Any, table: Table, target: Target) -> None:
        self.estimator = estimator
        self.ranges = _ranges(table.values, table.categorical)
        self.counts: dict[tuple[int, ...], dict[int, np.ndarray]] = {}
        self._begin(table, target)

    def _begin(self, table: Table, target: Target) -> None:
        self.n_rows, self.reused = table.n_rows, False
        self.earlier, self.counts, self.room = self.counts, {}, _MOST_COUNTS
        self.block = self.estimator.encode(table)
        self.probes: dict[tuple[int, ...], NeighborhoodProbe] = {(TARGET,): self.estimator.probe(target)}

    def add(self, table: Table, target: Target) -> bool:
        low, high = _ranges(table.values[self.n_rows :], table.categorical)
        if (low < self.ranges[0]).any() or (high > self.ranges[1]).any():
            return False
        self._begin(table, target)
        return True

    def _probe(self, key: tuple[int, ...]) -> NeighborhoodProbe:
        if key not in self.probes:
            self.probes[key] = self._probe(key[:-1]).joined(self.block[key[-1]])
        return self.probes[key]

    def ask(
        self, question: str, key: tuple[int, ...], columns: np.ndarray, run: Callable[..., Any]
    ) -> np.ndarray | None:
        self.room -= 2 * self.n_rows * len(columns)
        if key[0] != TARGET or self.room < 0:
            return None
        probe, earlier, kept = self._probe(key), self.earlier.get(key, {}), self.counts.setdefault(key, {})

        def answer(which: np.ndarray) -> np.ndarray:
            before = np.stack([earlier[j] for j in which.tolist()], axis=1) if which[0] in earlier else None
            counts = probe.counts(self.block[which], before)
            kept.update(zip(which.tolist(), counts.swapaxes(0, 1), strict=True))
            return probe.measure(question, counts)

        known = np.isin(columns, list(earlier))
        self.reused |= bool(known.any())
        groups, lanes = [np.flatnonzero(known), np.flatnonzero(~known)], self.estimator.lanes
        parts = [part for group in groups if len(group) for part in np.array_split(group, -(-len(group) // lanes))]
        answers, seconds = np.empty(len(columns)), self.estimator.cost(self.n_rows, len(key) - 1, None) * len(columns)
        answers[np.concatenate(parts)] = np.concatenate(run(answer, [(columns[part],) for part in parts], seconds))
        return answers
