"""A greedy walk through the columns, which a search drives."""

import functools
import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.base.read_only import ReadOnlyList
from fsframe.criteria.base import Criterion
from fsframe.criteria.ranking import Leader
from fsframe.information.judge import FALSE_ALARMS, Judge
from fsframe.information.questions import Information
from fsframe.information.ties import best
from fsframe.search.screen import Fault, Objection, Screen
from fsframe.search.trace import Step, Trace
from fsframe.table import Table

_SCREENED = 3  # of the most relevant columns that were not picked
_MOST_NAMED = 100  # constant columns, in the trace
_MAY_ADD = (Fault.NEAR_COPY, Fault.REPEAT)
_ADDS = -math.log(FALSE_ALARMS)


class Walk:
    """The picks so far and the way to the next one. It owns ties, forced-in columns, passing over and the trace.

    `limit` is the count asked for, or None for "auto". `available` counts the columns that could be picked,
    and `forced` the first steps, which came from `include`. Lines added to `notes` reach the user, and those
    added to `warnings` reach a program too.
    """

    def __init__(
        self,
        info: Information,
        criterion: Criterion,
        *,
        limit: int | None,
        include: Sequence[int],
        copy_threshold: float | None,
        random_state: int | None,
        judge: Any,
        n_judged: float,
        on_step: Callable[[], Any],
    ) -> None:
        """`judge` names an estimator, and the first `n_judged` steps get their gains from it."""
        self._judge, self._n_judged = judge, n_judged
        self.warnings: list[str] = []
        self.p_values: np.ndarray | None = None
        self.is_fruitless = False
        self.limit, self.random_state = limit, random_state
        self.target, self.groups = info.target, info.view.rows.group_labels
        self.threads = info.view.store.local_threads
        self.available, self.forced = len(info.candidates), len(include)
        self.notes: list[str] = []
        self._criterion, self._copy_threshold, self._on_step = criterion, copy_threshold, on_step
        self._included = list(include)
        self._in_tie_order = info.candidates[best(info.relevance(info.candidates), self.available)]
        self._history: list[Step] = []
        self._unreported: dict[str, str] = {}
        self.info, self.steps = info, ReadOnlyList[Step]()
        self.restart([])
        for step in self.steps:
            step.note = "included"
        self.notes += coverage.notes() if (coverage := self._ranking.tested()) else []

    @property
    def picks(self) -> list[int]:
        return self.info.picks

    @functools.cached_property
    def judge(self) -> Judge:
        return Judge(self.info, self._judge)

    def restart(self, columns: Iterable[int], without: Iterable[int] = ()) -> None:
        """Go on from these picks, after those of `include`. The columns `without` are not offered again."""
        columns = list(dict.fromkeys([*self._included, *self._checked(columns)]))
        earlier = {step.column: step for step in self._history}
        self.info, self.steps = self.info.given([]), ReadOnlyList()
        self._ranking = self._criterion.start(self.info)
        self._screen = Screen(self.info, self._copy_threshold)
        self._without = tuple(sorted(self._checked(without)))
        self._candidates = _other_than(self._in_tie_order, self._without)
        self._objections: dict[int, Objection] = {}
        self._imposed = len(columns)
        for column in columns:
            leader = self._ranking.imposed(column)
            self._add(leader, earlier.get(column) or self._new_step(leader))

    def _checked(self, columns: Iterable[int]) -> list[int]:
        columns = list(columns)
        if columns and (strangers := np.compress(~np.isin(columns, self.info.candidates), columns).tolist()):
            raise InputError(f"The search named column {strangers[0]}, which is excluded or outside X.")
        return [int(column) for column in columns]

    def leaders(self, count: int) -> list[Leader]:
        """The criterion's best candidates, best first, without those that are passed over."""
        asked, n_unfit = count, 0
        while len(self._candidates):
            leaders, fit, unfit = self._ranked(asked, count > 1), [], []
            for leader in leaders:
                if objection := self._objection(leader.column):
                    self._objections[leader.column] = objection
                    self._unreported[self.info.names[leader.column]] = objection.text
                    unfit += self._constants(objection) if objection.fault is Fault.CONSTANT else [leader.column]
                else:
                    fit.append(leader)
                if len(fit) == count or (objection and objection.fault is Fault.CONSTANT):
                    break
            if not unfit:
                return fit
            # Scores may depend on the other candidates, so rank again. Asking for more leaders each time
            # clears a long run of unfit columns in few rounds.
            self._candidates = _other_than(self._candidates, unfit)
            n_unfit += len(leaders) - len(fit)
            asked = count + n_unfit // 4 * 4
        return []

    def _constants(self, objection: Objection) -> list[int]:
        """Once one constant column leads, all are passed over together."""
        constants = np.intersect1d(self._screen.constants(), self._candidates).tolist()
        self._objections |= dict.fromkeys(constants, objection)
        self._unreported |= {self.info.names[j]: objection.text for j in constants[:_MOST_NAMED]}
        return constants

    def _objection(self, column: int) -> Objection | None:
        """A near-copy may still add something, as cost does to price. It is one column, so nothing is corrected for."""
        objection = self._screen.objection(column, self.picks)
        if objection and objection.fault in _MAY_ADD and self.judge.surprise(column, self.picks) > _ADDS:
            return None
        return objection

    def _ranked(self, count: int, is_choice: bool) -> list[Leader]:
        """A warm start takes its finished steps from here, without asking the criterion."""
        rank = self._ranking.alternatives if is_choice else self._ranking.leaders
        key = tuple(self.picks), self._imposed, self._without, len(self._candidates), count, is_choice

        def as_tuples() -> list[tuple[Any, ...]]:
            return [attrs.astuple(leader, recurse=False) for leader in rank(self._candidates, count)]

        return [Leader(*each) for each in self.info.reuse.remembered("leaders", key, as_tuples)]

    def advance(self, reluctant: bool = False) -> Step | None:
        """Take the best candidate. If none is left, a `reluctant` walk takes one that it had passed over."""
        if leaders := self.leaders(1):
            return self.take(leaders[0])
        if not reluctant or not self._objections:
            return None
        why = "taken to meet the count"
        return self._take_back({Fault.KEY, Fault.RELABELLING, *_MAY_ADD}, why) or self._take_back({Fault.CONSTANT}, why)

    def take_near_copy(self) -> Step | None:
        """Take the best near-copy that was passed over. In a spectrum every column is one, and several together add."""
        return self._take_back({Fault.NEAR_COPY}, "tried as no other column was left")

    def _take_back(self, faults: set[Fault], why: str) -> Step | None:
        if not (spare := [column for column, objection in self._objections.items() if objection.fault in faults]):
            return None
        step = self.take(self._ranking.leaders(self._in_tie_order[np.isin(self._in_tie_order, spare)], 1)[0])
        step.note = f"{why}: {self._objections.pop(step.column).text}"
        return step

    def found_nothing(self, tested: str | None = None) -> str:
        """Warn that no column is related to the target, and return that as a reason to stop."""
        coverage = self._ranking.tested()
        tested = tested or (coverage.tested() if coverage else "alone or beside an earlier pick")
        why = f"nothing was informative: no column did better than luck, {tested}"
        self.warnings.append(f"The search found that {why}.")
        self.is_fruitless = True
        return why

    def conclude(self, leaders: Sequence[Leader]) -> None:
        """Make these the picks and the whole trace, for a search that has chosen without the criterion."""
        self._history, self._unreported, self._n_judged, self._objections = [], {}, 0, {}
        self.steps = ReadOnlyList(map(self._new_step, leaders))
        self.info = self.info.given([leader.column for leader in leaders])

    def only_names_rows(self, column: int) -> bool:
        """Whether a column is a key, the groups or the time, so that anything it tells is a leak."""
        objection = self._screen.objection(column, [])
        return objection is not None and objection.fault in (Fault.KEY, Fault.DESIGN)

    def objections(self, among: np.ndarray) -> dict[int, Objection]:
        """Why some of these columns were passed over. The most relevant are screened even if they never led."""
        leading = among[best(self.info.relevance(among), _SCREENED)].tolist() if len(among) else []
        found = {column: why for column in leading if (why := self._screen.objection(column, []))}
        wanted = set(among.tolist()) if self._objections else set()
        return found | {column: why for column, why in self._objections.items() if column in wanted}

    def take(self, leader: Leader) -> Step:
        """Make a leader the next pick."""
        if leader.column in self.picks:
            raise InputError(f"The search took {self.info.names[leader.column]!r} twice.")
        return self._add(leader, self._new_step(leader))

    def _new_step(self, leader: Leader) -> Step:
        column, relevance = leader.column, float(self.info.relevance(leader.column))
        step = Step(column, self.info.names[column], relevance, leader.score, passed_over=self._unreported or None)
        if len(self.picks) < self._n_judged:
            step.record(**self.judge.added([*self.picks, column])._asdict())
        step.record(**leader.fields)
        self._unreported = {}
        self._history.append(step)
        self._on_step()
        return step

    def _add(self, leader: Leader, step: Step) -> Step:
        self._candidates = self._candidates[self._candidates != leader.column]
        self.info = self.info.given([*self.picks, leader.column])
        self.steps = ReadOnlyList([*self.steps, step])
        self._ranking.picked(leader)
        return step

    def finish(self, chosen: int | Iterable[int]) -> tuple[list[Step], Trace]:
        """The steps of what a search chose, a number of first steps or some columns, and the whole trace."""
        if isinstance(chosen, int | numbers.Integral):
            columns = self.picks[: int(chosen)]
        else:
            columns = list(dict.fromkeys([*self._included, *self._checked(chosen)]))
        if not set(columns) <= set(self.picks):
            self.restart(columns)
        by_column = {step.column: step for step in self.steps}
        chosen_steps = [by_column[column] for column in columns]
        for step in self._history:
            step.kept = False
        for step in chosen_steps:
            step.kept = True
        if self._unreported and self._history:  # these were passed over after the last step
            self._history[-1].passed_over = (self._history[-1].passed_over or {}) | self._unreported
        return chosen_steps, Trace(self._history)

    def table(self, columns: Any) -> Table:
        """Some columns, dense."""
        chosen = self.info.columns(columns)
        values = np.array([column.values for column in chosen]).reshape(len(chosen), len(self.target.values)).T
        return Table(values, np.array([c.categorical for c in chosen], bool), [self.info.names[j] for j in columns])


def _other_than(columns: np.ndarray, unwanted: Sequence[int]) -> np.ndarray:
    return columns[~np.isin(columns, unwanted)] if len(unwanted) else columns
