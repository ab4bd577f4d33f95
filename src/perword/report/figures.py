"""Figures of effects, gains and correlations. Each takes plain tables and returns a figure."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from perword.report.drawing import BLUE, INK, MUTED, ORANGE, WIDE, label, new_figure


def forest(rows: pl.DataFrame, axis: str) -> Figure:
    """Estimates with intervals, from `name`, `estimate`, `lower`, `upper` and `marked`."""
    figure = new_figure(WIDE, 0.65 + 0.26 * rows.height)
    axes = figure.subplots()
    colours = [BLUE if marked else MUTED for marked in rows["marked"]]
    places = np.arange(rows.height)
    axes.axvline(0, color=INK, linewidth=0.7)
    axes.hlines(places, rows["lower"], rows["upper"], colors=colours, linewidth=2)
    axes.scatter(rows["estimate"], places, s=26, c=colours, zorder=3)
    axes.set_yticks(places, [label(name) for name in rows["name"]])
    axes.set(xlabel=axis, ylim=(rows.height - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid()
    return figure


def fold_gains(by_fold: pl.DataFrame, mean: float, axis: str) -> Figure:
    figure = new_figure(WIDE, 2.3)
    axes = figure.subplots()
    gains = by_fold["delta_loglik"]
    axes.bar(by_fold["fold"], gains, 0.6, color=[BLUE if gain > 0 else ORANGE for gain in gains])
    axes.axhline(0, color=INK, linewidth=0.7)
    axes.axhline(mean, color=INK, linewidth=1, linestyle=(0, (4, 3)))
    axes.set_xticks(by_fold["fold"].gather_every(1 + by_fold.height // 25))
    axes.set(xlabel="Fold", ylabel=axis)
    axes.grid(axis="y")
    return figure


def plot_placebo_gains(panels: Sequence[tuple[str, np.ndarray, float]]) -> Figure:
    """Draw a histogram for each (title, placebos' gains, observed gain)."""
    figure = new_figure(WIDE, 0.5 + 1.7 * len(panels))
    grid = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, (title, gains, observed) in zip(grid, panels, strict=True):
        limits = min(gains.min(), observed), max(gains.max(), observed)
        axes.hist(gains, 50, range=limits, color=MUTED)
        axes.axvline(observed, color=BLUE, linewidth=2)
        axes.set(title=label(title), ylabel="Placebos")
        axes.grid(axis="y")
    grid[-1].set(xlabel="Gain in sample (nats)")
    return figure


def correlations(names: Sequence[str], matrix: np.ndarray) -> Figure:
    """The lower triangle of a correlation matrix."""
    size = len(names) - 1
    figure = new_figure(WIDE, 1.1 + 0.36 * size)
    axes = figure.subplots()
    lower = np.ma.masked_where(~np.tri(size, dtype=bool), matrix[1:, :-1])
    axes.pcolormesh(lower, cmap="RdBu", vmin=-1.15, vmax=1.15, edgecolors="white", linewidth=1.5)
    for row, column in zip(*np.tril_indices(size), strict=True):
        r = lower[row, column]
        text = f"{round(r, 2) + 0:.2f}".replace("-", "−")
        colour = "white" if abs(r) > 0.65 else INK
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    centres, names = np.arange(size) + 0.5, [label(name) for name in names]
    axes.set_xticks(centres, names[:-1], rotation=25, ha="right", rotation_mode="anchor")
    axes.set_yticks(centres, names[1:])
    axes.set(xlim=(0, max(size, 6)), ylim=(size, 0), frame_on=False)
    axes.tick_params(length=0)
    return figure
