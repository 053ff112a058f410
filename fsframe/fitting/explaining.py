"""Works out, while the data is at hand, why each column was kept or dropped."""

import enum

import attrs
import numpy as np

from fsframe.information.judge import FALSE_ALARMS, least_surprise
from fsframe.search.screen import Fault
from fsframe.search.trace import Step
from fsframe.search.walk import Walk


class Verdict(enum.IntEnum):
    """Stored selectors hold these numbers, so they never change."""

    KEPT = 0
    INCLUDED = 1  # by `include`
    WOULD_ADD = 2  # it adds more than luck beside the kept columns
    REDUNDANT = 3  # it is related to the target, but adds nothing sure
    COPY = 4  # a relabelling or near-copy of its closest column
    NOT_PICKED = 5  # the fit was not judged, so no more is known
    NOISE = 6
    KEY = 7
    DESIGN = 8  # it is the groups or the time
    CONSTANT = 9
    EXCLUDED = 10


_OF_FAULTS = {
    Fault.CONSTANT: Verdict.CONSTANT,
    Fault.KEY: Verdict.KEY,
    Fault.DESIGN: Verdict.DESIGN,
    Fault.RELABELLING: Verdict.COPY,
    Fault.NEAR_COPY: Verdict.COPY,
    Fault.REPEAT: Verdict.COPY,
}


@attrs.frozen(eq=False)
class Findings:
    """An entry for each column of the table. The members of a column group share theirs.

    `gain` is in nats: of a kept column when it was picked, and of any other beside all the kept ones.
    `closest` is the position of the kept column that it correlates with most, or -1, and `likeness` that correlation.
    `ranking` gives the picks 1, 2, 3, ..., and the others follow. What is not known is NaN.
    """

    verdict: np.ndarray
    gain: np.ndarray
    gain_se: np.ndarray
    closest: np.ndarray
    likeness: np.ndarray
    ranking: np.ndarray


def findings(walk: Walk, kept: list[Step], is_judged: bool, width: int) -> Findings:
    info, picks = walk.info, [step.column for step in kept]
    size, everyone = len(info.names), info.candidates
    others = everyone[~np.isin(everyone, picks)]
    verdict, closest = np.full(size, Verdict.EXCLUDED, np.int8), np.full(size, -1, np.int32)
    gain, error, likeness = np.full((3, size), np.nan)
    verdict[others] = Verdict.NOT_PICKED
    if is_judged and (judge := walk.judge).has_tests:
        given = picks if walk.p_values is None else []  # a model of hundreds of redundant columns would tell nothing
        verdict[others], (gain[others], error[others]) = Verdict.NOISE, judge.gains_beside(others, given)
        if walk.p_values is None:
            verdict[judge.real_among(others, [], judge.least_alone())] = Verdict.REDUNDANT
            needed = least_surprise(FALSE_ALARMS, len(picks) + 1, len(everyone))
            verdict[judge.real_among(others, picks, needed)] = Verdict.WOULD_ADD
        else:
            gain[picks], error[picks] = judge.gains_beside(np.array(picks, np.intp), [])
        if picks:
            closest[everyone], likeness[everyone] = judge.closest(picks)
        is_flat, is_key = judge.flat_and_keys()
        verdict[everyone[is_key]], verdict[everyone[is_flat]] = Verdict.KEY, Verdict.CONSTANT
        closest[everyone[is_flat | is_key]] = -1
    for column, objection in walk.objections(others).items():
        if objection.pick is None or (objection.pick in picks and verdict[column] != Verdict.WOULD_ADD):
            verdict[column] = _OF_FAULTS[objection.fault]
            closest[column] = -1 if objection.pick is None else objection.pick
    for place, step in enumerate(kept):
        verdict[step.column] = Verdict.INCLUDED if place < walk.forced else Verdict.KEPT
        if step.gain is not None:
            gain[step.column], error[step.column] = step.gain, step.gain_se
    likeness[closest < 0] = np.nan
    ranking = _ranking(walk, picks, verdict, gain)
    arrays = verdict, gain, error, closest, likeness, ranking
    for group, members in info.view.members.items():
        closest[closest == group] = members[0]
        for array in arrays:
            array[members] = array[group]
    return Findings(*(array[:width] for array in arrays))


def _ranking(walk: Walk, picks: list[int], verdict: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """After the picks, by verdict, and then by gain for those that would add and by relevance for the rest."""
    merit = np.where(verdict == Verdict.WOULD_ADD, gain, walk.info.relevance(slice(None)))
    merit = merit if walk.p_values is None else -np.nan_to_num(walk.p_values, nan=1)
    is_ranked = np.ones(len(verdict), bool)
    is_ranked[[*picks, *walk.info.view.expanded(walk.info.view.members)]] = False
    rest = np.flatnonzero(is_ranked)
    order = np.append(picks, rest[np.lexsort((-merit[rest], verdict[rest]))]).astype(np.intp)
    ranking = np.zeros(len(verdict), np.int32)
    ranking[order] = np.arange(1, len(order) + 1)
    return ranking
