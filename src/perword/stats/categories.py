"""Where one model's errors are smaller than another's."""

import numpy as np
import polars as pl

from perword.errors import PerwordError
from perword.stats.comparison import Comparison
from perword.stats.significance import adjust, signed_rank_test


def breakdown(
    comparison: Comparison,
    categories: pl.Series,
    *,
    against: Comparison | None = None,
    min_rows: int = 1,
    correction: str = "bonferroni",
) -> pl.DataFrame:
    """Root mean squared errors by category, held out if there are folds.

    Wilcoxon's test pairs the mean squared errors of clusters or, for model-based inference, of
    words. It is one-sided, as a useless predictor really does make held-out errors larger. With
    `against`, that target takes the baseline's place and the test is two-sided.

    A robust p-value is never below that of the verdict on the added terms, since a useless term
    lowers in-sample errors in every category.
    """
    if len(categories) != comparison.rows:
        raise PerwordError(
            f"{categories.name} has {len(categories):,} values for {comparison.rows:,} rows."
        )
    if against is not None and against.base is not comparison.base:
        raise PerwordError("Errors can be set side by side only for targets of one comparison.")
    base = _errors(against)[1] if against else _errors(comparison)[0]
    squares = {"base": base**2, "target": _errors(comparison)[1] ** 2}
    rows = pl.DataFrame({"category": categories, "unit": comparison.unit, **squares})
    table = (
        rows.group_by("category")
        .agg(
            rows=pl.len(),
            words=pl.n_unique("unit"),
            rmse_base=pl.mean("base").sqrt(),
            rmse_target=pl.mean("target").sqrt(),
        )
        .filter(pl.col("rows") >= min_rows)
        .sort("category", nulls_last=True)
    )
    signs = [1, -1] if against else [1]

    def rank_gains(codes: np.ndarray) -> np.ndarray:
        gain = pl.mean("base") - pl.mean("target")
        by_cluster = rows.group_by("category", cluster=pl.Series(codes)).agg(gain=gain)
        listed = by_cluster.group_by("category").agg("gain")
        listed = table.join(listed, "category", nulls_equal=True, maintain_order="left")
        tests = [[signed_rank_test(s * it.to_numpy()) for s in signs] for it in listed["gain"]]
        return np.array([min(1.0, len(signs) * min(p_values)) for p_values in tests])

    p_values = conventional = rank_gains(comparison.unit)
    inference, min_p_value = comparison.base.inference, 0.0
    if inference.is_robust:
        p_values = np.max(
            [rank_gains(it.codes) for it in inference.permuted if not it.skewed], axis=0
        )
        verdicts = [it.p_value if it.is_nested else 0 for it in (comparison, against) if it]
        min_p_value = min(1.0, len(verdicts) * min(p or 0 for p in verdicts))
    adjusted = np.array(adjust(p_values.tolist(), correction), dtype=float)
    return table.with_columns(
        improvement=pl.col("rmse_base") - pl.col("rmse_target"),
        p_value=pl.Series(p_values.clip(min=min_p_value), dtype=pl.Float64),
        p_adjusted=pl.Series(adjusted.clip(min=min_p_value), dtype=pl.Float64),
        model_p_value=pl.Series(conventional, dtype=pl.Float64),
        model_p_adjusted=pl.Series(adjust(conventional.tolist(), correction), dtype=pl.Float64),
    )


def _errors(comparison: Comparison) -> list[np.ndarray]:
    if comparison.heldout:
        return [model.errors for model in comparison.heldout]
    return [comparison.base.residuals, comparison.target.residuals]
