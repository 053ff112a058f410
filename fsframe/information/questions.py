"""What a criterion or a search may ask."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from fsframe.base.digests import digest_of
from fsframe.base.read_only import ReadOnlyList
from fsframe.estimators.base import NOTHING, TARGET, Estimator
from fsframe.estimators.designs import for_view
from fsframe.information.answers import Answers
from fsframe.information.reuse import Reuse
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import Column, Table, Target
from fsframe.table.targets import Survival


def _enough_for_rare(target: Target) -> int:
    """The rows that a sample needs to hold 1,000 outside the commonest class, or 1,000 events."""
    flags = [target.events * 1.0] if isinstance(target, Survival) else [t.values for t in target.parts if t.categorical]
    rare = [len(each) - np.bincount(each.astype(np.intp)).max() for each in flags]
    return 1000 * len(target.values) // max(1, min(rare)) if rare else 0


class Information:
    """Estimates in nats for one fit. `f` is an array of column positions, `s` one position, C the target.

    Its `picks` never change: `given` makes another one, which shares all answers.
    """

    def __init__(self, estimator: Estimator, view: View, reuse: Reuse | None = None, decides: bool = True) -> None:
        """Unless the estimator `decides` the picks, it may measure relevance on a sample."""
        self.estimator, self.view, self.reuse = estimator, view, reuse or Reuse()
        self.target, self.names, self.candidates = view.rows.target, view.names, view.candidates
        self.picks = ReadOnlyList[int]()
        part = "" if self.reuse.results is None else f"answers of {digest_of(estimator)} on {view.n_rows} rows"
        tallies = self.reuse.tallies if view.rows.is_plain and view.rows.whole is None and not view.members else None
        self.answers = Answers(for_view(estimator, view), view, self.reuse.results_of(part), tallies)
        self._others: list[tuple[Any, Information]] = []
        self.for_relevance = self.answers
        if not decides and estimator.most_rows:
            self.for_relevance = self.sampled(max(estimator.most_rows, _enough_for_rare(self.target))).answers

    def given(self, picks: Sequence[int]) -> "Information":
        """The same estimates, with other picks."""
        other = copy.copy(self)
        other.picks = ReadOnlyList(picks)
        return other

    def through(self, measure: Estimator, table: Table | None = None) -> "Information":
        """The same picks under another estimator, and perhaps on other values of the same rows and columns."""
        if table is None:
            other = self if measure == self.estimator else self._other(measure, measure, lambda: self.view)
            return other if measure.most_rows is None else other.sampled(measure.most_rows)
        rows = attrs.evolve(self.view.rows, positions=None, whole=None)
        view = View(LocalStore(table, self.view.store.local_threads), rows, self.candidates)
        return Information(measure, view).given(self.picks)

    def sampled(self, most: int) -> "Information":
        """The same on at most this many rows, which are evenly spread over the target."""
        if self.view.n_rows <= most:
            return self
        return self._other(most, self.estimator, lambda: self.view.sample(most))

    def _other(self, key: Any, estimator: Estimator, view: Callable[[], View]) -> "Information":
        """It is made once, so that a criterion and a search that ask for the same share its work."""
        other = next((other for known, other in self._others if known == key), None)
        if other is None:
            self._others.append((key, other := Information(estimator, view(), Reuse(self.reuse.results))))
        return other.given(self.picks)

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        """A column, or some of its rows."""
        return self.view.column(position, rows)

    def columns(self, positions: Sequence[int]) -> list[Column]:
        return [self.column(position) for position in positions]

    def ask(self, question: str, f: Any, given: Sequence[int] = (), target: int = TARGET) -> np.ndarray:
        """What the method named `question` of the estimator's probe says of each f, joined to the set `given`."""
        return self.answers.ask(question, (target, *given), f)

    def relevance(self, f: Any) -> np.ndarray:
        """I(f;C)."""
        return self.for_relevance.relevance(f)

    def pair(self, f: Any, s: int) -> np.ndarray:
        """I(f,s;C), raised to max(I(f;C), I(s;C)), below which the true value never falls."""
        return np.maximum(self.ask("information", f, (s,)), np.maximum(self.relevance(f), self.relevance(s)))

    def conditional(self, f: Any, s: int) -> np.ndarray:
        """I(f;C|s)."""
        return self.pair(f, s) - self.relevance(s)

    def redundancy(self, f: Any, s: int) -> np.ndarray:
        """I(f;s)."""
        return self.ask("information", f, target=s)

    def joint(self, f: Any, given: Sequence[int]) -> np.ndarray:
        """I(S+f;C) for the set S `given`."""
        return self.ask("information", f, given)

    def of_set(self, columns: Sequence[int]) -> float:
        """I(S;C)."""
        if not len(columns):
            return 0.0
        own = self.answers.about_set("set_information", (TARGET, *columns))
        return float(self.joint(columns[-1], columns[:-1])) if own is None else own

    def entropy(self, f: Any) -> np.ndarray:
        """H(f). Needs "entropy"."""
        return self.ask("entropy", f, target=NOTHING)

    def pair_entropy(self, f: Any, s: int) -> np.ndarray:
        """H(f,s,C). Needs "entropy"."""
        return self.ask("entropy", f, (s,))
