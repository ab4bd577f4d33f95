"""Fitted smooths on a grid, with pointwise Bayesian bands."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from perword.stats.coefficients import margin
from perword.stats.engine.components import consecutive
from perword.stats.model import Model

GRID_POINTS = {1: 100, 2: 30}


@dataclass(frozen=True)
class Curve:
    """A smooth, centred on the fitted rows and on the scale of the linear predictor.

    `edf` is its effective degrees of freedom: 1 for a straight line.
    """

    term: str
    variables: tuple[str, ...]
    edf: float
    grid: pl.DataFrame


def curves(model: Model) -> list[Curve]:
    design, components, best = model.design, model.components, model.best[0]
    if not design.splines:
        return []
    system, first = best.system, len(design.groups)
    covariance, coefficients = system.covariance(), best.coefficients[system.size :]
    found = []
    for i, rows in enumerate(consecutive([spline.free for spline in design.splines])):
        spline, span = design.splines[i], components.spans[first + i]
        nodes = spline.term.variables
        ends = [(design.values[node].min(), design.values[node].max()) for node in nodes]
        axes = np.meshgrid(
            *(np.linspace(*end, GRID_POINTS[len(nodes)]) for end in ends), indexing="ij"
        )
        points = {node: axis.ravel() for node, axis in zip(nodes, axes, strict=True)}
        free, wiggly = spline(points)
        own = slice(span.start - system.size, span.stop - system.size)
        at = np.r_[own, system.fixed.start : len(covariance)]
        basis = np.hstack([wiggly, free @ design.transform[rows]])
        estimate = basis @ coefficients[at]
        error = np.sqrt(best.scale * np.vecdot(basis @ covariance[np.ix_(at, at)], basis))
        part, theta = components.each(system.theta)[first + i]
        edf = np.vdot(part.root(theta) ** 2, system.precisions[first + i])
        grid = pl.DataFrame({str(node): values for node, values in points.items()}).with_columns(
            estimate=estimate,
            std_error=error,
            lower=estimate - margin(error),
            upper=estimate + margin(error),
        )
        straight = design.transform[rows].any(axis=1).sum()
        found.append(Curve(str(spline.term), tuple(map(str, nodes)), float(edf + straight), grid))
    return found
