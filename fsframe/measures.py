"""Information measures of whole tables, as functions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fsframe.fitting.interactions import best_interactions
from fsframe.fitting.settings import Settings, Task
from fsframe.stores.copies import distinct_rows
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import Column, Table, as_table, as_target
from fsframe.table.containers import (
    as_frame_or_matrix,
    check_lengths,
    check_shape,
    columns_of,
    labels_of,
    mask_of,
    refuse_dask,
)
from fsframe.table.model import numbered_names
from fsframe.table.naming import check_names, is_mask
from fsframe.table.rows import Rows


def mutual_information(
    X: Any, y: Any, given: Any = None, estimator: Any = "knn", categorical: Any = None, task: Task = "auto"
) -> float:
    """I(X;y | given) in nats, X's columns taken jointly.

    `given` is a column or a table with the same rows. `categorical` marks columns of X, as in `Selector`;
    "all", and names, also reach the columns of `given`. The estimate may be slightly negative.
    """
    settings = Settings(estimator=estimator, task=task)
    parts = [as_frame_or_matrix(part) for part in ([X] if given is None else [X, given])]
    own, others = _marked_columns(parts, categorical)
    check_lengths(X=own, given=others)
    marked = np.array([column.categorical for column in own + others])
    table = Table(np.column_stack([column.values for column in own + others]), marked)
    target = as_target(y, table.n_rows, task)
    settings.check_needs(target.task)
    chosen = settings.estimator
    rows = distinct_rows(View(LocalStore(table, 1), Rows(target))) if chosen.merges_copies else None
    columns, target = columns_of(table.take_rows(rows)), target.take(rows)
    chosen.cost(len(target.values), len(columns) - 1, target)
    if given is None:
        return float(chosen.mutual_information(columns, target))
    return float(chosen.conditional_information(columns[: len(own)], target, columns[len(own) :]))


def _marked_columns(parts: list[Any], categorical: Any) -> tuple[list[Column], list[Column]]:
    """Those of X and of `given`. They are marked before they are read, or codes would be read as numbers."""
    own, *rest = map(_labels, parts)
    taken = set(map(str, own))
    others = [f"given {label}" if str(label) in taken else str(label) for labels in rest for label in labels]
    if is_mask(categorical) and len(categorical) == len(own):
        categorical = [*categorical, *[False] * len(others)]
    masks = np.split(mask_of(categorical, check_names([*own, *others])), [len(own)])
    columns = [columns_of(as_table(part, mask)) for part, mask in zip(parts, masks, strict=False)]
    return columns[0], columns[1] if rest else []


def _labels(part: Any) -> Sequence[Any]:
    if isinstance(part, Table):
        return part.names
    refuse_dask(part)
    check_shape(part.shape)
    return labels_of(part) or numbered_names(part.shape[1])


def interactions(
    X: Any,
    y: Any,
    order: int = 2,
    top: int = 20,
    *,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    categorical: Any = None,
    exclude: Any = None,
    class_weight: Any = None,
    task: Task = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The `top` pairs, or triples, of columns that tell most about y beyond what their members do.

    A pandas frame, best first: `columns` holds the names, `score` what the set adds in nats, and `p_value` allows
    for all the sets that were tried. The other arguments are those of `Selector` and its `fit`.
    """
    import pandas as pd

    settings = Settings(categorical=categorical, exclude=exclude, class_weight=class_weight, task=task, n_jobs=n_jobs)
    found = best_interactions(X, y, settings, order, top, groups=groups, time=time, sample_weight=sample_weight)
    return pd.DataFrame(found, columns=["columns", "score", "p_value"])
