"""Tables whose samples lie in columns, or whose labels lie in a second file."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, listing
from fsframe.files.cells import interpret, is_text
from fsframe.files.gaps import without_codes
from fsframe.files.layout import TRANSPOSE
from fsframe.files.names import column_names, numbered, tidy
from fsframe.files.request import Request
from fsframe.files.source import Source
from fsframe.table.numerals import is_number


def transposed(source: Source) -> Source:
    """The file's first column gives the names, and its header becomes the first column."""
    cells = source.verbatim(source.names).to_numpy(object)
    cells = np.vstack([np.array(source.header[: cells.shape[1]], object), cells]).T
    if len(cells) < 2:
        raise InputError("It has only one column, so --transpose leaves no rows.")
    header = ["" if cell is None else str(cell) for cell in cells[0]]
    frame = pd.DataFrame(cells[1:], columns=column_names(header), dtype=object)
    samples, values = cells[1:, 0], cells[1:].copy()
    values[values == ""] = None
    return attrs.evolve(
        source,
        data=pd.DataFrame(values, columns=frame.columns, dtype=object),
        form=f"{source.form}, transposed",
        reread=lambda wanted: frame[wanted],
        header=header,
        line_of=None,
        is_keyed=len(set(samples)) == len(samples) and not (header[0] and all(map(is_number, samples))),
    )


def with_labels(source: Source, labels: Source, request: Request) -> Source:
    """With the target from `labels`, for the rows whose first cells agree."""
    if not all(isinstance(each.data, pd.DataFrame) for each in (source, labels)):
        raise InputError("--labels joins on first columns, which sparse files and --scheduler do not offer.")
    column, name = _target(labels, request)
    if name in source.names:
        raise InputError(f"Both {request.label} and {request.labels} have a column {name!r}. Rename one.")
    keys = _keys(source)
    given = labels.verbatim([column])[column]
    rows = _matching_rows(keys, _keys(labels), given, request)

    def aligned(values: pd.Series) -> pd.Series:
        return values.reset_index(drop=True).reindex(rows).set_axis(keys.index).rename(name)

    masked, found = without_codes(aligned(labels.data[column]).to_frame(), request.missing, labels.decimal)
    y = masked[name]
    if labels.untyped and is_text(y.dtype):
        y = interpret(y, labels.decimal, [])
    if source.separator and labels.separator:
        written = aligned(given).fillna("")
    else:  # as categories, text is not taken for cells of a text file, which are copied unseen
        written = y.astype("category") if is_text(y.dtype) else y.convert_dtypes()

    def reread(wanted: list[str]) -> pd.DataFrame:
        own = [each for each in wanted if each != name]
        return pd.concat([*([source.verbatim(own)] if own else []), written], axis=1)[wanted]

    absent = keys[rows < 0]
    notes = [f"{request.labels} has no label for {listing(map(repr, absent), 5)}."] if len(absent) else []
    return attrs.evolve(
        source,
        data=pd.concat([source.data, y], axis=1),
        target=name,
        notes=source.notes + notes,
        reread=reread,
        missing=[*source.missing, *found],
        is_keyed=True,
        is_joined=True,
    )


def _target(labels: Source, request: Request) -> tuple[str, str]:
    """The target's name among the labels, and in the joined table."""
    if labels.names == [numbered(1), numbered(2)] and request.target in (None, "2", "target", numbered(2)):
        return numbered(2), "target"  # the main table may have a column2 of its own
    if request.target is None and len(labels.names) != 2:
        raise InputError(f"Say which column of {request.labels} to predict, with --target: {listing(labels.names)}.")
    name = labels.find(request.target or labels.names[1], f"target column in {request.labels}:")
    if name == labels.names[0]:
        raise InputError(f"The first column of {request.labels} names the samples, so it cannot be the target.")
    return name, name


def _keys(source: Source) -> pd.Series:
    """As text, in which 7 and 7.0 of a typed file agree with a text file's 7."""

    def key(cell: Any) -> str:
        if pd.isna(cell) is True:
            return ""
        return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else tidy(str(cell))

    first = source.verbatim(source.names[:1]).iloc[:, 0]
    return pd.Series([key(cell) for cell in first.tolist()], first.index, object)


def _matching_rows(keys: pd.Series, theirs: pd.Series, labels: pd.Series, request: Request) -> np.ndarray:
    """For each key, the position of its label, or -1."""
    wanted, texts = set(keys) - {""}, list(map(str, labels.tolist()))
    places: dict[str, int] = {}
    for place, key in enumerate(theirs):
        if key in wanted and texts[places.setdefault(key, place)] != texts[place]:
            raise InputError(f"{request.labels} gives {key!r} two labels: {texts[places[key]]!r} and {texts[place]!r}.")
    if not places:
        hint = "" if request.transpose else f" {TRANSPOSE}"
        raise InputError(
            f"The first columns of {request.label} ({listing(keys, 3)}) and of {request.labels} "
            f"({listing(theirs, 3)}) have no name in common.{hint}"
        )
    return np.array([places.get(key, -1) for key in keys])
