"""One split of the rows, which prepares each column once for every subset and model that uses it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fsframe.evaluators.encoding import encode
from fsframe.evaluators.weights import drawn, thinned
from fsframe.table import Column, Target
from fsframe.table.folds import thin
from fsframe.table.targets import Survival, breslow


class _Side(NamedTuple):
    """The training or the test rows, and a weight for each of them or None."""

    rows: np.ndarray
    weights: np.ndarray | None


class Split:
    """Training and test rows. `y_train` and `y_test` hold class numbers from 0, or the quantity.

    Models and scorers get `labels_train` and `labels_test`, in which classes that are numbers are unchanged.
    `weights_train` and `weights_test` have a mean of 1, and are None where all rows count alike.
    """

    def __init__(
        self,
        source: Callable[[int], Column],
        target: Target,
        train: np.ndarray,
        test: np.ndarray,
        seed: int | None,
        weights_train: np.ndarray | None = None,
        weights_test: np.ndarray | None = None,
    ) -> None:
        self.source, self.target, self.train, self.test, self.seed = source, target, train, test, seed
        self.weights_train, self.weights_test = (
            w if w is None else w / w.mean() for w in (weights_train, weights_test)
        )
        self._sides = _Side(train, self.weights_train), _Side(test, self.weights_test)
        self.labels = target.for_models()
        if isinstance(target, Survival):
            self.y_train, self.y_test = (_excess_events(target, side) for side in self._sides)
            self.labels_train, self.labels_test = self.y_train, self.y_test
        else:
            y = target.values.astype(np.intp) if target.categorical else target.values
            self.y_train, self.y_test = y[train], y[test]
            self.labels_train, self.labels_test = self.labels[train], self.labels[test]
        self._rows = np.concatenate([train, test])
        self._kept: dict[Hashable, Any] = {}

    @classmethod
    def of(
        cls, source: Callable[[int], Column], target: Target, fold: Any, seed: int | None, weights: np.ndarray | None
    ) -> "Split":
        """From (train, test) rows, and the weights of all rows."""
        train, test = fold
        return cls(source, target, train, test, seed, *(() if weights is None else (weights[train], weights[test])))

    def once(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Remember a result for this split. Racing threads compute the same value, so there is no lock."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def column(self, position: int) -> Column:
        """A raw column: the training rows, then the test rows."""
        return self.source(position).take(self._rows)

    def matrices(self, columns: Sequence[int], scale: str) -> tuple[np.ndarray, np.ndarray]:
        """The training and test inputs for a model: scaled, one-hot and without gaps."""
        both = np.concatenate([self._block(j, scale) for j in columns], axis=1, dtype=np.float64)
        return both[: len(self.train)], both[len(self.train) :]

    def parts(self) -> list["Split"]:
        """A split for each of several targets."""
        if self.target.parts[0] is self.target:
            return [self]
        return self.once("parts", lambda: [self._with(*self._sides, part) for part in self.target.parts])

    def capped(self, most: int | None) -> "Split":
        """This split with at most about `most` rows on either side."""
        if most is None or max(len(self.train), len(self.test)) <= most:
            return self

        def cut(rows: np.ndarray, weights: np.ndarray | None) -> _Side:
            if weights is None:
                return _Side(thin(rows, self.target, most), None)
            chosen, weights = thinned(self.target.values[rows], weights, most)
            return _Side(rows[chosen], weights)

        return self.once(("capped", most), lambda: self._with(cut(*self._sides[0]), cut(*self._sides[1])))

    def unweighted(self, test_too: bool = False) -> "Split":
        """For what takes no weights: a sample of the training rows, in which heavier rows are more likely."""

        def sample(side: _Side) -> _Side:
            rows, weights = side
            return side if weights is None else _Side(rows[drawn(self.target.values[rows], weights)], None)

        train, test = self._sides
        if train.weights is None and (test.weights is None or not test_too):
            return self
        return self.once(
            ("unweighted", test_too), lambda: self._with(sample(train), sample(test) if test_too else test)
        )

    def balanced(self) -> "Split":
        """With training weights under which every class counts alike."""

        def build() -> Split:
            own = np.ones(len(self.train)) if self.weights_train is None else self.weights_train
            return self._with(_Side(self.train, own / np.bincount(self.y_train, own)[self.y_train]), self._sides[1])

        return self.once("balanced", build)

    def _with(self, train: _Side, test: _Side, target: Target | None = None) -> "Split":
        return Split(self.source, target or self.target, train.rows, test.rows, self.seed, train.weights, test.weights)

    def _block(self, position: int, scale: str) -> np.ndarray:
        return self.once((scale, position), lambda: encode(self.column(position), len(self.train), scale))


def _excess_events(target: Survival, side: _Side) -> np.ndarray:
    """Each row's event, less the events that an average row would have had by its time (the martingale residual).

    Its mean rises with the hazard and is zero whatever the censoring, so any regression of it ranks rows by risk.
    """
    own, weights = target.take(side.rows), np.ones(len(side.rows)) if side.weights is None else side.weights
    return own.events - breslow(own.codes(), own.events * weights, weights)[1]
