"""The LW index (Liu et al. 2017): how far apart the classes' balls lie."""

import math
from typing import Annotated

import attrs
import numpy as np

from fsframe.components.validation import Range
from fsframe.criteria.baselines.base import SetMeasure
from fsframe.estimators.base import Estimator, Probe
from fsframe.information.questions import Information
from fsframe.table import Column, Table

# Squared distances, which add up over columns: of each row to its centroid, and between centroids.
Squares = tuple[np.ndarray, np.ndarray]


@attrs.frozen
class Lw(SetMeasure):
    """The mean gap from each class to its nearest one, between balls around their centroids."""

    name = "lw"

    share: Annotated[float, Range(0, 1)] = 1.0

    def measured(self, info: Information) -> Information:
        return info.through(_Gaps(info.target.codes(), self.share))


@attrs.frozen(eq=False)
class _Gaps(Estimator):
    name = "lw"

    labels: np.ndarray
    share: float

    def squares(self, column: Column) -> Squares:
        """Text is one-hot. A gap in numbers reads 0, beside a column that marks it."""
        labels, sizes = self.labels, np.bincount(self.labels)
        if column.categorical:
            from scipy.sparse import csr_array

            codes = column.codes()
            shares = csr_array((1 / sizes[labels], (labels, codes)))
            products = (shares @ shares.T).toarray()
            lengths = products.diagonal()
            within = 1 - 2 * shares[labels, codes] + lengths[labels]
            between = lengths[:, None] + lengths - 2 * products
        else:
            values = column.scaled("minmax")
            parts = np.array([np.nan_to_num(values), np.isnan(values)])
            centroids = np.array([np.bincount(labels, part) / sizes for part in parts])
            within = ((parts - centroids[:, labels]) ** 2).sum(axis=0)
            between = ((centroids[:, None] - centroids[:, :, None]) ** 2).sum(axis=0)
        return np.maximum(within, 0)[np.argsort(labels, kind="stable")], np.maximum(between, 0)

    def encode(self, table: Table) -> Squares:
        within, between = zip(*(self.squares(table.column(j)) for j in range(table.n_columns)), strict=True)
        return np.array(within), np.array(between)

    def probe(self, target: Column) -> Probe:
        return _GapProbe(self, np.zeros(1), np.zeros(1))

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return 1e-6 + 4e-9 * n_rows


@attrs.frozen(eq=False)
class _GapProbe(Probe):
    measure: _Gaps
    within: np.ndarray
    between: np.ndarray

    def extend(self, column: Column) -> Probe:
        within, between = self.measure.squares(column)
        return _GapProbe(self.measure, self.within + within, self.between + between)

    def information(self, block: Squares, which: np.ndarray) -> np.ndarray:
        ends = np.cumsum(np.bincount(self.measure.labels))
        by_class = np.split(np.sqrt(block[0][which] + self.within), ends[:-1], axis=1)
        if (share := self.measure.share) < 1:
            by_class = [np.sort(rows)[:, -max(1, math.ceil(share * rows.shape[1])) :] for rows in by_class]
        radii = np.column_stack([rows.mean(axis=1) for rows in by_class])
        gaps = np.sqrt(block[1][which] + self.between) - radii[:, None] - radii[:, :, None]
        return gaps.min(axis=2, where=~np.eye(len(ends), dtype=bool), initial=np.inf).mean(axis=1)
