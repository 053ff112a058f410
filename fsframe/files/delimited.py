"""CSV, TSV and other delimited text. pandas parses it."""

import csv
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.gaps import replaced
from fsframe.files.layout import COLUMNS_SAMPLED, HEAD_ROWS, Layout, Rows, locate
from fsframe.files.names import column_names, folded, numbered
from fsframe.files.request import Request
from fsframe.files.source import Source
from fsframe.files.trimming import trim
from fsframe.table.model import EXACT_LIMIT
from fsframe.table.numerals import GAPS, decimal_mark, is_gap, is_number, two_readings

# In order of preference: the cells between tabs or semicolons often hold commas, and seldom the reverse.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


def read_delimited(request: Request) -> Source:
    separator = request.separator or _sniff(request)
    with request.text() as stream:
        layout = locate(_records(stream, separator), request)
    sample = layout.sample
    if request.separator is None and separator == "\t":
        _check_not_aligned(layout)
    header = _fitted(layout.header, sample, request) if layout.header else [""] * len(sample[0])
    decimal = request.decimal or _decimal(sample, separator)
    body = _Body(request, separator, layout.start, column_names(header))
    frame = body.typed(decimal or ".")
    # pandas pads a short row, which may have lost any of its cells.
    n_bare = body.check_lengths() if frame.iloc[:, -1].isna().any() else 0
    frame = trim(frame, header, lambda: body.text(body.names), layout.notes, n_bare)
    form = f"separated by {_SEPARATORS.get(separator, repr(separator))}"
    form += ", with decimal commas" if decimal == "," else ""
    return Source(
        frame,
        form,
        untyped=True,
        separator=separator,
        decimal=decimal,
        notes=layout.notes,
        reread=lambda wanted: body.text(wanted).loc[frame.index],
        header=header,
        line_of=body.line_of,
    )


def _sniff(request: Request) -> str:
    with request.text() as stream:
        lines = list(itertools.islice(filter(str.strip, stream), HEAD_ROWS))
    if not lines:
        raise InputError("It is empty.")
    allowed = _beside_landmark(request.landmark, lines) or "".join(_SEPARATORS)
    if len(allowed) == 1:
        return allowed
    # The sniffer is shown only the separators of the middle lines: quotes, apostrophes and titles mislead it.
    bare = re.split("[\r\n]", re.sub(r'"[^"]*"', "x", "".join(lines)))
    rows = [line.strip(" ") for line in bare if line.strip("".join(_SEPARATORS))]
    middle = rows[len(rows) // 3 :][: min(10, max(2, len(rows) // 2))]
    sample = re.sub(r"[^\t;,| \n]+", "x", re.sub(" +", " ", "\n".join(middle)))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, allowed).delimiter
    except csv.Error:
        raise InputError(
            "It has only one column, or rows of different lengths, or a rare separator. "
            "Name the separator with --separator, or leave out remarks with --skip-rows."
        ) from None


def _beside_landmark(landmark: str | None, lines: list[str]) -> str:
    """The separators in the header, where a known name shows which line that is."""
    if landmark is None or landmark.isdecimal():
        return ""
    key = folded(landmark)
    for line in lines:
        if key in line.casefold() and key in (folded(c).strip('"') for c in re.split("[\t;,|]", line)):
            return "".join(each for each in "\t;,|" if each in line)
    return ""


def _decimal(sample: Rows, separator: str) -> str | None:
    cells = [cell for row in sample for cell in row[:COLUMNS_SAMPLED]]
    mark = decimal_mark(cells) or ("." if separator == "," else None)
    if mark is None and separator == ";":  # as likely to come from a country where 1.234 is a thousand
        for cell in cells:
            if "." in cell and is_number(cell):
                raise InputError(two_readings(cell))
    return mark


