"""What all plots share. None of it touches pyplot's state, and users' text is never read as mathtext."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fsframe.base.extras import optional
from fsframe.reporting.words import shortened

KEPT, DROPPED = "#1f6fb2", "#8c959f"
WIDTH = 5.4  # inches. Its text can still be read when a phone shrinks it
_LONGEST = 26  # letters of a name on an axis
_MOST_NUMBERED = 13  # columns of a heat map whose cells have room for their values


def blank(height: float, width: float = WIDTH) -> Any:
    optional("matplotlib", "plot")
    from fsframe.reporting.canvas import Canvas

    return Canvas(figsize=(width, height), layout="constrained")


def panels(figure: Any, rows: int = 1, columns: int = 1, **options: Any) -> Any:
    """Axes without a box, as `Figure.subplots` returns them."""
    axes = figure.subplots(rows, columns, **options)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return axes


def legend_below(axes: Any) -> None:
    """Where it can cover nothing."""
    if (found := axes.get_legend_handles_labels())[0]:
        axes.figure.legend(*found, loc="outside lower center", ncols=3, frameon=False, fontsize=9, columnspacing=1)


def name_ticks(set_ticks: Any, places: Iterable[int], names: Iterable[Any], **style: Any) -> None:
    set_ticks(list(places), [shortened(name, _LONGEST) for name in names], parse_math=False, fontsize=9, **style)


def slanted_ticks(axes: Any, places: Iterable[int], names: Iterable[Any]) -> None:
    name_ticks(axes.set_xticks, places, names, rotation=55, ha="right", rotation_mode="anchor")


def heat_map(values: np.ndarray, rows: Sequence[Any], columns: Sequence[Any], meaning: str, top: float) -> Any:
    """NaN is left blank, and whatever is above `top` has the darkest shade."""
    figure = blank(max(1.2 + 0.2 * len(rows), 2.6) + 0.06 * max(len(shortened(each, _LONGEST)) for each in columns))
    axes = panels(figure)
    image = axes.imshow(values, cmap="Blues", vmin=0, vmax=top, aspect="auto", interpolation="none")
    name_ticks(axes.set_yticks, range(len(rows)), rows)
    slanted_ticks(axes, range(len(columns)), columns)
    size = 9 if len(columns) <= 7 else 6.5
    for i, j in np.argwhere(~np.isnan(values)) if len(columns) <= _MOST_NUMBERED else ():
        colour = "white" if values[i, j] > 0.6 * top else "0.15"
        axes.text(j, i, f"{values[i, j]:.2f}".removeprefix("0"), ha="center", va="center", fontsize=size, color=colour)
    figure.colorbar(image, label=meaning, aspect=30, extend="max" if (values > top).any() else "neither")
    return figure
