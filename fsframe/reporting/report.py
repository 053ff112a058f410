"""One selection as a self-contained HTML page, for a reviewer."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from fsframe.base.errors import InputError, listing
from fsframe.base.version import __version__
from fsframe.components.component import Component
from fsframe.fitting.selection import Selection
from fsframe.fitting.settings import Settings
from fsframe.reporting import plots
from fsframe.reporting.columns import column_grid
from fsframe.reporting.explanation import explanation
from fsframe.reporting.pages import Grid, check_report, embedded, write_page
from fsframe.reporting.verdict import details, verdict
from fsframe.reporting.words import counted, joined, nats

TITLE = "Feature selection"

_FIRST_ROWS = 50
_MOST_UNSCRIPTED = 500  # rows for a reader that runs no scripts, such as a mail preview
_MOST_LISTED = 100_000  # about 10 MB
_MOST_ALIKE = 5
_MOST_IN_A_SETTING = 200
_CHANGE_NO_RESULT = ("n_jobs", "verbose", "warm_start")
_MEANINGS = {
    "reason": "Luck is what the best of this many unrelated columns would reach on this many rows. "
    "A column that is no better than noise may have an effect that is too faint for these rows to show.",
    "stability": "The share of resamples of the rows that keep the column.",
    "p-value": "The chance that an unrelated column does as well. It is not yet adjusted for the number of columns.",
    "gain": "For a kept column, the log loss that it saved on held-out rows when it joined the earlier picks, in nats. "
    "For a dropped one, an estimate of what it would save beside all the kept columns, which errs high. "
    "A nat is 1.44 bits. The models are a linear and a small boosted one, so yours may get more from a column.",
    "relevance": "What the column tells about the target by itself, as mutual information in nats. It has an "
    "estimator of its own, so it differs from the first pick's gain. A value below zero is noise around zero.",
    "likeness": "The size of the correlation with the closest kept column. Text counts by its levels' mean target.",
}
_GAIN_ALONE = "An estimate of the log loss that the column saves by itself, in nats. One that works in a pair has none."


def write_report(
    path: str | os.PathLike[str],
    selection: Selection,
    settings: Settings,
    title: str = TITLE,
    facts: Mapping[str, Any] | None = None,
    stability: Any = None,
) -> None:
    """`facts`, such as the file and the target, are listed ahead of the settings. `stability` is a share by name."""
    check_report(path)
    table = column_grid(selection, _MOST_LISTED, None if stability is None else _shares(stability, selection))
    meanings = _MEANINGS if selection.p_values is None else _MEANINGS | {"gain": _GAIN_ALONE}
    write_page(
        path,
        "reporting/selection.html",
        title=title,
        shape=_shape(selection),
        verdict=verdict(selection),
        details=details(selection),
        warnings=selection.warnings,
        notes=[note for note in selection.notes if note not in selection.warnings],
        plots=[(caption, embedded(figure)) for caption, figure in _figures(selection)],
        rows=table.rows,
        first_rows=table._replace(rows=table.rows[:_MOST_UNSCRIPTED]),
        page_rows=_FIRST_ROWS,
        n_kept=len(selection.selected),
        n_unlisted=len(selection.relevance) - len(table.rows),
        meanings=[(name, meanings[name]) for name, _ in table.columns if name in meanings],
        settings=[*(facts or {}).items(), *_settings(settings), ("fsframe", __version__)],
        **_among_the_kept(selection),
    )


def _shares(stability: Any, selection: Selection) -> dict[str, float]:
    shares = dict(stability.items()) if hasattr(stability, "items") else {}
    if missing := [name for name in selection.all_names[:] if name not in shares]:
        raise InputError(
            f"stability must be what Selector.stability gives for this table. It lacks {listing(missing)}."
        )
    return shares


def _shape(selection: Selection) -> str:
    n_text, design = int(selection.categorical.sum()), selection.findings.design
    columns = counted(len(selection.relevance), "column") + (f" ({n_text:,} categorical)" if n_text else "")
    return f"{counted(selection.n_rows, 'row')}, {columns}, {selection.task}" + f", with {joined(design)}" * bool(
        design
    )


def _figures(selection: Selection) -> Iterator[tuple[str, Any]]:
    if selection.p_values is not None:
        yield "How unlikely each column's link to the target would be by luck.", plots.curve(selection)
    elif any(step.information is not None for step in selection.trace):
        yield (
            "What the picks so far tell about the target, on rows that the models did not see.",
            plots.curve(selection),
        )
    else:
        yield (
            "The criterion's score of each pick. The information was not measured in this fit.",
            plots.curve(selection),
        )
    yield "The picks in order, and the dropped columns that rank next.", plots.gains(selection)


def _among_the_kept(selection: Selection) -> dict[str, Any]:
    found, picks = selection.findings, plots.pick_names(selection)
    own, pairs = explanation(selection, selection.selected), {}
    names = [group or name for group, name in itertools.zip_longest(own.get("group", ()), own["name"])]
    for name, closest, likeness in zip(names, own["closest"], own["likeness"], strict=True):
        if likeness is not None and (closest, name) not in pairs:
            pairs[name, closest] = likeness
    leading = sorted(pairs, key=lambda pair: -pairs[pair])[:_MOST_ALIKE]
    n_related = len(found.correlations)
    return {
        "n_picks": len(picks),
        "related": "the kept columns" if n_related == len(picks) else f"the first {n_related} picks",
        "redundancy": embedded(plots.redundancy(selection)) if n_related > 1 else None,
        "alike": Grid(
            [("columns", "words"), ("likeness", "n")], [[joined(list(pair)), f"{pairs[pair]:.2f}"] for pair in leading]
        ),
        "interactions": Grid(
            [("columns", "words"), ("beyond its parts, nats", "n")],
            [[joined(list(members)), nats(gain)] for members, gain in found.interactions],
        ),
    }


def _settings(settings: Settings) -> list[tuple[str, str]]:
    values = attrs.asdict(settings, recurse=False)
    return [(name, _setting(value)) for name, value in values.items() if name not in _CHANGE_NO_RESULT]


def _setting(value: Any) -> str:
    """Unlike a config, this must also show what is not data, such as a user's model."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Component):
        own = ", ".join(f"{name}={_setting(each)}" for name, each in value.settings().items())
        return f"{value.name} ({own})" if own else value.name
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_setting(each)}" for name, each in value.items())
    if isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "fit"):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return listing(map(_setting, items), _MOST_IN_A_SETTING)
    return str(value)
