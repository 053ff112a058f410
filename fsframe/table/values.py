"""Turns one column of any type into numbers. Level codes follow the levels' sorted order, never row order."""

import datetime
import decimal
import math
import numbers
import re
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fsframe.base.errors import InputError
from fsframe.table.model import EXACT_LIMIT, Column, as_floats, kept_apart
from fsframe.table.numerals import is_gap, is_number, number

_NESTED = (list, dict, set, np.ndarray)
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)


def from_array(values: np.ndarray, are_codes: bool = False) -> Column:
    """With `are_codes`, here and below, text is never read as numbers, so that 1.1 and 1.10 stay apart."""
    kind = values.dtype.kind
    if kind == "c":
        raise InputError("Complex data not supported: split it into real and imaginary columns.")
    if kind in "mM":
        return _from_whole(values.astype(np.int64), np.isnat(values))
    if kind in "iu":
        return _from_whole(values, np.zeros(len(values), bool))
    if kind in "fb":
        return Column(values.astype(np.float64), kind == "b")
    return _from_objects((np.char.decode(values, "latin-1") if kind == "S" else values).astype(object), are_codes)


def _from_whole(values: np.ndarray, missing: np.ndarray) -> Column:
    if not missing.any():
        return Column(as_floats(values[None])[0], False)
    floats = np.full(len(values), np.nan)
    floats[~missing] = as_floats(values[None, ~missing])[0]
    return Column(floats, False)


def _from_objects(values: Any, are_codes: bool) -> Column:
    import pandas as pd

    try:
        codes, levels = pd.factorize(values)
    except TypeError:
        codes, levels = pd.factorize(_hashable(values))
    numbered = _number_levels(list(np.asarray(levels, object)), are_codes)
    return Column(np.append(numbered.values, np.nan)[codes], numbered.categorical)


def _hashable(values: Any) -> np.ndarray:
    """An array without dimensions stands for its value, and an odd list or mapping among other cells for its text."""
    import pandas as pd

    cells = [cell[()] if isinstance(cell, np.ndarray) and not cell.ndim else cell for cell in values]
    if all(isinstance(cell, _NESTED) or pd.isna(cell) is True for cell in cells):
        raise InputError("Nested data (lists, records or maps) is not supported: drop it, or spread it over columns.")
    return np.fromiter((str(cell) if isinstance(cell, _NESTED) else cell for cell in cells), object, len(cells))


def _from_codes(codes: np.ndarray, levels: list[Any], is_ordered: bool) -> Column:
    """Categories, with -1 for a gap. Ordered ones count as numbers."""
    places = np.arange(len(levels)) if is_ordered else _number_levels(levels, are_codes=True).values
    return Column(np.append(places, np.nan)[codes], not is_ordered)


def _number_levels(levels: list[Any], are_codes: bool) -> Column:
    import pandas as pd

    types = set(map(type, levels))

    def all_are(*kinds: Any) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if any(issubclass(each, complex | np.complexfloating) for each in types):
        return from_array(np.empty(0, complex))
    if levels and all_are(bool, np.bool_):
        return Column(np.array(levels, np.float64), True)
    if all_are(datetime.timedelta, np.timedelta64) and levels:  # before numbers, since NumPy's count as integers
        return from_array(pd.to_timedelta(levels).to_numpy())
    if all_are(numbers.Real, decimal.Decimal):
        return Column(_reals(levels), False)
    if all_are(datetime.date, np.datetime64):
        return from_array(np.array([_microseconds(level) for level in levels]))
    if all_are(datetime.time):
        seconds = [t.hour * 3600 + t.minute * 60 + t.second + t.microsecond / 1e6 for t in levels]
        return Column(np.array(seconds, np.float64), False)
    if not are_codes and all_are(str, numbers.Real, decimal.Decimal) and (found := _measurements(levels)) is not None:
        return Column(found, False)
    texts = [str(level) for level in levels]
    code_of = {text: code for code, text in enumerate(sorted(set(texts)))}
    return Column(np.array([code_of[text] for text in texts], np.float64), True)


def _reals(levels: list[Any]) -> np.ndarray:
    """Distinct numbers as distinct floats. Huge keys are shifted, as in `as_floats`."""
    floats = np.array(levels, np.float64)
    if not (np.abs(floats) >= EXACT_LIMIT).any() or not all(_is_exact_whole(level) for level in levels):
        return floats
    whole = np.array([int(level) for level in levels], object)
    order = whole.argsort()
    floats[order] = kept_apart((whole[order] - whole[order[0]]).astype(np.float64))
    return floats


