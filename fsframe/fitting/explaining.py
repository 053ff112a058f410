"""Works out, while the data is at hand, why each column was kept or dropped."""

import enum
import math

import attrs
import numpy as np

from fsframe.information.judge import FALSE_ALARMS, Judge, least_surprise
from fsframe.search.screen import Fault
from fsframe.search.trace import Step
from fsframe.search.walk import Walk
from fsframe.table.rows import Rows

MOST_RELATED = 20  # the first picks, among which redundancy and interactions are measured
STANDARD_ERRORS = 2  # by which a held-out gain must be above zero to count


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
    KEPT_RELATED = 11  # it is related to the target, but added nothing sure to the earlier picks
    KEPT_UNSURE = 12  # it did no better than luck, alone or beside the earlier picks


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
    """The first six have an entry for each column of the table. The members of a column group share theirs.

    `gain` is in nats: of a kept column when it was picked, and of any other beside all the kept ones. Where a search
    gives p-values, it is each column's gain alone.
    `closest` is the position of the kept column that it correlates with most, or -1, and `likeness` that correlation.
    `ranking` gives the picks 1, 2, 3, ..., and the others follow. What is not known is NaN.
    """

    verdict: np.ndarray
    gain: np.ndarray
    gain_se: np.ndarray
    closest: np.ndarray
    likeness: np.ndarray
    ranking: np.ndarray
    information: float = math.nan  # of the kept columns together
    entropy: float = math.nan  # of the classes, which is the most information that there can be
    correlations: np.ndarray = attrs.Factory(lambda: np.empty((0, 0)))  # among the first picks, in pick order
    interactions: list[tuple[tuple[str, ...], float]] = attrs.Factory(list)  # sets of picks, and what each adds
    groups: dict[str, np.ndarray] = attrs.Factory(dict)  # the members of each column group
    design: list[str] = attrs.Factory(list)  # which of "groups", "time" and "weights" described the rows
    is_full: bool = False  # whether the count that was asked for was reached
    is_fruitless: bool = False  # whether the search found nothing informative

    @classmethod
    def unknown(cls, picks: np.ndarray, relevance: np.ndarray) -> "Findings":
        """Those of a fit that recorded none."""
        size = len(relevance)
        verdict, (gain, error, likeness) = np.full(size, Verdict.NOT_PICKED, np.int8), np.full((3, size), np.nan)
        verdict[picks] = Verdict.KEPT
        ranking = _ranking(picks.tolist(), [], verdict, relevance)
        return cls(verdict, gain, error, np.full(size, -1, np.int32), likeness, ranking)


def findings(walk: Walk, kept: list[Step], is_judged: bool, width: int) -> Findings:
    info, picks, members = walk.info, [step.column for step in kept], walk.info.view.members
    size, everyone = len(info.names), info.candidates
    others = everyone[~np.isin(everyone, picks)]
    verdict, closest = np.full(size, Verdict.EXCLUDED, np.int8), np.full(size, -1, np.int32)
    (gain, error, likeness), correlations = np.full((3, size), np.nan), np.empty((0, 0))
    verdict[others], verdict[picks] = Verdict.NOT_PICKED, Verdict.KEPT
    for step in kept:
        gain[step.column], error[step.column] = step.gain, step.gain_se  # None becomes NaN
    judge = walk.judge if is_judged and walk.judge.has_tests else None
    if judge is not None:
        if walk.p_values is None:
            verdict[others], gain[others], error[others] = _of_dropped(walk, picks, others)
            verdict[picks] = _of_kept(walk, kept)
        else:  # a model of hundreds of redundant columns would tell nothing
            verdict[others], (gain[everyone], error[everyone]) = Verdict.NOISE, judge.gains_beside(everyone, [])
            if len(kept) == walk.limit:  # the search may have found more than it could keep
                verdict[judge.real_among(others, [], judge.least_alone())] = Verdict.WOULD_ADD
        if picks:
            closest[everyone], likeness[everyone], correlations = judge.likeness(picks, MOST_RELATED)
        is_flat, is_key = judge.flat_and_keys()
        closest[everyone[is_flat | is_key]] = -1
        for fault, has_it in ((Verdict.KEY, is_key), (Verdict.CONSTANT, is_flat)):
            columns = np.setdiff1d(everyone[has_it], picks, assume_unique=True)
            verdict[columns], gain[columns], error[columns] = fault, 0, 0
    for column, objection in walk.objections(others).items():
        if objection.pick is None or (objection.pick in picks and verdict[column] != Verdict.WOULD_ADD):
            verdict[column] = _OF_FAULTS[objection.fault]
            likeness[column] = likeness[column] if closest[column] == objection.pick else np.nan
            closest[column] = -1 if objection.pick is None else objection.pick
    verdict[picks[: walk.forced]] = Verdict.INCLUDED
    likeness[closest < 0] = np.nan
    merit = np.where(verdict == Verdict.WOULD_ADD, gain, info.relevance(slice(None)))
    merit = merit if walk.p_values is None else -np.nan_to_num(walk.p_values, nan=1)
    arrays = verdict, gain, error, closest, likeness, _ranking(picks, info.view.expanded(members), verdict, merit)
    for group, own in members.items():
        closest[closest == group] = own[0]
    for group, own in members.items():
        for array in arrays:
            array[own] = array[group]
    is_measured = is_judged and walk.p_values is None
    return attrs.evolve(
        Findings(*(array[:width] for array in arrays)),  # type: ignore[arg-type]
        information=walk.judge.information(picks) if is_measured else math.nan,
        entropy=_entropy(info.view.rows),
        correlations=correlations,
        interactions=_interactions(walk, kept, judge),
        groups={info.names[group]: own for group, own in members.items()},
        design=[name for name in ("groups", "time", "weights") if getattr(info.view.rows, name) is not None],
        is_full=len(kept) == walk.limit,
        is_fruitless=walk.is_fruitless,
    )


