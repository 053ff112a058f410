"""Finds the winners that would waste a pick: constants, copies of a pick, and keys."""

import enum
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsframe.information.questions import Information
from fsframe.search import likeness
from fsframe.search.likeness import GLANCE_ROWS, Profile
from fsframe.table import Column, Table, Target
from fsframe.table.rows import Rows
from fsframe.table.scaling import dense_ranks, joint_codes


class Fault(enum.Enum):
    CONSTANT = "constant"
    KEY = "key"
    DESIGN = "design"  # the groups or the time themselves
    RELABELLING = "relabelling"
    NEAR_COPY = "near-copy"
    REPEAT = "repeat"  # a near-copy, where one column is text and the other numbers


class Objection(NamedTuple):
    """Why a column is passed over: the kind of fault, the words for the user, and the pick that it copies."""

    fault: Fault
    text: str
    pick: int | None = None


def _is_constant(values: np.ndarray) -> bool:
    return bool((np.isnan(values) if np.isnan(values[0]) else values == values[0]).all())


def _are_constant(block: Table, numbers: np.ndarray) -> np.ndarray:
    found, doubtful = np.ones(block.n_columns, bool), None
    if block.sparse:
        filled = np.diff(block.values.indptr)
        found, doubtful = filled == 0, np.flatnonzero(filled == block.n_rows)
    for which, columns in block.chunks(doubtful):
        found[which] = (columns == columns[:, :1]).all(axis=1) | np.isnan(columns).all(axis=1)
    return found


def _may_be_key(column: Column) -> bool:
    """False for a column that no added row can make a key."""
    head = column.values[:GLANCE_ROWS]
    return bool((column.categorical or (head == np.floor(head)).all()) and len(np.unique(head)) == len(head))


def _is_row_number(values: np.ndarray, target: Target) -> bool:
    """Distinct whole numbers that fill half their range, in whose order the table is sorted by its target."""
    if not np.isfinite(values).all() or np.ptp(values) >= 2 * len(values) or (values != np.floor(values)).any():
        return False
    order = np.argsort(values)
    changes = np.diff(target.values[order])
    if target.categorical:
        is_sorted = 1 + np.count_nonzero(changes) == np.count_nonzero(np.bincount(target.codes()))
    else:
        is_sorted = (changes >= 0).all() or (changes <= 0).all()
    return bool(is_sorted and np.diff(values[order]).all())


def _names_the_rows(column: Column, rows: Rows) -> str | None:
    """A number that is constant in each group, such as an age, is not the groups unless it sorts them as they do."""
    codes = column.codes()
    if rows.groups is not None:
        groups = dense_ranks(rows.groups)
        is_relabelling = codes.max() == groups.max() == joint_codes(codes, groups).max()
        if is_relabelling and (column.categorical or np.array_equal(codes, groups)):
            return "it is the groups"
    return "it is the time" if rows.time is not None and np.array_equal(codes, dense_ranks(rows.time)) else None


class Screen:
    """Most columns of a long table pass at a glance, on some scattered rows. An objection always rests on all rows.

    `cleared` says up to how many rows a column is known to pass, alone or beside a pick.
    """

    def __init__(self, info: Information, threshold: float | None) -> None:
        self._info, self._threshold, n = info, threshold, len(info.target.values)
        self._cleared = (
            {} if info.reuse.cleared is None or info.view.rows.whole or info.view.members else info.reuse.cleared
        )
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
        rows = self._info.view.rows
        if rows.are_related and (what := _names_the_rows(self._info.column(position), rows)):
            return Objection(Fault.DESIGN, what)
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
        return self._repeat(position, picks) if self._threshold is not None else None

    def _repeat(self, position: int, picks: Sequence[int]) -> Objection | None:
        threshold, is_glance = self._threshold or 0.0, self._glance is not None
        own = self._profile(position, is_glance)
        for pick in picks:
            other = self._profile(pick, is_glance)
            if (
                own.categorical == other.categorical
                or likeness.correlation_ratio(own, other) < threshold - likeness.MARGIN
            ):
                continue
            if (ratio := likeness.correlation_ratio(self._profile(position), self._profile(pick))) >= threshold:
                return Objection(
                    Fault.REPEAT, f"repeats {self._info.names[pick]} (correlation ratio {ratio:.3f})", pick
                )
        return None

    def constants(self) -> np.ndarray:
        """All constant candidates, found block by block. A sparse table may have millions."""
        view = self._info.view

        def find() -> np.ndarray:
            return view.candidates[np.concatenate(view.store.fetch(*view.calls(_are_constant)))]

        return self._info.reuse.remembered("objections", "constants", find)

    def _suspects(self, position: int, picks: Sequence[int]) -> list[int]:
        is_glance = self._glance is not None
        for pick in picks[self._picked.count :]:
            self._picked.add(self._profile(pick, is_glance))
        return [picks[i] for i in self._picked.suspects(self._profile(position, is_glance))]

    def _alone(self, position: int) -> tuple[Objection | None, float]:
        for at_a_glance in [False] if self._glance is None else [True, False]:
            column = self._profile(position, at_a_glance).read()
            is_constant = _is_constant(column.values)
            if not is_constant and (self._threshold is None or not _may_be_key(column)):
                return None, np.inf
        if is_constant:
            return Objection(Fault.CONSTANT, "constant"), 0
        if column.categorical:
            is_key = column.codes().max() + 1 == len(column.values)
            return Objection(Fault.KEY, "key: each row has a value of its own") if is_key else None, 0
        return Objection(Fault.KEY, "row number") if _is_row_number(column.values, self._info.target) else None, 0

    def _beside(self, position: int, pick: int) -> tuple[Objection | None, float]:
        name, threshold = self._info.names[pick], self._threshold or 0.0
        if self._glance is not None:
            own, other = self._profile(position, True), self._profile(pick, True)
            if likeness.differ_at_a_glance(own, other, threshold):
                return None, np.inf if own.categorical or other.categorical else 0
        own, other = self._profile(position), self._profile(pick)
        if likeness.relabels(own, other):
            return Objection(Fault.RELABELLING, f"relabelling of {name}", pick), 0
        correlation = 0.0
        if not (own.categorical or other.categorical):
            correlation = likeness.rank_correlation(own, other)[0]
            if correlation >= threshold - 1e-6:
                return Objection(Fault.NEAR_COPY, f"near-copy of {name} (rank correlation {correlation:.3f})", pick), 0
        will_grow = self._info.reuse.cleared is not None
        return None, likeness.safe_growth(own, other, correlation, threshold) if will_grow else 0
