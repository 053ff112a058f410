"""A steady measure of whole sets on a capped sample, whatever the estimator.

It guides MCJMI's default increment and the "auto" count.
"""

import functools
from collections.abc import Sequence

import numpy as np

from fsframe.estimators.base import TARGET
from fsframe.information.answers import Answers
from fsframe.information.questions import Information
from fsframe.information.yardstick.field import Field
from fsframe.information.yardstick.measure import Separation
from fsframe.information.yardstick.sample import draw_sample
from fsframe.information.yardstick.significance import bar, count_real, dependence_score

_LONG_TABLE = 2500
_FALSE_SHARE = 0.03  # of the columns that are counted as real
_NOISE_CEILING = 1.5  # over the root of the rows: three standard deviations of the noisiest estimator


class Yardstick:
    def __init__(self, info: "Information") -> None:
        self._info, sample = info, draw_sample(info)
        self._scorer = Answers(Separation(), info.view.take(sample), info.reuse.results_of("yardstick"))

    def separation(self, columns: Sequence[int]) -> float:
        """Of a set: 0 by chance, and 1 when each row's nearest neighbours share its target."""
        return self._scorer.about_set("set_information", (TARGET, *columns))

    def sure_gain(self, f: np.ndarray, given: Sequence[int]) -> np.ndarray:
        """How much each candidate adds to a set's separation, or 0 where that could be luck.

        A column that shows nothing alone must gain more clearly.
        """
        gains = self._scorer.ask("gain", (TARGET, *given), f)
        return np.where(self.seems_real(f), np.abs(gains), np.maximum(gains, 0))

    def seems_real(self, f: np.ndarray) -> np.ndarray:
        """Whether each column alone probably tells something about the target."""
        trends, n_real = self._trends
        is_relevant = self._info.relevance(f) > _NOISE_CEILING / len(self._info.target.values) ** 0.5
        return is_relevant | (trends[f] > bar(0.1, len(self._info.candidates), n_real))

    def worth_estimating(self, f: np.ndarray, picks: Sequence[int]) -> np.ndarray:
        """Whether each column may matter. A short table cannot rule any out, and is cheap to estimate in full."""
        if len(self._info.target.values) <= _LONG_TABLE:
            return np.ones(len(f), bool)
        return self.seems_real(f) | self._field.holds(f, picks)

    @functools.cached_property
    def _field(self) -> Field:
        return Field(self._info)

    def beats_chance(self, f: int, given: Sequence[int], false_alarms: float) -> bool:
        """Whether a column does better than the best of all columns would by luck, alone or with a set."""
        alone = dependence_score(self._info.column(f), self._info.target)
        if alone > bar(false_alarms, len(self._info.candidates)):
            return True
        trends, n_real = self._trends
        least = bar(false_alarms * min(max(1, n_real), 15), len(self._info.candidates), n_real)
        return bool(max(alone, trends[f]) > least or self._scorer.ask("surprise", (TARGET, *given), f) > least)

    @functools.cached_property
    def _trends(self) -> tuple[np.ndarray, int]:
        """Each column's own shift with the target, and how many are real. Among many, one more is no surprise."""
        trends = self._scorer.ask("trend", (TARGET,), np.arange(len(self._info.names)))
        return trends, count_real(trends[self._info.candidates], _FALSE_SHARE)


def yardstick(info: Information) -> Yardstick:
    if Yardstick not in info.shared:
        info.shared[Yardstick] = Yardstick(info)
    return info.shared[Yardstick]
