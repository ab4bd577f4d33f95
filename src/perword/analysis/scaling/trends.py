"""How fit, and the error on each kind of word, change along a family of models."""

import numpy as np
import polars as pl
from scipy import special

from perword.stats.coefficients import margin
from perword.text.words import KEY

LEAST_MODELS = 4  # With three, the test would rest on one degree of freedom.
LEAST_SHARE = 0.01
ERRORS = ("under", "over")
_BITS = pl.col("perplexity").log(2)


def slope(values: str | pl.Expr) -> pl.Expr:
    """The least-squares change in `values` for each doubling of `perplexity`."""
    return (pl.cov(_BITS, values) / _BITS.var()).fill_nan(None)


def trend(models: pl.DataFrame) -> dict[str, float | None]:
    """The slope of `gain` and, given enough models, a one-sided test that it is positive."""
    value = models.select(slope("gain")).item() if len(models) > 1 else None
    if value is None or len(models) < LEAST_MODELS:
        return {"value": value}
    bits, gains = models.select(_BITS - _BITS.mean(), pl.col("gain") - pl.mean("gain")).to_numpy().T
    freedom = len(models) - 2
    error = np.sqrt(np.sum((gains - value * bits) ** 2) / freedom / (bits @ bits))
    half = margin(error, freedom)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = float(special.stdtr(freedom, -value / error))
    ends = {"lower": float(value - half), "upper": float(value + half)}
    return {"value": value, "std_error": float(error), **ends, "p_value": p_value}


def by_kind(errors: pl.DataFrame, kinds: pl.DataFrame) -> pl.DataFrame:
    """For each kind and model: its `rows`, and its mean squared error, split by sign.

    `errors` has a row for each `model` (with its `perplexity`) and word.
    """
    return (
        kinds.join(errors, on=KEY, maintain_order="left_right")
        .group_by("kind", "model", "perplexity", maintain_order=True)
        .agg(pl.sum("rows"), *(pl.sum(name) / pl.sum("rows") for name in ERRORS))
        .with_columns(error=pl.sum_horizontal(ERRORS))
    )


def worsening(errors: pl.DataFrame, kinds: pl.DataFrame, count: int) -> pl.DataFrame:
    """As `by_kind`, for the kinds whose error grows fastest as perplexity falls, with their `rank`.

    Each kind's words are set aside before the next is chosen. A kind must hold over 1% of all rows.
    """
    least = LEAST_SHARE * errors.select(pl.sum("rows") / pl.n_unique("model")).item()
    chosen = [by_kind(errors, kinds).clear().with_columns(rank=pl.lit(0))]
    for rank in range(1, count + 1):
        means = by_kind(errors, kinds)
        slopes = means.group_by("kind", maintain_order=True).agg(
            slope("error").alias("slope"), pl.min("rows")
        )
        worse = slopes.filter(pl.col("slope") < 0, pl.col("rows") > least)
        if worse.is_empty():
            break
        kind = worse["kind"][worse["slope"].arg_min() or 0]
        chosen.append(means.filter(kind=kind).with_columns(rank=pl.lit(rank)))
        errors = errors.join(kinds.filter(kind=kind), on=KEY, how="anti", maintain_order="left")
    return pl.concat(chosen)
