"""How often a selection keeps each column when some of the rows are left out."""

import numbers
from collections.abc import Sequence
from typing import Annotated, Any

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.base.progress import progress_bar
from fsframe.components.validation import Range, check_value
from fsframe.evaluators.base import listed_folds
from fsframe.evaluators.weights import without_classes
from fsframe.fitting.fit import open_view, select_from
from fsframe.fitting.settings import Settings
from fsframe.information.reuse import Reuse
from fsframe.table.folds import check_cv
from fsframe.table.rows import Rows
from fsframe.table.target import warn_if_reordered
from fsframe.table.targets import Survival

_REPEATS = 10


def kept_shares(
    X: Any, y: Any, settings: Settings, cv: Any, repeats: int | None, **per_row: Any
) -> tuple[Sequence[str], np.ndarray]:
    """The columns' names, and the share of the training parts of `cv` that keep each. The table is read once."""
    check_cv(cv := listed_folds(cv), "cv")
    check_value("repeats", repeats, Annotated[int, Range(1)] | None)
    if repeats not in (None, 1) and not isinstance(cv, numbers.Real):
        raise InputError("repeats needs cv to be a number of folds or a test share, not a splitter.")
    warn_if_reordered(X, y=y, **per_row)
    with open_view(X, y, settings, per_row) as whole:
        subsets = _subsets(whole.ordered_rows, cv, repeats or _REPEATS, settings.random_state)
        counts = np.zeros(len(whole.names))
        with progress_bar(len(subsets), "resamples", bool(settings.verbose)) as progress:
            for subset in subsets:
                rows = _resample(whole.rows, subset)
                absent = [label for label in whole.rows.target.classes if label not in rows.target.classes]
                own = attrs.evolve(settings, verbose=False, class_weight=without_classes(settings.class_weight, absent))
                counts[select_from(whole.of(rows), own, Reuse(), explains=False).selected] += 1
                progress.update()
        return whole.names, counts / len(subsets)


def _subsets(rows: Rows, cv: Any, repeats: int, seed: int | None) -> list[np.ndarray]:
    """No row comes twice, since a copy would vouch for itself across folds. Stretches of time are drawn as groups."""
    if isinstance(cv, numbers.Real):
        rows = attrs.evolve(rows, groups=rows.units, time=None)
    return [np.unique(train) for train, _ in rows.folds(cv, seed, repeats)]


def _resample(whole: Rows, subset: np.ndarray) -> Rows:
    rows = whole.take(subset)
    needed = {
        "two classes or values of y": any(len(np.unique(part.values)) > 1 for part in rows.target.parts),
        "an event": not isinstance(rows.target, Survival) or rows.target.events.any(),
        "two groups": rows.groups is None or len(np.unique(rows.groups)) > 1,
        "two times": rows.time is None or len(np.unique(rows.time)) > 1,
    }
    for what in (what for what, is_there in needed.items() if not is_there):
        raise InputError(f"Stability cannot be measured: each resample needs {what}, and the table has too few.")
    return attrs.evolve(rows, target=rows.target.compacted())
