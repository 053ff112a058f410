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
    """A lazy minimum for estimators whose calls cost more than their answers.

    The candidates with the highest bounds are laid side by side and kept up to date, in one call a step. When the
    leaders fall to the others' bounds, that field is drawn anew. While too many could still lead, all take in one
    more pick. The sizes change only the speed.
    """

    def __init__(self, criterion: Any, info: Information) -> None:
        super().__init__(criterion, info)
        self.folded = np.array(criterion.ceiling(info, np.arange(len(self.folded))), np.float64)
        self.field: np.ndarray | None = None
        self.n_rivals = int(np.isinf(self.folded).sum())  # whose bounds reached the last score

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        if not (picks := self.info.picks):
            return super().rank(candidates, count)
        to_beat: Any = None
        while True:
            if self.field is not None:
                updated = candidates[is_in := self.field.take(candidates)]
                leaders = super().rank(updated, count) if len(updated) >= count else []
                to_beat = rounded(leaders[-1].score) if leaders else -np.inf
                if to_beat > rounded(self.folded.take(candidates[~is_in]).max(initial=-np.inf)):
                    return leaders
            bounds = rounded(self.folded[candidates])
            n_rivals = self.n_rivals if to_beat is None else int(np.count_nonzero(bounds >= to_beat))
            if (size := max(4 * (n_rivals + count), self.info.estimator.lanes)) <= len(candidates) // 4:
                self._draw_field(bounds, candidates, size)
                continue
            self.field = None
            self.info.answers.focus(None)
            seen = self.seen[candidates]
            if (index := seen.min()) >= len(picks) - 1:
                leaders = super().rank(candidates, count)
                self.n_rivals = int(np.count_nonzero(bounds >= rounded(leaders[-1].score)))
                return leaders
            behind = candidates[seen == index]
            self.folded[behind] = np.minimum(self.folded[behind], self.term(behind, picks[index]))
            self.seen[behind] += 1

    def _draw_field(self, bounds: np.ndarray, candidates: np.ndarray, size: int) -> None:
        self.field = np.zeros(len(self.folded), bool)
        self.field[candidates[np.argpartition(bounds, -size)[-size:]]] = True
        self.info.answers.focus(np.flatnonzero(self.field))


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
