"""Maximum conditional and joint mutual information (Mao, Cao, Ping and Li 2019)."""

import itertools
from typing import Annotated, Literal

import attrs
import numpy as np

from fsframe.components.validation import Range
from fsframe.criteria.folding import lazy_minimum
from fsframe.criteria.joint import Jmim
from fsframe.criteria.ranking import Leader, Ranking
from fsframe.information.questions import Information
from fsframe.information.ties import best, rounded
from fsframe.information.yardstick import yardstick

_FEW = 5


@attrs.frozen
class Mcjmi(Jmim):
    """Among the candidates nearly best under JMIM, the one that adds the most information."""

    name = "mcjmi"

    max_similar: Annotated[int, Range(1)] | None = 25
    tolerance: Annotated[float, Range(0)] | None = None
    increment: Literal["separation", "sum", "joint"] = "separation"

    def ordered(self, info: Information, similar: list[Leader]) -> list[Leader]:
        """The similarity set by increment, largest first."""
        if len(similar) < 2:
            return similar
        f = np.array([each.column for each in similar])
        if self.increment == "separation":
            gains = yardstick(info).sure_gain(f, info.picks)
            return [similar[i] for i in best(gains, len(f))] if gains.any() else _without_sure_gain(info, similar)
        if self.increment == "joint":
            gains = info.joint(f, info.picks)
        else:
            gains = np.sum([info.conditional(f, s) for s in info.picks], axis=0)
        return [similar[i] for i in np.lexsort((f, -rounded(info.relevance(f)), -rounded(gains)))]

    def start(self, info: Information) -> Ranking:
        return _SimilaritySet(self, info)

    def set_size(self, n_picks: int) -> int:
        return n_picks if self.increment == "joint" else super().set_size(n_picks)


class _SimilaritySet(Ranking):
    def __init__(self, criterion: Mcjmi, info: Information) -> None:
        super().__init__(criterion, info)
        self.jmim = lazy_minimum(criterion, info)
        self.is_guided = criterion.increment == "separation" and criterion.max_similar != 1

    def leaders(self, candidates: np.ndarray, count: int) -> list[Leader]:
        if self.info.picks or not self.is_guided:
            return super().leaders(candidates, count)
        # The largest relevance goes first, unless it is within an estimate's noise and a rival's is not.
        ahead = super().leaders(candidates, max(count, self.criterion.max_similar or len(candidates)))
        return _first(_seeming_real(self.info, ahead), ahead)[:count]

    def alternatives(self, candidates: np.ndarray, count: int) -> list[Leader]:
        """Separation judges a column much as a model does, at a fraction of the cost, so it looks further."""
        if not (self.is_guided and self.info.picks and self.criterion.max_similar):
            return self.leaders(candidates, count)
        wider = attrs.evolve(self.criterion, max_similar=max(self.criterion.max_similar, 12 * count))
        return self._ranked(wider, candidates, count)

    def picked(self, leader: Leader) -> None:
        super().picked(leader)
        self.jmim.picked(leader)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        return self._ranked(self.criterion, candidates, count)

    def _ranked(self, settings: Mcjmi, candidates: np.ndarray, count: int) -> list[Leader]:
        if self.is_guided:  # ordering noise exactly would take most of the time, and gain nothing
            is_worth = yardstick(self.info).worth_estimating(candidates, self.info.picks)
            is_worth[: max(count, _FEW)] = True
            candidates = candidates[is_worth]
        most = settings.max_similar or len(candidates)
        by_jmim = self.jmim.rank(candidates, max(count, most))
        similar = _within(by_jmim[:most], settings.tolerance)
        members = tuple(self.info.names[each.column] for each in similar)
        chosen = [
            attrs.evolve(each, fields={"similar": members}) for each in settings.ordered(self.info, similar)[:count]
        ]
        return [*chosen, *by_jmim[len(similar) :]][:count]


def _within(leaders: list[Leader], tolerance: float | None) -> list[Leader]:
    if tolerance is None or tolerance == np.inf:
        return leaders
    floor = leaders[0].score - tolerance * abs(leaders[0].score)
    return [each for each in leaders if rounded(each.score) >= rounded(floor)]


def _without_sure_gain(info: Information, similar: list[Leader]) -> list[Leader]:
    """The sample shows no gain, so the summed increment on all rows decides among the closest few."""
    closest = _within((_seeming_real(info, similar) or similar)[:_FEW], 0.1)
    return _first(Mcjmi(increment="sum").ordered(info, closest), similar)


def _seeming_real(info: Information, leaders: list[Leader]) -> list[Leader]:
    is_real = yardstick(info).seems_real(np.array([each.column for each in leaders]))
    return list(itertools.compress(leaders, is_real))


def _first(chosen: list[Leader], leaders: list[Leader]) -> list[Leader]:
    return list(dict.fromkeys([*chosen, *leaders]))
