"""Chooses the reader for a file, and applies the options that do not depend on its format."""

import contextlib
import csv
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.arff import read_arff
from fsframe.files.arrow import read_feather, read_parquet
from fsframe.files.delimited import read_delimited
from fsframe.files.excel import read_excel
from fsframe.files.gaps import without_codes
from fsframe.files.names import repeat_notes
from fsframe.files.request import Request, flag, format_suffix
from fsframe.files.research import read_libsvm, read_matlab
from fsframe.files.samples import transposed, with_labels
from fsframe.files.source import Source
from fsframe.files.statistical import read_sas, read_sas_transport, read_spss, read_stata
from fsframe.table import Table

Reader = Callable[[Request], Source]


@attrs.frozen
class Format:
    """`options` are those that it takes besides --labels and --missing."""

    name: str
    read: Reader
    signature: bytes
    suffixes: tuple[str, ...]
    options: tuple[str, ...] = ()


_GRID = ("decimal", "skip_rows", "transpose")
_TEXT = Format("delimited text", read_delimited, b"", (".csv", ".tsv"), ("encoding", "separator", *_GRID))
PARQUET = Format("Parquet", read_parquet, rb"PAR1\x15", (".parquet", ".pq"))
_LIBSVM = Format(
    "LIBSVM",
    read_libsvm,
    rb"(\s|(#|[ \t]\d+:)[^\n]*\n|[-+.,\d]+ *\n)*[-+.,\deE]+( qid:\d+)?[ \t]+\d+:[-+.\deE]+\s",
    (".libsvm", ".svm"),
)
_FORMATS = [
    PARQUET,
    Format("Feather", read_feather, rb"ARROW1\0\0", (".feather", ".arrow")),
    Format(
        "a workbook",
        read_excel,
        rb"PK\x03\x04|\xd0\xcf\x11\xe0",
        (".xlsx", ".xlsm", ".xlsb", ".ods"),
        ("sheet", *_GRID),
    ),
    Format("MATLAB", read_matlab, rb"MATLAB \d\.\d MAT-file", (".mat",)),
    Format("Stata", read_stata, rb"<stata_dta>|[h-s][\x01\x02]\x01\0", (".dta",)),
    Format("SAS", read_sas, rb"\0{12}\xc2\xea\x81\x60", (".sas7bdat",), ("encoding",)),
    Format("SAS", read_sas_transport, rb"HEADER RECORD\*{7}LIB", (".xpt",), ("encoding",)),
    Format("SPSS", read_spss, rb"\$FL[23]@\(#\)", (".sav", ".zsav"), ("encoding",)),
    Format("ARFF", read_arff, rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*@relation\s", (".arff",), ("encoding",)),
    _LIBSVM,
]


def read_source(request: Request, reader: Reader | None = None) -> Source:
    """The file's columns. Whatever is wrong with its content becomes one message that names it."""
    form = format_of(request)
    for option in _unused(request):
        raise InputError(f"{flag(option)} does not apply to {request.label}, which is {form.name}.")
    with _reading(request):
        source = (reader or form.read)(request)
        source = transposed(source) if request.transpose else source
    if request.labels:
        source = with_labels(source, read_source(_for_labels(request)), request)
    notes = [*source.notes, *repeat_notes(source.header)]
    if request.missing and isinstance(source.data, pd.DataFrame | Table):  # a cluster's workers do this themselves
        data, found = without_codes(source.data, request.missing, source.decimal)
        found |= set(source.missing)
        notes += [f"No cell holds {code!r}, which --missing names." for code in request.missing if code not in found]
        source = attrs.evolve(source, data=data)
    return attrs.evolve(source, notes=notes, missing=request.missing)


def with_options_that_apply(request: Request, options: Mapping[str, Any]) -> Request:
    """With those of the options that its format takes, for options that were not given for this file alone."""
    changed = attrs.evolve(request, **options)
    return attrs.evolve(changed, **{option: getattr(request, option) for option in _unused(changed)})


def _unused(request: Request) -> list[str]:
    taken = {"labels", "missing", *format_of(request).options}
    if request.labels and _for_labels(request).encoding:
        taken.add("encoding")
    return [option for option, value in request.options().items() if value and option not in taken]


def _for_labels(request: Request) -> Request:
    """The other options describe the main file alone."""
    labels = Request(str(request.labels), request.roles, piped=request.piped)
    return with_options_that_apply(labels, {"encoding": request.encoding})


def format_of(request: Request) -> Format:
    """By content first, since a pipe has no name and LIBSVM files seldom have an extension."""
    if Path(request.path).is_dir():
        return PARQUET
    suffix = format_suffix(request.path)
    with _reading(request):
        if suffix == ".zip":
            raise InputError("It is a zip archive. Unpack it first.")
        with request.binary() as stream:
            start = stream.read(65536)
    for form in _FORMATS:
        if re.match(form.signature, start) and not (form is _LIBSVM and suffix in _TEXT.suffixes):
            return form
    return next((form for form in _FORMATS if suffix in form.suffixes), _TEXT)


@contextlib.contextmanager
def _reading(request: Request) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"Cannot read {request.label}. It is not {request.encoding or 'UTF-8'} text. "
            "Name its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from None
    except (FileNotFoundError, PermissionError):
        raise
    except (InputError, OSError, EOFError, csv.Error, zlib.error, lzma.LZMAError) as error:  # or a damaged archive
        raise InputError(f"Cannot read {request.label}. {error}") from None
