"""A target, or anything else with an entry per row, that grows by batches."""

from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.table import Target
from fsframe.table.target import one_column, rises_and_falls
from fsframe.table.targets import is_records, read_target, several_columns


@attrs.frozen(eq=False)
class Labels:
    """`batches` are series, frames of several targets, or records of (event, time).

    `examples` holds one raw label of each class. A batch that adds no class to them is all that must be read.
    """

    batches: tuple[Any, ...] = ()
    task: str = ""
    target: Target | None = None
    examples: pd.Series | None = None

    def appended(self, y: Any, n_rows: int, task: str) -> "Labels":
        batch = _as_batch(y, n_rows)
        batches = (*self.batches, batch)
        if (form := _form(batch)) != (first := _form(batches[0])):
            raise InputError(f"y must hold the same in every batch. It held {first}, and now holds {form}.")
        if self.target and self.examples is not None and task == self.task and batch.dtype == self.examples.dtype:
            known = len(self.examples)
            codes = one_column(joined([self.examples, batch]))[1].codes()
            if codes.max() < known:
                values = np.concatenate([self.target.values, codes[known:]])
                if task != "auto" or not rises_and_falls(np.bincount(values.astype(np.intp))):
                    return attrs.evolve(self, batches=batches, target=attrs.evolve(self.target, values=values))
        whole = joined(batches)
        target = read_target(whole, len(whole), task)
        has_classes = target.task == "classification"
        examples = whole.iloc[np.unique(target.values, return_index=True)[1]] if has_classes else None
        return Labels((whole,), task, target, examples)


def _as_batch(y: Any, n_rows: int) -> Any:
    if is_records(y):
        _check_length(y, n_rows, "y")
        return y
    if (columns := several_columns(y)) is None:
        return as_series(y, n_rows, "y")
    series = [as_series(column, n_rows, "y").reset_index(drop=True).rename(str(label)) for label, column in columns]
    return pd.concat(series, axis=1)


def _form(batch: Any) -> str:
    if is_records(batch):
        return f"the fields {batch.dtype.names}"
    return "one target" if batch.ndim == 1 else f"the targets {batch.columns.tolist()}"


def _check_length(values: Any, n_rows: int, name: str) -> None:
    if len(values) != n_rows:
        raise InputError(f"X and {name} have different lengths: {n_rows} rows in X and {len(values)} in {name}.")


def as_series(labels: Any, n_rows: int, name: str) -> pd.Series:
    raw, _ = one_column(labels)
    _check_length(raw, n_rows, name)
    if isinstance(raw, np.ndarray) or raw.implementation.is_pandas_like():
        return pd.Series(raw if isinstance(raw, np.ndarray) else raw.to_native(), copy=True)
    return pd.Series(raw.to_list(), dtype="category" if raw.dtype in (nw.Categorical, nw.Enum) else None)


def joined(parts: Any) -> Any:
    """A copy, in which a column is categories if it is in any part."""
    if is_records(parts[0]):
        return np.concatenate(parts)
    if parts[0].ndim == 2:
        return pd.concat([joined([part.iloc[:, j] for part in parts]) for j in range(parts[0].shape[1])], axis=1)
    whole = pd.concat(parts, ignore_index=True)
    return whole.astype("category") if any(part.dtype == "category" for part in parts) else whole