def _is_exact_whole(level: Any) -> bool:
    if isinstance(level, decimal.Decimal):
        return level.is_finite() and level == level.to_integral_value()
    return isinstance(level, numbers.Integral)


def _microseconds(moment: Any) -> int:
    """Since 1970 in UTC. pandas would count nanoseconds, which do not reach the 9999-12-31 of databases."""
    if isinstance(moment, np.datetime64) or not isinstance(moment, datetime.datetime):
        return int(np.array(moment, "datetime64[us]").astype(np.int64))
    return (moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or datetime.timedelta())) // _MICROSECOND


def _measurements(levels: list[Any]) -> np.ndarray | None:
    """The numbers in a column that holds text, if it is a measurement. Text of whole numbers is a code."""
    cells = [level.strip() if isinstance(level, str) else level for level in levels]
    texts = [cell for cell in cells if isinstance(cell, str)]
    if len(texts) == len(cells) and not re.search("[.,]|[eE]-", "".join(texts)):
        return None  # a million keys need not each be tried as a number
    texts = [text for text in texts if not is_gap(text)]
    for mark in ".,":
        if not any(math.isnan(number(text, mark)) for text in texts):
            values = np.array([number(cell, mark) if isinstance(cell, str) else cell for cell in cells], np.float64)
            is_measured = (values > np.floor(values)).any() if texts else not np.isnan(values).all()
            return values if is_measured else None
    return None


def from_series(series: Any, are_codes: bool = False) -> Column:
    """A narwhals series."""
    if series.implementation.is_pandas_like():
        return from_pandas(series.to_native(), are_codes)
    dtype = series.dtype
    if series.implementation.is_pyarrow():
        if dtype in (nw.Categorical, nw.Enum):
            return _from_dictionary(series.to_native().combine_chunks())
        if dtype == nw.String:  # Arrow cannot sort or count a string_view
            series = nw.from_native(series.to_native().cast("large_string"), series_only=True)
    elif dtype == nw.Enum:
        return Column(series.to_native().to_physical().cast(float).to_numpy(), False)
    elif dtype == nw.Categorical:
        series, dtype, are_codes = series.cast(nw.String), nw.String, True
    if dtype == nw.String and (are_codes or _starts_with_a_word(series)):
        return Column(series.rank("dense").cast(nw.Float64).to_numpy() - 1, True)
    if dtype == nw.Boolean or dtype.is_float():
        return Column(series.cast(nw.Float64).to_numpy(), dtype == nw.Boolean)
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        return _from_whole(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return from_array(series.to_numpy())
    return _from_objects(np.fromiter(series.to_list(), object, len(series)), are_codes)


def _starts_with_a_word(series: Any) -> bool:
    """Such a column is no measurement, so its texts need never become Python objects."""
    texts = (text.strip() for text in series.head(100).to_list() if text)
    return any(not is_gap(text) and not is_number(text) for text in texts)


def _from_dictionary(array: Any) -> Column:
    """By its indices, because pyarrow's own conversion turns gaps into a real level."""
    levels = array.dictionary.to_pylist()
    present = [j for j, level in enumerate(levels) if level is not None]
    codes = np.full(len(levels) + 1, -1)
    codes[present] = np.arange(len(present))
    indices = array.indices.cast("int64").fill_null(-1).to_numpy()
    return _from_codes(codes[indices], [levels[j] for j in present], array.type.ordered)


def from_pandas(series: Any, are_codes: bool = False) -> Column:
    import pandas as pd

    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _from_codes(series.cat.codes.to_numpy(), list(series.cat.categories), series.cat.ordered)
    if isinstance(series.dtype, np.dtype):
        return from_array(series.to_numpy(), are_codes)
    if series.dtype.kind == "f":
        return Column(series.to_numpy(np.float64, na_value=np.nan), False)
    if series.dtype.kind in "iu":
        return _from_whole(series.to_numpy(f"{series.dtype.kind}8", na_value=0), series.isna().to_numpy())
    if isinstance(series.dtype, pd.ArrowDtype):
        return from_series(nw.from_native(series.array.__arrow_array__(), series_only=True), are_codes)
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        return from_array(series.dt.tz_convert(None).to_numpy())
    return _from_objects(series.array, are_codes)
