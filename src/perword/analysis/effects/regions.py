"""The words at which conditions are compared, lined up across the versions of an item."""

import polars as pl

from perword.analysis.critical import critical_words
from perword.analysis.effects.design import Design
from perword.analysis.effects.versions import require_column
from perword.analysis.labels import column
from perword.corpus import Corpus
from perword.errors import PerwordError
from perword.stats import as_text
from perword.text.words import KEY

POOLED = "mean"  # the critical word and those after it, together


def regions(corpus: Corpus, words: pl.DataFrame, design: Design) -> pl.DataFrame:
    """`text`, `position` and `region`, whose categories are in reading order."""
    critical = design.critical or (None if design.region else column(words, "critical"))
    if critical:
        return _from_critical(words, critical_words(corpus, words, critical), design.after)
    if not (design.region or column(words, "region")):
        raise PerwordError(
            "Say where the conditions are compared: give --critical the column that has each"
            " text's critical word or its position, or give --region a column of labels."
            f" The columns are: {', '.join(words.columns)}."
        )
    name = require_column(words, design.region or "region", "region")
    labelled = words.select(*KEY, region=as_text(words[name]).str.strip_chars()).drop_nulls()
    order = labelled.group_by("region").agg(pl.mean("position")).sort("position", "region")
    return labelled.cast({"region": pl.Enum(order["region"])})


def _from_critical(words: pl.DataFrame, critical: pl.DataFrame, after: int) -> pl.DataFrame:
    offsets = [str(offset) for offset in range(after + 1)]
    single = pl.concat(
        critical.select("text", pl.col("position") + int(offset), region=pl.lit(offset))
        for offset in offsets
    ).join(words, on=KEY, how="semi", maintain_order="left")
    if not after:
        return single.cast({"region": pl.Enum(offsets)})
    whole = single.filter(pl.len().over("text") > after).with_columns(region=pl.lit(POOLED))
    return pl.concat([single, whole]).cast({"region": pl.Enum([*offsets, POOLED])})
