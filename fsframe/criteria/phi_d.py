"""Conditional information given all picks together (Lan's phi_D)."""

from typing import Annotated

import attrs
import numpy as np

from fsframe.criteria.base import Criterion
from fsframe.criteria.ranking import Leader, Ranking, rounded
from fsframe.information import Information
from fsframe.validation import Range

_RESTART = "restart: nothing gained given the picks, so conditioning begins anew"


@attrs.frozen
class PhiD(Criterion):
    """I(f;C|S), conditioned on all picks together, starting anew when nothing gains."""

    name = "phi_d"

    restart: Annotated[float, Range(0)] | None = 0.02

    def start(self, info: Information) -> Ranking:
        return _Conditioned(self, info)

    def set_size(self, n_picks: int) -> int:
        return n_picks


class _Conditioned(Ranking):
    def __init__(self, criterion: PhiD, info: Information) -> None:
        super().__init__(criterion, info)
        self.given: list[int] = []

    def leaders(self, candidates: np.ndarray, count: int) -> list[Leader]:
        info, restart, note = self.info, self.criterion.restart, None
        joint, known = info.joint(candidates, self.given), info.of_set(self.given)
        # A forced-in column is ranked alone, and later picks must stay conditioned on it.
        may_restart = self.given and restart is not None and not self.forcing
        if may_restart and rounded(joint.max() - known) <= rounded(restart * max(known, 0)):
            joint, known, note = info.relevance(candidates), 0.0, _RESTART
        leaders = self.top(candidates, joint - known, count)
        return [attrs.evolve(each, information=each.score + known, note=note) for each in leaders]

    def picked(self, leader: Leader) -> None:
        self.given = [*([] if leader.note == _RESTART else self.given), leader.column]
