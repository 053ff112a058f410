"""The user's own codes for a gap, such as -999."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.names import tidy
from fsframe.table import Table
from fsframe.table.numerals import number


def without_codes(data: Any, codes: Sequence[str], decimal: str | None) -> tuple[Any, set[str]]:
    """A frame or a sparse Table with gaps in place of the codes, and those of the codes that it held."""
    if not codes:
        return data, set()
    if isinstance(data, Table):
        return _table_without(data, codes)
    found, changed = set(), {}
    for name, column in data.items():
        hits = _matches(column, codes, decimal)
        if matched := {code for code, rows in hits.items() if rows.any()}:
            found |= matched
            changed[name] = _masked(column, np.logical_or.reduce(list(hits.values())))
    return replaced(data, changed), found


def replaced(frame: pd.DataFrame, columns: dict[Any, Any]) -> pd.DataFrame:
    """With some columns exchanged at once, since assigning thousands one by one is slow."""
    if not columns:
        return frame
    new = pd.DataFrame(columns, index=frame.index)
    return pd.concat([frame.drop(columns=list(columns)), new], axis=1)[frame.columns]


def _value(text: str, decimal: str | None) -> float:
    value = number(text, decimal or ".")
    return number(text, "." if decimal == "," else ",") if math.isnan(value) else value


def _matches(column: pd.Series, codes: Sequence[str], decimal: str | None) -> dict[str, np.ndarray]:
    if column.dtype.kind in "iuf":
        kind = np.float32 if column.dtype.kind == "f" and column.dtype.itemsize == 4 else np.float64
        values = column.to_numpy(kind, na_value=np.nan)
        return {code: values == kind(_value(code, decimal)) for code in codes}
    try:
        rows, levels = pd.factorize(column)
    except (TypeError, NotImplementedError):  # nested cells, which are no codes
        return {}
    texts = np.array([tidy(str(level)) for level in levels], object)
    marks = [decimal if isinstance(level, str) else "." for level in levels]
    values = np.array(list(map(_value, texts, marks)))
    return {code: np.append((texts == tidy(code)) | (values == _value(code, decimal)), False)[rows] for code in codes}


def _masked(column: pd.Series, hits: np.ndarray) -> pd.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub":  # so that whole numbers stay exact
        column = column.convert_dtypes()
    column = column.mask(hits)
    return column.cat.remove_unused_categories() if isinstance(column.dtype, pd.CategoricalDtype) else column


def _table_without(table: Table, codes: Sequence[str]) -> tuple[Table, set[str]]:
    values, found = table.values.copy(), set()
    is_numeric = np.repeat(~table.categorical, np.diff(values.indptr))  # the others hold the numbers of their levels
    for code in codes:
        if _value(code, ".") == 0:
            raise InputError("--missing 0 cannot apply to a sparse file, whose zeros are not stored.")
        if (hits := is_numeric & (values.data == _value(code, "."))).any():
            values.data[hits] = np.nan
            found.add(code)
    return attrs.evolve(table, values=values), found
