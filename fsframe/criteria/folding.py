"""Running sums and lazy minima of a pair criterion's terms, written once for all criteria."""

from typing import Any

import numpy as np

from fsframe.criteria.ranking import Leader, Ranking
from fsframe.information.questions import Information
from fsframe.information.ties import best, rounded


class _Terms(Ranking):
    def term(self, candidates: np.ndarray, pick: int) -> np.ndarray:
        return self.checked(self.criterion.term(self.info, candidates, pick), candidates)


class RunningFold(_Terms):
    """Each step folds in only the newest pick's terms."""

    def __init__(self, criterion: Any, info: Information) -> None:
        super().__init__(criterion, info)
        self.fold: Any
        self.fold, start = {"min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}.get(
            criterion.fold, (np.add, 0.0)
        )
        self.folded = np.full(len(info.names), start)
        self.seen = np.zeros(len(info.names), np.intp)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        picks, seen = self.info.picks, self.seen[candidates]
        if not picks:  # a fold over no terms is zero
            return self.top(candidates, self.criterion.combine(self.info, candidates, np.zeros(len(seen))), count)
        newest = seen.max()
        for index in range(seen.min(), len(picks)):
            behind = candidates if index >= newest else candidates[seen <= index]
            self.folded[behind] = self.fold(self.folded[behind], self.term(behind, picks[index]))
        self.seen[candidates] = len(picks)
        folded = self.folded[candidates] / (len(picks) if self.criterion.fold == "mean" else 1)
        return self.top(candidates, self.criterion.combine(self.info, candidates, folded), count)


class BatchedMinimum(RunningFold):
    """A lazy minimum for estimators whose calls cost more than their answers. It keeps all candidates above some
    ceiling up to date, in one call a step, and lowers that ceiling when the leaders fall to it."""

    def __init__(self, criterion: Any, info: Information) -> None:
        super().__init__(criterion, info)
        self.ceiling = rounded(criterion.ceiling(info, np.arange(len(self.folded))))
        self.in_order = np.sort(self.ceiling)[::-1]
        self._update_top(info.estimator.lanes)

    def _update_top(self, size: int) -> None:
        self.size, self.cutoff = size, self.in_order[size] if 4 * size <= len(self.in_order) else np.inf
        self.is_above = self.ceiling > self.cutoff
        self.info.answers.focus(np.flatnonzero(self.is_above) if self.is_above.any() else None)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        while self.info.picks and self.cutoff < np.inf:
            updated = candidates[self.is_above.take(candidates)]
            leaders = super().rank(updated, count) if len(updated) >= count else []
            if leaders and rounded(leaders[-1].score) > self.cutoff:
                return leaders
            self._update_top(4 * self.size)
        return super().rank(candidates, count)


def lazy_minimum(criterion: Any, info: Information) -> Ranking:
    return (BatchedMinimum if info.estimator.lanes >= 64 else LazyMinimum)(criterion, info)


class LazyMinimum(_Terms):
    """A running minimum only falls, so a candidate is left alone once it cannot reach the leaders."""

    def __init__(self, criterion: Any, info: Information) -> None:
        super().__init__(criterion, info)
        self.bound = np.array(criterion.ceiling(info, np.arange(len(info.names))), np.float64)
        self.seen: dict[int, np.ndarray] = {}
        self.n_seen = np.zeros(len(info.names), np.intp)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        info = self.info
        if not info.picks:
            return self.top(candidates, np.zeros(len(candidates)), count)
        # The weakest pick lowers most bounds the furthest, so it goes first.
        picks = sorted(info.picks, key=info.relevance)  # type: ignore[arg-type]
        for pick in picks:
            if pick not in self.seen:
                self.seen[pick] = np.zeros(len(self.bound), bool)
        size = max(count, info.answers.least_batch())
        places = np.arange(len(candidates))
        while True:
            settled = self.n_seen[candidates[places]] == len(picks)
            leading = places[settled]
            leading = leading[best(self.bound[candidates[leading]], count)] if len(leading) else leading
            to_beat: Any = -np.inf
            last = len(candidates)
            if len(leading) == count:
                to_beat, last = rounded(self.bound[candidates[leading[-1]]]), leading[-1]
            contenders = self._above(candidates, places[~settled], to_beat, last)
            if not len(contenders):
                return [Leader(int(j), float(self.bound[j])) for j in candidates[leading]]
            places = np.sort(np.concatenate([leading, contenders]))
            batch = (
                contenders if size >= len(contenders) else contenders[best(self.bound[candidates[contenders]], size)]
            )
            for pick in picks:
                behind = candidates[batch]
                behind = behind[~self.seen[pick][behind]]
                if len(behind):
                    self.bound[behind] = np.minimum(self.bound[behind], self.term(behind, pick))
                    self.seen[pick][behind] = True
                    self.n_seen[behind] += 1
                    batch = self._above(candidates, batch, to_beat, last)
            size *= 4

    def _above(self, candidates: np.ndarray, places: np.ndarray, to_beat: Any, last: int) -> np.ndarray:
        """The places whose bound still beats the last leader's score, or ties with it from an earlier place."""
        bounds = rounded(self.bound[candidates[places]])
        return places[(bounds > to_beat) | ((bounds == to_beat) & (places < last))]
