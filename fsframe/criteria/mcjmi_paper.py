"""Maximum conditional and joint mutual information, as Mao, Cao, Ping and Li (2019) describe it."""

from typing import Annotated, Any, Literal

import attrs
import numpy as np

from fsframe.components.validation import Range
from fsframe.criteria.folding import lazy_minimum
from fsframe.criteria.joint import Jmim
from fsframe.criteria.ranking import Leader, Ranking
from fsframe.information.questions import Information
from fsframe.information.ties import rounded


@attrs.frozen
class McjmiPaper(Jmim):
    """The paper's MCJMI: among the candidates nearly best under JMIM, the one with the largest increment."""

    name = "mcjmi_paper"

    max_similar: Annotated[int, Range(1)] | None = 5
    tolerance: Annotated[float, Range(0)] | None = 0.1
    increment: Literal["sum", "joint"] = "sum"

    def start(self, info: Information) -> Ranking:
        return _SimilaritySet(self, info)

    def set_size(self, n_picks: int) -> int:
        return n_picks if self.increment == "joint" else super().set_size(n_picks)


def similarity_set(by_jmim: list[Leader], most: int | None, tolerance: float | None) -> list[Leader]:
    """The first `most` leaders, less those that are more than `tolerance` of the best score behind it."""
    if tolerance is None or tolerance == np.inf:
        return by_jmim[:most]
    floor = by_jmim[0].score - tolerance * abs(by_jmim[0].score)
    return [each for each in by_jmim[:most] if rounded(each.score) >= rounded(floor)]


class _SimilaritySet(Ranking):
    def __init__(self, criterion: Any, info: Information) -> None:
        super().__init__(criterion, info)
        self.jmim = lazy_minimum(criterion, info)

    def picked(self, leader: Leader) -> None:
        super().picked(leader)
        self.jmim.picked(leader)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        most = self.criterion.max_similar
        by_jmim = self.jmim.rank(candidates, max(count, most or len(candidates)))
        similar = similarity_set(by_jmim, most, self.criterion.tolerance)
        fields = {"similar": tuple(self.info.names[each.column] for each in similar)}
        chosen = [attrs.evolve(each, fields=fields) for each in self._by_increment(similar)]
        return [*chosen, *by_jmim[len(similar) :]][:count]

    def _by_increment(self, similar: list[Leader]) -> list[Leader]:
        if len(similar) < 2:
            return similar
        info, f = self.info, np.array([each.column for each in similar])
        if self.criterion.increment == "joint":
            increments = info.joint(f, info.picks)
        else:
            increments = np.sum([info.conditional(f, s) for s in info.picks], axis=0)
        return [similar[i] for i in np.lexsort((f, -rounded(info.relevance(f)), -rounded(increments)))]
