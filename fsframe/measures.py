"""Information measures of whole tables, as functions."""

from typing import Any

import numpy as np

from fsframe.fitting.interactions import best_interactions
from fsframe.fitting.settings import Settings, Task
from fsframe.stores.copies import distinct_rows
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import Table, as_table, as_target, positions
from fsframe.table.containers import as_frame_or_matrix, check_lengths, columns_of
from fsframe.table.rows import Rows


def mutual_information(
    X: Any, y: Any, given: Any = None, estimator: Any = "knn", categorical: Any = None, task: Task = "auto"
) -> float:
    """I(X;y | given) in nats, X's columns taken jointly.

    `given` is a column or a table with the same rows. `categorical` marks columns of X, as in `Selector`;
    "all", and names, also reach the columns of `given`. The estimate may be slightly negative.
    """
    settings = Settings(estimator=estimator, task=task)
    tables = [as_table(as_frame_or_matrix(part)) for part in ([X] if given is None else [X, given])]
    own, others = columns_of(tables[0]), columns_of(tables[1]) if given is not None else []
    check_lengths(X=own, given=others)
    names = [
        *tables[0].names,
        *(f"given {n}" if n in tables[0].names else n for t in tables[1:] for n in t.names),
    ]
    is_mask = np.asarray(categorical).dtype == bool and np.size(categorical) == len(own)
    marked = np.array([column.categorical for column in own + others])
    marked[positions(categorical, names[: len(own)] if is_mask else names, "categorical")] = True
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
    task: Task = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The `top` pairs, or triples, of columns that tell most about y beyond what their members do.

    A pandas frame, best first: `columns` holds the names, `score` what the set adds in nats, and `p_value` allows
    for all the sets that were tried. The other arguments are those of `Selector` and its `fit`.
    """
    import pandas as pd

    settings = Settings(categorical=categorical, exclude=exclude, task=task, n_jobs=n_jobs)
    found = best_interactions(X, y, settings, order, top, groups=groups, time=time, sample_weight=sample_weight)
    return pd.DataFrame(found, columns=["columns", "score", "p_value"])
