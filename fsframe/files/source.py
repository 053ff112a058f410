"""What a reader gives back."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files import names as naming
from fsframe.files.gaps import without_codes
from fsframe.files.roles import Roles


@attrs.frozen
class Source:
    """A file's columns, target included. A frame's index holds each row's place in the file, from 0."""

    data: Any  # a pandas or Dask frame, or a sparse Table
    form: str
    roles: Roles = attrs.Factory(Roles)  # those that the format marks
    untyped: bool = False  # whether its text may stand for numbers, dates and gaps
    separator: str | None = None
    decimal: str | None = None
    notes: list[str] = attrs.Factory(list)
    reread: Callable[[list[str]], pd.DataFrame] | None = None
    header: Sequence[str] = ()  # as the file has it, with its empty and repeated names
    line_of: Callable[[int], int] | None = None  # a row's number for --skip-rows
    missing: Sequence[str] = ()  # the user's codes for a gap that are already gaps in `data`
    is_keyed: bool = False  # whether the first column is known only to name the rows
    is_joined: bool = False  # whether the target came from a second file
    places: Mapping[int, str] | None = None  # the names by position from 1, where empty columns were left out

    @property
    def names(self) -> list[str]:
        return self.data.columns.tolist() if hasattr(self.data, "columns") else list(self.data.names)

    def find(self, typed: str, what: str) -> str:
        return naming.find(typed, self.names, what, self.places)

    def find_all(self, patterns: Iterable[str], what: str, spared: Collection[str] = ()) -> list[str]:
        return naming.find_all(patterns, self.names, what, self.places, spared)

    def verbatim(self, names: list[str]) -> pd.DataFrame:
        """Some columns with their values as the file has them."""
        return self.reread(names) if self.reread else self.data[names]

    def verbatim_with_gaps(self, names: list[str]) -> pd.DataFrame:
        """The same, but with gaps in place of the user's codes for them."""
        return without_codes(self.verbatim(names), self.missing, self.decimal)[0]


@contextlib.contextmanager
def library_errors() -> Iterator[None]:
    """Around a library's call alone, since each has its own errors for a damaged file and ours are bugs."""
    try:
        yield
    except (UnicodeError, FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise InputError(str(error).strip() or type(error).__name__) from error
