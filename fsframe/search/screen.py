"""Finds the winners that would waste a pick: constants, copies of a pick, and row numbers."""

import enum
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsframe.information.questions import Information
from fsframe.search import likeness
from fsframe.search.likeness import GLANCE_ROWS, Profile
from fsframe.table import Column, Target


class Fault(enum.Enum):
    CONSTANT = "constant"
    KEY = "key"
    COPY = "copy"


class Objection(NamedTuple):
    """Why a column is passed over: the kind of fault, the words for the user, and the pick that it copies."""

    fault: Fault
    text: str
    pick: int | None = None


def _is_constant(values: np.ndarray) -> bool:
    return bool((np.isnan(values) if np.isnan(values[0]) else values == values[0]).all())


def _may_be_row_number(column: Column, target: Target) -> bool:
    """False for a column that no added row can make a row number."""
    head = column.values[:GLANCE_ROWS]
    is_whole = target.categorical and not column.categorical and (head == np.floor(head)).all()
    return bool(is_whole and len(np.unique(head)) == len(head))


def _is_row_number(values: np.ndarray, target: Target) -> bool:
    if not np.isfinite(values).all() or np.ptp(values) >= 2 * len(values) or (values != np.floor(values)).any():
        return False
    order = np.argsort(values)
    runs = 1 + np.count_nonzero(np.diff(target.values[order]))
    return bool(np.diff(values[order]).all() and runs == np.count_nonzero(np.bincount(target.codes())))


class Screen:
    """Most columns of a long table pass at a glance, on some scattered rows. An objection always rests on all rows.

    `cleared` says up to how many rows a column is known to pass, alone or beside a pick.
    """

    def __init__(self, info: Information, threshold: float | None) -> None:
        self._info, self._threshold, n = info, threshold, len(info.target.values)
        self._cleared = {} if info.reuse.cleared is None or info.view.rows.whole else info.reuse.cleared
        self._profiles: dict[tuple[int, bool], Profile] = {}
        self._glance = None
        if n > 2 * GLANCE_ROWS:
            self._glance = np.random.default_rng(0).choice(n, GLANCE_ROWS, replace=False)
        self._picked, self._last = likeness.Picked(threshold or 0.0, self._glance is not None), -1

    def _profile(self, position: int, at_a_glance: bool = False) -> Profile:
        if (position, at_a_glance) not in self._profiles:
            read = functools.partial(self._info.column, position, self._glance if at_a_glance else None)
            self._profiles[position, at_a_glance] = Profile(functools.cache(read) if at_a_glance else read)
        return self._profiles[position, at_a_glance]

    def objection(self, position: int, picks: Sequence[int]) -> Objection | None:
        """Why this column should be passed over, or None. From call to call, `picks` are empty or have grown."""

        def as_plain_data() -> tuple[str, str, int | None] | None:
            found = self._objection(position, picks)
            return found and (found.fault.value, found.text, found.pick)

        found = self._info.reuse.remembered("objections", (position, *picks), as_plain_data)
        return found and Objection(Fault(found[0]), *found[1:])

    def _objection(self, position: int, picks: Sequence[int]) -> Objection | None:
        n = len(self._info.target.values)
        if self._last not in picks:
            for at_a_glance in (True, False):
                self._profiles.pop((self._last, at_a_glance), None)
        self._last = position
        for other in [position, *(self._suspects(position, picks) if picks and self._threshold is not None else ())]:
            if self._cleared.get((position, other), 0) < n:
                why, growth = self._alone(position) if other == position else self._beside(position, other)
                if why:
                    return why
                self._cleared[position, other] = n * (1 + growth)
        return None

    def _suspects(self, position: int, picks: Sequence[int]) -> list[int]:
        is_glance = self._glance is not None
        for pick in picks[self._picked.count :]:
            self._picked.add(self._profile(pick, is_glance))
        return [picks[i] for i in self._picked.suspects(self._profile(position, is_glance))]

    def _alone(self, position: int) -> tuple[Objection | None, float]:
        for at_a_glance in [False] if self._glance is None else [True, False]:
            column = self._profile(position, at_a_glance).read()
            is_constant = _is_constant(column.values)
            if not is_constant and (self._threshold is None or not _may_be_row_number(column, self._info.target)):
                return None, np.inf
        if is_constant:
            return Objection(Fault.CONSTANT, "constant"), 0
        return Objection(Fault.KEY, "row number") if _is_row_number(column.values, self._info.target) else None, 0

    def _beside(self, position: int, pick: int) -> tuple[Objection | None, float]:
        name, threshold = self._info.names[pick], self._threshold or 0.0
        if self._glance is not None:
            own, other = self._profile(position, True), self._profile(pick, True)
            if likeness.differ_at_a_glance(own, other, threshold):
                return None, np.inf if own.categorical or other.categorical else 0
        own, other = self._profile(position), self._profile(pick)
        if likeness.relabels(own, other):
            return Objection(Fault.COPY, f"relabelling of {name}", pick), 0
        correlation = 0.0
        if not (own.categorical or other.categorical):
            correlation = likeness.rank_correlation(own, other)[0]
            if correlation >= threshold - 1e-6:
                return Objection(Fault.COPY, f"near-copy of {name} (rank correlation {correlation:.3f})", pick), 0
        will_grow = self._info.reuse.cleared is not None
        return None, likeness.safe_growth(own, other, correlation, threshold) if will_grow else 0
