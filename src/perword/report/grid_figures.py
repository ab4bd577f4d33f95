"""Results over a grid, in panels. Each function takes plain tables and returns a figure."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from perword.report.drawing import INK, SERIES, label
from perword.report.panels import Panels, having, levels
from perword.report.section import point_name
from perword.stats import ALPHA

_PUBLISHED: dict[str, Any] = {
    "marker": "D",
    "color": INK,
    "ms": 4,
    "mec": "white",
    "mew": 0.5,
    "ls": "",
}


def estimates(
    table: pl.DataFrame,
    axis: str,
    x: str | None = None,
    colour: str | None = None,
    rows: str | None = None,
    columns: str | None = None,
    style: str = "points",
) -> Figure:
    """From `value`, `lower`, `upper`, `p` and `published`. A value without `x` is a level line."""
    ticks, series = levels(table, x), levels(table, colour)
    panels = Panels(table, rows, columns, len(ticks) * len(series))
    step = 0 if style == "lines" else min(0.8 / len(series), 0.8 if style == "bars" else 0.25)
    for axes, panel in panels:
        for i, level in enumerate(series):
            own, hue = having(panel, colour, level), SERIES[i % len(SERIES)]
            if x is not None and ticks != [None]:
                for value in own.filter(pl.col(x).is_null())["value"]:
                    axes.axhline(value, color=hue, linewidth=1.2, linestyle=(0, (4, 2)))
                own = own.drop_nulls(x)
            at = np.array([ticks.index(tick) for tick in own[x]] if x else [0] * len(own), float)
            _series(axes, at + (i - (len(series) - 1) / 2) * step, own, hue, style, step)
    panels.name_ticks(ticks)
    keys = _keys(colour, series)
    if table["published"].count():
        keys.append(Line2D([], [], label="published", **_PUBLISHED))
    self_explaining = all(str(tick)[:1].isalpha() for tick in ticks)
    return panels.finished("" if self_explaining else str(x), axis, keys)


def _series(
    axes: Axes, at: np.ndarray, own: pl.DataFrame, hue: str, style: str, step: float
) -> None:
    value, lower, upper, p, published = (
        own[name].to_numpy() for name in ("value", "lower", "upper", "p", "published")
    )
    fills = [hue if chance < ALPHA else "white" for chance in p]
    if style == "bars":
        # One collection is drawn several times faster than a patch for each bar.
        sides = zip(at - 0.44 * step, at + 0.44 * step, np.nan_to_num(value), strict=True)
        bars = [[(a, 0), (a, top), (b, top), (b, 0)] for a, b, top in sides]
        look: Any = {"facecolors": fills, "edgecolors": hue, "linewidths": 0.8, "alpha": 0.85}
        axes.add_collection(PolyCollection(bars, **look))
        axes.vlines(at, lower, upper, color=INK, linewidth=0.6, alpha=0.6)
    elif len(at):
        if style == "lines":
            axes.fill_between(at, lower, upper, color=hue, alpha=0.12, linewidth=0)
            axes.plot(at, value, color=hue, linewidth=1.3)
        else:
            axes.vlines(at, lower, upper, color=hue, linewidth=1.2)
        axes.scatter(at, value, s=18, facecolors=fills, edgecolors=hue, linewidths=1, zorder=3)
    axes.plot(at, published, zorder=4, **_PUBLISHED)


def curves(table: pl.DataFrame, axis: str, panels: str | None) -> Figure:
    """From `x`, `estimate`, `lower` and `upper`, with a colour for each `term`."""
    each = Panels(table, None, panels, 10)
    terms = levels(table, "term")
    for axes, panel in each:
        for i, term in enumerate(terms):
            own, hue = having(panel, "term", term), SERIES[i % len(SERIES)]
            axes.fill_between(own["x"], own["lower"], own["upper"], color=hue, alpha=0.15, lw=0)
            axes.plot(own["x"], own["estimate"], color=hue, linewidth=1.3)
    return each.finished("The smoothed predictor", axis, _keys("term", terms))


def _keys(name: str | None, series: list[Any]) -> list[Line2D]:
    return [
        Line2D([], [], color=SERIES[i % len(SERIES)], lw=3, label=label(point_name({name: level})))
        for i, level in enumerate(series)
        if name and level is not None
    ]
