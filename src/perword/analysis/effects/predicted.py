"""The difference that a conversion predicts: Σₖ δₖ · Δx(i − k) (van Schijndel & Linzen, 2021)."""

import numpy as np
import polars as pl

from perword.analysis.effects.conversion import Conversion
from perword.analysis.effects.versions import ITEM
from perword.stats.coefficients import margin
from perword.text.words import KEY

CELL = ["construction", "condition", "region"]


def differences(values: pl.DataFrame, columns: list[str], baseline: str) -> pl.DataFrame:
    """For each item and cell, the mean of `columns` less that of the item's baseline version."""
    means = values.group_by(*CELL, "item", maintain_order=True).agg(pl.col(columns).mean())
    is_baseline = pl.col("condition") == baseline
    paired = means.filter(~is_baseline).join(
        means.filter(is_baseline), on=[*ITEM, "region"], maintain_order="left"
    )
    return paired.select(*CELL, "item", *(pl.col(c) - pl.col(f"{c}_right") for c in columns))


def predicted(
    words: pl.DataFrame, places: pl.DataFrame, baseline: str, conversion: Conversion
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The prediction for each cell, with its interval, and for each item.

    `places` has the words of each region, with their item and cell. The interval covers both the
    sampling of items and the uncertainty of the slopes.
    """
    lags = [f"lag {lag}" for lag in range(len(conversion.slopes))]
    # An unscored word spoils its mean, whereas a word before the text's first costs nothing.
    value = pl.col(conversion.predictor).cast(pl.Float64).fill_null(np.nan)
    first = pl.col("position").min().over("text")
    values = places.join(words.select(*KEY, first=first), on=KEY, maintain_order="left")
    for lag, name in enumerate(lags):
        earlier = words.select("text", pl.col("position") + lag, value.alias(name))
        absent = pl.when(pl.col("position") - lag < pl.col("first")).then(0.0).otherwise(np.nan)
        values = values.join(earlier, on=KEY, how="left", maintain_order="left")
        values = values.with_columns(pl.col(name).fill_null(absent))
    by_item = differences(values, lags, baseline).drop_nans()
    by_item = by_item.with_columns(predicted=by_item.select(lags).to_numpy() @ conversion.slopes)
    cells = by_item.group_by(CELL, maintain_order=True).agg(
        pl.mean(*lags, "predicted"), items=pl.len(), spread=pl.var("predicted") / pl.len()
    )
    of_items, items = cells["spread"].to_numpy(), cells["items"].to_numpy()
    of_slopes, slopes_df = conversion.estimate_variances(cells.select(lags).to_numpy())
    variance = of_items + of_slopes
    with np.errstate(divide="ignore", invalid="ignore"):  # Welch and Satterthwaite's freedom.
        freedom = variance**2 / (of_items**2 / (items - 1) + of_slopes**2 / slopes_df)
    margins = np.where(variance == 0, 0, margin(np.sqrt(variance), freedom))
    half = pl.Series(margins, nan_to_null=True)
    change, effect = pl.col(lags[0]).alias("predictor_difference"), pl.col("predicted")
    return (
        cells.select(
            *CELL,
            "items",
            change,
            effect,
            predicted_lower=effect - half,
            predicted_upper=effect + half,
        ),
        by_item.select(*CELL, "item", change, effect),
    )
