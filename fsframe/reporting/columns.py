"""The explanation as a table for people to read, best column first."""

from collections.abc import Mapping

import numpy as np

from fsframe.fitting.selection import Selection
from fsframe.reporting.explanation import explanation
from fsframe.reporting.pages import Grid
from fsframe.reporting.words import cell, shortened


def column_grid(selection: Selection, most: int, stability: Mapping[str, float] | None = None) -> Grid:
    """The `most` best columns. A field that none of them has is left out."""
    order = np.argsort(selection.findings.ranking, kind="stable")[:most]
    own = explanation(selection, order)
    closest = [each or "" for each in own["closest"]]
    form = "z.5f" if selection.n_rows > 5000 else "z.4f"  # a gain's error can be as small as 1 / rows
    fields = [
        ("rank", "n", map(str, own["rank"])),
        ("column", "name", own["name"]),
        ("kept", "", ("yes" if each else "no" for each in own["kept"])),
        ("reason", "words", own["reason"]),
        ("stability", "n", (cell(stability[name], ".0%") for name in own["name"]) if stability else ()),
        ("p-value", "n", (cell(each, ".2g") for each in own.get("p_value", ()))),
        ("gain", "n", (cell(each, form) for each in own["gain"])),
        ("standard error", "n", (cell(each, form) for each in own["gain_se"])),
        ("relevance", "n", (cell(each, form) for each in own["relevance"])),
        ("closest kept", "name", (each if len(each) < 40 else shortened(each, 40) for each in closest)),
        ("likeness", "n", (cell(each, ".2f") for each in own["likeness"])),
    ]
    used = [(name, kind, cells) for name, kind, texts in fields if any(cells := list(texts)) or name == "column"]
    return Grid([each[:2] for each in used], [list(row) for row in zip(*(each[2] for each in used), strict=True)])
