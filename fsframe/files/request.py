"""What a reader is given: a file, and what the user said about it."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
from pathlib import Path
from typing import IO, Any, Literal

import attrs

from fsframe.base.errors import InputError
from fsframe.components.validation import check_fields, check_value
from fsframe.files.roles import Roles

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
OPTIONS = ("encoding", "separator", "decimal", "sheet", "skip_rows", "transpose", "labels", "missing")


@attrs.frozen
class Request:
    """A file, or "-" for standard input. The fields in OPTIONS are the flags of those names."""

    path: str
    roles: Roles = attrs.Factory(Roles)
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    skip_rows: str | None = None
    transpose: bool = False
    labels: str | None = None
    missing: tuple[str, ...] | list[str] = ()
    column: str | None = None  # a column that the file must have, where it may lack the target
    piped: dict[str, bytes] = attrs.field(factory=dict, eq=False, repr=False)  # a pipe can be read only once

    def __attrs_post_init__(self) -> None:
        check_fields(self)
        for code in self.missing:
            check_value("missing", code, str)
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise InputError(f"The separator must be one character, and no quote or line end: {self.separator!r}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"Unknown encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        self.skipped()

    @property
    def label(self) -> str:
        return "standard input" if self.path == "-" else self.path

    @property
    def target(self) -> str | None:
        """The first one, as typed."""
        return next(iter(self.roles.targets), None)

    @property
    def landmark(self) -> str | None:
        """A column's name, which tells the table from what lies around it."""
        return self.column or (None if self.labels else self.target)

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTIONS}

    def skipped(self) -> list[range]:
        """The lines or rows to leave out, counted from 1."""
        spans = []
        for part in self.skip_rows.split(",") if self.skip_rows is not None else ():
            match = re.fullmatch(r"\s*(\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", part)
            if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
                raise InputError(f"--skip-rows takes lines counted from 1, such as 1-104,106, not {part!r}.")
            spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
        return spans

    def check_skipped(self, n_lines: int) -> None:
        if beyond := [span.start for span in self.skipped() if span.start > n_lines]:
            raise InputError(f"--skip-rows names line {beyond[0]}, but there are only {n_lines}.")

    def binary(self) -> IO[bytes]:
        """A new stream from the start of the file, uncompressed."""
        if self.path != "-" and Path(self.path).is_file():
            return COMPRESSIONS.get(Path(self.path).suffix.lower(), open)(self.path, "rb")
        if self.path not in self.piped:
            self.piped[self.path] = sys.stdin.buffer.read() if self.path == "-" else Path(self.path).read_bytes()
        content = self.piped[self.path]
        stream: Any = io.BytesIO(content)
        return gzip.open(stream) if content.startswith(b"\x1f\x8b") else stream  # type: ignore[return-value]

    def text(self) -> Any:
        stream = io.TextIOWrapper(self.binary(), self.encoding or "utf-8-sig", newline="")
        return _Skipping(stream, self) if self.skip_rows else stream


class _Skipping(io.TextIOBase):
    """Text in which the skipped lines are empty, so that the others keep their numbers."""

    def __init__(self, stream: IO[str], request: Request) -> None:
        self._stream, self._request, self._spans, self._n_lines = stream, request, request.skipped(), 0

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        if not (line := self._stream.readline()):
            self._request.check_skipped(self._n_lines)
            return ""
        self._n_lines += 1
        return "\n" if any(self._n_lines in span for span in self._spans) else line

    def read(self, size: int | None = -1) -> str:
        """Parsers read until they get nothing, so one line at a time will do while some are left to skip."""
        is_past = all(self._n_lines >= span[-1] for span in self._spans)
        return self._stream.read(size or -1) if is_past else self.readline()

    def close(self) -> None:
        self._stream.close()


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def format_suffix(path: str | os.PathLike[str]) -> str:
    """The extension that names the format: ".csv" for DATA.CSV.GZ."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix
