"""Fuzzy-rough self-information (Wang C. et al. 2021)."""

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.compiled import simd
from fsframe.compiled.interrupt import stop_flag
from fsframe.compiled.jit import kernel
from fsframe.criteria.baselines.base import SetMeasure
from fsframe.estimators.base import Estimator, Probe
from fsframe.information.questions import Information
from fsframe.table import Column, Table

_LANES = 16
_BATCH = 256
_MOST_ROWS = 100_000
_LEAST_PRECISION = 1e-12  # keeps log(alpha) finite where a lower approximation is empty


@attrs.frozen
class SelfInformation(SetMeasure):
    """Minus the sum over classes of -(1 - alpha) log alpha, alpha being lower over upper approximation."""

    name = "self_information"

    def check_size(self, estimator: Estimator, n_rows: int, n_picks: int, target: Column) -> None:
        if n_rows > _MOST_ROWS:
            raise InputError(
                f"self_information takes at most {_MOST_ROWS:,} rows, because its time is quadratic, and X has "
                f"{n_rows:,}. Use a sample of the rows, or phi_d with the histogram estimator."
            )

    def measured(self, info: Information) -> Information:
        return info.through(_Approximations(info.target.codes()))


@attrs.frozen(eq=False)
class _Approximations(Estimator):
    name = "self_information"
    lanes = 8

    labels: np.ndarray

    def encode(self, table: Table) -> np.ndarray:
        """Rows sorted by class. Other categories, and gaps against values, are at least 1 away."""
        out, order = (
            np.zeros((table.n_columns, table.n_rows + _LANES)),
            np.argsort(self.labels, kind="stable"),
        )
        for j in range(table.n_columns):
            column = table.column(j)
            values = column.codes() if column.categorical else np.nan_to_num(column.scaled("minmax"), nan=-2)
            out[j, : table.n_rows] = values[order]
        return out

    def probe(self, target: Column) -> Probe:
        return _NearestProbe(self, np.empty((0, len(self.labels) + _LANES)))

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return 1e-6 + 5e-11 * n_rows**2


@attrs.frozen(eq=False)
class _NearestProbe(Probe):
    measure: _Approximations
    given: np.ndarray

    def extend(self, column: Column) -> Probe:
        return _NearestProbe(self.measure, np.vstack([self.given, self.measure.encode(column.as_table())]))

    def information(self, block: np.ndarray, which: np.ndarray) -> np.ndarray:
        starts = np.concatenate([[0], np.cumsum(np.bincount(self.measure.labels))])
        lower, upper = np.zeros((2, len(which), len(starts) - 1, _LANES))
        scratch = np.empty((_BATCH, _LANES)), np.empty((len(which), 2, _LANES))
        _approximate(self.given, block[which], starts, *scratch, lower, upper, stop_flag())
        alpha = np.maximum(lower.sum(axis=2) / upper.sum(axis=2), _LEAST_PRECISION)
        return ((1 - alpha) * np.log(alpha)).sum(axis=1)


@kernel
def _approximate(
    given: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    shared: np.ndarray,
    nearest: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    stop: np.ndarray,
) -> None:
    """1 - R is the largest difference over the columns, so both sums follow from each row's nearest row of each
    other class. Lanes are 16 rows of one class, and the set's distances serve all candidates."""
    one = simd.full_like(simd.load(candidates, (0, 0), _LANES), 1)
    for own in range(len(starts) - 1):
        for tile in range(starts[own], starts[own + 1], _LANES):
            if stop[0]:
                return
            is_row = simd.first_lanes(one > 0, starts[own + 1] - tile)
            for f in range(len(candidates)):
                simd.store(nearest, (f, 1, 0), one)
            for other in range(len(starts) - 1):
                for f in range(len(candidates)):
                    simd.store(nearest, (f, 0, 0), one * (0 if other == own else 1))
                for first in range(starts[other], starts[other + 1] if other != own else 0, _BATCH):
                    size = min(_BATCH, starts[other + 1] - first)
                    for j in range(size):
                        apart = one * 0
                        for s in range(len(given)):
                            step = simd.load(given, (s, tile), _LANES) - given[s, first + j]
                            apart = simd.maximum(apart, simd.absolute(step))
                        simd.store(shared, (j, 0), apart)
                    for f in range(len(candidates)):
                        values, least = (
                            simd.load(candidates, (f, tile), _LANES),
                            simd.load(nearest, (f, 0, 0), _LANES),
                        )
                        for j in range(size):
                            apart = simd.absolute(values - candidates[f, np.uint64(first + j)])
                            least = simd.minimum(least, simd.maximum(apart, simd.load(shared, (j, 0), _LANES)))
                        simd.store(nearest, (f, 0, 0), least)
                for f in range(len(candidates)):
                    least = simd.load(nearest, (f, 0, 0), _LANES)
                    if other != own:
                        simd.store(nearest, (f, 1, 0), simd.minimum(least, simd.load(nearest, (f, 1, 0), _LANES)))
                    total = simd.load(upper, (f, other, 0), _LANES)
                    simd.store(upper, (f, other, 0), total + simd.where(is_row, one - least, 0))
            for f in range(len(candidates)):
                outside = simd.where(is_row, simd.load(nearest, (f, 1, 0), _LANES), 0)
                simd.store(lower, (f, own, 0), simd.load(lower, (f, own, 0), _LANES) + outside)
