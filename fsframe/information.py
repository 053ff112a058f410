"""What a criterion may ask. Each answer is computed once, for the candidates that need it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fsframe.estimators.base import NOTHING, TARGET, Estimator
from fsframe.estimators.weighting import Reweighted, thinned_samples, thinned_sizes
from fsframe.memory import Memory
from fsframe.parallel import LocalStore, Store
from fsframe.scorer import Scorer
from fsframe.table import Column, Table, Target
from fsframe.yardstick import Yardstick

_COLUMN_BUDGET_ROWS = 4_000_000


class Information:
    """Estimates in nats for one fit. `f` is an array of column positions, `s` one position, C the target.

    `picks` lists the picks so far, and `target` is the target.
    """

    def __init__(
        self,
        estimator: Estimator,
        store: Store,
        target: Target,
        rows: np.ndarray | None = None,
        class_weight: Any = None,
        memory: Memory | None = None,
    ) -> None:
        self.memory = memory
        self.target, self.picks = target.take(rows), list[int]()
        self.store, self.rows, self.whole_target = store, rows, target
        self.weighted_sizes = None if class_weight is None else thinned_sizes(class_weight, self.target)
        if self.weighted_sizes is not None:
            estimator = Reweighted(estimator, thinned_samples(self.weighted_sizes, self.target, self.row_hashes()))
        self.estimator = estimator
        self._whole_column = functools.lru_cache(max(2, _COLUMN_BUDGET_ROWS // store.n_rows))(
            lambda position: store.column(int(position)).take(rows)
        )
        estimator.cost(len(self.target.values), 0, self.target)
        tallies = memory.tallies if memory and rows is None and class_weight is None else None
        self.scorer = Scorer(estimator, store, rows, self.target, self.column, self.kept(estimator.name), tallies)
        self._relevance = self.ask("information", np.arange(len(store.names)))

    def kept(self, part: str) -> dict[Any, Any] | None:
        """Where a part of the fit keeps its results for a warm start, if one is to follow."""
        return self.memory.of(part) if self.memory else None

    def remembered(self, part: str, key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        """What `compute` gives, from an earlier fit where a warm start has kept it."""
        if (kept := self.kept(part)) is None:
            return compute()
        if key not in kept:
            kept[key] = compute()
        return kept[key]

    def column(self, position: int, rows: np.ndarray | None = None) -> Column:
        """A column, or some of its rows without reading the others where the store allows it."""
        if rows is None or self.store.remote:
            return self._whole_column(position).take(rows)
        return self.store.column(int(position), rows if self.rows is None else self.rows[rows])

    def row_hashes(self, rows: np.ndarray | None = None) -> np.ndarray:
        if self.rows is not None:
            rows = self.rows if rows is None else self.rows[rows]
        return self.store.row_hashes(self.whole_target, rows)

    @functools.cached_property
    def yardstick(self) -> Yardstick:
        return Yardstick(self)

    def ask(self, question: str, f: Any, given: Sequence[int] = (), target: int = TARGET) -> np.ndarray:
        """What the method named `question` of the estimator's probe says of each f, joined to the set `given`."""
        return self.scorer.ask(question, (target, *given), f)

    def relevance(self, f: Any) -> np.ndarray:
        """I(f;C)."""
        return self._relevance[f]

    def pair(self, f: Any, s: int) -> np.ndarray:
        """I(f,s;C), raised to max(I(f;C), I(s;C)), below which the true value never falls."""
        return np.maximum(self.ask("information", f, (s,)), np.maximum(self._relevance[f], self._relevance[s]))

    def conditional(self, f: Any, s: int) -> np.ndarray:
        """I(f;C|s)."""
        return self.pair(f, s) - self._relevance[s]

    def redundancy(self, f: Any, s: int) -> np.ndarray:
        """I(f;s)."""
        return self.ask("information", f, target=s)

    def joint(self, f: Any, given: Sequence[int]) -> np.ndarray:
        """I(S+f;C) for the set S `given`."""
        return self.ask("information", f, given)

    def of_set(self, columns: Sequence[int]) -> float:
        """I(S;C)."""
        if not columns:
            return 0.0
        own = self.scorer.about_set("set_information", (TARGET, *columns))
        return float(self.joint(columns[-1], columns[:-1])) if own is None else own

    def entropy(self, f: Any) -> np.ndarray:
        """H(f). Needs "entropy"."""
        return self.ask("entropy", f, target=NOTHING)

    def pair_entropy(self, f: Any, s: int) -> np.ndarray:
        """H(f,s,C). Needs "entropy"."""
        return self.ask("entropy", f, (s,))

    def through(self, measure: Estimator, table: Table | None = None) -> "Information":
        """The same picks under another measure, for a criterion that brings its own, or its own table."""
        if table is None:
            other = Information(measure, self.store, self.whole_target, self.rows)
        else:
            other = Information(measure, LocalStore(table, self.store.local_threads), self.target)
        other.picks = self.picks
        return other

    def columns(self, positions: Sequence[int]) -> list[Column]:
        return [self.column(position) for position in positions]
