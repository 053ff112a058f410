"""Plots. Each function returns a matplotlib Figure and leaves pyplot's state alone."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fsframe.base.errors import InputError, unknown
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings
from fsframe.measures import mutual_information
from fsframe.reporting.figures import blank, heat_map, panels, slanted_ticks
from fsframe.reporting.words import shortened
from fsframe.study.results import Results
from fsframe.table import Column, Target, as_table, positions

_LINES = ("-", "--", ":", "-.")
_HEIGHT = 3.8
_MOST_COLUMNS = 25
_FAINT = 0.05  # nats. A map's darkest shade stands for at least this, so that noise stays pale


def scores(comparison: Results, table: str | None = None, evaluator: str | None = None) -> Any:
    """Score against the number of picks, with a band of one standard deviation over the splits."""
    curves = _rows(comparison, comparison.curves, table, evaluator)
    axes = panels(blank(_HEIGHT))
    for number, (method, rows) in enumerate(methods := curves.groupby("method", sort=False)):
        line = axes.plot(rows["picks"], rows["score"], label=shortened(method), **_style(number, len(rows)))[0]
        band = (rows["score"] - rows["std"], rows["score"] + rows["std"])
        axes.fill_between(rows["picks"], *band, color=line.get_color(), alpha=min(0.15, 0.4 / len(methods)), lw=0)
    axes.xaxis.get_major_locator().set_params(integer=True)
    return _finish_scores(axes, comparison, curves, "number of picks")


def sweep(comparison: Results, table: str | None = None, evaluator: str | None = None) -> Any:
    """Score against the swept setting. A method without that setting is a level line."""
    if comparison.swept is None:
        raise InputError("This comparison has no sweep. Give compare a sweep, such as {'delta': [0.1, 0.2]}.")
    swept = _rows(comparison, comparison.sweep, table, evaluator)
    axes = panels(blank(_HEIGHT))
    for number, (method, rows) in enumerate(swept.groupby("method", sort=False)):
        values, heights = rows["value"].tolist(), rows[comparison.measure].tolist()
        if len(rows) == 1 and pd.isna(values[0]):
            axes.axhline(heights[0], label=shortened(method), **_style(number, np.inf))
        else:
            is_numeric = all(isinstance(value, int | float) and np.isfinite(value) for value in values)
            places = values if is_numeric else [shortened("None" if pd.isna(each) else each) for each in values]
            axes.plot(places, heights, label=shortened(method), **_style(number, len(rows)))
    return _finish_scores(axes, comparison, swept, comparison.swept, ", " + comparison.measure.replace("_", " "))


def frequency(comparison: Results, table: str | None = None) -> Any:
    """The share of splits in which each method picked each of the most picked columns."""
    rows = _rows(comparison, comparison.frequency, table, None)
    shares = rows.pivot(index="column", columns="method", values="frequency").fillna(0)
    shares = shares[rows["method"].unique()].loc[shares.sum(axis=1).nlargest(_MOST_COLUMNS).index]
    return heat_map(shares.to_numpy(), shares.index, shares.columns, "share of splits that picked it", 1.0)


def trace(steps: Any) -> Any:
    """One fit step by step, from a fitted selector or its `trace_`. Steps that were tried and not kept are shaded."""
    if hasattr(steps, "fit"):
        check_is_fitted(steps)
        steps = steps.trace_
    frame = pd.DataFrame(steps.to_records() if hasattr(steps, "to_records") else steps)
    if frame.empty:
        raise InputError("The fit kept no column, so it has no steps to plot.")
    shown = {"score": "criterion", "relevance": "relevance", "information": "information"}
    shown["accuracy"] = "evaluator\n(optimistic)"
    shown = {key: label for key, label in shown.items() if key in frame and frame[key].notna().any()}
    figure, places = blank(1.8 + 1.1 * len(shown)), np.arange(1, len(frame) + 1)
    for axes, (key, label) in zip(panels(figure, len(shown), sharex=True), shown.items(), strict=True):
        axes.plot(places, frame[key].astype(float), **_style(0, len(frame)))
        axes.set_ylabel(label)
        for place in places[~frame["kept"]]:
            axes.axvspan(place - 0.5, place + 0.5, color="0.93", zorder=0)
    if len(frame) <= _MOST_COLUMNS:
        slanted_ticks(axes, places, frame["name"])
    axes.set_xlabel("pick")
    return figure


def redundancy(X: Any, y: Any, columns: Sequence[Any], categorical: Any = None) -> Any:
    """What each of the columns tells about the target and about the others, by the default estimator."""
    table = as_table(X, categorical)
    picked = table.take(positions(columns, table.names, "columns")[:_MOST_COLUMNS])
    values = np.full((picked.n_columns, picked.n_columns), np.nan)
    ranked = select(picked, y, Settings(criterion="ig", n_features_to_select=1), explains=False)
    values[:, 0] = np.maximum(ranked.relevance, 0)
    for i, j in itertools.combinations(range(picked.n_columns), 2):
        values[j, i + 1] = _information(picked.column(i), picked.column(j))
    # Near-copies share many nats, and on their scale all the other pairs would look blank.
    top = max(float(np.nanquantile(values, 0.9, method="lower")), _FAINT)
    return heat_map(values, picked.names, ["(target)", *picked.names[:-1]], "mutual information, nats", top)


def _information(one: Column, other: Column) -> float:
    rows = None if other.categorical else np.flatnonzero(~np.isnan(other.values))  # a target has no gaps
    one, other = one.take(rows), other.take(rows)
    if not len(other.values) or not (levels := int((codes := other.codes()).max())):
        return 0.0
    target = Target(codes.astype(np.float64), other.categorical, tuple(range((levels + 1) * other.categorical)))
    return max(mutual_information(one.as_table(), target), 0.0)


def _rows(comparison: Results, frame: pd.DataFrame, table: str | None, evaluator: str | None) -> pd.DataFrame:
    frame = frame[frame["table"] == comparison.outcome(table).problem.name]
    if "evaluator" not in frame:
        return frame
    known = frame["evaluator"].unique().tolist()
    if evaluator is not None and evaluator not in known:
        raise unknown("evaluator", evaluator, known)
    return frame[frame["evaluator"] == (evaluator or known[0])]


def _style(number: int, points: float) -> dict[str, Any]:
    marker = "o" if points <= 25 else ""
    return {"color": f"C{number % 10}", "ls": _LINES[number // 10 % 4], "lw": 1.4, "marker": marker, "ms": 3}


def _finish_scores(axes: Any, comparison: Results, rows: pd.DataFrame, xlabel: str, what: str = "") -> Any:
    figure, (table, evaluator) = axes.figure, rows.iloc[0][["table", "evaluator"]]
    everything, metric = _rows(comparison, comparison.baseline, table, evaluator).iloc[0][["score", "metric"]]
    if not np.isnan(everything):
        axes.axhline(everything, color="0.25", ls="--", lw=1, label="all columns")
    axes.set_title(shortened(f"{table}, {evaluator}", 50), loc="left", fontsize=11, parse_math=False)
    axes.set_xlabel(shortened(xlabel), parse_math=False)
    axes.set_ylabel(
        f"{'held-out' if comparison.held_out else 'optimistic'} {shortened(metric)}{what}", parse_math=False
    )
    axes.grid(axis="y", color="0.9")
    lines = list(axes.lines)
    across = min(4, 60 // (7 + max(len(line.get_label()) for line in lines)))
    figure.set_figheight(_HEIGHT + 0.2 * -(-len(lines) // across))
    # The labels are set afterwards, since matplotlib would hide those that start with an underscore.
    legend = figure.legend(
        lines, ["line"] * len(lines), loc="outside lower center", ncols=across, frameon=False, fontsize=9
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set_text(line.get_label())
        text.set_parse_math(False)
    return figure
