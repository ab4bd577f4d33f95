"""The test of the terms by which one model exceeds another that it contains."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from perword.stats.fitting import Fit
from perword.stats.robust import ScaledChiSquare, whiten_contrasts
from perword.stats.scores import compute_column_scores, compute_contrast_scores


@dataclass(frozen=True)
class TermTest:
    """A test's result. `statistic` is F, on `df` and `denominator_df` degrees of freedom."""

    name: Literal["wald", "score", "wald_and_score", "likelihood_ratio", "permutation"]
    p_value: float
    statistic: float | None = None
    df: float | None = None
    denominator_df: float | None = None

    @classmethod
    def from_squares(
        cls, name: Literal["wald", "score"], squares: float, null: ScaledChiSquare
    ) -> "TermTest":
        denominator_df = None if np.isinf(null.denominator_df) else null.denominator_df
        ratio = float(squares / null.scale)
        return cls(name, null.compute_p_value(squares), ratio, null.df, denominator_df)

    def to_dict(self) -> dict[str, Any]:
        names = ("name", "p_value", "statistic", "df", "denominator_df")
        return {name: getattr(self, name) for name in names}


def likelihood_ratio_test(gain: float, parameters: int) -> float:
    """For nested models, whichever is the larger: both arguments are target minus baseline."""
    return float(special.chdtrc(abs(parameters), max(0, 2 * gain * np.sign(parameters))))


def run_nested_test(small: Fit, large: Fit) -> tuple[TermTest | None, float | None]:
    """Test the fixed effects and smooths that `small` lacks, and ignore any added variance.

    Returns:
        The test, or None if only a robust test of variance components would do, and the p-value
        of the likelihood ratio under the fits' inference.
    """
    gain, robust = large.loglik - small.loglik, large.inference.is_robust
    conventional = likelihood_ratio_test(gain, large.parameters - small.parameters)
    adds_smooths = len(large.smooths) > len(small.smooths)
    contrasts = _find_added_contrasts(small, large)
    if not robust and (adds_smooths or not len(contrasts)):
        return TermTest("likelihood_ratio", conventional), conventional

    tests = [_run_curvature_test(small, large)] if adds_smooths else []
    if len(contrasts):
        null = _estimate_null(large, contrasts)
        squares = np.square(contrasts @ large.solver.fixed_effects).sum()
        tests.append(TermTest.from_squares("wald", squares, null))
        if not robust:
            return tests[0], conventional
        if large.parameters - small.parameters == len(contrasts):
            return tests[0], null.compute_p_value(2 * gain)
    if not tests:
        return None, None
    # The likelihood ratio includes added variances, so the test of the terms stands in for it.
    p_value = min(1.0, len(tests) * min(test.p_value for test in tests))
    test = tests[0] if len(tests) == 1 else TermTest("wald_and_score", p_value)
    return test, max(p_value, conventional) if adds_smooths else p_value


def _find_added_contrasts(small: Fit, large: Fit) -> np.ndarray:
    """Return rows that are zero for the fixed effects of `small`, with unit model covariance."""
    inner, outer = small.design, large.design
    counts = np.bincount(outer.pattern)
    inner_pattern = np.empty(len(counts), dtype=np.intp)
    inner_pattern[outer.pattern] = inner.pattern
    inner_columns = inner.matrix.dense[inner_pattern, -inner.components.fixed :]
    overlap = inner_columns.T * counts @ outer.matrix.dense[:, -outer.components.fixed :]
    contrasts = np.linalg.svd(overlap)[2][inner.components.fixed :]
    return whiten_contrasts(contrasts, large.solver.fixed_covariance)


def _estimate_null(fit: Fit, contrasts: np.ndarray) -> ScaledChiSquare:
    """Return the null distribution of the sum of squares of uncorrelated contrasts."""
    if fit.inference.is_robust:
        return compute_contrast_scores(fit.solver, fit.inference, contrasts).estimate_null()
    variances, dfs = fit.solver.estimate_variances(contrasts)
    # The denominator's degrees of freedom match the mean of F, as in lmerTest.
    df = dfs.min()
    if len(dfs) > 1 and 2 < df < np.inf:
        mean = (dfs / (dfs - 2)).sum()
        df = 2 * mean / (mean - len(dfs))
    return ScaledChiSquare(float(variances.sum()), len(dfs), float(df))


def _run_curvature_test(small: Fit, large: Fit) -> TermTest:
    """Test the added smooths' penalized bases by their scores in `small`.

    The test estimates no smoothing parameter, so dependent rows cannot make it overfit.
    """
    design, columns = large.design, []
    offset = design.matrix.spans[-1].start
    for index, spline in enumerate(design.splines, len(design.groups)):
        if spline.term not in small.formula.smooths:
            part, span = design.components.parts[index], design.components.spans[index]
            basis = design.matrix.dense[:, span.start - offset : span.stop - offset]
            basis = basis @ part.root(np.ones(len(part.is_scale)))
            columns.append(basis / np.linalg.norm(basis))
    scores, clusters = compute_column_scores(
        small.solver, small.inference, np.hstack(columns), design.pattern
    )
    return TermTest.from_squares("score", scores @ scores, clusters.estimate_null())
