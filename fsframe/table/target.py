"""The target: classes or a quantity."""

from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from fsframe.base.errors import InputError
from fsframe.table.containers import as_array, is_frame, is_sparse
from fsframe.table.model import Column
from fsframe.table.values import from_array, from_series


@attrs.frozen(eq=False)
class Target(Column):
    """A column without gaps. For classes, `values` are 0, 1, ... and `classes` holds their labels."""

    classes: tuple[Any, ...] = ()

    @property
    def task(self) -> str:
        return "classification" if self.categorical else "regression"

    def take(self, rows: np.ndarray | None) -> "Target":
        return self if rows is None else attrs.evolve(self, values=self.values[rows])


def as_target(y: Any, n_rows: int, task: str = "auto") -> Target:
    if isinstance(y, Target):
        return y
    labels, column = one_column(y)
    values = column.values
    if len(values) != n_rows:
        raise InputError(f"X and y have different lengths: {n_rows} rows in X and {len(values)} in y.")
    if (gaps := np.flatnonzero(np.isnan(values))).size:
        raise InputError(
            f"y has {len(gaps)} missing label(s) (NaN or None), the first in row {gaps[0]}. Drop those rows."
        )
    if np.isinf(values).any():
        raise InputError("y contains infinity.")
    codes = column.codes()
    distinct = int(codes.max()) + 1
    if distinct < 2:
        raise InputError(f"y has only one class or value in its {n_rows} sample(s), so nothing can predict it.")
    dtype = None if isinstance(labels, np.ndarray) else labels.dtype
    has_levels = column.categorical or dtype in (nw.Categorical, nw.Enum)
    if task == "regression" and column.categorical and not isinstance(labels[0], bool | np.bool_):
        raise InputError('task="regression" needs a numeric y, but y holds text or categories.')
    if task == "regression" or (task == "auto" and not has_levels and not _looks_like_classes(values, distinct)):
        return Target(values, False)
    if distinct == n_rows:
        raise InputError(f"Each of y's {n_rows} rows is a class of its own. Is y an identifier or a quantity?")
    example = np.empty(distinct, np.intp)
    example[codes] = np.arange(n_rows)
    chosen = labels[example]
    classes = chosen.tolist() if isinstance(chosen, np.ndarray) else chosen.to_list()
    return Target(codes.astype(np.float64), True, tuple(classes))


def _looks_like_classes(values: np.ndarray, distinct: int) -> bool:
    few = distinct <= 20 or (distinct <= 100 and len(values) >= 10 * distinct)
    return few and len(values) >= 2 * distinct and bool((values == np.floor(values)).all())


def one_column(y: Any) -> tuple[Any, Column]:
    if y is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    if is_frame(y) and y.shape[1] == 1:
        frame = nw.from_native(y, eager_only=True)
        y = frame.get_column(frame.columns[0]).to_native()
    elif type(y).__module__.startswith("pyarrow") and hasattr(y, "is_null") and not hasattr(y, "chunks"):
        import pyarrow

        y = pyarrow.chunked_array([y])
    elif type(y).__name__ == "Categorical":
        import pandas

        y = pandas.Series(y)
    if nw.dependencies.is_into_series(y):
        series = nw.from_native(y, series_only=True)
        return series, from_series(series)
    array = y.toarray() if is_sparse(y) and y.shape[-1] == 1 else as_array(y)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise InputError(f"y should be a 1d array, one label per row, but its shape is {np.shape(y)}.")
    return array.ravel(), from_array(array.ravel())
