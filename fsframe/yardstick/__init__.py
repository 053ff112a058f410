"""A steady measure of whole sets on a capped sample, whatever the estimator.

It guides MCJMI's default increment and the "auto" count.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from fsframe.criteria.ranking import best
from fsframe.estimators.base import TARGET
from fsframe.scorer import Scorer
from fsframe.table import Column
from fsframe.yardstick.field import Field
from fsframe.yardstick.measure import Separation
from fsframe.yardstick.significance import bar, count_real, dependence_score

if TYPE_CHECKING:
    from fsframe.information import Information

MOST_ROWS = 1500
_LONG_TABLE = 2500
_SORTING_COLUMNS = 8
_FALSE_SHARE = 0.03  # of the columns that are counted as real
_NOISE_CEILING = 1.5  # over the root of the rows: three standard deviations of the noisiest estimator


class Yardstick:
    def __init__(self, info: "Information") -> None:
        self._info, sample = info, _sample(info)
        rows = sample if info.rows is None else info.rows[sample]
        target = info.target.take(sample)
        self._scorer = Scorer(
            Separation(), info.store, rows, target, lambda j: info.column(j).take(sample), info.kept("yardstick")
        )

    def separation(self, columns: Sequence[int]) -> float:
        """Of a set: 0 by chance, and 1 when each row's nearest neighbours share its target."""
        return self._scorer.about_set("set_information", (TARGET, *columns))

    def sure_gain(self, f: np.ndarray, given: Sequence[int]) -> np.ndarray:
        """How much each candidate adds to a set's separation, or 0 where that could be luck.

        A column that shows nothing alone must gain more clearly.
        """
        gains, seems_real = np.empty(len(f)), self.seems_real(f)
        for question, among in [("likely_gain", seems_real), ("certain_gain", ~seems_real)]:
            gains[among] = self._scorer.ask(question, (TARGET, *given), f[among])
        return gains

    def seems_real(self, f: np.ndarray) -> np.ndarray:
        """Whether each column alone probably tells something about the target."""
        trends, n_real = self._trends
        is_relevant = self._info.relevance(f) > _NOISE_CEILING / len(self._info.target.values) ** 0.5
        return is_relevant | (trends[f] > bar(0.1, len(trends), n_real))

    def worth_estimating(self, f: np.ndarray) -> np.ndarray:
        """Whether each column may matter. A short table cannot rule any out, and is cheap to estimate in full."""
        if len(self._info.target.values) <= _LONG_TABLE:
            return np.ones(len(f), bool)
        return self.seems_real(f) | self._field.holds(f)

    @functools.cached_property
    def _field(self) -> Field:
        return Field(self._info)

    def beats_chance(self, f: int, given: Sequence[int], false_alarms: float) -> bool:
        """Whether a column does better than the best of all columns would by luck, alone or with a set."""
        alone = dependence_score(self._info.column(f), self._info.target)
        if alone > bar(false_alarms, len(self._info.store.names)):
            return True
        trends, n_real = self._trends
        least = bar(false_alarms * min(max(1, n_real), 15), len(trends), n_real)
        return bool(max(alone, trends[f]) > least or self._scorer.ask("surprise", (TARGET, *given), f) > least)

    @functools.cached_property
    def _trends(self) -> tuple[np.ndarray, int]:
        """Each column's own shift with the target, and how many are real. Among many, one more is no surprise."""
        trends = self._scorer.ask("trend", (TARGET,), np.arange(len(self._info.store.names)))
        return trends, count_real(trends, _FALSE_SHARE)


def _content_order(info: "Information") -> np.ndarray:
    """The rows by target and by the most relevant columns. Neither row order nor a column's units move it."""
    key, n = info.target.codes(), len(info.target.values)
    for position in best(info.relevance(slice(None)), _SORTING_COLUMNS):
        if key.max() == n - 1:
            return np.argsort(key)
        key = Column(key * float(n) + info.column(position).codes(), True).codes()
    return np.lexsort((info.row_hashes(), key))


def _sample(info: "Information") -> np.ndarray:
    """Fixed, scattered places in that order. Classes follow their weights, and a rare one keeps enough rows."""
    order, rng = _content_order(info), np.random.default_rng(0)
    sizes = np.bincount(info.target.codes()) if info.target.categorical else np.array([len(order)])
    wanted = sizes if info.weighted_sizes is None else info.weighted_sizes
    wanted = np.maximum(wanted * min(1, MOST_ROWS / wanted.sum()), MOST_ROWS // (12 * len(sizes)) + 1)
    quotas = np.minimum(sizes, np.rint(wanted).astype(np.intp))
    starts = np.cumsum(sizes) - sizes
    places = np.concatenate(
        [s + rng.choice(n, q, replace=False) for s, n, q in zip(starts, sizes, quotas, strict=True)]
    )
    if len(places) > 1.2 * MOST_ROWS:  # more classes than the sample can hold
        places = places[:MOST_ROWS]
    return order[np.sort(places)]
