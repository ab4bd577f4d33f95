"""Plain regressions on word means, by the thousand.

`run_comparison` joins a table and builds a design for each model, which takes ten times as long as
slicing arrays kept for a whole grid. Reasons, folds, tests and the layout of results are shared.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from perword import stats
from perword.analysis import tidy
from perword.analysis.coding import find_coded_conditions
from perword.analysis.exclusions import missing_reasons, unmet_reason
from perword.analysis.outcome import dominant_unit
from perword.analysis.request import Request
from perword.analysis.word_means import WordMeans
from perword.stats.formulas.terms import INTERCEPT
from perword.stats.heldout import assign_folds
from perword.stats.heldout_tests import build_held_out_verdict, run_held_out_tests
from perword.stats.nested_tests import TermTest, likelihood_ratio_test
from perword.stats.slices import solve_slices

LEAST_ROWS = 50


def plain_comparison(
    means: WordMeans,
    words: pl.DataFrame,
    request: Request,
    names: Sequence[str | None],
    folds: int,
    seed: int,
    effects: Sequence[str],
) -> tuple[dict[str, pl.DataFrame], stats.Inference] | None:
    """Return what `tidy_tables` would and the inference, or None if anything is unusual."""
    plain = all(INTERCEPT in f.fixed and len(f.fixed) == len(f.expanded) for f in request.formulas)
    numeric = all(words[name].dtype.is_numeric() for name in request.predictors)
    if not (plain and numeric and folds and request.family == "gaussian") or request.labels:
        return None
    if find_coded_conditions(words, request):
        return None
    inputs, kept, dropped = _rows(means, words, request)
    if kept.sum() < max(LEAST_ROWS, folds):
        return None
    terms = list(dict.fromkeys(t for f in request.formulas for t in f.fixed if t != INTERCEPT))
    values = {}
    for node in dict.fromkeys(node for term in terms for node in term.variables):
        if (value := _variable(stats.Expression(node), inputs, kept)) is None:
            return None
        values[node] = value
    columns = [math.prod(values[node] for node in term.variables) for term in terms]
    place = {term: i for i, term in enumerate(terms)}
    base, *targets = models = [[place[t] for t in f.fixed if t in place] for f in request.formulas]
    unit = np.argsort(np.argsort(means.rank[kept]))
    fold = assign_folds(unit, folds, seed, request.conventions.shuffle)
    unbiased = request.conventions.variance == "unbiased"
    if not (solved := solve_slices(columns, means.response[kept], models, fold, unbiased)):  # type: ignore[arg-type]
        return None

    inference, convention = means.choose_inference(kept, request), request.conventions.test
    rows: list[dict[str, Any]] = []
    for name, target, fit in zip(names, targets, solved[1:], strict=True):
        gain, by_row = fit.loglik - solved[0].loglik, fit.held_out - solved[0].held_out
        tests = run_held_out_tests(by_row, fold, unit, None, inference, seed, convention)
        labels = [str(terms[i]) for i in target]
        if dominant_unit(unit, by_row, tests["model_p_permutation"]) or set(effects) - set(labels):
            return None
        if set(base) < set(target) or set(target) < set(base):
            (_, small), (solution, large) = sorted(
                [(solved[0], base), (fit, target)], key=lambda pair: len(pair[1])
            )
            added = [position for position, i in enumerate(large) if i not in small]
            squares, null = solution.estimate_null(added, inference)
            ratio = likelihood_ratio_test(abs(gain), len(added))
            tests |= {
                "test": TermTest.from_squares("wald", squares, null),
                "model_p_likelihood_ratio": ratio,
                "p_likelihood_ratio": null.compute_p_value(2 * abs(gain))
                if inference.is_robust
                else ratio,
            }
        else:
            tests["test"] = build_held_out_verdict(tests, convention)
        shown = [j for j, i in enumerate(target) if i not in base or labels[j] in effects]
        sizes = zip(shown, fit.tabulate_effects(shown, inference), strict=True)
        own = [
            *tidy.gain_rows(tests | {"delta_loglik": gain}),
            *(tidy.effect_row(labels[position], numbers) for position, numbers in sizes),
        ]
        rows += [tidy.shared(name, len(unit), []) | row for row in own]
    return tidy.tables(rows, dropped, "word"), inference


def _rows(
    means: WordMeans, words: pl.DataFrame, request: Request
) -> tuple[dict[str, np.ndarray], np.ndarray, list[tuple[str, int]]]:
    """Each input, which rows every model can use, and how many are lost for each reason."""
    shifts = {shift.name: shift for shift in request.shifts}
    inputs = {
        name: means.values(words, shifts.get(name, stats.Shift(name, 0)))
        for name in request.inputs
        if name not in request.responses
    }
    faults = {}
    if request.where:
        faults[unmet_reason(request.where)] = ~means.meets(request.where, words)
    for reason, names in missing_reasons(request).items():
        faults[reason] = np.any([np.isnan(inputs[n]) for n in names if n in inputs], axis=0)
    kept, dropped = np.ones(len(means.response), bool), []
    for reason, faulty in faults.items():
        if count := int((kept & faulty).sum()):
            dropped.append((reason, count))
            kept &= ~faulty
    return inputs, kept, dropped


def _variable(
    variable: stats.Expression, inputs: dict[str, np.ndarray], kept: np.ndarray
) -> np.ndarray | None:
    if (name := str(variable)) in inputs:
        return inputs[name][kept]
    if any(node.calls("is.na") for node in variable.tree.walk()) or not variable.inputs:
        return None
    value = stats.evaluate(variable, pl.DataFrame({n: inputs[n][kept] for n in variable.inputs}))
    return value.to_numpy().astype(float) if value.dtype.is_numeric() else None
