"""The uncorrected histogram with weighted counts, which equals one of rows repeated in those proportions."""

import attrs
import numpy as np

from fsframe.estimators.base import Estimator, Probe
from fsframe.estimators.histogram.binning import Binned, Binner
from fsframe.table import Column, Table
from fsframe.table.scaling import joint_codes

_MOST_REPEATS = 200  # which bounds the cost of repeating a column


def _repeats(weights: np.ndarray) -> np.ndarray | None:
    """The smallest whole numbers in the proportions of these weights, whose largest is 1."""
    distinct = np.unique(weights)[:_MOST_REPEATS]
    for most in range(2, _MOST_REPEATS + 1):
        if np.abs(distinct * most - (distinct * most).round()).max() < 1e-4 and distinct[0] * most > 0.5:
            return (weights * most).round().astype(np.intp)
    return None


@attrs.frozen(eq=False)
class WeightedHistogram(Estimator):
    """`shares` are the rows' weights, and sum to 1. Quantiles are those of the rows with their `repeats`, if any."""

    name = "histogram"
    provides = property(lambda self: ("entropy", "sparse")[: 1 + (self.repeats is None)])  # type: ignore[assignment]

    binner: Binner
    shares: np.ndarray
    repeats: np.ndarray | None

    @classmethod
    def of(cls, binner: Binner, weights: np.ndarray) -> "WeightedHistogram":
        has_quantiles = binner.binning == "quantile" and not isinstance(binner.bins, tuple)
        return cls(binner, weights / weights.sum(), _repeats(weights) if has_quantiles else None)

    def encode(self, table: Table) -> Binned:
        if self.repeats is not None:
            codes = np.array([self.codes(table.column(j)) for j in range(table.n_columns)], np.int32)
            table = Table(codes.T, np.ones(table.n_columns, bool))
        return self.binner.encode(table)

    def codes(self, column: Column) -> np.ndarray:
        if self.repeats is None or column.categorical:
            return self.binner.codes(column)
        return self.binner.codes(Column(column.values.repeat(self.repeats), False))[self.repeats.cumsum() - 1]

    def probe(self, target: Column) -> Probe:
        labels = self.codes(target).astype(np.intp)
        return _WeightedProbe(self, np.zeros(len(labels), np.intp), labels, self.entropy(labels))

    def entropy(self, codes: np.ndarray) -> float:
        cells = np.bincount(codes, self.shares)
        return float(-(cells[cells > 0] * np.log(cells[cells > 0])).sum())

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return 3e-5 + 1e-8 * n_rows


@attrs.frozen(eq=False)
class _WeightedProbe(Probe):
    """`bins` are those of the set taken jointly, and `cells` those of the set and the target."""

    histogram: WeightedHistogram
    bins: np.ndarray
    cells: np.ndarray
    of_target: float

    def _entropies(self, known: np.ndarray, block: Binned, which: np.ndarray) -> np.ndarray:
        size, entropies = int(known.max()) + 1, []
        for codes in (block.codes(j).astype(np.intp) for j in which.tolist()):
            is_small = size * int(codes.max()) < len(codes)
            entropies.append(self.histogram.entropy(codes * size + known if is_small else joint_codes(known, codes)))
        return np.array(entropies)

    def entropy(self, block: Binned, which: np.ndarray) -> np.ndarray:
        return self._entropies(self.cells, block, which)

    def information(self, block: Binned, which: np.ndarray) -> np.ndarray:
        return self.of_target + self._entropies(self.bins, block, which) - self.entropy(block, which)

    def extend(self, column: Column) -> Probe:
        codes = self.histogram.codes(column)
        return attrs.evolve(self, bins=joint_codes(self.bins, codes), cells=joint_codes(self.cells, codes))
