"""What a criterion is."""

from typing import ClassVar, Literal

import attrs
import numpy as np

from fsframe.base.errors import unknown
from fsframe.components.component import Component
from fsframe.criteria.folding import RunningFold, lazy_minimum
from fsframe.criteria.ranking import Ranking
from fsframe.estimators.base import Estimator
from fsframe.information.questions import Information
from fsframe.table import Column

Fold = Literal["sum", "mean", "min", "max"]


@attrs.frozen
class Criterion(Component):
    """Scores candidates, given the picks so far. Higher is better."""

    kind: ClassVar[str] = "criterion"
    starts_with_relevance: ClassVar[bool] = True
    takes_weights: ClassVar[bool] = True  # false for one that scores by the table itself, which weights do not reach

    @property
    def is_judged(self) -> bool:
        """Whether it fits the judge's models in any case, so that the trace gets each step's gain for nothing."""
        return False

    def score(self, info: Information, f: np.ndarray) -> np.ndarray:
        """A score for each column position in f."""
        raise NotImplementedError

    def start(self, info: Information) -> Ranking:
        """The state for one walk."""
        return Ranking(self, info)

    def set_size(self, n_picks: int) -> int:
        """The most picks that one question is conditioned on, for `check_size`."""
        return 0

    def check_size(self, estimator: Estimator, n_rows: int, n_picks: int, target: Column) -> None:
        """Raise InputError for a job past a limit, before any work."""
        estimator.cost(n_rows, self.set_size(n_picks), target)


@attrs.frozen
class PairCriterion(Criterion):
    """A criterion that folds one term per pick: combine(fold over s of term(f, s))."""

    fold: ClassVar[Fold] = "sum"

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        """Each candidate's term for the pick s. It must not depend on the other picks."""
        raise NotImplementedError

    def combine(self, info: Information, f: np.ndarray, folded: np.ndarray) -> np.ndarray:
        """The scores, from the folded terms."""
        return folded

    def set_size(self, n_picks: int) -> int:
        return min(n_picks, 1)

    def ceiling(self, info: Information, f: np.ndarray) -> np.ndarray:
        """For a minimum, a value that no term exceeds. The lower it is, the fewer terms are computed."""
        return np.full(len(f), np.inf)

    def start(self, info: Information) -> Ranking:
        if self.fold not in (folds := ("sum", "mean", "min", "max")):
            raise unknown(f"fold of the criterion {self.name}:", self.fold, folds)
        is_plain_minimum = self.fold == "min" and type(self).combine is PairCriterion.combine
        return lazy_minimum(self, info) if is_plain_minimum else RunningFold(self, info)
