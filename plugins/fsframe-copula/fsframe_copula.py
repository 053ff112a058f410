"""Gaussian-copula mutual information, as an estimator for fsframe."""

import attrs
import numpy as np
from scipy.linalg import orth
from scipy.special import ndtri

import fsframe


def scores(column: fsframe.Column) -> np.ndarray:
    """Centred stand-ins for a column: normal scores and a flag for gaps, or a flag per common level."""
    if column.categorical:
        codes = column.codes()
        parts = codes[:, None] == np.flatnonzero(np.bincount(codes) >= max(2, len(codes) / 100))
    else:
        gaps = np.isnan(column.values)
        normal = ndtri((column.ranks() + 1) / (np.count_nonzero(~gaps) + 1))
        parts = np.column_stack([np.where(gaps, 0, normal), gaps])
    parts = parts[:, (parts != parts[0]).any(axis=0)]
    return parts - parts.mean(axis=0)


@attrs.frozen(eq=False)
class CopulaProbe(fsframe.Probe):
    target: np.ndarray  # an orthonormal basis of the target's scores
    correction: bool
    given: tuple[np.ndarray, ...] = ()

    def information(self, block: list[np.ndarray], which: np.ndarray) -> np.ndarray:
        return np.array([self.nats(orth(np.hstack([*self.given, block[j]]))) for j in which])

    def extend(self, column: fsframe.Column) -> fsframe.Probe:
        return attrs.evolve(self, given=(*self.given, scores(column)))

    def nats(self, basis: np.ndarray) -> float:
        overlap = basis.T @ self.target  # its singular values are the canonical correlations
        unexplained = np.maximum(1 - np.linalg.svdvals(overlap) ** 2, 1e-6)
        chance = overlap.size / len(basis) if self.correction else 0
        return (-np.log(unexplained).sum() - chance) / 2


@attrs.frozen
class Copula(fsframe.Estimator):
    """Takes the columns' normal scores to be jointly Gaussian. Steady on few rows, but sees only trends."""

    name = "copula"

    correction: bool = True

    def encode(self, table: fsframe.Table) -> list[np.ndarray]:
        return [scores(table.column(j)) for j in range(table.n_columns)]

    def probe(self, target: fsframe.Column) -> fsframe.Probe:
        return CopulaProbe(orth(scores(target)), self.correction)


@fsframe.hookimpl
def fsframe_components() -> list[type[fsframe.Component]]:
    return [Copula]
