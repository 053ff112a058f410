"""Maximum conditional and joint mutual information (Mao, Cao, Ping and Li 2019)."""

from typing import Annotated, Literal

import attrs
import numpy as np

from fsframe.criteria.joint import Jmim
from fsframe.criteria.ranking import Leader, Ranking, best, lazy_minimum, rounded
from fsframe.information import Information
from fsframe.validation import Range


@attrs.frozen
class Mcjmi(Jmim):
    """Among the candidates nearly best under JMIM, the one that adds the most information."""

    name = "mcjmi"

    max_similar: Annotated[int, Range(1)] | None = 5
    tolerance: Annotated[float, Range(0)] | None = 0.1
    increment: Literal["sum", "joint"] = "sum"

    def gain(self, info: Information, f: np.ndarray) -> np.ndarray:
        if self.increment == "joint":
            return info.joint(f, info.picks)
        return np.sum([info.conditional(f, s) for s in info.picks], axis=0)

    def start(self, info: Information) -> Ranking:
        return _SimilaritySet(self, info)

    def set_size(self, n_picks: int) -> int:
        return n_picks if self.increment == "joint" else 1


class _SimilaritySet(Ranking):
    def __init__(self, criterion: Mcjmi, info: Information) -> None:
        super().__init__(criterion, info)
        self.jmim = lazy_minimum(criterion, info)

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        settings = self.criterion
        most = settings.max_similar or len(candidates)
        by_jmim = self.jmim.rank(candidates, max(count, most))
        top = by_jmim[0].score
        floor = -np.inf if settings.tolerance in (None, np.inf) else top - settings.tolerance * abs(top)
        similar = {each.column: each for each in by_jmim[:most] if rounded(each.score) >= rounded(floor)}
        members = candidates[np.isin(candidates, list(similar))]  # back in tie order
        if len(members) > 1:
            members = members[best(settings.gain(self.info, members), len(members))]
        chosen = [attrs.evolve(similar[j], similar=tuple(similar)) for j in members[:count].tolist()]
        return [*chosen, *by_jmim[len(similar) :]][:count]
