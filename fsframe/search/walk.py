"""A greedy walk through the columns, which a search drives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fsframe.criteria.ranking import Leader, best
from fsframe.information import Information
from fsframe.search.screen import Screen
from fsframe.table import Table
from fsframe.trace import Step

if TYPE_CHECKING:
    from fsframe.settings import Settings


class Walk:
    """The picks so far and the way to the next one. It owns ties, forced-in columns and passing over.

    `limit` is the count asked for, or None for "auto". `available` counts the columns that could be picked,
    and `forced` the first steps, which came from `include`. Lines added to `notes` reach the user.
    """

    def __init__(
        self,
        info: Information,
        settings: "Settings",
        limit: int | None,
        allowed: np.ndarray,
        groups: Any,
        bar: Any,
    ) -> None:
        self.info, self.limit, self.whole_groups, self._bar = info, limit, groups, bar
        self.groups = groups if groups is None or info.rows is None else groups[info.rows]
        self.target, self.picks, self.threads = info.target, info.picks, info.store.local_threads
        self.random_state = settings.random_state
        self.available, self.forced = len(allowed), 0
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self._names = info.store.names
        self._ranking = settings.criterion.start(info)
        self._screen = Screen(info, settings.copy_threshold)
        self._in_tie_order = allowed[best(info.relevance(allowed), len(allowed))]
        self._candidates = self._in_tie_order
        self._objections: dict[int, str] = {}
        self._unreported: dict[str, str] = {}

    def force(self, columns: np.ndarray) -> None:
        self._ranking.forcing = True
        for column in columns:
            self.take(self._ranking.leaders(np.array([column]), 1)[0]).note = "included"
            self.forced += 1
        self._ranking.forcing = False

    def leaders(self, count: int) -> list[Leader]:
        """The criterion's best candidates, best first, without those that are passed over."""
        asked = count
        while len(self._candidates):
            leaders, fit, unfit = self._ranked(asked, count > 1), [], []
            for leader in leaders:
                if objection := self._screen.objection(leader.column):
                    self._objections[leader.column] = self._unreported[self._names[leader.column]] = objection
                    unfit.append(leader.column)
                else:
                    fit.append(leader)
                if len(fit) == count:
                    break
            if not unfit:
                return fit
            # Scores may depend on the field, so rank again. Asking for more clears a crowd in few rounds.
            self._candidates = self._candidates[~np.isin(self._candidates, unfit)]
            asked = count + len(self._unreported) // 4 * 4
        return []

    def _ranked(self, count: int, is_choice: bool) -> list[Leader]:
        """A warm start takes its finished steps from here, without asking the criterion."""
        rank = self._ranking.alternatives if is_choice else self._ranking.leaders
        key = *self.picks, len(self._candidates), count, is_choice
        return self.info.remembered("leaders", key, lambda: rank(self._candidates, count))

    def advance(self, reluctant: bool = False) -> Step | None:
        """Take the best candidate. If none is left, a `reluctant` walk takes one that it had passed over."""
        if leaders := self.leaders(1):
            return self.take(leaders[0])
        if not reluctant or not self._objections:
            return None
        varying = [column for column, why in self._objections.items() if why != "constant"]
        spare = self._in_tie_order[np.isin(self._in_tie_order, varying or list(self._objections))]
        step = self.take(self._ranking.leaders(spare, 1)[0])
        step.note = f"taken to meet the count: {self._objections.pop(step.column)}"
        return step

    def take(self, leader: Leader) -> Step:
        column = leader.column
        step = Step(
            column,
            self._names[column],
            float(self.info.relevance(column)),
            leader.score,
            similar=tuple(self._names[j] for j in leader.similar) if leader.similar else None,
            information=leader.information,
            passed_over=self._unreported or None,
            note=leader.note,
        )
        self._unreported = {}
        self._candidates = self._candidates[self._candidates != column]
        self.picks.append(column)
        self._ranking.picked(leader)
        self.steps.append(step)
        self._bar.update()
        return step

    def finish(self) -> None:
        """Name the columns that were passed over after the last step."""
        if self._unreported and self.steps:
            self.steps[-1].passed_over = (self.steps[-1].passed_over or {}) | self._unreported

    def table(self, columns: Any) -> Table:
        """Some columns, dense."""
        chosen = self.info.columns(columns)
        values = np.array([column.values for column in chosen]).reshape(len(chosen), len(self.target.values)).T
        return Table(values, np.array([c.categorical for c in chosen], bool), [self._names[j] for j in columns])