def _records(lines: Iterable[str], separator: str) -> Any:
    csv.field_size_limit(2**31 - 1)
    lines = (line.strip().replace("\t", " ") for line in lines) if separator == " " else lines
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _check_not_aligned(layout: Layout) -> None:
    """Numbers lined up by spaces, with a tab before a name, would all be one column of categories."""
    firsts = [row[0] for row in layout.sample]
    words = [cell.split() for cell in firsts]
    counts = {len(each) for each in words} | ({len(layout.header[0].split())} if layout.header else set())
    are_numbers = all(is_number(word) or is_gap(word) for each in words for word in each)
    if len(counts) == 1 and min(counts) > 1 and are_numbers and not any(map(is_number, firsts)):
        raise InputError(
            f"Its first cell, {firsts[0]!r}, holds several numbers. If both spaces and tabs part the cells, "
            "add --separator ' '. If only tabs do, add --separator tab."
        )


def _fitted(header: list[str], sample: Rows, request: Request) -> list[str]:
    """The header, as wide as the rows under it."""
    width = max(map(len, sample))
    if not any(cell for row in sample for cell in row[len(header) :]):
        while len(header) > width and not header[-1]:
            header = header[:-1]
        return header + [""] * (width - len(header))
    rows = [row for row in sample if len(row) > 1]  # without a footnote
    if any(len(row) != len(header) + 1 for row in rows):
        return header
    are_row_names = len({row[0] for row in rows}) == len(rows)  # to which R gives no heading
    if are_row_names or request.transpose or request.target in ("1", numbered(1)):
        return ["", *header]
    raise InputError(
        f"The header has {len(header)} names, but the rows have {width} cells. If the first column has no name "
        "and holds the target, add --target 1. Otherwise add the missing name to the header."
    )


@attrs.frozen
class _Body:
    """The rows under the header."""

    request: Request
    separator: str
    start: int
    names: list[str]

    def typed(self, decimal: str) -> pd.DataFrame:
        """Plain numbers as numbers, at the speed of the C parser, and all other columns as text."""
        frame = self._parse(na_values=GAPS, decimal=decimal).copy()  # the copy joins the columns in blocks
        other = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
        floats = frame.select_dtypes("float")
        largest = np.fmax(np.fmax.reduce(floats.to_numpy(), initial=0), -np.fmin.reduce(floats.to_numpy(), initial=0))
        rounded = floats.columns[(largest >= EXACT_LIMIT) & (largest < np.inf)].tolist()  # long keys with gaps
        if again := rounded + [name for name in other if frame[name].hasnans or frame[name].dtype == object]:
            text = self.text(again)  # in text, NA and null are categories
            frame = replaced(frame, dict(text.mask(text == "").items()))
        return frame

    def text(self, names: list[str]) -> pd.DataFrame:
        return self._parse(usecols=names, dtype=str, na_filter=False)[names]

    def _parse(self, **options: Any) -> pd.DataFrame:
        with self.request.text() as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            for _ in itertools.islice(_records(stream, self.separator), self.start):
                pass
            try:
                return pd.read_csv(
                    stream,
                    sep=r"\s+" if self.separator == " " else self.separator,
                    header=None,
                    names=self.names,
                    index_col=False,
                    keep_default_na=False,
                    skipinitialspace=True,
                    low_memory=len(self.names) < 1000,  # a wide file would be cut into very short chunks
                    **options,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning, OverflowError) as error:
                self.check_lengths()
                raise InputError(str(error).strip()) from None

    def check_lengths(self) -> int:
        """Returns the number of last lines that have no separator, as a footnote has none."""
        bare = []
        for line, row in self._rows():
            if len(row) <= len(self.names) and not any(map(str.strip, row)):
                continue
            if len(row) == 1 < len(self.names):
                bare.append(line)
            elif bare or len(row) != len(self.names):
                line, count = (bare[0], 1) if bare else (line, len(row))
                raise InputError(
                    f"Line {line} has {count} cell(s), but the table has {len(self.names)} columns. "
                    "Look there for a missing or stray separator or quote. Leave out remarks with --skip-rows."
                )
        return len(bare)

    def line_of(self, row: int) -> int:
        return next(itertools.islice(self._rows(), row, None), (0, None))[0]

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its line. Like pandas, it passes over blank lines."""
        with self.request.text() as stream:
            records = _records(stream, self.separator)
            for row in itertools.islice(records, self.start, None):
                if len(row) > 1 or any(map(str.strip, row)):
                    yield records.line_num, row
