"""The counting estimator."""

import itertools
import numbers
from typing import Annotated, Any, Literal

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.components.validation import Range
from fsframe.estimators.base import Estimator, Probe, Tallies
from fsframe.estimators.histogram.binning import TILE, Binned, Binner, Bins
from fsframe.estimators.histogram.probe import Classes, HistogramProbe
from fsframe.estimators.histogram.tallies import HistogramTallies
from fsframe.estimators.histogram.weighted import WeightedHistogram
from fsframe.table import Column, Table, Target


def _edges_as_tuple(bins: Any) -> Any:
    if not isinstance(bins, list | tuple | np.ndarray):
        return bins
    are_numbers = len(bins) and all(isinstance(edge, numbers.Real) and edge == edge for edge in bins)
    if not are_numbers or any(a >= b for a, b in itertools.pairwise(bins)):
        raise InputError(f"Edges in estimator.bins must be rising numbers, not {bins!r}.")
    return tuple(map(float, bins))


@attrs.frozen
class Histogram(Estimator):
    """Counts rows in bins. The fastest, and exact on categorical columns."""

    name = "histogram"
    provides = ("entropy", "sparse")
    lanes = TILE
    keeps_columns = True

    bins: Literal["auto"] | Annotated[int, Range(2)] | tuple[float, ...] = attrs.field(
        default="auto", converter=_edges_as_tuple
    )
    binning: Literal["quantile", "width"] = "quantile"
    correction: bool = True

    def encode(self, table: Table) -> Binned:
        return Binner(self.bins, self.binning).encode(table)

    def take(self, block: Binned, which: np.ndarray) -> Binned:
        return block.take(which)

    def column(self, block: Binned, position: int) -> Column:
        return Bins(block.codes(position), True)

    def probe(self, target: Column) -> Probe:
        binner = Binner(self.bins, self.binning)
        classes = Classes.of(binner.codes(target), bool(self.correction))
        return HistogramProbe(binner, classes, np.zeros(len(target.values), np.uint8))

    def weighted(self, weights: np.ndarray) -> Estimator | None:
        """The correction knows no weights."""
        return None if self.correction else WeightedHistogram.of(Binner(self.bins, self.binning), weights)

    def tallies(self, table: Table, target: Target) -> Tallies | None:
        return HistogramTallies.of(table, target, self.bins, bool(self.correction))

    @property
    def merges_copies(self) -> bool:
        """The correction takes rows to be independent, which copies are not."""
        return self.correction

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return 1e-7 + n_rows * (1e-10 if n_given < 2 else 2e-9)
