"""On a long table, a coarse count on all rows tells which columns are worth a fine estimate."""

from collections.abc import Sequence

import numpy as np

from fsframe.estimators.histogram import Histogram
from fsframe.information.questions import Information

_BINS = 6
_ERRORS = 3


class Field:
    """The columns that have shown something, alone or beside a pick."""

    def __init__(self, info: "Information") -> None:
        counts_already = (
            isinstance(info.estimator, Histogram) and info.estimator.correction and info.class_weight is None
        )
        self._coarse, self._seen = info if counts_already else info.through(Histogram(_BINS)), 0
        everyone = np.arange(len(info.names))
        self._shown = self._beats_noise(self._coarse.relevance(everyone), self._coarse.ask("entropy", everyone))

    def _beats_noise(self, information: np.ndarray, entropy: np.ndarray) -> np.ndarray:
        """On noise 2 N I spreads as a chi-square, with at most a degree of freedom for each cell in use."""
        return 2 * len(self._coarse.target.values) * information > _ERRORS * np.sqrt(2 * np.exp(entropy))

    def holds(self, f: np.ndarray, picks: Sequence[int]) -> np.ndarray:
        coarse = self._coarse
        for pick in picks[self._seen :]:
            rest = np.flatnonzero(~self._shown)
            self._shown[rest] = self._beats_noise(coarse.conditional(rest, pick), coarse.pair_entropy(rest, pick))
        self._seen = len(picks)
        return self._shown[f]
