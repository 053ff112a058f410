"""Stata, SAS and SPSS files, which keep numbers in their columns and the numbers' labels apart."""

import collections
from collections.abc import Mapping
from typing import Any

import pandas as pd

from fsframe.base.extras import optional
from fsframe.files.cells import is_text
from fsframe.files.gaps import replaced, without_codes
from fsframe.files.request import Request
from fsframe.files.source import Source, library_errors


def read_stata(request: Request) -> Source:
    # pandas' own labelling refuses a label that two numbers share, and makes categories of a measurement.
    with (
        request.binary() as stream,
        library_errors(),
        pd.read_stata(stream, iterator=True, convert_categoricals=False) as reader,
    ):
        frame, sets = reader.read(), reader.value_labels()
    labels = {name: sets[each] for name, each in zip(frame, reader._lbllist, strict=True) if each in sets}
    return _source(frame, labels, "Stata", request)


def read_sas(request: Request) -> Source:
    return _read("read_sas7bdat", "SAS", request)


def read_sas_transport(request: Request) -> Source:
    return _read("read_xport", "SAS", request)


def read_spss(request: Request) -> Source:
    return _read("read_sav", "SPSS", request)


def _read(function: str, form: str, request: Request) -> Source:
    read = getattr(optional("pyreadstat", form.lower()), function)
    with request.binary() as stream, library_errors():
        frame, facts = read(stream, encoding=request.encoding)
    return _source(frame, facts.variable_value_labels, form, request)


def _source(frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]], form: str, request: Request) -> Source:
    """Empty text is a gap in these formats. The user's codes go first, while they are still numbers."""
    texts = {name: column.mask(column == "") for name, column in frame.items() if is_text(column.dtype)}
    frame, found = without_codes(replaced(frame, texts), request.missing, None)
    labelled = {name: _labelled(frame[name], each) for name, each in labels.items()}
    return Source(replaced(frame, labelled), form, missing=sorted(found))


def _labelled(column: pd.Series, labels: Mapping[Any, str]) -> Any:
    """Categories if every value has a label. A few labels, such as 99 for "refused", leave it a measurement."""
    codes, values = pd.factorize(column, sort=True)
    if not all(value in labels for value in values):
        return column
    uses = collections.Counter(labels[value] for value in values)
    levels = [labels[value] if uses[labels[value]] == 1 else f"{labels[value]} ({value})" for value in values]
    return pd.Categorical.from_codes(codes, levels)
