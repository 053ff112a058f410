"""The order in which the predictive estimator holds the rows: fold after fold."""

import attrs
import numpy as np

from fsframe.estimators.predictive.lanes import Spare
from fsframe.estimators.predictive.scales import Scale, scales_of
from fsframe.estimators.predictive.vectors import filled
from fsframe.table.rows import Rows

# Short tables can afford more folds, and need them most. Picks score the same, to 0.1 points, from 2 folds to 10.
_FOLDED_ROWS, _MOST_FOLDS = 8000, 10
_TREE_ROWS = 8192  # likewise from 3,000 to 16,000


@attrs.frozen(eq=False)
class Folds:
    """`order` lists the rows, and `starts` says where each fold begins in it. The rest is in that order.

    `weights` sum to the number of equal rows that would hold as much information (Kish). Each fold has its
    `training_weights`, which are zero for its own rows, and the `samples` that its trees grow on.
    """

    order: np.ndarray
    starts: list[int]
    weights: np.ndarray
    training_weights: list[np.ndarray]
    samples: list[np.ndarray]
    scales: list[Scale]
    spare: Spare = attrs.Factory(Spare)

    @classmethod
    def of(cls, rows: Rows) -> "Folds":
        n = len(rows)
        count = int(np.clip(2 * round(_FOLDED_ROWS / n / 2), 4 if rows.are_related else 2, _MOST_FOLDS))
        folds = rows.fold_numbers(count)[rows.order]
        count = int(folds.max()) + 1
        # A sample takes every so many rows of each fold, and these go first so that they lie side by side.
        stride = -(-n * (count - 1) // (count * _TREE_ROWS)) or 1
        is_left_out = np.arange(n) // count % stride > 0
        keys = (2 * folds + is_left_out).astype(np.uint8)
        in_order, ends = np.argsort(keys, kind="stable"), np.append(0, np.bincount(keys, minlength=2 * count).cumsum())
        parts = [np.arange(*ends[2 * fold : 2 * fold + 2], dtype=np.int32) for fold in range(count)]
        samples = [np.concatenate(parts[:fold] + parts[fold + 1 :]) for fold in range(count)]
        order = rows.order[in_order]
        own = np.ones(n) if rows.weights is None else rows.weights[order]
        weights, starts = filled(own * (own.sum() / (own**2).sum())), ends[::2].tolist()
        training = [weights.copy() for _ in range(count)]
        for fold, each in enumerate(training):
            each[starts[fold] : starts[fold + 1]] = 0
        scales = scales_of(rows.take(order)) if rows.are_related else [Scale(n)]
        return cls(order, starts, weights, training, samples, scales)

    @property
    def for_trees(self) -> tuple[np.ndarray, float]:
        """See `trees.Related`."""
        finest = self.scales[0]
        units = finest.effects[0].units if finest.effects and finest.units is None else np.empty(0, np.intp)
        return units, len(self.order) / finest.n

    def __len__(self) -> int:
        return len(self.samples)
