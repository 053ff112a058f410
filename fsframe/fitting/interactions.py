"""The best interactions in a table, outside any search."""

import math
from typing import Annotated, Any, Literal

import numpy as np

from fsframe.base.errors import InputError
from fsframe.components import registry
from fsframe.components.validation import Range, check_value
from fsframe.fitting.fit import open_view
from fsframe.fitting.settings import Settings
from fsframe.information.interactions import Scanner
from fsframe.information.judge import DEFAULT_JUDGE
from fsframe.information.questions import Information
from fsframe.stores.copies import distinct_rows

# The most sets times rows, with 500 rows as the least: under half a minute on one core.
MOST_WORK = {2: 1e13, 3: 5e11}
_SPARE = 4  # nominees beyond those asked for, since the scan's order is rough


def best_interactions(X: Any, y: Any, settings: Settings, order: int, top: int, **per_row: Any) -> list[dict[str, Any]]:
    """Records with the `columns`, their `score` in nats, and a `p_value` that allows for all the sets tried."""
    check_value("order", order, Literal[2, 3])
    check_value("top", top, Annotated[int, Range(1)])
    with open_view(X, y, settings, per_row) as whole:
        n_sets = math.comb(len(whole.candidates), order)
        if not n_sets:
            raise InputError(f"Interactions of order {order} need {order} columns, but X has {len(whole.candidates)}.")
        if n_sets * max(whole.n_rows, 500) > MOST_WORK[order]:
            raise InputError(
                f"{n_sets:,} sets of {order} columns on {whole.n_rows:,} rows are past the limit of "
                f"{MOST_WORK[order]:.0e} sets times rows. Use fewer columns or a sample of the rows."
            )
        view = whole.take(distinct_rows(whole))
        view = view.of(view.rows.with_class_weight(settings.class_weight))
        scanner = Scanner(Information(registry.build("estimator", DEFAULT_JUDGE), view), [])
        sets, _ = scanner.nominees(view.candidates, order, min(n_sets, top + top // 2 + _SPARE))
        found = sorted(scanner.tested(sets), key=lambda each: -each.surprise)[:top]
        return [
            {
                "columns": tuple(view.names[j] for j in each.columns),
                "score": each.gain,
                "p_value": float(np.exp(min(0.0, math.log(n_sets) - each.surprise))),
            }
            for each in found
        ]