def _of_dropped(walk: Walk, picks: list[int], others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their verdicts, gains and standard errors."""
    judge, needed = walk.judge, least_surprise(FALSE_ALARMS, len(picks) + 1, len(walk.info.candidates))
    gain, error = judge.gains_beside(others, picks)
    adds = np.isin(others, judge.real_among(others, picks, needed))
    # The test errs high. A column that was tried after the kept ones adds no more than all those tried so far did.
    last = max(map(walk.picks.index, picks), default=-1)
    reached, variance = 0.0, 0.0
    for step in walk.steps[last + 1 :]:
        if step.gain is not None and step.gain_se is not None:
            reached, variance = reached + step.gain, variance + step.gain_se**2
            if reached < gain[place := np.searchsorted(others, step.column)]:
                gain[place], error[place] = max(reached, 0), variance**0.5
                adds[place] &= reached > STANDARD_ERRORS * error[place]
    is_related = np.isin(others, judge.real_among(others, [], judge.least_alone()))
    return np.select([adds, is_related], [Verdict.WOULD_ADD, Verdict.REDUNDANT], Verdict.NOISE), gain, error


def _of_kept(walk: Walk, kept: list[Step]) -> list[Verdict]:
    """A search that chose its count has tested each pick. For any other, that would refit all the earlier models."""
    if walk.is_fruitless:
        return [Verdict.KEPT_UNSURE] * len(kept)
    judge, n_rows, n_columns = walk.judge, walk.info.view.n_rows, len(walk.info.candidates)
    related = judge.real_among(np.array([step.column for step in kept], np.intp), [], judge.least_alone()).tolist()
    verdicts = []
    for place, step in enumerate(kept):
        if walk.limit is None or not place:
            is_sure = bool(judge.is_real(step.column, walk.picks[: walk.picks.index(step.column)], place))
        else:
            luck = least_surprise(FALSE_ALARMS, place + 1, n_columns) / n_rows
            is_sure = (step.gain or 0) > max(luck, STANDARD_ERRORS * (step.gain_se or 0))
        if is_sure or step.together or (not place and step.column in related):
            verdicts.append(Verdict.KEPT)
        else:
            verdicts.append(Verdict.KEPT_RELATED if step.column in related else Verdict.KEPT_UNSURE)
    return verdicts


def _interactions(walk: Walk, kept: list[Step], judge: Judge | None) -> list[tuple[tuple[str, ...], float]]:
    """The sets that entered together, and then the other pairs."""
    names, picks = walk.info.names, [step.column for step in kept]
    found = {step.together: float(step.interaction) for step in kept if step.together and step.interaction}
    for pair in judge.pairs_among(picks[:MOST_RELATED]) if judge else ():
        found.setdefault(tuple(names[j] for j in pair.columns), pair.gain)
    kept_names = {step.name for step in kept}
    return [(own, gain) for own, gain in found.items() if kept_names.issuperset(own)]


def _entropy(rows: Rows) -> float:
    if rows.target.task != "classification":
        return math.nan
    sizes = np.bincount(rows.target.values.astype(np.intp), rows.weights)
    shares = sizes[sizes > 0] / sizes.sum()
    return float(-(shares * np.log(shares)).sum())


def _ranking(picks: list[int], unranked: list[int], verdict: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """After the picks, by verdict and then by merit."""
    is_ranked = np.ones(len(verdict), bool)
    is_ranked[[*picks, *unranked]] = False
    rest = np.flatnonzero(is_ranked)
    order = np.append(picks, rest[np.lexsort((-merit[rest], verdict[rest]))]).astype(np.intp)
    ranking = np.zeros(len(verdict), np.int32)
    ranking[order] = np.arange(1, len(order) + 1)
    return ranking
