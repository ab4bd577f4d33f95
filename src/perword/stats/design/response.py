"""The response and the weights, checked for their family."""

import math

import numpy as np
import polars as pl

from perword.errors import PerwordError
from perword.stats.design.variables import Variables
from perword.stats.formulas.expressions import Evaluator
from perword.stats.formulas.shifts import reads
from perword.stats.formulas.syntax import Node

LOG_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}
_RELATIVE_STEP = 1e-5


def response(
    variables: Variables, left: Node, family: str, weights: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """A binomial response is a share of successes, and its weights count the trials."""
    prior = np.ones(len(variables.frame))
    if weights is not None:
        prior = variables.numbers(column := Node("name", weights))
        variables.refuse(prior <= 0, column, "not positive", "A weight must be above 0.")
    if left.calls("cbind") and family == "binomial" and len(left.children) == 2:
        successes, failures = map(variables.numbers, left.children)
        bad = (np.minimum(successes, failures) < 0) | (successes + failures == 0)
        variables.refuse(bad, left, "not a count of trials", "Give successes, then failures.")
        values, prior = successes / (successes + failures), prior * (successes + failures)
    else:
        values = variables.numbers(left)
    if family == "binomial":
        advice = "A binomial response is 0, 1 or a proportion."
        variables.refuse((values < 0) | (values > 1), left, "outside 0 to 1", advice)
    if values.min() == values.max():
        raise PerwordError(
            f"The response {left} is {values[0]:g} in every row: nothing to explain."
        )
    return values, prior


def compute_log_jacobian(variables: Variables, left: Node) -> float | None:
    """Return Σ log |d response / d column|, which moves a log-likelihood to the column's scale.

    It is None unless the response is a smooth, monotone function of one numeric column.
    """
    names = {shift.name for shift in reads([left])}
    if left.kind == "name" or len(names) != 1:
        return None
    column = variables.frame[names.pop()]
    if not column.dtype.is_numeric():
        return None
    counts = column.cast(pl.Float64).value_counts(name="(count)")
    values = counts.to_series()
    step = _RELATIVE_STEP * values.abs().replace(0, 1)
    below, above = (
        Evaluator(moved.to_frame(), variables.memory.learnt).column(left).cast(pl.Float64)
        for moved in (values - step, values + step)
    )
    slopes = ((above - below) / (2 * step)).to_numpy()
    if not (np.isfinite(slopes).all() and ((slopes > 0).all() or (slopes < 0).all())):
        return None
    return math.fsum(counts["(count)"].to_numpy() * np.log(abs(slopes)))


def log_base(left: Node) -> float | None:
    """The base, if the response is a logarithm."""
    while left.kind == "group" or left.calls("I"):
        left = left.children[0]
    if left.calls("log") and len(left.children) == 2:
        return left.options.get("base", left.children[1]).number
    return LOG_BASES[str(left.value)] if left.calls(*LOG_BASES) else None
