"""Target models against one baseline, on the same rows and folds."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from perword.errors import PerwordError, require_choice
from perword.stats.comparison import Comparison, find_added_variances
from perword.stats.fitting import Fit, summarise
from perword.stats.formulas.formula import Formula
from perword.stats.heldout import Conventions, HeldOut, assign_folds, held_out, numbered
from perword.stats.heldout_tests import build_held_out_verdict, run_held_out_tests
from perword.stats.inference import MODEL_BASED, Inference
from perword.stats.model import Model
from perword.stats.nested_tests import TermTest, likelihood_ratio_test, run_nested_test
from perword.stats.nesting import is_nested
from perword.stats.reuse import reused
from perword.stats.significance import CORRECTIONS, MOST_EXACT_SIGNS, adjust

USUAL = Conventions()
DEFAULT_FOLDS, MOST_FOLDS = 10, 20_000


class IdenticalModelsError(PerwordError):
    """A target differs from its baseline only by collinear terms."""


def check_comparison(
    folds: int, seed: int, correction: str, conventions: Conventions = USUAL
) -> None:
    """Refuse bad options before there are any rows."""
    require_choice("correction", correction, CORRECTIONS)
    if folds and not 2 <= folds <= MOST_FOLDS:
        raise PerwordError(
            f"Cannot cross-validate with {folds} folds. Use 2 or more, up to {MOST_FOLDS:,}, or 0 "
            "to skip it."
        )
    if conventions.test == "folds" and folds > MOST_EXACT_SIGNS:
        raise PerwordError(f"The test over folds takes at most {MOST_EXACT_SIGNS}, not {folds}.")
    if seed < 0:
        raise PerwordError(f"The seed must be 0 or more, not {seed}.")


def compare(
    frame: pl.DataFrame,
    base: str | Formula,
    targets: Mapping[str, str | Formula] | Sequence[str | Formula],
    *,
    units: Sequence[str] = (),
    groups: Sequence[str] = (),
    folds: int = DEFAULT_FOLDS,
    seed: int = 0,
    correction: str = "holm",
    family: str = "gaussian",
    contrasts: str = "treatment",
    weights: str | None = None,
    keys: Sequence[str] = (),
    conventions: Conventions = USUAL,
    inference: Inference = MODEL_BASED,
) -> list[Comparison]:
    """The columns `units` name a row's word; rows equal in `groups` share a fold.

    By default each row is a unit, and each unit a group.
    """
    check_comparison(folds, seed, correction, conventions)
    named = targets if isinstance(targets, Mapping) else {str(target): target for target in targets}
    formulas = {name: Formula.parse(target) for name, target in named.items()}
    baseline = Formula.parse(base)
    for formula in formulas.values():
        if formula.left != baseline.left:
            raise PerwordError(
                f"The likelihoods of {baseline.response} and {formula.response} cannot be "
                "compared. Give both models the same response."
            )
    unit = numbered(frame, units)
    group = numbered(frame, groups) if groups and groups != units else unit

    @functools.cache
    def assign(fold_count: int, by_cluster: bool) -> np.ndarray:
        if by_cluster:
            return assign_folds(inference.clusterings[0].codes, fold_count, seed, True)
        if not group.max():
            raise PerwordError(
                f"All rows have the same {' and '.join(groups or units)}: that makes one fold."
            )
        return assign_folds(group, fold_count, seed, conventions.shuffle)

    @functools.cache
    def fit_model(
        formula: Formula, fold_count: int, by_cluster: bool
    ) -> tuple[Fit, HeldOut | None]:
        def compute() -> tuple[Fit, HeldOut | None]:
            model = Model(frame, formula, family, False, contrasts, weights, keys)
            unbiased = conventions.variance == "unbiased"
            held = held_out(model, assign(fold_count, by_cluster), unbiased) if fold_count else None
            return summarise(model, inference), held

        columns = [*formula.inputs, *(groups or units), *filter(None, [weights])]
        options = (
            family,
            contrasts,
            weights,
            tuple(groups or units),
            fold_count,
            seed,
            conventions,
            by_cluster and assign(fold_count, by_cluster).tobytes(),
        )
        fit, held = reused(frame, columns, (formula.left, formula.expanded, *options), compute)
        return fit if fit.inference is inference else replace(fit, inference=inference), held

    def cross_validate(
        formula: Formula, fold_count: int, sign: int = 1, by_cluster: bool = False
    ) -> dict[str, Any]:
        """Return the held-out fields of a `Comparison`. A `sign` of -1 tests for a loss."""
        (_, base_held), (_, held) = (
            fit_model(it, fold_count, by_cluster) for it in (baseline, formula)
        )
        assert base_held and held
        held = held.tied_with(base_held, fold := assign(fold_count, by_cluster))
        gains, fold_groups = (
            sign * (held.loglik - base_held.loglik),
            None if unit is group else group,
        )
        tests = run_held_out_tests(
            gains, fold, unit, fold_groups, inference, seed, conventions.test
        )
        return tests | {"heldout": (base_held, held)}

    base_fit, comparisons = fit_model(baseline, folds, False)[0], []
    for name, formula in formulas.items():
        fit = fit_model(formula, folds, False)[0]
        nested = _order_by_nesting(base_fit, fit)
        fields = cross_validate(formula, folds) if folds else {}
        if nested:
            gain, added = fit.loglik - base_fit.loglik, fit.parameters - base_fit.parameters
            conventional = fields["model_p_likelihood_ratio"] = likelihood_ratio_test(gain, added)
            with nested[1].solver.threads():
                test, ratio = run_nested_test(*nested)
            if test is None:  # Only held-out rows give a robust test of variance components.
                by_cluster = _crosses_clusters(frame, *nested)
                held_out_fields = cross_validate(
                    formula, folds or DEFAULT_FOLDS, np.sign(added), by_cluster
                )
                test = TermTest("permutation", held_out_fields["p_permutation"])
                ratio = max(conventional, test.p_value)
            if folds and inference.is_robust and len(find_added_variances(base_fit, fit)):
                # A random slope on any slow predictor fits each reader's drift within a text.
                fields["p_permutation"] = max(fields["p_permutation"], test.p_value)
            fields |= {"test": test, "p_likelihood_ratio": ratio}
        elif folds:
            fields["test"] = build_held_out_verdict(fields, conventions.test)
        comparisons.append(Comparison(name, base_fit, fit, correction, unit, **fields))
    for field in ("p_value", "p_likelihood_ratio", "p_permutation"):
        adjusted = adjust([getattr(comparison, field) for comparison in comparisons], correction)
        changes: list[Any] = [{f"{field}_adjusted": p_value} for p_value in adjusted]
        comparisons = [replace(c, **it) for c, it in zip(comparisons, changes, strict=True)]
    return comparisons


def _crosses_clusters(frame: pl.DataFrame, small: Fit, large: Fit) -> bool:
    """Whether every added variance is of levels that span clusters, so those can be held out."""
    groups = find_added_variances(small, large)["group"].unique()
    if not all(name in frame for group in groups for name in group.split(":")):
        return False
    levels = (numbered(frame, group.split(":")) for group in groups)
    return not any(map(large.inference.clusterings[0].contains, levels))


def _order_by_nesting(base: Fit, target: Fit) -> tuple[Fit, Fit] | None:
    """Return the smaller and the larger model, if one contains the other."""
    small, large = sorted([base, target], key=lambda fit: fit.parameters)
    if not is_nested(small.design, large.design):
        return None
    if small.parameters < large.parameters:
        return small, large
    if is_nested(large.design, small.design):
        changed = ", ".join(sorted(set(base.formula.terms) ^ set(target.formula.terms)))
        raise IdenticalModelsError(
            f'"{target.formula}" is the same model as "{base.formula}"'
            + (f": the difference, {changed}, is collinear with the rest." if changed else ".")
            + " Add or drop a term that changes it."
        )
    return None
