"""The fitted models for one set of picks."""

import attrs
import numpy as np

from fsframe.estimators.base import Probe
from fsframe.estimators.predictive import neighbours, trees
from fsframe.estimators.predictive.encoding import bins_for, encode
from fsframe.estimators.predictive.folds import Folds
from fsframe.estimators.predictive.losses import BINARY, NORMAL, SOFTMAX
from fsframe.estimators.predictive.model import Model
from fsframe.estimators.predictive.neighbours import Neighbours
from fsframe.estimators.predictive.picks import Picks
from fsframe.estimators.predictive.residuals import Encoded, Residuals, Test
from fsframe.stores.base import Run
from fsframe.table import Column, Target
from fsframe.table.targets import Survival


@attrs.frozen(eq=False, slots=False)
class PredictiveProbe(Probe):
    """A row's loss is its mean over the models, summed over the targets. `first_loss` is the mean with no picks.

    `picks` serve the models, and `at_scales` are the same picks as each scale's test sees them.
    """

    folds: Folds
    run: Run
    picks: Picks
    at_scales: list[Picks]
    models: list[Model]
    neighbours: Neighbours | None
    first_loss: float | None = None
    _losses: np.ndarray = attrs.field(init=False)
    _loss: float = attrs.field(init=False)

    @_losses.default
    def _mean_over_models(self) -> np.ndarray:
        both = sum((model.losses for model in self.models[1:]), self.models[0].losses)
        return both if self.neighbours is None else (2 * both + self.neighbours.losses) / 3

    @_loss.default
    def _mean_over_rows(self) -> float:
        weights = self.folds.weights[: self.picks.n_rows]
        return float(np.einsum("i,i", self._losses, weights, dtype=np.float64) / weights.sum(dtype=np.float64))

    @classmethod
    def of(cls, target: Column, folds: Folds, run: Run) -> "PredictiveProbe":
        n = len(folds.order)
        models = [Model.of(part, folds, run) for part in (target.parts if isinstance(target, Target) else [target])]
        # A row's neighbours would be its relatives, and a censored time is no value to take the mean of.
        has_neighbours = n <= neighbours.MOST_ROWS and folds.scales[0].is_plain and not isinstance(target, Survival)
        at_scales = [Picks.none(scale.n) for scale in folds.scales]
        return cls(
            folds, run, Picks.none(n), at_scales, models, Neighbours.of(models, folds) if has_neighbours else None
        )

    def extend(self, column: Column) -> "PredictiveProbe":
        encoded = encode(column.as_table(), self.folds.order, trees.CELLS - 1)
        picks = self.picks.with_column(encoded)
        at_scales = [
            picks if scale.is_plain else own.with_column(scale.columns(encoded, bins_for(scale.n)), scale.centred)
            for scale, own in zip(self.folds.scales, self.at_scales, strict=True)
        ]
        models = [model.refitted(picks, self.run) for model in self.models]
        near = self.neighbours and self.neighbours.with_column(encoded)
        return PredictiveProbe(
            self.folds, self.run, picks, at_scales, models, near, self._loss + self.set_information()
        )

    def losses(self) -> np.ndarray:
        losses = np.empty(self.picks.n_rows)
        losses[self.folds.order] = self._losses
        return losses

    def set_information(self) -> float:
        return 0.0 if self.first_loss is None else self.first_loss - self._loss

    def for_candidates(self) -> Residuals:
        kinds = {model.loss for model in self.models}
        most = max(self._loss, 1e-9) if kinds <= {BINARY, SOFTMAX} else np.inf
        residuals = [model.residuals for model in self.models]
        scales = list(zip(self.at_scales, self.folds.scales, strict=True))
        tests = [Test.of(residuals, *each, self.run, self.folds.spare) for each in scales]
        return Residuals(
            tests,
            [[Test.of([own], *each, self.run, self.folds.spare) for each in scales] for own in residuals]
            if len(residuals) > 1
            else [tests],
            self.models[0].y[-1],
            self.picks.n_rows,
            self.set_information(),
            most,
            kinds == {NORMAL},
            [model.y[0] for model in self.models if model.loss == NORMAL and self.first_loss is None],
            self.folds.weights,
            self.neighbours,
        )

    def information(self, block: Encoded, which: np.ndarray) -> np.ndarray:
        return self.for_candidates().information(block, which)
