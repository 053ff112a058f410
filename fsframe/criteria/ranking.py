"""A criterion's state for one walk."""

from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.information.coverage import Coverage
from fsframe.information.questions import Information
from fsframe.information.ties import best


@attrs.frozen
class Leader:
    """A candidate at the head of a ranking.

    `fields` go into its step of the trace. `memo` is plain data that the ranking wants back if it is picked.
    """

    column: int
    score: float
    fields: dict[str, Any] = attrs.field(factory=dict, hash=False)
    memo: Any = None


class Ranking:
    """Ranks by `criterion.score`. Candidates come in tie order: larger relevance, then lower position.

    Its picks only ever grow. A walk that restarts makes a new ranking.
    """

    def __init__(self, criterion: Any, info: Information) -> None:
        self.criterion, self.info = criterion, info

    def leaders(self, candidates: np.ndarray, count: int) -> list[Leader]:
        """The best `count` candidates, best first."""
        if not self.info.picks and self.criterion.starts_with_relevance:
            return self.top(candidates, self.info.relevance(candidates), count)
        return self.rank(candidates, count)

    def alternatives(self, candidates: np.ndarray, count: int) -> list[Leader]:
        """The leaders for a search that chooses among several by itself."""
        return self.leaders(candidates, count)

    def imposed(self, column: int) -> Leader:
        """The leader for a column that is taken whatever it scores, as those of `include` are."""
        return self.leaders(np.array([column]), 1)[0]

    def rank(self, candidates: np.ndarray, count: int) -> list[Leader]:
        """The leaders by the criterion's own formula."""
        return self.top(candidates, self.criterion.score(self.info, candidates), count)

    def picked(self, leader: Leader) -> None:
        """Add a pick to `info.picks`."""
        self.info = self.info.given([*self.info.picks, leader.column])

    def tested(self) -> Coverage | None:
        """Which sets of columns it has looked at for interactions, if any."""
        return None

    def top(self, candidates: np.ndarray, scores: Any, count: int) -> list[Leader]:
        """The leaders under these scores, with ties broken by the usual rule."""
        scores = self.checked(scores, candidates)
        return [Leader(int(candidates[i]), float(scores[i])) for i in best(scores, count)]

    def checked(self, scores: Any, candidates: np.ndarray) -> np.ndarray:
        scores = np.asarray(scores, np.float64)
        if scores.shape != candidates.shape or np.isnan(scores).any():
            raise InputError(f"The criterion {self.criterion.name!r} must give each candidate one score, never NaN.")
        return scores
