"""The target: classes or a quantity."""

import numbers
import warnings
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from fsframe.base.errors import InputError
from fsframe.table.containers import as_array, batch_as_table, is_frame, is_series, is_sparse
from fsframe.table.model import Column
from fsframe.table.values import from_array, from_series

# On simulated counts of 3 to 50 classes of random sizes, 2 takes at most 2% for scores (1.5: 5%), and finds at least
# 96% of rounded normal scores with 200 rows and a standard deviation from 1.5 to 5 (2.5: 46%).
_STANDARD_ERRORS = 2


@attrs.frozen(eq=False)
class Target(Column):
    """A column without gaps. For classes, `values` are 0, 1, ... and `classes` holds their labels."""

    classes: tuple[Any, ...] = ()

    @property
    def task(self) -> str:
        return "classification" if self.categorical else "regression"

    @property
    def parts(self) -> tuple["Target", ...]:
        """The single targets that this one consists of."""
        return (self,)

    def columns(self) -> list[Column]:
        """All that it says of a row."""
        return list(self.parts)

    def compacted(self) -> "Target":
        """With only the classes that occur, numbered without holes."""
        if not self.categorical:
            return self
        present = tuple(self.classes[int(code)] for code in np.unique(self.values)) if self.classes else ()
        return Target(self.codes().astype(np.float64), True, present)

    def for_models(self) -> np.ndarray:
        """A label per row, as scikit-learn would be given it: whole numbers as they are, other classes numbered."""
        if not self.categorical:
            return self.values
        codes = self.values.astype(np.intp)
        if not self.classes or not all(map(_is_whole, self.classes)):
            return codes
        return np.array(self.classes, object).astype(np.int64)[codes]

    def take(self, rows: np.ndarray | None) -> "Target":
        return self if rows is None else attrs.evolve(self, values=self.values[rows])


def _is_whole(label: Any) -> bool:
    return isinstance(label, numbers.Real) and -(2.0**63) < float(label) < 2.0**63 and float(label).is_integer()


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
    if task == "regression" or (task == "auto" and not has_levels and not _looks_like_classes(values, codes)):
        return Target(values, False)
    if distinct == n_rows:
        raise InputError(f"Each of y's {n_rows} rows is a class of its own. Is y an identifier or a quantity?")
    example = np.empty(distinct, np.intp)
    example[codes] = np.arange(n_rows)
    classes = labels[example].tolist() if isinstance(labels, np.ndarray) else _at(labels, example)
    return Target(codes.astype(np.float64), True, tuple(classes))


def _at(series: Any, rows: np.ndarray) -> list[Any]:
    if series.implementation.is_pyarrow():  # which cannot take rows from a string_view
        return [series.to_native()[row].as_py() for row in rows.tolist()]
    return series[rows].to_list()


def _looks_like_classes(values: np.ndarray, codes: np.ndarray) -> bool:
    distinct = int(codes.max()) + 1
    few = distinct <= 20 or (distinct <= 100 and len(values) >= 10 * distinct)
    if not (few and len(values) >= 2 * distinct and (values == np.floor(values)).all()):
        return False
    return not rises_and_falls(np.bincount(codes))


def rises_and_falls(counts: np.ndarray) -> bool:
    """Whether the counts of rising values make one smooth hill, as a score's do and classes' seldom do.

    Square roots of counts have a standard error of 1/2. On both sides of the top they must fall clearly, and to
    half its height, which classes of equal size, or numbered by size, do not. And neighbours must be more alike
    than in an arbitrary order, where von Neumann's ratio has a mean of 2 and the variance below.
    """
    heights, n, top = np.sqrt(counts), len(counts), counts.argmax()
    foot = max(heights[: top + 1].min(), heights[top:].min())
    if heights[top] - foot < max(foot, _STANDARD_ERRORS * np.sqrt(1 / 2)):
        return False
    ratio = (np.diff(heights) ** 2).sum() / (n * heights.var())
    return bool(ratio < 2 - _STANDARD_ERRORS * np.sqrt(4 * (n - 2) / (n**2 - 1)))


def warn_if_reordered(X: Any, **vectors: Any) -> None:
    """Rows are matched by position, which is not what a pandas user expects of an index in another order."""
    for name, vector in vectors.items():
        if hasattr(vector, "iat") and hasattr(X, "iat") and len(X) == len(vector):
            ours, theirs = X.index, vector.index
            are_alike = ours.nlevels == theirs.nlevels and not ours.equals(theirs)
            if are_alike and ours.isin(theirs).all() and theirs.isin(ours).all():
                warnings.warn(
                    f"{name} has X's index in another order, but rows are matched by position. "
                    f"To match them by the index, pass {name}.loc[X.index].",
                    stacklevel=4,
                )


def one_column(y: Any) -> tuple[Any, Column]:
    if y is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    if is_frame(y) and y.shape[1] == 1:
        frame = nw.from_native(batch_as_table(y), eager_only=True)
        y = frame.get_column(frame.columns[0]).to_native()
    elif type(y).__module__.startswith("pyarrow") and hasattr(y, "is_null") and not hasattr(y, "chunks"):
        import pyarrow

        y = pyarrow.chunked_array([y])
    elif type(y).__name__ == "Categorical":
        import pandas

        y = pandas.Series(y)
    if is_series(y):
        series = nw.from_native(y, series_only=True)
        return series, from_series(series, are_codes=True)
    array = y.toarray() if is_sparse(y) and y.shape[-1] == 1 else as_array(y)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise InputError(f"y should be a 1d array, one label per row, but its shape is {np.shape(y)}.")
    return array.ravel(), from_array(array.ravel(), are_codes=True)
