"""Tables whose samples lie in columns, or whose labels lie in a second file."""

from collections.abc import Collection
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, listing
from fsframe.files.cells import interpret, is_text
from fsframe.files.gaps import replaced, without_codes
from fsframe.files.layout import TRANSPOSE
from fsframe.files.names import column_names, numbered, spelled_like, tidy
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
    """With the targets from `labels`, and any other role that only it has, for the rows whose first cells agree."""
    if not all(isinstance(each.data, pd.DataFrame) for each in (source, labels)):
        raise InputError("--labels joins on first columns, which sparse files and --scheduler do not offer.")
    others = [typed for typed in request.roles.others.values() if spelled_like(typed, source.names) is None]
    brought = {name: name for typed in others if (name := spelled_like(typed, labels.names))}
    targets = _targets(labels, request, brought)
    brought |= targets
    for name in set(brought.values()) & set(source.names):
        raise InputError(f"Both {request.label} and {request.labels} have a column {name!r}. Rename one.")
    keys, given = _keys(source), labels.verbatim(list(brought))
    rows = _matching_rows(keys, _keys(labels), given, request)

    def aligned(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.reset_index(drop=True).reindex(rows).set_axis(keys.index).rename(columns=brought)

    joined, found = without_codes(aligned(labels.data[list(brought)]), request.missing, labels.decimal)
    texts = [name for name, dtype in joined.dtypes.items() if labels.untyped and is_text(dtype)]
    joined = replaced(joined, {name: interpret(joined[name], labels.decimal, []) for name in texts})
    if source.separator and labels.separator:
        written = aligned(given).fillna("")
    else:  # as categories, text is not taken for cells of a text file, which are copied unseen
        written = joined.apply(lambda each: each.astype("category") if is_text(each.dtype) else each.convert_dtypes())

    def reread(wanted: list[str]) -> pd.DataFrame:
        own = [each for each in wanted if each not in written]
        return pd.concat([*([source.verbatim(own)] if own else []), written], axis=1)[wanted]

    absent = keys[rows < 0]
    notes = [f"{request.labels} has no label for {listing(map(repr, absent), 5)}."] if len(absent) else []
    return attrs.evolve(
        source,
        data=pd.concat([source.data, joined], axis=1),
        roles=attrs.evolve(source.roles, targets=tuple(targets.values())),
        notes=source.notes + notes,
        reread=reread,
        missing=[*source.missing, *found],
        is_keyed=True,
        is_joined=True,
    )


def _targets(labels: Source, request: Request, others: Collection[str]) -> dict[str, str]:
    """From each target's name among the labels to its name in the joined table."""
    typed, key = request.roles.targets, labels.names[0]
    if labels.names == [key, numbered(2)] and key == numbered(1) and set(typed) <= {"2", "target", numbered(2)}:
        return {numbered(2): "target"}  # the main table may have a column2 of its own
    if not typed and len(labels.names) != 2:
        raise InputError(f"Say which column of {request.labels} to predict, with --target: {listing(labels.names)}.")
    names = labels.find_all(typed or labels.names[1:], f"target column in {request.labels}:", {key, *others})
    if key in names or not names:
        raise InputError(f"The first column of {request.labels} names the samples, so it cannot be the target.")
    return {name: name for name in names}


def _keys(source: Source) -> pd.Series:
    """As text, in which 7 and 7.0 of a typed file agree with a text file's 7."""

    def key(cell: Any) -> str:
        if pd.isna(cell) is True:
            return ""
        return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else tidy(str(cell))

    first = source.verbatim(source.names[:1]).iloc[:, 0]
    return pd.Series([key(cell) for cell in first.tolist()], first.index, object)


def _matching_rows(keys: pd.Series, theirs: pd.Series, labels: pd.DataFrame, request: Request) -> np.ndarray:
    """For each key, the position of its label, or -1."""
    wanted, texts = set(keys) - {""}, [", ".join(map(str, row)) for row in labels.to_numpy(object).tolist()]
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
