"""The uncorrected histogram with weighted counts, which equals one of rows repeated in those proportions."""

import attrs
import numpy as np

from fsframe.estimators.base import Estimator, Probe
from fsframe.estimators.histogram.binning import Binned, Binner
from fsframe.table import Column, Table
from fsframe.table.scaling import joint_codes


@attrs.frozen(eq=False)
class WeightedHistogram(Estimator):
    """`shares` are the rows' weights, and sum to 1."""

    name = "histogram"
    provides = ("entropy", "sparse")

    binner: Binner
    shares: np.ndarray

    def encode(self, table: Table) -> Binned:
        return self.binner.encode(table)

    def probe(self, target: Column) -> Probe:
        labels = self.binner.codes(target).astype(np.intp)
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
        codes = self.histogram.binner.codes(column)
        return attrs.evolve(self, bins=joint_codes(self.bins, codes), cells=joint_codes(self.cells, codes))
