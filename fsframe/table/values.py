"""Turns one column of any type into numbers. Level codes follow the levels' sorted order, never row order."""

import datetime
import decimal
import numbers
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fsframe.base.errors import InputError
from fsframe.table.model import EXACT_LIMIT, Column, as_floats


def from_array(values: np.ndarray) -> Column:
    kind = values.dtype.kind
    if kind == "c":
        raise InputError("Complex data not supported: split it into real and imaginary columns.")
    if kind in "mM":
        return _from_whole(values.astype(np.int64), np.isnat(values))
    if kind in "iu":
        return _from_whole(values, np.zeros(len(values), bool))
    if kind in "fb":
        return Column(values.astype(np.float64), kind == "b")
    return _from_objects(values.astype(object))


def _from_whole(values: np.ndarray, missing: np.ndarray) -> Column:
    if not missing.any():
        return Column(as_floats(values[None])[0], False)
    floats = np.full(len(values), np.nan)
    floats[~missing] = as_floats(values[None, ~missing])[0]
    return Column(floats, False)


def _from_objects(values: Any) -> Column:
    import pandas as pd

    try:
        codes, levels = pd.factorize(values)
    except TypeError:  # lists and dicts cannot be hashed
        codes, levels = pd.factorize(pd.Series(values).map(str, na_action="ignore"))
    numbered = _number_levels(list(np.asarray(levels, object)))
    return Column(np.append(numbered.values, np.nan)[codes], numbered.categorical)


def _number_levels(levels: list[Any]) -> Column:
    import pandas as pd

    types = set(map(type, levels))

    def all_are(*kinds: Any) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if levels and all_are(bool, np.bool_):
        return Column(np.array(levels, np.float64), True)
    if levels and all_are(numbers.Integral):
        low = min(levels) if max(abs(int(level)) for level in levels) > EXACT_LIMIT else 0
        return Column(np.array([float(int(level) - int(low)) for level in levels]), False)
    if all_are(numbers.Real, decimal.Decimal):
        return Column(np.array(levels, np.float64), False)
    if all_are(datetime.date, np.datetime64):
        return from_array(pd.to_datetime(levels, utc=True).tz_localize(None).to_numpy())
    if all_are(datetime.timedelta):
        return from_array(pd.to_timedelta(levels).to_numpy())
    if all_are(datetime.time):
        seconds = [t.hour * 3600 + t.minute * 60 + t.second + t.microsecond / 1e6 for t in levels]
        return Column(np.array(seconds, np.float64), False)
    texts = [str(level) for level in levels]
    code_of = {text: code for code, text in enumerate(sorted(set(texts)))}
    return Column(np.array([code_of[text] for text in texts], np.float64), True)


def from_series(series: Any) -> Column:
    """A narwhals series."""
    if series.implementation.is_pandas_like():
        return from_pandas(series.to_native())
    dtype = series.dtype
    if dtype in (nw.Categorical, nw.Enum):
        # Through text: pyarrow's own conversion of a dictionary column turns gaps into a real level.
        texts = series.cast(nw.String)
        if nw.is_ordered_categorical(series):
            place = {str(level): float(i) for i, level in enumerate(series.cat.get_categories().to_list())}
            return Column(np.array([place.get(text, np.nan) for text in texts.to_list()]), False)
        series, dtype = texts, nw.String
    if dtype == nw.String:
        return Column(series.rank("dense").cast(nw.Float64).to_numpy() - 1, True)
    if dtype == nw.Boolean or dtype.is_float():
        return Column(series.cast(nw.Float64).to_numpy(), dtype == nw.Boolean)
    if dtype.is_integer():
        return _from_whole(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return from_array(series.to_numpy())
    return _from_objects(np.fromiter(series.to_list(), object, len(series)))


def from_pandas(series: Any) -> Column:
    import pandas as pd

    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        levels = series.cat.categories
        places = np.arange(len(levels)) if series.cat.ordered else _number_levels(list(levels)).values
        return Column(np.append(places, np.nan)[codes], not series.cat.ordered)
    if isinstance(series.dtype, np.dtype):
        return from_array(series.to_numpy())
    if series.dtype.kind == "f":
        return Column(series.to_numpy(np.float64, na_value=np.nan), False)
    if series.dtype.kind in "iu":
        return _from_whole(series.to_numpy(f"{series.dtype.kind}8", na_value=0), series.isna().to_numpy())
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        return from_array(series.dt.tz_convert(None).to_numpy())
    return _from_objects(series.array)
