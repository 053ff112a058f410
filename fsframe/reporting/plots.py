"""The plots of one selection."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsframe.fitting.explaining import Verdict
from fsframe.fitting.selection import Selection
from fsframe.reporting.figures import DROPPED, KEPT, WIDTH, blank, heat_map, name_ticks, panels

_MOST_KEPT, _MOST_DROPPED = 15, 6
_NO_CANDIDATES = (Verdict.KEY, Verdict.DESIGN, Verdict.CONSTANT, Verdict.EXCLUDED)
_HEIGHT = 3.8


def overview(selection: Selection) -> Any:
    """The curve and the gains, side by side."""
    figure = blank(_height(selection), 2 * WIDTH)
    for axes, draw in zip(panels(figure, 1, 2), (_draw_curve, _draw_gains), strict=True):
        draw(axes, selection)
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
    return max(_HEIGHT, 1.2 + 0.19 * sum(map(len, _shown(selection))))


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
    axes.legend(frameon=False, fontsize=9, loc="lower right" if is_measured else "best")


def _draw_p_values(axes: Any, selection: Selection, p_values: np.ndarray) -> None:
    order = np.argsort(selection.findings.ranking, kind="stable")
    order = order[~np.isnan(p_values[order])][: max(2 * len(selection.selected), 30)]
    heights = -np.log10(np.maximum(p_values[order], 1e-300))
    _draw_points(axes, np.arange(1, len(order) + 1), heights, selection.support[order], "dropped")
    axes.set_ylabel("-log10 of the p-value")
    axes.set_xlabel("columns, best first")
    axes.set_title("Evidence against rank", loc="left", fontsize=11)
    axes.legend(frameon=False, fontsize=9, loc="upper right")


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
    return np.append(kept[:-1][: _MOST_KEPT - 1], kept[-1:]), dropped[:_MOST_DROPPED]


def _draw_gains(axes: Any, selection: Selection) -> None:
    found, (kept, dropped) = selection.findings, _shown(selection)
    is_measured = not np.isnan(found.gain[np.append(kept, dropped)]).any()
    is_alone = selection.p_values is not None
    values = found.gain if is_measured else selection.relevance
    groups = {int(members.min()): name for name, members in found.groups.items()}
    names = [groups.get(j) or selection.all_names[j] for j in [*kept.tolist(), *dropped.tolist()]]
    places = np.arange(len(names))
    if len(kept) and (skipped := found.ranking[kept[-1]] - len(kept)):
        places[len(kept) - 1 :] += 1
        names.insert(len(kept) - 1, f"({skipped:,} more kept)")
    for columns, own, colour, label in [
        (kept, places[: len(kept)], KEPT, "kept" if is_alone or not is_measured else "kept: when picked"),
        (
            dropped,
            places[len(kept) :],
            DROPPED,
            "dropped" if is_alone or not is_measured else "dropped: beside the kept",
        ),
    ]:
        if len(columns):
            errors = found.gain_se[columns] if is_measured else None
            axes.barh(own, values[columns], 0.7, xerr=errors, color=colour, label=label, error_kw={"lw": 0.8})
    name_ticks(axes.set_yticks, range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(max(len(names), 4) - 0.4, -0.6)
    axes.xaxis.get_major_locator().set_params(nbins=5)
    what = "gain alone" if is_alone else "gain"
    axes.set_xlabel(f"{what}, nats, ± one standard error" if is_measured else "relevance alone, nats")
    axes.set_title("Kept against the best dropped", loc="left", fontsize=11)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    if len(names):
        axes.legend(frameon=False, fontsize=9, loc="lower right")
