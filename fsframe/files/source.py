"""What a reader is given, and what it gives back."""

import bz2
import functools
import gzip
import io
import lzma
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import attrs
import pandas as pd

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@attrs.frozen(slots=False)
class Request:
    """A file, or "-" for standard input, with what the user said about it."""

    path: str
    landmark: str | None = None  # a column's name, which tells the header from the lines above it
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None

    @property
    def label(self) -> str:
        return "standard input" if self.path == "-" else self.path

    @functools.cached_property
    def _piped(self) -> bytes:
        """A pipe can be read only once."""
        return sys.stdin.buffer.read() if self.path == "-" else Path(self.path).read_bytes()

    def binary(self) -> IO[bytes]:
        """A new stream from the start of the file, uncompressed."""
        if self.path != "-" and Path(self.path).is_file():
            return COMPRESSIONS.get(Path(self.path).suffix.lower(), open)(self.path, "rb")
        stream: Any = io.BytesIO(self._piped)
        return gzip.open(stream) if self._piped.startswith(b"\x1f\x8b") else stream  # type: ignore[return-value]

    def text(self) -> IO[str]:
        return io.TextIOWrapper(self.binary(), self.encoding or "utf-8-sig", newline="")


@attrs.frozen
class Source:
    """A file's columns, target included. A frame's index holds each row's place in the file, from 0."""

    data: Any  # a pandas or Dask frame, or a sparse Table
    form: str
    target: str | None = None  # where the format marks it
    untyped: bool = False  # whether its text may stand for numbers, dates and gaps
    separator: str | None = None
    decimal: str | None = None
    notes: list[str] = attrs.Factory(list)
    reread: Callable[[list[str]], pd.DataFrame] | None = None

    @property
    def names(self) -> list[str]:
        return self.data.columns.tolist() if hasattr(self.data, "columns") else list(self.data.names)

    def verbatim(self, names: list[str]) -> pd.DataFrame:
        """Some columns with their values as the file has them."""
        return self.reread(names) if self.reread else self.data[names]


def format_suffix(path: str | os.PathLike[str]) -> str:
    """The extension that names the format: ".csv" for DATA.CSV.GZ."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix
