"""What a fit should tell its user about the table itself."""

from collections.abc import Sequence

import numpy as np

from fsframe.base.errors import listing
from fsframe.information.questions import Information
from fsframe.information.ties import best
from fsframe.search.walk import Walk
from fsframe.table import Column, Target

_MOST_ROWS = 2000  # enough to measure a share of a few percent
_FEWEST_PAIRS = 30
# Rows that are next to each other in a leak differ in the target at most this share as much as random rows do.
# Iris's best column has about a tenth, and a copy of the label with one row in a hundred wrong has a 25th.
_LEAK = 0.05
_SUSPECTS = 3
_MANY_LEVELS = 10
# A date must explain a tenth of the target's variation, and far more than luck, whose spread is 1 / sqrt(rows).
_DRIFT, _STANDARD_ERRORS = 0.1, 4


def cautions(info: Information, walk: Walk, dates: Sequence[int]) -> list[str]:
    """`dates` are the positions of the columns that hold dates."""
    tiny = [line for part in info.target.parts for line in _tiny_classes(part)]
    if tiny and (n_targets := len(info.target.parts)) > 1:
        tiny = [f"In {len(tiny)} of the {n_targets} targets a class has only one or two rows, too few to learn from."]
    return [*tiny, *_leaks(info, walk), *([] if info.view.rows.are_related else _drifts(info, dates))]


def _tiny_classes(target: Target) -> list[str]:
    def sizes(values: np.ndarray) -> np.ndarray:
        return np.bincount(values.astype(np.intp), minlength=len(target.classes))

    if not target.categorical or sizes(target.values[:: 1 + len(target.values) // _MOST_ROWS]).min() > 2:
        return []
    tiny = [repr(label) for label, size in zip(target.classes, sizes(target.values), strict=True) if size in (1, 2)]
    return [f"Each of these classes has only one or two rows, too few to learn from: {listing(tiny)}."] if tiny else []


def _leaks(info: Information, walk: Walk) -> list[str]:
    """Only the most relevant columns are looked at, and only if their relevance is high enough for a leak."""
    suspects = info.candidates[best(info.relevance(info.candidates), _SUSPECTS)]
    leaks, subjects = {}, {}
    for target in info.target.parts:
        shares = np.bincount(target.values.astype(np.intp)) / info.view.n_rows if target.categorical else np.ones(3) / 3
        entropy = -(shares * np.log(shares, where=shares > 0, out=np.zeros(len(shares)))).sum()
        for j in suspects[info.relevance(suspects) > entropy / 2].tolist():
            rows = _some_rows(info, _MOST_ROWS if shares.min() > _LEAK else info.view.n_rows)
            column, own = info.column(j, rows), target.take(rows)
            if walk.only_names_rows(j):
                continue
            is_subject = not info.view.rows.are_related and _is_like_groups(column, own)
            if is_subject and _left_open(Column(column.values, True), own) < _LEAK:
                subjects[repr(info.names[j])] = True
            elif _left_open(column, own) < _LEAK:
                leaks[repr(info.names[j])] = True
    lines = [
        f"Rows that agree in {' or in '.join(subjects)} nearly always agree in the target. If they are repeated "
        "measures of one subject, give that as groups (--groups), or columns that only identify it will be picked. "
        "Otherwise this is a leak.",
        f"The target is almost fully determined by {' and by '.join(leaks)} alone. That is usually a leak: "
        "exclude such a column unless it is known before the target is.",
    ]
    return [line for line, names in zip(lines, (subjects, leaks), strict=True) if names]


def _some_rows(info: Information, most: int) -> np.ndarray:
    """Shuffled, so that the file's order cannot make rows that tie in a column look alike."""
    return np.random.default_rng(0).choice(info.view.n_rows, min(most, info.view.n_rows), replace=False)


def _is_like_groups(column: Column, target: Target) -> bool:
    """It has many levels, more than the classes can account for, and they repeat."""
    levels = int(column.codes().max()) + 1
    return max(_MANY_LEVELS, 2 * len(target.classes)) <= levels <= len(column.values) * 2 / 3


def _drifts(info: Information, dates: Sequence[int]) -> list[str]:
    rows = _some_rows(info, _MOST_ROWS * bool(dates))
    for j in np.intersect1d(dates, info.candidates).tolist() if dates else ():
        column, least = info.column(j, rows), max(_DRIFT, _STANDARD_ERRORS / len(rows) ** 0.5)
        if any(1 - _left_open(column, part.take(rows)) > least for part in info.target.parts):
            return [
                f"The target drifts along the date {info.names[j]!r}. Give that as time (--time), or columns that "
                "only follow the drift will be picked."
            ]
    return []


def _left_open(column: Column, target: Target) -> float:
    """How much the target differs between rows that are neighbours in the column, against between any rows."""
    codes = column.codes()
    order = np.argsort(codes, kind="stable")
    are_neighbours = np.diff(codes[order]) == 0 if column.categorical else np.ones(len(order) - 1, bool)
    values = target.values if target.categorical else target.ranks()

    def apart(values: np.ndarray) -> np.ndarray:
        return np.diff(values) != 0 if target.categorical else np.diff(values) ** 2

    if are_neighbours.sum() < max(_FEWEST_PAIRS, len(order) / 3):
        return 1.0
    return float(apart(values[order])[are_neighbours].mean() / (apart(values).mean() or np.nan))
