"""One split of the rows, which prepares each column once for every subset and model that uses it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from fsframe.evaluators.encoding import encode
from fsframe.table import Column, Target
from fsframe.table.folds import thin


class Split:
    """Training and test rows. `y_train` and `y_test` hold class numbers from 0, or the quantity.

    Models and scorers get `labels_train` and `labels_test`, in which classes that are numbers are unchanged.
    """

    def __init__(
        self,
        source: Callable[[int], Column],
        target: Target,
        train: np.ndarray,
        test: np.ndarray,
        seed: int | None,
    ) -> None:
        self.source, self.target, self.train, self.test, self.seed = source, target, train, test, seed
        y = target.values.astype(np.intp) if target.categorical else target.values
        self.y_train, self.y_test = y[train], y[test]
        self.labels = target.for_models()
        self.labels_train, self.labels_test = self.labels[train], self.labels[test]
        self._rows = np.concatenate([train, test])
        self._kept: dict[Hashable, Any] = {}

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

    def capped(self, most: int | None) -> "Split":
        """This split with at most about `most` rows on either side."""
        if most is None or max(len(self.train), len(self.test)) <= most:
            return self

        def thinned() -> Split:
            train, test = (thin(rows, self.target, most) for rows in (self.train, self.test))
            return Split(self.source, self.target, train, test, self.seed)

        return self.once(("capped", most), thinned)

    def _block(self, position: int, scale: str) -> np.ndarray:
        return self.once((scale, position), lambda: encode(self.column(position), len(self.train), scale))
