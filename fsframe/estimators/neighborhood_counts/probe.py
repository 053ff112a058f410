"""From neighborhood sizes to information, entropy and dependency."""

import functools
from collections.abc import Callable

import attrs
import numpy as np

from fsframe.estimators import chance
from fsframe.estimators.base import Probe
from fsframe.estimators.neighborhood_counts.pairs import Pairs
from fsframe.estimators.neighborhood_counts.relation import Relation
from fsframe.table import Column

_CHUNK_CELLS = 1 << 20
_FEWEST_IN_CHUNK = 16  # candidates share the set's distances


@attrs.frozen(eq=False)
class TargetBalls:
    """The target's own neighborhoods: its classes, or its delta balls."""

    values: np.ndarray
    labels: np.ndarray | None
    entropy: float
    excess: chance.Excess | None

    @classmethod
    def of(cls, values: np.ndarray, correction: bool) -> "TargetBalls":
        n = len(values)
        alone = Relation.of_nothing(n, 1).joined(values)
        sizes = alone.sizes()[0]
        labels = alone.groups if alone.axis is None else None
        return cls(values, labels, -np.log(sizes / n).mean(), chance.excess(sizes, n, True) if correction else None)

    def information(self, counts: np.ndarray) -> np.ndarray:
        """mean[log(a / m) - g(c, m)], with rows on the last axis."""
        rows, same = counts
        log = chance.logs(len(self.values))
        terms = log.take(same) - log.take(rows)
        if self.excess:
            terms -= self.excess.at(rows, len(self.values))
        return terms.mean(axis=-1) + self.entropy


@attrs.frozen(eq=False, slots=False)
class NeighborhoodProbe(Probe):
    place: Callable[[Column], np.ndarray]
    intersects: bool
    target: TargetBalls
    relation: Relation | Pairs

    @functools.cached_property
    def _listed(self) -> Relation | Pairs:
        """Listing measures all rows against one another, so it waits until all of them must be counted."""
        return self.relation.listed()

    def extend(self, column: Column) -> "NeighborhoodProbe":
        return self.joined(self.place(column))

    def joined(self, coordinate: np.ndarray) -> "NeighborhoodProbe":
        return attrs.evolve(self, relation=vars(self).get("_listed", self.relation).joined(coordinate))

    def counts(self, candidates: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
        relation = self._listed if earlier is None else self.relation
        relation = relation.with_ball() if self.intersects else relation
        return relation.counts(candidates, self.target.values, self.target.labels, earlier)

    def measure(self, question: str, counts: np.ndarray) -> np.ndarray:
        if question == "entropy":
            return -np.log(counts[1] / counts.shape[2]).mean(axis=1)
        if question == "dependency":
            return (counts[0] == counts[1]).mean(axis=1)
        return self.target.information(counts)

    def _ask(self, question: str, block: np.ndarray, which: np.ndarray) -> np.ndarray:
        step = max(_FEWEST_IN_CHUNK, _CHUNK_CELLS // block.shape[1])
        chunks = (block[which[start : start + step]] for start in range(0, len(which), step))
        return np.concatenate([self.measure(question, self.counts(chunk)) for chunk in chunks])

    def information(self, block: np.ndarray, which: np.ndarray) -> np.ndarray:
        return self._ask("information", block, which)

    def entropy(self, block: np.ndarray, which: np.ndarray) -> np.ndarray:
        """H(S, f, T), never corrected."""
        return self._ask("entropy", block, which)

    def dependency(self, block: np.ndarray, which: np.ndarray) -> np.ndarray:
        """The share of rows whose neighborhood lies inside their target's."""
        return self._ask("dependency", block, which)

    def information_of(self, relation: Relation | Pairs) -> float:
        return float(self.target.information(relation.sizes(self.target.values, self.target.labels)))

    def set_information(self) -> float | None:
        return self.information_of(self.relation) if self.intersects else None
