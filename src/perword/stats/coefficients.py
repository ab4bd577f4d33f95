"""Tables of the fixed effects and their contrasts: estimates, tests and intervals."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from perword.stats.inference import Inference
from perword.stats.model import Model
from perword.stats.robust import ClusterScores
from perword.stats.scores import compute_contrast_scores

CONFIDENCE = 0.95


def margin(error: Any, freedom: Any = np.inf) -> Any:
    """Half the width of a t interval, for numbers or arrays."""
    return error * special.stdtrit(freedom, (1 + CONFIDENCE) / 2)


def t_test(statistic: Any, freedom: Any) -> Any:
    """The two-sided p-value."""
    return 2 * special.stdtr(freedom, -abs(statistic))


class Coefficients:
    """The coefficients of a model's columns, less those that are collinear."""

    def __init__(self, model: Model, inference: Inference) -> None:
        self.model, self.inference, design = model, inference, model.design
        self.contrasts = design.contrasts[design.kept]
        self.names = [c.name for c, kept in zip(design.columns, design.kept, strict=True) if kept]
        self.estimates = self.contrasts @ model.fixed_effects

    @cached_property
    def covariance(self) -> np.ndarray:
        """The conventional covariance, given the variance components."""
        return self.contrasts @ self.model.fixed_covariance @ self.contrasts.T

    @cached_property
    def _scores(self) -> ClusterScores:
        return compute_contrast_scores(self.model, self.inference, self.contrasts)

    def estimate_variances(self, combinations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the variance and degrees of freedom of each row of (m, coefficients)."""
        if not self.inference.is_robust:
            return self.model.estimate_variances(combinations @ self.contrasts)
        with self.model.threads():
            return self._scores.estimate_variances(combinations)

    def tabulate(self, combinations: np.ndarray) -> pl.DataFrame:
        """Test each row of (m, coefficients). Infinite degrees of freedom are null."""
        estimate = combinations @ self.estimates
        model_variance, model_df = self.model.estimate_variances(combinations @ self.contrasts)
        variance, df = model_variance, model_df
        if self.inference.is_robust:
            variance, df = self.estimate_variances(combinations)
        error, model_error = np.sqrt(variance), np.sqrt(model_variance)
        return pl.DataFrame(
            {
                "estimate": estimate,
                "std_error": error,
                "df": pl.Series(np.where(np.isinf(df), np.nan, df.round(8)), nan_to_null=True),
                "statistic": estimate / error,
                "p_value": t_test(estimate / error, df),
                "lower": estimate - margin(error, df),
                "upper": estimate + margin(error, df),
                "model_std_error": model_error,
                "model_p_value": t_test(estimate / model_error, model_df),
            }
        )
