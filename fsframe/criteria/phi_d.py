"""Conditional information given all picks together (Lan's phi_D)."""

from typing import Annotated, Literal

import attrs
import numpy as np

from fsframe.components.validation import Range
from fsframe.criteria.base import Criterion
from fsframe.criteria.ranking import Leader, Ranking
from fsframe.information.questions import Information
from fsframe.information.ties import rounded

_NOTHING_GAINED = 0.02  # of the information so far
_RESTART = "restart: nothing gained given the picks, so conditioning begins anew"


@attrs.frozen
class PhiD(Criterion):
    """I(f;C|S), conditioned on all picks together, starting anew when nothing gains."""

    name = "phi_d"

    restart: Annotated[float, Range(0)] | Literal["auto"] | None = "auto"

    def start(self, info: Information) -> Ranking:
        return _Conditioned(self, info)

    def set_size(self, n_picks: int) -> int:
        return n_picks


class _Conditioned(Ranking):
    """A leader's memo is the set that it was conditioned on."""

    def __init__(self, criterion: PhiD, info: Information) -> None:
        super().__init__(criterion, info)
        self.given: tuple[int, ...] = ()
        # A held-out loss does not fade as the set grows, so there is nothing to restart from.
        usual = None if "losses" in info.estimator.provides else _NOTHING_GAINED
        self.restart = usual if criterion.restart == "auto" else criterion.restart

    def leaders(self, candidates: np.ndarray, count: int) -> list[Leader]:
        leaders, restart = self._given(self.given, candidates, count), self.restart
        known = max(self.info.of_set(self.given), 0)
        if self.given and restart is not None and rounded(leaders[0].score) <= rounded(restart * known):
            return self._given((), candidates, count, note=_RESTART)
        return leaders

    def imposed(self, column: int) -> Leader:
        """It never restarts, since later picks must stay conditioned on all that is included."""
        return self._given(self.given, np.array([column]), 1)[0]

    def _given(self, given: tuple[int, ...], candidates: np.ndarray, count: int, **fields: str) -> list[Leader]:
        joint, known = self.info.joint(candidates, given), self.info.of_set(given)
        return [
            Leader(each.column, each.score, {"information": each.score + known, **fields}, given)
            for each in self.top(candidates, joint - known, count)
        ]

    def picked(self, leader: Leader) -> None:
        super().picked(leader)
        self.given = (*leader.memo, leader.column)
