"""Two models of one target, fitted in every fold: a linear one, and the same with boosted trees."""

import attrs
import numpy as np

from fsframe.estimators.predictive import linear, losses, trees
from fsframe.estimators.predictive.encoding import encode
from fsframe.estimators.predictive.encoding_kernels import CLIP
from fsframe.estimators.predictive.folds import Folds
from fsframe.estimators.predictive.losses import BINARY, NORMAL, POISSON, SOFTMAX, Training
from fsframe.estimators.predictive.picks import Picks
from fsframe.estimators.predictive.vectors import blank, filled
from fsframe.stores.base import Run
from fsframe.table import Column
from fsframe.table.targets import Survival, breslow

Array = np.ndarray
MOST_OUTPUTS = 32  # further classes share these, which bounds time and memory
_LEAST_SIGNAL = 0.25  # a pick's effect is taken to have at least this share of its noise, since later picks may bare it
_LEAST_HAZARD = 1e-7  # stands for none, before the first event
_NOT_YET = np.empty(0)


@attrs.frozen(eq=False)
class Fit:
    """One fold's models, the linear one first. While no tree has grown, it stands for both.

    For survival, `eta` includes `baselines`: the log of the baseline hazard summed up to each row's time.
    That makes Cox's model a Poisson one.
    """

    eta: Array  # [model, output, row]
    coefficients: Array  # [model, output, coefficient]
    baselines: Array  # [model, row]


