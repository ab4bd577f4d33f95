"""Correcting the p-values of gains across the points of a grid."""

from collections.abc import Sequence

import polars as pl

from perword import stats
from perword.report.section import Findings


def adjusted(findings: Findings, correction: str, over: Sequence[str]) -> pl.DataFrame:
    """Adjust each kind of p-value, across candidates and the variables of `over`."""
    results = findings.results
    together = {*over, "target"} & set(results.columns)
    if not together or correction == "none":
        return results
    apart = [n for n in (*findings.grid, *findings.choices, "statistic") if n not in together]
    gains = results.with_row_index("(row)").filter(pl.col("statistic").str.ends_with("_loglik"))
    families = _families(gains, apart, findings.choices)
    for prefix in ("", "verdict_", "model_"):
        name = f"{prefix}p_adjusted"
        values = results[name].to_list() if name in results else [None] * len(results)
        for family in families:
            corrected = stats.adjust(family[f"{prefix}p_value"].to_list(), correction)
            for row, p in zip(family["(row)"], corrected, strict=True):
                values[row] = max(filter(None, [p, values[row]]), default=p)
        results = results.with_columns(pl.Series(name, values, pl.Float64))
    return results


def _families(gains: pl.DataFrame, apart: list[str], choices: list[str]) -> list[pl.DataFrame]:
    """The tests that are corrected together. One that a choice does not touch joins each
    family, and keeps its largest p-value.
    """
    for name in (name for name in choices if name in apart):
        if labels := gains[name].drop_nulls().unique().to_list():
            spread = pl.when(pl.col(name).is_null()).then(labels).otherwise(pl.concat_list(name))
            gains = gains.with_columns(spread.alias(name)).explode(name)
    return gains.partition_by(apart)
