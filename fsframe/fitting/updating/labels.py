"""A target, or groups, that grow by batches."""

from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.table import Target, as_target
from fsframe.table.target import one_column, rises_and_falls


@attrs.frozen(eq=False)
class Labels:
    """`examples` holds one raw label of each class. A batch that adds no class to them is all that must be read."""

    batches: tuple[pd.Series, ...] = ()
    task: str = ""
    target: Target | None = None
    examples: pd.Series | None = None

    def appended(self, y: Any, n_rows: int, task: str) -> "Labels":
        batch = as_series(y, n_rows, "y")
        batches = (*self.batches, batch)
        if self.target and self.examples is not None and task == self.task and batch.dtype == self.examples.dtype:
            known = len(self.examples)
            codes = one_column(joined([self.examples, batch]))[1].codes()
            if codes.max() < known:
                values = np.concatenate([self.target.values, codes[known:]])
                if task != "auto" or not rises_and_falls(np.bincount(values.astype(np.intp))):
                    return attrs.evolve(self, batches=batches, target=attrs.evolve(self.target, values=values))
        whole = joined(batches)
        target = as_target(whole, len(whole), task)
        examples = whole.iloc[np.unique(target.values, return_index=True)[1]] if target.categorical else None
        return Labels((whole,), task, target, examples)


def as_series(labels: Any, n_rows: int, name: str) -> pd.Series:
    raw, _ = one_column(labels)
    if len(raw) != n_rows:
        raise InputError(f"X and {name} have different lengths: {n_rows} rows in X and {len(raw)} in {name}.")
    if isinstance(raw, np.ndarray) or raw.implementation.is_pandas_like():
        return pd.Series(raw if isinstance(raw, np.ndarray) else raw.to_native(), copy=True)
    return pd.Series(raw.to_list(), dtype="category" if raw.dtype in (nw.Categorical, nw.Enum) else None)


def joined(parts: Any) -> pd.Series:
    whole = pd.concat(parts, ignore_index=True)
    return whole.astype("category") if any(part.dtype == "category" for part in parts) else whole
