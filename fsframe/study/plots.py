"""Plots. Each function returns a matplotlib Figure and leaves pyplot's state alone."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, unknown
from fsframe.base.extras import optional
from fsframe.study.results import Results
from fsframe.table import Column, Target, as_table, as_target, positions

_LINES = ("-", "--", ":", "-.")
_MOST_COLUMNS = 25


def scores(comparison: Results, table: str | None = None, evaluator: str | None = None) -> Any:
    """Score against the number of picks, with a band of one standard deviation over the splits."""
    curves = _rows(comparison, comparison.curves, table, evaluator)
    figure, axes = _figure()
    for number, (method, rows) in enumerate(methods := curves.groupby("method", sort=False)):
        line = axes.plot(rows["picks"], rows["score"], label=_text(method), **_style(number, len(rows)))[0]
        band = (rows["score"] - rows["std"], rows["score"] + rows["std"])
        axes.fill_between(rows["picks"], *band, color=line.get_color(), alpha=min(0.15, 0.4 / len(methods)), lw=0)
    axes.xaxis.get_major_locator().set_params(integer=True)
    return _finish_scores(figure, axes, comparison, curves, "number of picks")


def sweep(comparison: Results, table: str | None = None, evaluator: str | None = None) -> Any:
    """Score against the swept setting. A method without that setting is a level line."""
    if comparison.swept is None:
        raise InputError("This comparison has no sweep. Give compare a sweep, such as {'delta': [0.1, 0.2]}.")
    swept = _rows(comparison, comparison.sweep, table, evaluator)
    figure, axes = _figure()
    for number, (method, rows) in enumerate(swept.groupby("method", sort=False)):
        values, heights = rows["value"].tolist(), rows[comparison.measure].tolist()
        if len(rows) == 1 and pd.isna(values[0]):
            axes.axhline(heights[0], label=_text(method), **_style(number, np.inf))
        else:
            is_numeric = all(isinstance(value, int | float) and np.isfinite(value) for value in values)
            places = values if is_numeric else [_text("None" if pd.isna(each) else each) for each in values]
            axes.plot(places, heights, label=_text(method), **_style(number, len(rows)))
    return _finish_scores(figure, axes, comparison, swept, comparison.swept, f"{comparison.measure}, ")


def frequency(comparison: Results, table: str | None = None) -> Any:
    """The share of splits in which each method picked each of the most picked columns."""
    rows = _rows(comparison, comparison.frequency, table, None)
    shares = rows.pivot(index="column", columns="method", values="frequency").fillna(0)
    shares = shares[rows["method"].unique()].loc[shares.sum(axis=1).nlargest(_MOST_COLUMNS).index]
    return _heat_map(shares.T, "share of splits that picked it", 1.0)


def trace(steps: Any) -> Any:
    """One fit step by step, from `selector.trace_`. Steps that were tried and not kept are shaded."""
    frame = pd.DataFrame(steps.to_records() if hasattr(steps, "to_records") else steps)
    shown = {"score": "criterion", "relevance": "relevance", "information": "information"}
    shown["accuracy"] = "accuracy\n(optimistic)"
    shown = {key: label for key, label in shown.items() if key in frame and frame[key].notna().any()}
    figure, panels = _figure(1.6 + 1.2 * len(shown), len(shown))
    places, kept = np.arange(1, len(frame) + 1), int(frame["kept"].sum())
    for axes, (key, label) in zip(panels, shown.items(), strict=True):
        axes.plot(places, frame[key].astype(float), **_style(0, len(frame)))
        axes.set_ylabel(label)
        if kept < len(frame):
            axes.axvspan(kept + 0.5, len(frame) + 0.5, color="0.93", zorder=0)
    if len(frame) <= 40:
        _names(panels[-1].set_xticks, places, frame["name"], rotation=45, ha="right", rotation_mode="anchor")
    panels[-1].set_xlabel("pick")
    return figure


def redundancy(X: Any, y: Any, columns: Sequence[Any], categorical: Any = None) -> Any:
    """What each of the columns tells about the target and about the others, by the default estimator."""
    table = as_table(X, categorical)
    picked = table.take(positions(columns, table.names, "columns")[:_MOST_COLUMNS])
    target = as_target(y, table.n_rows)
    values = np.full((picked.n_columns, picked.n_columns + 1), np.nan)
    for i in range(picked.n_columns):
        values[i, 0] = _information(picked.column(i), target)
    for i, j in itertools.combinations(range(picked.n_columns), 2):
        values[j, i + 1] = _information(picked.column(i), picked.column(j))
    names = list(picked.names)
    return _heat_map(pd.DataFrame(values[:, :-1], names, ["(target)", *names[:-1]]), "mutual information, nats")


def _information(one: Column, other: Column) -> float:
    from fsframe.measures import mutual_information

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


def _figure(height: float = 4.0, panels: int = 1) -> tuple[Any, Any]:
    figure = optional("matplotlib.figure", "plot").Figure(figsize=(7.2, height), layout="constrained")
    axes = figure.subplots(panels, sharex=True)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _style(number: int, points: float) -> dict[str, Any]:
    marker = "o" if points <= 25 else ""
    return {"color": f"C{number % 10}", "ls": _LINES[number // 10 % 4], "lw": 1.4, "marker": marker, "ms": 3}


def _finish_scores(figure: Any, axes: Any, comparison: Results, rows: pd.DataFrame, xlabel: str, what: str = "") -> Any:
    table, evaluator = rows.iloc[0][["table", "evaluator"]]
    everything = _rows(comparison, comparison.baseline, table, evaluator)["score"].item()
    if not np.isnan(everything):
        axes.axhline(everything, color="0.25", ls="--", lw=1, label="all columns")
    axes.set_title(_text(f"{table}, {evaluator}", 70), loc="left", parse_math=False)
    axes.set_xlabel(_text(xlabel), parse_math=False)
    axes.set_ylabel(what + ("held-out score" if comparison.held_out else "score (optimistic)"))
    axes.grid(axis="y", color="0.9")
    # The labels are set afterwards, since matplotlib would hide those that start with an underscore.
    lines = list(axes.lines)
    legend = figure.legend(lines, ["line"] * len(lines), loc="outside right center", frameon=False, fontsize=9)
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set_text(line.get_label())
        text.set_parse_math(False)
    return figure


def _heat_map(frame: pd.DataFrame, meaning: str, top: float | None = None) -> Any:
    figure, axes = _figure(max(1.5 + 0.2 * len(frame), 4.0))
    image = axes.imshow(frame.to_numpy(), cmap="Blues", vmin=0, vmax=top, aspect="auto", interpolation="none")
    _names(axes.set_yticks, range(len(frame)), frame.index)
    _names(axes.set_xticks, range(frame.shape[1]), frame.columns, rotation=45, ha="right", rotation_mode="anchor")
    figure.colorbar(image, label=meaning)
    return figure


def _names(set_ticks: Any, places: Iterable[int], names: Iterable[Any], **style: Any) -> None:
    set_ticks(places, [_text(name) for name in names], parse_math=False, fontsize=8, **style)


def _text(name: Any, longest: int = 32) -> str:
    """Short enough to leave room for the plot, and without the control characters that SVG forbids."""
    text = "".join(each if each.isprintable() else " " for each in str(name))
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
