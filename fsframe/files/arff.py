"""Weka's ARFF. liac-arff parses it, once the forms that only Weka knows have been rewritten."""

import re
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.base.extras import optional
from fsframe.files.gaps import replaced
from fsframe.files.names import column_names
from fsframe.files.request import Request
from fsframe.files.roles import Roles
from fsframe.files.source import Source
from fsframe.files.sparse import decoded, sparse_source

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_COMMENT = re.compile(rf"""({_QUOTED})|(?:^|(?<=[\s'"}}]))%.*""")  # not the sign in an unquoted 10%
_TABS = re.compile(rf"({_QUOTED})|(\s*,\s*)|\s*\t\s*")
_WEIGHT = re.compile(r"(?:,|(?<=\}))\s*\{\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\}$")
_WEIGHTS = "instance_weight"  # the column that the rows' weights become
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_JAVA_FIELDS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A"}
_JAVA_FIELDS |= {"E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"}
_JAVA_FIELDS |= {"Z": "%z", "X": "%z", "z": "%Z"}


@attrs.define
class _Rewritten:
    """The lines as liac-arff takes them, under their own numbers, and what was taken out of them."""

    lines: list[str] = attrs.Factory(list)
    header: list[str] = attrs.Factory(list)
    whole: list[int] = attrs.Factory(list)
    date_formats: dict[int, str] = attrs.Factory(dict)
    is_sparse: bool = False
    has_text: bool = False
    weights: dict[int, float] = attrs.Factory(dict)
    n_rows: int = 0

    @classmethod
    def of(cls, lines: Iterable[str]) -> "_Rewritten":
        file, is_data = cls(), False
        for line in lines:
            line = (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
            file.lines.append(file._row(line) if is_data else file._declaration(line))
            is_data = is_data or line.lower().startswith("@data")
        return file

    def _declaration(self, line: str) -> str:
        if line.lower().startswith("@relation"):
            return "@relation r"
        if not (match := _ATTRIBUTE.fullmatch(line)):
            return line
        name, kind, position = _unquoted(match[1]), match[2], len(self.header)
        word, *rest = kind.split(None, 1) or [""]
        self.header.append(name)
        if word.lower() == "relational":
            raise InputError(f"The attribute {name!r} is relational. Flatten it first, to one value per row.")
        if word.lower() == "integer":  # to Weka it is a number like any other, while liac-arff would truncate 0.9
            kind = "numeric"
            self.whole.append(position)
        elif word.lower() == "date":
            kind = "string"
            self.date_formats[position] = _unquoted(rest[0]) if rest else ""
        self.has_text |= kind.lower() == "string"
        return f"@attribute a{position} {_without_tabs(kind, ' ')}"

    def _row(self, line: str) -> str:
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            line, self.weights[self.n_rows] = line[: weight.start()], float(weight[1])
        self.n_rows += bool(line)
        self.is_sparse |= line.startswith("{")
        return _without_tabs(line, " " if line.startswith("{") else ",")


def read_arff(request: Request) -> Source:
    with request.text() as stream:
        file = _Rewritten.of(stream)
    is_sparse = file.is_sparse and not file.has_text
    content = _parsed(file.lines, is_sparse)
    header = [*file.header, *[_WEIGHTS] * bool(file.weights)]
    names = column_names(header)
    roles = Roles(names[len(file.header) - 1], weights=names[-1] if file.weights else None)
    weights = [file.weights.get(row, 1.0) for row in range(file.n_rows)] if file.weights else None
    levels = {name: kind for name, (_, kind) in zip(names, content["attributes"], strict=False) if type(kind) is list}
    for name in (name for name, each in levels.items() if None in each or len(set(each)) < len(each)):
        raise InputError(f"The values declared for {name!r} must be distinct, and none may be empty or '?'.")
    if is_sparse:
        source = sparse_source(_matrix(content["data"], len(file.header), weights), names, levels, "sparse ARFF", roles)
        return attrs.evolve(source, header=header)
    frame = decoded(pd.DataFrame(content["data"], columns=names[: len(file.header)]), levels)
    frame = pd.concat([frame, pd.Series(weights, name=names[-1])], axis=1) if weights else frame
    frame = replaced(frame, {names[j]: frame[names[j]].convert_dtypes() for j in file.whole})
    dates = {names[j]: _dates(frame[names[j]], form) for j, form in file.date_formats.items() if form}
    return Source(
        replaced(frame, dates),
        "ARFF",
        roles,
        untyped=True,
        decimal=".",
        reread=lambda wanted: frame[wanted],
        header=header,
    )


def _parsed(lines: list[str], is_sparse: bool) -> Any:
    arff = optional("arff", "arff")
    try:
        return arff.load(lines, encode_nominal=True, return_type=arff.LOD if is_sparse else arff.DENSE)
    except arff.ArffException as error:  # whose own text fails on a value that holds a percent sign
        raise InputError(error.message.replace("line %d", f"line {error.line}", 1)) from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _unquoted(text: str) -> str:
    return re.sub(r"\\(['\"\\%])", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text


def _without_tabs(line: str, separator: str) -> str:
    return _TABS.sub(lambda match: match[1] or ("," if match[2] else separator), line) if "\t" in line else line


def _dates(column: pd.Series, java_format: str) -> pd.Series:
    def field(match: re.Match[str]) -> str:
        if match[2] is None:
            return match[1] or "'"
        if not (code := _JAVA_FIELDS.get(match[0]) or _JAVA_FIELDS.get(match[2])):
            raise InputError(f"The date format of {column.name!r} has {match[0]!r}, which is not supported.")
        return code

    form = re.sub(r"'([^']*)'|([A-Za-z])\2*", field, java_format.replace("%", "%%"))
    try:
        dates = pd.to_datetime(column, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"The date format of {column.name!r} is not supported: {error}") from None
    if len(unread := column[dates.isna() & column.notna()]):
        raise InputError(f"In {column.name!r}, {unread.iloc[0]!r} does not follow the format {java_format!r}.")
    return dates


def _matrix(rows: list[dict[int, Any]], width: int, weights: list[float] | None) -> Any:
    import scipy.sparse

    values = np.array([value for row in rows for value in row.values()], np.float64)
    columns = np.array([j for row in rows for j in row], np.intp)
    if (columns >= width).any():
        raise InputError(f"A row has the index {columns.max()}, but there are only {width} attributes.")
    matrix = scipy.sparse.csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), width))
    return scipy.sparse.hstack([matrix, scipy.sparse.csr_array(np.array(weights)[:, None])]) if weights else matrix
