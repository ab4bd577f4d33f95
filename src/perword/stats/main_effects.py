"""Main effects: contrasts of the coefficients that no coding or reference level changes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from perword.stats.design.columns import Column
from perword.stats.design.design import Design
from perword.stats.formulas.syntax import Node

# For each variable, a number's value, or the weight of each of a factor's levels.
Setting = dict[Node, np.ndarray]


@dataclass(frozen=True)
class MainEffect:
    """A column's effect, averaged over the variables that it interacts with.

    A factor's levels count equally, and a number is at its mean.
    """

    weights: np.ndarray
    """Of the coefficients of the columns that are kept."""
    levels: dict[Node, tuple[int, int]]
    """For each factor that has contrasts, the indices of the two levels compared."""


def find_main_effects(design: Design) -> list[MainEffect]:
    """Return one for each column that is kept. It is the coefficient itself if a cell is empty."""
    averages, effects = _get_averages(design), []
    by_term: dict[frozenset[Node], list[Column]] = {}
    for column in design.columns:
        by_term.setdefault(_get_variables(column), []).append(column)
    for index in np.flatnonzero(design.kept).tolist():
        column = design.columns[index]
        variables = _get_variables(column)
        steps, levels = _get_steps(column, by_term[variables])
        containing = {term for term in by_term if variables <= term}
        own = np.eye(1, len(design.columns), index)[0]
        weights = own
        is_scaled = any(coding is not None and coding.min() < 0 for _, coding in column.parts)
        if variables and (len(containing) > 1 or is_scaled):
            weights = _evaluate(design.columns, averages | steps, containing)
        if weights[~design.kept].any():
            weights, levels = own, {}
        effects.append(MainEffect(weights[design.kept], levels))
    return effects


def compute_level_means(design: Design, estimates: np.ndarray, factor: Node) -> np.ndarray:
    """Return the linear predictor at each level, averaged like a main effect, less a constant."""
    terms = {_get_variables(c) for c in design.columns if factor in _get_variables(c)}
    settings = np.eye(len(design.memory.levels[factor] or ()))
    averages = _get_averages(design)
    rows = [_evaluate(design.columns, averages | {factor: level}, terms) for level in settings]
    return np.array(rows)[:, design.kept] @ estimates


def _get_variables(column: Column) -> frozenset[Node]:
    return frozenset(node for node, _ in column.parts)


def _get_averages(design: Design) -> Setting:
    shares = np.bincount(design.pattern) / len(design.pattern)
    return {
        node: np.full(len(levels), 1 / len(levels))
        if (levels := design.memory.levels[node])
        else shares @ values
        for node, values in design.values.items()
    }


def _get_steps(column: Column, term: list[Column]) -> tuple[Setting, dict[Node, tuple[int, int]]]:
    """Return the change in each of the column's variables, and the levels that a contrast compares.

    A treatment contrast compares a level with the first, and a sum contrast with the last.
    """
    steps, levels = {}, {}
    for position, (node, coding) in enumerate(column.parts):
        if coding is None:
            steps[node] = np.ones(())
            continue
        steps[node] = np.eye(len(coding))[coding.argmax()]
        if len({int(other.parts[position][1].argmax()) for other in term}) < len(coding):  # type: ignore[union-attr]
            levels[node] = int(coding.argmax()), int(coding.argmin())
            steps[node][coding.argmin()] = -1
    return steps, levels


def _evaluate(
    columns: Iterable[Column], setting: Setting, terms: set[frozenset[Node]]
) -> np.ndarray:
    """Return each column's value at `setting`, or 0 if it belongs to none of `terms`."""
    return np.array(
        [
            math.prod(setting[n] if c is None else setting[n] @ c for n, c in column.parts)
            if _get_variables(column) in terms
            else 0
            for column in columns
        ],
        dtype=float,
    )
