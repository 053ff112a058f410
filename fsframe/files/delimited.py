"""CSV, TSV and other delimited text. pandas parses it."""

import csv
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.layout import COLUMNS_SAMPLED, HEAD_ROWS, Rows, locate, trim
from fsframe.files.names import column_names, folded
from fsframe.files.source import Request, Source
from fsframe.table.numerals import GAPS, decimal_mark, is_number, two_readings

# In order of preference: the cells between tabs or semicolons often hold commas, and seldom the reverse.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


def read_delimited(request: Request) -> Source:
    separator = request.separator or _sniff(request)
    with request.text() as stream:
        records = itertools.islice(_records(stream, separator), HEAD_ROWS)
        head = [list(map(str.strip, row)) for row in records]
    notes: list[str] = []
    header, start = locate(head, request.landmark, notes)
    sample = [row for row in head[start:] if any(row)]
    if not sample:
        raise InputError("It has no data rows.")
    names = column_names(_fitted(header, sample) if header else [""] * len(sample[0]))
    decimal = request.decimal or _decimal(sample, separator)
    body = _Body(request, separator, start, names)
    frame = trim(body.typed(decimal or "."), notes)

    def reread(wanted: list[str]) -> pd.DataFrame:
        return body.text(wanted).loc[frame.index]

    form = f"separated by {_SEPARATORS.get(separator, repr(separator))}"
    form += ", with decimal commas" if decimal == "," else ""
    return Source(frame, form, untyped=True, separator=separator, decimal=decimal, notes=notes, reread=reread)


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
            "Name the separator with --separator."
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
    lines = (line.strip() for line in lines) if separator == " " else lines
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fitted(header: list[str], sample: Rows) -> list[str]:
    """The header, as wide as the rows under it."""
    width = max(map(len, sample))
    if not any(cell for row in sample for cell in row[len(header) :]):
        while len(header) > width and not header[-1]:
            header = header[:-1]
        return header + [""] * (width - len(header))
    firsts = {row[0] for row in sample if len(row) == len(header) + 1}
    return ["", *header] if len(firsts) == len(sample) else header  # R gives its row names no heading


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
        if frame.iloc[:, -1].isna().any():
            self._check_lengths()  # pandas pads a short row, which may have lost any of its cells
        other = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
        if again := [name for name in other if frame[name].hasnans or frame[name].dtype == object]:
            text = self.text(again)  # in text, NA and null are categories
            frame = pd.concat([frame.drop(columns=again), text.mask(text == "")], axis=1)[self.names]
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
            except (pd.errors.ParserError, pd.errors.ParserWarning):
                self._check_lengths()
                raise

    def _check_lengths(self) -> None:
        remark = None
        for line, count in self._lengths():
            if count == 1 < len(self.names):  # a footnote, unless more rows follow
                remark = remark or (line, count)
            elif remark or count != len(self.names):
                line, count = remark or (line, count)
                raise InputError(
                    f"Line {line} has {count} cell(s), but the table has {len(self.names)} columns. "
                    "Look there for a missing or stray separator or quote."
                )

    def _lengths(self) -> Iterator[tuple[int, int]]:
        with self.request.text() as stream:
            records = _records(stream, self.separator)
            for row in itertools.islice(records, self.start, None):
                if len(row) > len(self.names) or any(map(str.strip, row)):
                    yield records.line_num, len(row)
