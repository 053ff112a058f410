"""Chooses the reader for a file."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path

from fsframe.base.errors import InputError
from fsframe.files.delimited import read_delimited
from fsframe.files.excel import read_excel
from fsframe.files.parquet import read_parquet
from fsframe.files.research import read_arff, read_libsvm, read_matlab
from fsframe.files.source import Request, Source, format_suffix

Reader = Callable[[Request], Source]

# By content first, since a pipe has no name and LIBSVM files seldom have an extension.
_FORMATS: list[tuple[Reader, bytes, tuple[str, ...]]] = [
    (read_parquet, rb"PAR1\x15", (".parquet", ".pq")),
    (read_excel, rb"PK\x03\x04|\xd0\xcf\x11\xe0", (".xlsx", ".xlsm", ".xlsb", ".ods")),
    (read_matlab, rb"MATLAB \d\.\d MAT-file", (".mat",)),
    (read_arff, rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*@relation\s", (".arff",)),
    (
        read_libsvm,
        rb"(\s|#[^\n]*\n|[-+.\d]+ *\n)*[-+.\deE]+( qid:\d+)?[ \t]+\d+:[-+.\deE]+\s",
        (".libsvm", ".svm"),
    ),
]
_DELIMITED = (".csv", ".tsv")


def read_source(request: Request, reader: Reader | None = None) -> Source:
    """The file's columns. Whatever is wrong with its content becomes one message that names it."""
    try:
        codecs.lookup(request.encoding or "utf-8")
    except LookupError:
        raise InputError(f"Unknown encoding {request.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    try:
        return (reader or reader_for(request))(request)
    except UnicodeError:
        problem = (
            f"It is not {request.encoding or 'UTF-8'} text. "
            "Name its encoding, such as --encoding cp1252 or --encoding utf-16."
        )
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        problem = str(error).strip() or type(error).__name__
    raise InputError(f"Cannot read {request.label}. {problem}")


def reader_for(request: Request) -> Reader:
    if Path(request.path).is_dir():
        return read_parquet
    suffix = format_suffix(request.path)
    if suffix == ".zip":
        raise InputError("It is a zip archive. Unpack it first.")
    with request.binary() as stream:
        start = stream.read(65536)
    for reader, signature, _ in _FORMATS:
        if re.match(signature, start) and not (reader is read_libsvm and suffix in _DELIMITED):
            return reader
    return next((reader for reader, _, suffixes in _FORMATS if suffix in suffixes), read_delimited)
