"""Forward selection by a model that only has to try the criterion's best few candidates."""

from typing import Annotated, Any, ClassVar, Literal

import attrs

from fsframe.components import registry
from fsframe.components.validation import Range
from fsframe.search.base import Search
from fsframe.search.best_accuracy import OPTIMISTIC, ROUNDING, shortest_near_best, why_stopped
from fsframe.search.cross_validation import CrossValidation, cross_validation
from fsframe.search.walk import Walk


@attrs.frozen
class Shortlist(Search):
    """At each step, a model chooses among the criterion's best few candidates."""

    name: ClassVar[str] = "shortlist"

    evaluator: Any = attrs.field(default="svm", converter=registry.builder("evaluator"))  # type: ignore[misc]
    size: Annotated[int, Range(1)] | Literal["auto"] = "auto"
    patience: Annotated[int, Range(1)] | None = 5

    def run(self, walk: Walk) -> tuple[int, str]:
        with cross_validation(self.evaluator, walk) as folds:
            if walk.steps:
                walk.steps[-1].accuracy, walk.steps[-1].accuracy_se = folds.scores([walk.picks])[0]
            while not self._has_enough(walk) and self._extend(walk, folds):
                pass
        walk.notes.append(OPTIMISTIC.format(folds.metric))
        if walk.limit is not None:
            return len(walk.steps), why_stopped(walk, len(walk.steps), None)
        best = shortest_near_best(walk)
        return best, f"kept the most accurate prefix; {why_stopped(walk, best, self.patience)}"

    def _has_enough(self, walk: Walk) -> bool:
        if walk.limit is not None:
            return len(walk.steps) >= walk.limit
        if self.patience is None or not walk.steps:
            return False
        return len(walk.steps) >= shortest_near_best(walk) + self.patience

    def _extend(self, walk: Walk, folds: CrossValidation) -> bool:
        # A twelfth of the columns needs under a tenth of the fits of trying them all.
        size = min(max(walk.available // 12, 8), 64) if self.size == "auto" else self.size
        if leaders := walk.leaders(size):
            scores = folds.scores([[*walk.picks, leader.column] for leader in leaders])
            least = max(mean for mean, _ in scores) - ROUNDING  # among equals, the criterion decides
            leader, score = next(pair for pair in zip(leaders, scores, strict=True) if pair[1][0] >= least)
            walk.take(leader)
        elif (walk.limit is not None or not walk.steps) and walk.advance(reluctant=True):
            score = folds.scores([walk.picks])[0]
        else:
            return False
        walk.steps[-1].accuracy, walk.steps[-1].accuracy_se = score
        return True
