"""The default criterion: MCJMI with an increment that a model of all the picks measures."""

from typing import Annotated, Any, NamedTuple

import attrs
import numpy as np

from fsframe.components import registry
from fsframe.components.validation import Range
from fsframe.criteria.folding import lazy_minimum
from fsframe.criteria.joint import Jmim
from fsframe.criteria.mcjmi_paper import McjmiPaper, similarity_set
from fsframe.criteria.ranking import Leader, Ranking
from fsframe.estimators.base import Estimator
from fsframe.information.coverage import Coverage
from fsframe.information.interactions import Interaction
from fsframe.information.judge import Judge
from fsframe.information.questions import Information
from fsframe.information.ties import best

_OF_THE_PAPER = ("sum", "joint")

# The benchmarks' mean scores move by under 0.2 points over each of these ranges.
_POINTED_TO = 6  # columns that the residuals nominate: 2 to 12
_LUCKY_COLUMNS = 2  # a nominee is admitted if at most this many would do as well by luck: 0.5 to 4
_FIELD = 4  # JMIM ranks up to this many times `max_similar` columns: 2 to 16
_JMIM_ROWS = 1000  # and on at most this many rows: 500 to 2,000
_OWN_MERIT = 0.03  # the share of a column's gain alone that counts where no increment is sure: 0 to 0.1


def _increment(spec: Any) -> Any:
    return spec if isinstance(spec, str) and spec in _OF_THE_PAPER else registry.resolved("estimator", spec)


@attrs.frozen
class Mcjmi(Jmim):
    """Among the candidates that JMIM or the residuals point to, the one that adds the most information."""

    name = "mcjmi"

    max_similar: Annotated[int, Range(1)] | None = 25
    tolerance: Annotated[float, Range(0)] | None = None
    increment: str | Estimator = attrs.field(default="predictive", converter=_increment)

    @property
    def is_judged(self) -> bool:
        return self.max_similar != 1 and self.increment not in _OF_THE_PAPER

    def start(self, info: Information) -> Ranking:
        if self.is_judged:
            return _Measured(self, info)
        return McjmiPaper(self.max_similar, self.tolerance, "joint" if self.increment == "joint" else "sum").start(info)

    def set_size(self, n_picks: int) -> int:
        return n_picks if self.increment == "joint" else super().set_size(n_picks)


class _Scans(NamedTuple):
    """Pairs are scanned at the start, after a set has entered, and once more when single columns first run out.

    `since` counts the picks at the last of the first two. `entering` is the set whose members come next.
    """

    since: int = 0
    has_stalled: bool = False
    entering: tuple[int, ...] = ()
    gain: float = 0.0


class _Measured(Ranking):
    """Nominees of the residuals that add more than luck come first. Then JMIM's similarity set joins the others.

    Columns that only tell something together enter one after the other.
    """

    def __init__(self, criterion: Mcjmi, info: Information) -> None:
        super().__init__(criterion, info)
        estimator = registry.build("estimator", criterion.increment)
        self.measure = info.through(estimator)
        self.judge = Judge(info, estimator if "losses" in estimator.provides else None)
        self.jmim = lazy_minimum(criterion, info.sampled(_JMIM_ROWS))
        self.scans = _Scans()

    def picked(self, leader: Leader) -> None:
        super().picked(leader)
        self.jmim.picked(leader)
        self.scans = _Scans(*leader.memo)

    def tested(self) -> Coverage | None:
        return self.judge.coverage if self.judge.has_interactions else None

    def imposed(self, column: int) -> Leader:
        return Leader(column, self._jmim_score(column), memo=(len(self.info.picks) + 1,))

    def leaders(self, candidates: np.ndarray, count: int) -> list[Leader]:
        picks, judge, scans = self.info.picks, self.judge, self.scans
        if (entering := self._entering(scans, candidates)) and count == 1:
            return entering
        pointed = judge.pointed_to(candidates, picks, _POINTED_TO + count - 1)
        order = self._by_increment(pointed[judge.is_real(pointed, picks, len(picks))], 0.0)
        order = judge.with_leader_between(order, candidates, picks)
        if not entering:
            found = self._interaction(order, candidates)
            scans = scans._replace(has_stalled=scans.has_stalled or not order)
            if found:
                entering = self._entering(_Scans(len(picks), False, found.columns, found.gain), candidates)
        if len(entering + order) < count:
            is_likely = judge.surprise(pointed, picks) > np.log(len(self.info.candidates) / _LUCKY_COLUMNS)
            others = candidates[~np.isin(candidates, order)]
            similar = np.append(self._by_jmim(others, count), pointed[is_likely])
            order += self._by_increment(others[np.isin(others, similar)], _OWN_MERIT)
        fields = {"similar": tuple(self.info.names[f] for f in order)}
        order = [f for f in order if not entering or f != entering[0].column][: count - len(entering)]
        return entering + [Leader(f, self._jmim_score(f), fields, tuple(scans[:2])) for f in order]

    def _interaction(self, real: list[int], candidates: np.ndarray) -> Interaction | None:
        """A set that should enter now: a pair that beats the best real column, or any set once none is left."""
        picks, (since, has_stalled, *_), judge = self.info.picks, self.scans, self.judge
        if has_stalled:
            return None
        if real:
            found = judge.interaction(picks[:since], 2, 2 * float(judge.promise(real[0], picks)))
            return found if found and np.isin(found.columns, candidates).all() else None
        return judge.interaction(picks, 2) or judge.interaction(picks, 3)

    def _entering(self, scans: "_Scans", candidates: np.ndarray) -> list[Leader]:
        """The next member of the set that is entering, if one is left."""
        if not scans.entering or not len(left := candidates[np.isin(candidates, scans.entering)]):
            return []
        f, names = int(left[0]), tuple(self.info.names[j] for j in scans.entering)
        fields = {"together": names, "interaction": scans.gain if len(left) == 1 else None}
        return [Leader(f, self._jmim_score(f), fields, (len(self.info.picks) + 1, *scans[1:]))]

    def _by_increment(self, f: np.ndarray, own_merit: float) -> list[int]:
        if len(f) < 2:
            return f.tolist()
        increments = self.measure.joint(f, self.info.picks) + (own_merit and own_merit * self.judge.glance(f, []))
        if not self.info.picks:  # a model's saving is a lower bound, and a poor one for a very skewed column
            increments = np.maximum(increments, self.info.relevance(f) - 2 * self.info.for_relevance.n_rows**-0.5)
        return f[best(increments, len(f))].tolist()

    def _by_jmim(self, candidates: np.ndarray, count: int) -> np.ndarray:
        """The similarity set, drawn from the columns that stand out from noise alone, or else from the best few."""
        if not len(candidates):
            return candidates
        most, tolerance = max(self.criterion.max_similar or len(candidates), count), self.criterion.tolerance
        alone = self.judge.glance(candidates, [])
        standing_out = np.count_nonzero(alone * self.info.view.n_rows > np.log(len(self.info.candidates)))
        field = candidates[np.sort(best(alone, int(np.clip(standing_out, most, _FIELD * most))))]
        if len(field) <= most and tolerance is None:
            return field
        similar = similarity_set(self.jmim.leaders(field, most), most, tolerance if count == 1 else None)
        return np.array([each.column for each in similar])

    def _jmim_score(self, f: int) -> float:
        """I(f,s;C) is symmetric, so one batch gives it for all picks s."""
        if not self.info.picks:
            return float(self.info.relevance(f))
        return float(self.jmim.info.pair(np.array(self.info.picks), f).min())
