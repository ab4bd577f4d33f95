"""Checks on an added predictor: its gain given the subword count, and among placebos."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from perword.analysis.changes import Change
from perword.analysis.request import Request
from perword.analysis.rows import Rows
from perword.analysis.spillover import varying
from perword.errors import PerwordError
from perword.notes import progress
from perword.predictors import ModelPredictor, Predictor
from perword.predictors.probability import SubwordCount
from perword.stats import Comparison, Formula
from perword.stats.formulas.syntax import Node
from perword.stats.placebos import generate_placebo_gains


@dataclass(frozen=True)
class SubwordControl:
    """A comparison repeated with subword counts in both of its models."""

    counts: dict[str, Predictor]
    """The columns to compute."""
    request: Request


@dataclass(frozen=True)
class Placebos:
    columns: list[str]
    gains: np.ndarray
    observed_gain: float

    @property
    def larger_count(self) -> int:
        """The number of placebos that gain at least as much as the predictor."""
        return int((self.gains >= self.observed_gain).sum())

    @property
    def p_value(self) -> float:
        """The share of the gains, the observed one included, that are at least as large as it."""
        return (1 + self.larger_count) / (1 + len(self.gains))

    def to_dict(self) -> dict[str, Any]:
        rotated = {"columns": self.columns, "delta_loglik": self.gains.tolist()}
        return {"p_placebo": self.p_value, "placebos": rotated}


def plan_subword_control(
    request: Request, target: Formula, change: Change, predictors: dict[str, Predictor]
) -> SubwordControl | None:
    """Return the control of a target that adds a predictor summed over subwords, if it does.

    The count enters as the predictor does, with the same lags, interactions and random slopes.
    """
    base = request.formulas[0]
    added = [term for term in target.expanded if term not in base.expanded]
    mentioned = {node.value for term in added for v in term.variables for node in v.walk()}
    summed = {
        name: predictor
        for name, predictor in predictors.items()
        if name in mentioned and isinstance(predictor, ModelPredictor)
        if predictor.options.get("subwords") == "sum"
    }
    if not summed or change.smoothed:
        return None

    def rename(node: Node) -> Node:
        is_summed = node.kind == "name" and node.value in summed
        return Node("name", f"{node.value}_subwords") if is_summed else node

    renamed = Formula.parse(f"{target.left} ~ {target.right.transform(rename)}")
    # A count has too few distinct values for a smooth, so it enters as a line.
    terms = [
        " + ".join(map(str, term.variables)) if term in renamed.smooths else str(term)
        for term in renamed.expanded
        if any(
            str(n.value).removesuffix("_subwords") in summed
            for v in term.variables
            for n in v.walk()
        )
    ]
    control = " + ".join(terms)
    counts: dict[str, Predictor] = {
        f"{name}_subwords": SubwordCount(model=it.model) for name, it in summed.items()
    }
    formulas = (base.update(control), target.update(control))
    return SubwordControl(counts, replace(request, formulas=formulas, category=None, placebos=0))


def find_rotated_columns(request: Request, target: Formula) -> list[str]:
    """Return the columns that only the target reads."""
    base = request.formulas[0]
    columns = [name for name in target.inputs if name not in (*base.inputs, *target.groups)]
    if not columns:
        raise PerwordError(
            f'Placebos rotate an added predictor, but "{target}" reads no column that the baseline '
            "lacks. Leave out --placebos."
        )
    return columns


def run_placebos(
    comparison: Comparison, rows: Rows, request: Request, seed: int, **options: Any
) -> Placebos:
    """`options` are those of the target's model."""
    columns = find_rotated_columns(request, comparison.target.formula)
    if not rows.word_key or varying(rows.frame, columns):
        raise PerwordError(
            f"Placebos rotate a predictor along the words of the texts, so {', '.join(columns)} "
            "must have one value for each text and position. Leave out --placebos."
        )
    gains = []
    with progress("Fitting placebos", request.placebos) as advance:
        for gain in generate_placebo_gains(
            rows.frame, comparison, columns, request.placebos, seed, **options
        ):
            gains.append(gain)
            advance(1)
    return Placebos(columns, np.array(gains), comparison.delta_loglik)
