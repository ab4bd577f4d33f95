"""A model's factors: what their coefficients compare, and the mean response in each cell."""

import math

import numpy as np
import polars as pl

from perword.analysis.outcome import Analysis
from perword.report import wording
from perword.report.numbers import listed, number
from perword.report.table import EMPTY, Table, table
from perword.stats import Expression, Fit
from perword.stats.design.response import log_base
from perword.stats.formulas.syntax import Node
from perword.stats.formulas.terms import INTERCEPT

MOST_CELLS = 24


def _levels(fit: Fit) -> dict[Node, list[str]]:
    """Of each factor among the fixed effects. A flag speaks for itself."""
    nodes = (node for term in fit.formula.fixed for node in term.variables)
    found = {node: fit.design.memory.levels[node] for node in nodes}
    return {node: levels for node, levels in found.items() if levels and levels[0] != "FALSE"}


def columns(fit: Fit) -> list[str]:
    """Those that the factors are made from."""
    return [name for node in _levels(fit) for name in Expression(node).inputs]


def describe_effect(fit: Fit, term: str) -> str:
    """Name a main effect: `condition (b against a)` for the coefficient `conditionb`."""
    (node, coding), *others = parts = next(c.parts for c in fit.design.columns if c.name == term)
    variables = {node for node, _ in parts}
    containing = [it.variables for it in fit.formula.fixed if variables < set(it.variables)]
    partners = list(dict.fromkeys(str(v) for it in containing for v in it if v not in variables))
    details = [f"averaged over {listed(partners)}"] if partners else []
    levels = _levels(fit).get(node)
    if not others and coding is not None and levels and INTERCEPT in fit.formula.fixed:
        term = str(node)
        details.insert(0, f"{levels[coding.argmax()]} against {levels[coding.argmin()]}")
    return f"{term} ({', '.join(details)})" if details else term


def coding(analysis: Analysis) -> list[str]:
    """What a reader of the coefficients must know about each factor."""
    fit = analysis.fits[analysis.featured]
    if INTERCEPT not in fit.formula.fixed:
        return []
    if analysis.request.contrasts == "treatment":
        return [f"The reference level of {n} is {levels[0]}." for n, levels in _levels(fit).items()]
    return [
        f"The levels of {node} are numbered in this order: {', '.join(levels)}."
        for node, levels in _levels(fit).items()
        if len(levels) <= MOST_CELLS
    ]


def means(analysis: Analysis) -> Table:
    fit = analysis.fits[analysis.featured]
    factors, design = _levels(fit), fit.design
    if not factors or math.prod(map(len, factors.values())) > MOST_CELLS:
        return EMPTY
    base = log_base(fit.formula.left) if fit.logged else None
    codes = {str(i): design.values[node][design.pattern] for i, node in enumerate(factors)}
    rows = pl.DataFrame({**codes, "value": np.power(base, fit.observed) if base else fit.observed})
    cells = rows.group_by(list(codes)).agg(pl.mean("value"), sd=pl.std("value"), rows=pl.len())
    cells = cells.sort(list(codes))
    labels = {
        str(node): [levels[code] for code in cells[name]]
        for name, (node, levels) in zip(codes, factors.items(), strict=True)
    }
    numbers = {
        f"{analysis.rows.unit.name.capitalize()}s": [f"{count:,}" for count in cells["rows"]],
        f"Mean {wording.affected(analysis)}": [number(mean) for mean in cells["value"]],
        "SD": [number(sd) for sd in cells["sd"]],
    }
    note = "Plain means of the rows analysed, which allow for no other term."
    return table("Means", labels | numbers, len(labels), note)
