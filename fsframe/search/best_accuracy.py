"""Lan's algorithm 1: the criterion orders the columns, and a model decides how many to keep."""

from typing import Annotated, Any, ClassVar, Literal

import attrs

from fsframe.components import registry
from fsframe.components.validation import Range
from fsframe.search.base import Search
from fsframe.search.cross_validation import cross_validation
from fsframe.search.walk import Walk

ROUNDING = 1e-12
OPTIMISTIC = (
    "The trace's accuracy column holds {}. It was used to choose the columns, so it is optimistic. "
    "fsframe.compare measures it on held-out rows."
)


@attrs.frozen
class BestAccuracy(Search):
    """Cross-validates each prefix of the criterion's order, and keeps the most accurate."""

    name: ClassVar[str] = "best_accuracy"

    evaluator: Any = attrs.field(default="svm", converter=registry.builder("evaluator"))  # type: ignore[misc]
    patience: Annotated[int, Range(1)] | None = 10
    rule: Literal["best", "one_se"] = "best"

    def run(self, walk: Walk) -> tuple[int, str]:
        most = min(walk.limit or walk.available, walk.available)
        least = max(walk.forced, 1)
        scored, best = least - 1, least
        with cross_validation(self.evaluator, walk) as folds:
            while True:
                # Every step up to `goal` is needed whatever it scores, so they can be scored side by side.
                goal = most if self.patience is None else min(most, best + self.patience)
                while len(walk.steps) < goal and walk.advance(reluctant=self.patience is None or not walk.steps):
                    pass
                sizes = range(scored + 1, len(walk.steps) + 1)
                if not sizes:
                    break
                for size, score in zip(sizes, folds.scores([walk.picks[:n] for n in sizes]), strict=True):
                    walk.steps[size - 1].accuracy, walk.steps[size - 1].accuracy_se = score
                scored, best = len(walk.steps), shortest_near_best(walk)
        walk.notes.append(OPTIMISTIC.format(folds.metric))
        why = why_stopped(walk, best, self.patience)
        if self.rule == "one_se":
            keep = shortest_near_best(walk, walk.steps[best - 1].accuracy_se or 0.0)
            return keep, f"kept the fewest columns within one standard error of the best accuracy; {why}"
        return best, f"kept the most accurate prefix; {why}"


def shortest_near_best(walk: Walk, margin: float = 0.0) -> int:
    """The length of the shortest prefix whose accuracy is within `margin` of the best."""
    scores: dict[int, float] = {}
    for size, step in enumerate(walk.steps, 1):
        if scores and size > walk.forced and walk.only_names_rows(step.column):  # its accuracy is a leak, not a gain
            break
        if step.accuracy is not None:
            scores[size] = step.accuracy
    least = max(scores.values()) - margin - ROUNDING
    return next(size for size, score in scores.items() if score >= least)


def why_stopped(walk: Walk, best: int, patience: int | None) -> str:
    if len(walk.steps) >= walk.available:
        return "every column was tried"
    if walk.limit is not None and len(walk.steps) >= walk.limit:
        return f"the limit of {walk.limit} was reached"
    if patience is not None and len(walk.steps) >= best + patience:
        return f"{patience} more did not improve on it"
    return "only passed-over columns were left"
