"""The plots of one selection."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsframe.fitting.explaining import Verdict
from fsframe.fitting.selection import Selection
from fsframe.reporting.explanation import joint_gains
from fsframe.reporting.figures import DROPPED, KEPT, WIDTH, blank, heat_map, legend_below, name_ticks, panels

_MOST_KEPT, _MOST_DROPPED = 16, 6
_NO_CANDIDATES = (Verdict.KEY, Verdict.DESIGN, Verdict.CONSTANT, Verdict.EXCLUDED)
_HEIGHT = 4.0


def overview(selection: Selection) -> Any:
    """The curve and the gains, side by side."""
    figure = blank(_height(selection), 2 * WIDTH)
    for half, draw in zip(figure.subfigures(1, 2), (_draw_curve, _draw_gains), strict=True):
        draw(panels(half), selection)
    return figure


def curve(selection: Selection) -> Any:
    """Information against picks, with the stopping point."""
    return _alone(_draw_curve, selection)


def gains(selection: Selection) -> Any:
    """The kept columns against the best of the dropped ones."""
    return _alone(_draw_gains, selection)


def redundancy(selection: Selection) -> Any:
    """The correlations among the first picks. It needs two of them."""
    values, names = selection.findings.correlations, pick_names(selection)
    below = np.where(np.tri(len(values), k=-1, dtype=bool), values, np.nan)[1:, :-1]
    return heat_map(below, names[1 : len(values)], names[: len(values) - 1], "size of the correlation", 1.0)


def pick_names(selection: Selection) -> list[str]:
    """In pick order. A column group is one pick."""
    ranking = selection.findings.ranking
    return [step.name for step in sorted((s for s in selection.trace if s.kept), key=lambda s: ranking[s.column])]


def _alone(draw: Callable[[Any, Selection], None], selection: Selection) -> Any:
    figure = blank(_height(selection))
    draw(panels(figure), selection)
    return figure


def _height(selection: Selection) -> float:
    return max(_HEIGHT, 1.4 + 0.19 * sum(map(len, _shown(selection))))


def _draw_curve(axes: Any, selection: Selection) -> None:
    if selection.p_values is not None:
        return _draw_p_values(axes, selection, selection.p_values)
    steps = selection.trace
    is_measured = any(step.information is not None for step in steps)
    heights = np.array([step.information if is_measured else step.score for step in steps], float)
    places, is_kept = np.arange(1, len(steps) + 1), np.array([step.kept for step in steps], bool)
    origin = [0] * is_measured
    axes.plot([*origin, *places], [*origin, *heights], color=DROPPED, lw=1.2)
    _draw_points(axes, places, heights, is_kept, "tried, not kept")
    axes.set_ylabel("held-out information, nats" if is_measured else "the criterion's score")
    axes.set_xlabel("picks")
    axes.set_title("Information against picks" if is_measured else "Score against picks", loc="left", fontsize=11)
    legend_below(axes)


def _draw_p_values(axes: Any, selection: Selection, p_values: np.ndarray) -> None:
    order = np.argsort(selection.findings.ranking, kind="stable")
    order = order[~np.isnan(p_values[order])][: max(2 * len(selection.selected), 30)]
    heights = -np.log10(np.maximum(p_values[order], 1e-300))
    _draw_points(axes, np.arange(1, len(order) + 1), heights, selection.support[order], "dropped")
    axes.set_ylabel("-log10 of the p-value")
    axes.set_xlabel("columns, best first")
    axes.set_title("Evidence against rank", loc="left", fontsize=11)
    legend_below(axes)


def _draw_points(axes: Any, places: np.ndarray, heights: np.ndarray, is_kept: np.ndarray, others: str) -> None:
    style = {"ls": "", "marker": "o", "ms": 5 if len(places) <= 40 else 3}
    if not is_kept.all():
        axes.plot(places[~is_kept], heights[~is_kept], color=DROPPED, mfc="white", label=others, **style)
    if is_kept.any():
        axes.plot(places[is_kept], heights[is_kept], color=KEPT, label=f"kept ({is_kept.sum():,})", **style)
        axes.axvline(places[is_kept][-1] + 0.5, color="0.25", ls="--", lw=1, label="stopping point")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.grid(axis="y", color="0.92")


def _shown(selection: Selection) -> tuple[np.ndarray, np.ndarray]:
    """Positions of the first picks, with the last one, and of the best dropped columns. One stands for each group."""
    found = selection.findings
    order = np.unique(found.ranking, return_index=True)[1]
    is_kept = selection.support[order]
    kept, dropped = order[is_kept], order[~is_kept & ~np.isin(found.verdict[order], _NO_CANDIDATES)]
    if len(kept) > _MOST_KEPT:
        kept = np.append(kept[: _MOST_KEPT - 2], kept[-1])
    return kept, dropped[:_MOST_DROPPED]


def _draw_gains(axes: Any, selection: Selection) -> None:
    found, (kept, dropped) = selection.findings, _shown(selection)
    columns = np.append(kept, dropped)
    is_measured = not np.isnan(found.gain[columns]).any()
    is_beside = is_measured and selection.p_values is None
    values = np.maximum((found.gain if is_measured else selection.relevance)[columns], 0)
    errors = found.gain_se[columns] if is_measured else np.zeros(len(columns))
    groups = {int(members.min()): name for name, members in found.groups.items()}
    names, places = [groups.get(j) or selection.all_names[j] for j in columns.tolist()], np.arange(len(columns))
    joint = joint_gains(selection)
    totals = np.array([joint.get(name, 0) for name in names])
    if len(kept) and (skipped := found.ranking[kept[-1]] - len(kept)):
        places[len(kept) - 1 :] += 1
        names.insert(len(kept) - 1, f"({skipped:,} more kept)")
    for part, colour, label in [
        (slice(len(kept)), KEPT, "kept" + ", when picked" * is_beside),
        (slice(len(kept), None), DROPPED, "dropped" + ", beside kept" * is_beside),
    ]:
        if len(own := values[part]):
            spans = [np.minimum(errors[part], own), errors[part]] if is_measured else None
            axes.barh(places[part], own, 0.7, xerr=spans, color=colour, label=label, error_kw={"lw": 0.8})
    if (in_set := totals > 0).any():
        axes.barh(places[in_set], totals[in_set], 0.7, color="#c5dcf0", zorder=0.9, label="with partners")
    if len(kept) and len(dropped):
        axes.axhline(places[len(kept)] - 0.5, color="0.25", ls="--", lw=1)
    name_ticks(axes.set_yticks, range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(max(len(names), 4) - 0.4, -0.6)
    what = "gain" if is_beside else "gain alone" if is_measured else "relevance"
    _root_scale(axes, float(np.max([values + errors, totals], initial=0)) or 1.0)
    axes.set_xlabel(f"{what}{' ± standard error' * is_measured}, nats (root scale)")
    axes.set_title("Kept against best dropped", loc="left", fontsize=11)
    legend_below(axes)


def _root_scale(axes: Any, most: float) -> None:
    """The first gain is often a hundred times the last, which is the one to compare with the dropped columns."""
    axes.set_xscale("function", functions=(lambda x: np.sqrt(np.maximum(x, 0)), np.square))
    ticks = [0, *(float(f"{most * share:.1g}") for share in (0.05, 0.2, 0.5)), float(f"{most:.2g}")]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks], fontsize=9)
    axes.set_xlim(0, 1.1 * most)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
