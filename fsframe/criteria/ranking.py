"""A criterion's state for one fit: ties, running sums and lazy minima, written once for all criteria."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from fsframe.errors import InputError
from fsframe.table.scaling import min_ranks

if TYPE_CHECKING:
    from fsframe.information import Information


@attrs.frozen
class Leader:
    """A candidate at the head of a ranking, with what the trace should say of it."""

    column: int
    score: float
    similar: tuple[int, ...] | None = None
    information: float | None = None
    note: str | None = None


def rounded(scores: Any) -> np.ndarray:
    """Scores on a grid of 2**-32, so that those that differ only by rounding are equal."""
    return np.rint(scores * 2.0**32)


def _falling_order(keys: np.ndarray) -> np.ndarray:
    """Among equals the earlier wins. On many keys, two plain sorts are quicker than one stable one."""
    if (n := len(keys)) < 2000:
        return np.argsort(-keys, kind="stable")
    return np.sort(min_ranks(-keys[None])[0][0] * np.int64(n) + np.arange(n)) % n


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` highest scores are, best first. Among equals the earlier wins."""
    keys = rounded(scores)
    if count == 1:
        return keys.argmax(axis=0, keepdims=True)
    ahead = np.arange(len(keys))
    if count < len(keys):
        ahead = np.flatnonzero(keys >= np.partition(keys, -count)[-count])
    return ahead[_falling_order(keys[ahead])[:count]]


class Ranking:
    """Ranks by `criterion.score`. Candidates come in tie order: larger relevance, then lower position."""

    forcing = False  # true while the columns of `include` are taken

    def __init__(self, criterion: Any, info: "Information") -> None:
        self.criterion, self.info = criterion, info

    def leaders(self, candidates: np.ndarray, count: int) -> list[Leader]:
        """The best `count` candidates, best first."""
        if not self.info.picks and self.criterion.starts_with_relevance:
            return self.top(candidates, self.info.relevance(candidates), count)
        return self.rank(candidates, count)

    def alternatives(self, candidates: np.ndarray, count: int) -> list[Leader]:
        """The leaders for a search that chooses among several by itself."""
        return self.leaders(candidates, count)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        return self.top(candidates, self.criterion.score(self.info, candidates), count)

    def picked(self, leader: Leader) -> None:
        """Told of each pick, once it is in `info.picks`."""

    def top(self, candidates: np.ndarray, scores: Any, count: int) -> list[Leader]:
        scores = self.checked(scores, candidates)
        return [Leader(int(candidates[i]), float(scores[i])) for i in best(scores, count)]

    def checked(self, scores: Any, candidates: np.ndarray) -> np.ndarray:
        scores = np.asarray(scores, np.float64)
        if scores.shape != candidates.shape or np.isnan(scores).any():
            raise InputError(f"The criterion {self.criterion.name!r} must give each candidate one score, never NaN.")
        return scores

    def term(self, candidates: np.ndarray, pick: int) -> np.ndarray:
        return self.checked(self.criterion.term(self.info, candidates, pick), candidates)


class RunningFold(Ranking):
    """Each step folds in only the newest pick's terms."""

    def __init__(self, criterion: Any, info: "Information") -> None:
        super().__init__(criterion, info)
        self.fold: Any
        self.fold, start = {"min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}.get(
            criterion.fold, (np.add, 0.0)
        )
        self.folded = np.full(len(info.store.names), start)
        self.seen = np.zeros(len(info.store.names), np.intp)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        picks, seen = self.info.picks, self.seen[candidates]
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

    def __init__(self, criterion: Any, info: "Information") -> None:
        super().__init__(criterion, info)
        self.ceiling = rounded(criterion.ceiling(info, np.arange(len(self.folded))))
        self.in_order = np.sort(self.ceiling)[::-1]
        self._keep_up(info.estimator.lanes)

    def _keep_up(self, size: int) -> None:
        self.size, self.bar = size, self.in_order[size] if 4 * size <= len(self.in_order) else np.inf
        self.is_above = self.ceiling > self.bar
        self.info.scorer.focus(np.flatnonzero(self.is_above) if self.is_above.any() else None)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        while self.bar < np.inf:
            kept_up = candidates[self.is_above.take(candidates)]
            leaders = super().rank(kept_up, count) if len(kept_up) >= count else []
            if leaders and rounded(leaders[-1].score) > self.bar:
                return leaders
            self._keep_up(4 * self.size)
        return super().rank(candidates, count)


def lazy_minimum(criterion: Any, info: "Information") -> Ranking:
    return (BatchedMinimum if info.estimator.lanes >= 64 else LazyMinimum)(criterion, info)


class LazyMinimum(Ranking):
    """A running minimum only falls, so a candidate is left alone once it cannot reach the leaders."""

    def __init__(self, criterion: Any, info: "Information") -> None:
        super().__init__(criterion, info)
        self.bound = np.array(criterion.ceiling(info, np.arange(len(info.store.names))), np.float64)
        self.seen: dict[int, np.ndarray] = {}
        self.n_seen = np.zeros(len(info.store.names), np.intp)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        info = self.info
        # The weakest pick lowers most bounds the furthest, so it goes first.
        picks = sorted(info.picks, key=info.relevance)  # type: ignore[arg-type]
        for pick in picks:
            if pick not in self.seen:
                self.seen[pick] = np.zeros(len(self.bound), bool)
        # A batch should outweigh the cost of the calls that it takes.
        worth_a_call = info.store.call_seconds / info.scorer.seconds(1)
        size = max(count, 2 * info.store.threads, int(8 * worth_a_call), info.estimator.lanes)
        places = np.arange(len(candidates))
        while True:
            settled = self.n_seen[candidates[places]] == len(picks)
            leading = places[settled]
            leading = leading[best(self.bound[candidates[leading]], count)] if len(leading) else leading
            bar: Any = -np.inf
            last = len(candidates)
            if len(leading) == count:
                bar, last = rounded(self.bound[candidates[leading[-1]]]), leading[-1]
            contenders = self._above(candidates, places[~settled], bar, last)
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
                    batch = self._above(candidates, batch, bar, last)
            size *= 4

    def _above(self, candidates: np.ndarray, places: np.ndarray, bar: Any, last: int) -> np.ndarray:
        """The places whose bound still beats the last leader's score, or ties with it from an earlier place."""
        bounds = rounded(self.bound[candidates[places]])
        return places[(bounds > bar) | ((bounds == bar) & (places < last))]