@attrs.frozen(eq=False)
class Model:
    """`losses` and `residuals` are held out: each row's come from the fold that did not learn from it."""

    folds: Folds
    loss: int
    y: Array
    times: Array | None  # for survival, as dense ranks
    fits: list[Fit]
    penalties: Array = attrs.Factory(lambda: np.ones(1))
    n_basis: int = 1
    losses: Array = _NOT_YET  # the mean of both models
    residuals: Array = _NOT_YET  # [model, output, row]
    curvatures: Array = _NOT_YET  # of the linear model: [output, row]

    @classmethod
    def of(cls, target: Column, folds: Folds, run: Run) -> "Model":
        """With no picks: each fold's class shares, its mean, or its baseline hazard."""
        n, times = len(folds.order), None
        z, codes = encode(target.as_table(), folds.order, 2).dense(0, n)
        if isinstance(target, Survival):
            loss, y, times = POISSON, filled(target.events[None, folds.order]), target.codes()[folds.order]
        elif not target.categorical:
            loss, y = NORMAL, z[None]
        elif (count := min(int(codes.max()) + 1, MOST_OUTPUTS)) <= 2:
            loss, y = BINARY, filled(codes[None])
        else:  # rarest first, so that making the residuals orthogonal leaves a rare class's own alone
            loss, y = SOFTMAX, filled(codes % count == np.arange(count)[::-1, None])
        eta = blank(1, len(y), n)
        if loss in (BINARY, SOFTMAX):
            shares = (np.einsum("ki,i", y, folds.weights, dtype=np.float64) + 0.5) / (folds.weights.sum() + 1)
            eta[0, :, :n] = np.log(shares / (1 - shares) if loss == BINARY else shares)[:, None]
        first = Fit(eta, np.zeros((1, len(y), 1)), blank(1, 0 if times is None else n))
        return cls(folds, loss, y, times, [first] * len(folds)).refitted(Picks.none(n), run)

    def refitted(self, picks: Picks, run: Run) -> "Model":
        """With the newest pick."""
        at, new = self.n_basis, np.empty(0)
        if len(picks.basis) > at:
            line = picks.basis[-1]
            sums = linear.sums_along(line, self.residuals[0], self.curvatures)
            # A rare flag has a large z, and must not get a wider prior for that.
            new = np.array([max(_penalty(*sums), 1.0, (max(line.max(), -line.min()) / CLIP) ** 2)])
        elif len(picks.basis) + sum(picks.n_levels) > len(self.penalties):
            n, codes = picks.n_rows, picks.levels[-1] - sum(picks.n_levels[:-1])
            terms = self.residuals[0], self.residuals[0] ** 2, self.curvatures
            sums = np.array([[np.bincount(codes, output[:n]) for output in each] for each in terms])
            at, new = len(self.penalties), np.full(picks.n_levels[-1], max(_penalty(*sums), 1.0))
        penalties = np.concatenate([self.penalties[:at], new, self.penalties[at:]])
        design = linear.Design(picks.basis, picks.levels, penalties)
        seconds = 1e-9 * self.y.size * len(self.folds) * (10 + len(picks.codes))
        fits = run(self._refit, [(fold, picks, design, at) for fold in range(len(self.folds))], seconds)
        return Model(
            self.folds, self.loss, self.y, self.times, fits, penalties, len(picks.basis), *self._held_out(fits, run)
        )

    def _refit(self, fold: int, picks: Picks, design: linear.Design, at: int) -> Fit:
        """The new coefficients go in at `at`."""
        old, (start, stop) = self.fits[fold], self.folds.starts[fold : fold + 2]
        rows = Training(self.loss, self.y, self.folds.training_weights[fold], start, stop, *blank(2, *self.y.shape))
        (n_models, k, size), width = old.coefficients.shape, len(design.penalties)
        eta, coefficients, baselines = blank(2, *self.y.shape), np.zeros((2, k, width)), old.baselines[[0, -1]]
        eta[:n_models] = old.eta
        coefficients[:n_models, :, :at] = old.coefficients[..., :at]
        coefficients[:n_models, :, at + width - size :] = old.coefficients[..., at:]
        work, change = np.empty((linear.WORK_LINES, k, width)), blank(*self.y.shape)
        for model in range(n_models):
            for _ in range(1 if self.times is None else 2):
                if self.times is not None:
                    self._renew_baseline(eta[model, 0], baselines[model], rows.weights)
                linear.fit(rows, design, coefficients[model], eta[model], work, change)
        if n_models == 1:
            eta[1], coefficients[1], baselines[1] = eta[0], coefficients[0], baselines[0]
        if len(picks.codes) and trees.add_trees(
            rows, picks.cells, self.folds.samples[fold], *self.folds.for_trees, eta[1]
        ):
            n_models = 2
        return Fit(eta[:n_models], coefficients[:n_models], baselines[:n_models])

    def _renew_baseline(self, eta: Array, baseline: Array, weights: Array) -> Array:
        """Breslow's, in place. Returns each row's log hazard at its own time."""
        assert self.times is not None
        n = len(self.times)
        risk = np.clip((eta - baseline)[:n], -20, 20, dtype=np.float64)
        hazard, total = breslow(self.times, (self.y[0] * weights)[:n], np.exp(risk) * weights[:n])
        baseline[:n] = np.log(total + _LEAST_HAZARD)
        eta[:n] = risk + baseline[:n]
        return risk + np.log(hazard + _LEAST_HAZARD**2)

    def _held_out(self, fits: list[Fit], run: Run) -> tuple[Array, Array, Array]:
        """The `losses`, `residuals` and `curvatures`."""
        residuals = blank(max(len(fit.eta) for fit in fits), *self.y.shape)
        calls = [(fits, model, own) for model, own in enumerate(residuals)]
        (total, curvatures), *boosted = run(self._of_one_model, calls, 4e-9 * residuals.size)
        for own, _ in boosted:
            total += own
            total /= 2
        return total, residuals, curvatures

    def _of_one_model(self, fits: list[Fit], model: int, residuals: Array) -> tuple[Array, Array]:
        """Writes its residuals. Returns each row's loss, and for the linear model the curvatures."""
        n, starts, (eta, mean) = len(self.folds.order), self.folds.starts, (blank(*self.y.shape) for _ in range(2))
        for fit, start, stop in zip(fits, starts, starts[1:], strict=False):
            own = fit.eta[-model]
            if self.times is not None:  # each fold has a baseline of its own, so only its risks' differences count
                own = own - fit.baselines[-model]
                own -= own[:, :n].mean(axis=1, keepdims=True)
            eta[:, start:stop] = own[:, start:stop]
        rows = Training(self.loss, self.y, self.folds.weights, 0, 0, mean, residuals)
        log_hazard = None if self.times is None else self._renew_baseline(eta[0], blank(n), rows.weights)
        losses.update(rows, eta)
        found = losses.of_rows(rows, n) if log_hazard is None else mean[0, :n] - self.y[0, :n] * log_hazard
        if not model:
            losses.write_curvatures(rows, eta)
        return found.astype(np.float64, copy=False), eta


def _penalty(gradients: Array, squares: Array, curvatures: Array) -> float:
    """The inverse variance of a new pick's effects, by the method of moments. Each array has a sum for each effect.

    An effect with variance t has a squared gradient of about `squares` + t `curvatures`^2.
    """
    noise = (squares / (curvatures + 1e-9)).sum()
    signal = (gradients**2 / (curvatures + 1e-9)).sum() - noise
    return float(curvatures.sum() / max(signal, _LEAST_SIGNAL * noise, 1e-9))
