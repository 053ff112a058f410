"""The third model, for short tables: each row is predicted from all others, the nearer counting more.

    prediction_i = sum_j w_ij y_j / sum_j w_ij,    w_ij = (1 + d_ij^2 / h)^-16

d is Euclidean on standardised ranks. On a few hundred rows trees can afford only a split or two, while this sees
all picks together. It needs no folds, and is cheap enough to try with each candidate.
"""

import attrs
import numpy as np

from fsframe.compiled import simd
from fsframe.compiled.jit import kernel
from fsframe.estimators.predictive.encoding import Columns
from fsframe.estimators.predictive.folds import Folds
from fsframe.estimators.predictive.losses import NORMAL, normal_losses
from fsframe.estimators.predictive.model import Model
from fsframe.estimators.predictive.vectors import LANES, blank
from fsframe.table.scaling import mid_ranks

Array = np.ndarray
MOST_ROWS = 600  # its time is quadratic, and from about here the trees pick as well
_WIDTH = 1.6  # h for each pick, at 200 rows. From 0.5 to 2 the benchmarks' scores move by under 0.3 points
_PRIOR_SHARE = 0.1  # of a class's chance, which bounds one row's loss. Likewise from 0.02 to 0.3
_OTHER_LEVEL = 2.0  # the squared distance between two categories: the mean of that between two numbers
_FARTHEST = 12.0  # the squared distance between the ends of the ranks, and so that of a gap from any number


@kernel
def _predict(
    squares: Array, places: Array, limits: Array, width: float, y: Array, weights: Array, is_classes: bool, out: Array
) -> None:
    """With each candidate joined: the weighted mean of y, or the weighted share of the row's own class."""
    for i in range(len(squares)):
        for f in range(len(places)):
            total = sums = simd.full_like(simd.load(y, 0, LANES), 0)
            top = total + 8 * width  # keeps a 16th power within float32
            for j in range(0, len(y), LANES):
                apart = simd.load(places, (f, j), LANES) - places[f, i]
                w = top / (simd.load(squares, (i, j), LANES) + width + simd.minimum(apart * apart, limits[f]))
                for _ in range(4):
                    w = w * w
                w, others = w * simd.load(weights, j, LANES), simd.load(y, j, LANES)
                total, sums = (
                    total + w,
                    sums + (simd.where(simd.equal(others, y[i]), w, 0) if is_classes else w * others),
                )
            out[f, i] = simd.total(sums) / (simd.total(total) + 1e-30)


@kernel
def _add_squares(squares: Array, places: Array, limit: float, out: Array) -> None:
    for i in range(len(squares)):
        for j in range(0, len(places), LANES):
            apart = simd.load(places, j, LANES) - places[i]
            simd.store(out, (i, j), simd.load(squares, (i, j), LANES) + simd.minimum(apart * apart, limit))


def _placed(columns: Columns, which: Array, n: int) -> tuple[Array, Array]:
    """Each column's coordinates and its largest squared distance. A constant column follows them."""
    z, codes = map(np.array, zip(*(columns.dense(j, n) for j in which.tolist()), strict=True))
    n_bins, places = columns.n_bins[which, None], blank(len(which) + 1, n)
    ranks = np.where(codes == n_bins, -_FARTHEST, mid_ranks(z[:, :n].astype(np.float64)) * (12**0.5 / n))
    places[:-1, :n] = np.where(n_bins, ranks, _OTHER_LEVEL * codes)
    return places, np.append(np.where(n_bins, _FARTHEST, _OTHER_LEVEL), 0).astype(np.float32)


@attrs.frozen(eq=False)
class Neighbours:
    """`squares` are the squared distances on the picks: infinite between rows that must not predict each other.

    Each of the `targets` is its values, and for classes the share of each row's class.
    """

    targets: list[tuple[Array, Array | None]]
    weights: Array
    squares: Array
    n_picks: int
    losses: Array

    @classmethod
    def of(cls, models: list[Model], folds: Folds) -> "Neighbours":
        n, targets = len(folds.order), []
        for model in models:
            values, shares = model.y[0], None
            if model.loss != NORMAL:
                values = values if len(model.y) == 1 else model.y.argmax(axis=0).astype(np.float32)
                labels = values[:n].astype(np.intp)
                shares = (np.bincount(labels, folds.weights[:n]) / folds.weights.sum())[labels]
            targets.append((values, shares))
        squares = blank(n, n)
        np.fill_diagonal(squares, np.inf)
        empty = cls(targets, folds.weights, squares, 0, np.empty(0))
        return attrs.evolve(empty, losses=empty._losses(blank(1, n), np.zeros(1, np.float32))[0])

    def _losses(self, places: Array, limits: Array) -> Array:
        """Of each row, with each candidate joined. The width shrinks with the rows at the usual rate for a kernel."""
        n, size = len(self.squares), self.n_picks + 1
        width = np.float32(_WIDTH * size * (n / 200) ** (-2 / (size + 4)))
        losses, out = np.zeros((2, len(places), n))
        for values, shares in self.targets:
            _predict(self.squares, places, limits, width, values, self.weights, shares is not None, out)
            if shares is None:
                losses += normal_losses(values[:n] - out, self.weights[:n])
            else:
                losses -= np.log((1 - _PRIOR_SHARE) * out + _PRIOR_SHARE * shares)
        return losses

    def gain(self, columns: Columns, which: Array) -> Array:
        n = len(self.squares)
        losses = (self._losses(*_placed(columns, which, n)) * self.weights[:n]).sum(axis=1) / self.weights.sum()
        return losses[-1] - losses[:-1]

    def with_column(self, column: Columns) -> "Neighbours":
        n = len(self.squares)
        (places, limits), squares = _placed(column, np.zeros(1, np.intp), n), blank(n, n)
        _add_squares(self.squares, places[0], limits[0], squares)
        return Neighbours(
            self.targets, self.weights, squares, self.n_picks + 1, self._losses(places[:1], limits[:1])[0]
        )
