"""What a criterion or a search may ask."""

import copy
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from fsframe.base.digests import digest_of
from fsframe.base.read_only import ReadOnlyList
from fsframe.estimators.base import NOTHING, TARGET, Estimator
from fsframe.estimators.weighting import Reweighted, thinned_samples, thinned_sizes
from fsframe.information.answers import Answers
from fsframe.information.reuse import Reuse
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import Column, Table


class Information:
    """Estimates in nats for one fit. `f` is an array of column positions, `s` one position, C the target.

    Its `picks` never change: `given` makes another one, which shares all answers.
    """

    def __init__(self, estimator: Estimator, view: View, reuse: Reuse | None = None, class_weight: Any = None) -> None:
        self.estimator, self.view, self.reuse, self.class_weight = estimator, view, reuse or Reuse(), class_weight
        self.target, self.names, self.candidates = view.rows.target, view.names, view.candidates
        self.picks = ReadOnlyList[int]()
        self.weighted_sizes = None if class_weight is None else thinned_sizes(class_weight, self.target)
        part = "answers" if self.reuse.results is None else f"answers of {digest_of(estimator)}"
        if self.weighted_sizes is not None:
            estimator = Reweighted(estimator, thinned_samples(self.weighted_sizes, self.target, view.row_hashes()))
        estimator.cost(view.n_rows, 0, self.target)
        is_plain = view.rows.positions is None and class_weight is None
        self.answers = Answers(estimator, view, self.reuse.results_of(part), self.reuse.tallies if is_plain else None)
        self._relevance = self.ask("information", np.arange(len(view.names)))
        self.shared: dict[Any, Any] = {}

    def given(self, picks: Sequence[int]) -> "Information":
        """The same estimates, with other picks."""
        other = copy.copy(self)
        other.picks = ReadOnlyList(picks)
        return other

    def through(self, measure: Estimator, table: Table | None = None) -> "Information":
        """The same picks under another estimator, and perhaps on other values of the same rows and columns."""
        if table is None:
            return Information(measure, self.view, Reuse(self.reuse.results)).given(self.picks)
        rows = attrs.evolve(self.view.rows, positions=None, whole=None)
        view = View(LocalStore(table, self.view.store.local_threads), rows, self.candidates)
        return Information(measure, view).given(self.picks)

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
        return self._relevance[f]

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
