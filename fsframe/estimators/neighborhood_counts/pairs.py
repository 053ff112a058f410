"""A relation that holds so few pairs of rows that they are listed. Each further column only shortens the list."""

import attrs
import numpy as np

from fsframe.estimators.neighborhood_counts import kernels


@attrs.frozen(eq=False)
class Pairs:
    """Answers as `Relation` does. `rows` are the two ends of each pair, and `used` its distance in the last ball."""

    norm: float
    n_rows: int
    rows: np.ndarray
    used: np.ndarray

    def joined(self, values: np.ndarray) -> "Pairs":
        used, apart = _padded(self.used), _padded(np.abs(np.subtract(*values[self.rows.T])))
        kernels.fold_pairs(used, apart, self.norm)
        kept = np.flatnonzero(used[: len(self.used)] <= 1)
        return attrs.evolve(self, rows=self.rows[kept], used=used[kept])

    def with_ball(self) -> "Pairs":
        return attrs.evolve(self, used=np.zeros(len(self.used)))

    def listed(self) -> "Pairs":
        return self

    def counts(self, candidates: np.ndarray, target: np.ndarray, *_: object) -> np.ndarray:
        counts = np.ones((2, *candidates.shape), np.int32)
        kernels.pair_counts(self.rows, _padded(self.used), self.norm, target, candidates, counts)
        return counts

    def sizes(self, target: np.ndarray, *_: object) -> np.ndarray:
        return self.counts(np.zeros((1, self.n_rows)), target)[:, 0]


def _padded(values: np.ndarray) -> np.ndarray:
    return np.append(values, np.zeros(kernels.LANES))
