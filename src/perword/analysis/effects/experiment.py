"""An experiment's items, regions and times, checked before any word is scored."""

from dataclasses import dataclass

import polars as pl

from perword.analysis.effects.design import Design
from perword.analysis.effects.fillers import labelled_fillers
from perword.analysis.effects.measures import measures_of, require_milliseconds
from perword.analysis.effects.regions import POOLED, regions
from perword.analysis.effects.versions import Versions, versions
from perword.analysis.exclusions import rows_meeting
from perword.corpus import Corpus
from perword.corpus.spelling import bare
from perword.errors import PerwordError, unknown
from perword.stats import Expression
from perword.text.words import KEY


@dataclass(frozen=True)
class Experiment:
    versions: Versions
    places: pl.DataFrame  # each region's words, with their item, construction and condition
    times: pl.DataFrame | None  # the same for each reading that is kept, with its `time`
    left_out: dict[str, int]  # readings of those words, by reason
    warnings: list[str]


def lay_out(corpus: Corpus, design: Design, measure: str, fillers: str | None) -> Experiment:
    """`fillers` picks out texts of this corpus that are not items."""
    words = corpus.require_words()
    for condition in filter(None, [labelled_fillers(words), fillers]):
        words = words.filter(~pl.col("text").is_in(_texts_meeting(corpus, condition).implode()))
    if words.is_empty():
        raise PerwordError(f"Every text of {corpus.name} is a filler, so no item is left.")
    if design.where:
        words = words.filter(pl.col("text").is_in(_texts_meeting(corpus, design.where).implode()))
        if words.is_empty():
            raise PerwordError(f'No item of {corpus.name} meets --where "{design.where}".')
    places = regions(corpus, words, design)
    paired = versions(words, places["text"], design)
    places = (
        paired.table.join(places, on="text", maintain_order="left_right")
        .join(words.select(*KEY, "word"), on=KEY, maintain_order="left")
        .sort("region", maintain_order=True)
        .cast({"region": pl.String})
    )
    warnings = list(filter(None, [_unpaired(paired), _unlike_words(places)]))
    if not measures_of(corpus):
        return Experiment(paired, places, None, {}, warnings)
    require_milliseconds(corpus, measure)
    times, left_out = _times(corpus, places, measure, design.where)
    if times is None and left_out:
        warnings.append(f"No reading of the regions is left: {'; '.join(left_out)}.")
    return Experiment(paired, places, times, left_out, warnings)


def _texts_meeting(corpus: Corpus, condition: str) -> pl.Series:
    """The texts with a word, or a reading, that meets a condition."""
    words, expression = corpus.require_words(), Expression.parse(condition)
    of_words = all(corpus.aliases.get(name, name) in words for name in expression.columns)
    rows = words if of_words or not measures_of(corpus) else corpus.readings
    assert rows is not None
    return rows.filter(_met(corpus, rows, expression))["text"].unique()


def _met(corpus: Corpus, rows: pl.DataFrame, condition: Expression) -> pl.Series:
    rows, words = corpus.aliased(rows), corpus.aliased(corpus.require_words())
    for name in condition.columns:
        if name not in rows and name not in words:
            raise unknown("column", name, {*rows.columns, *words.columns}, corpus.name)
    return rows_meeting(condition, rows, words)


def _times(
    corpus: Corpus, places: pl.DataFrame, measure: str, where: str | None
) -> tuple[pl.DataFrame | None, dict[str, int]]:
    readings = corpus.readings
    assert readings is not None
    reasons = [pl.col("excluded").cast(pl.String)] if "excluded" in readings else []
    if where:
        unmet = ~_met(corpus, readings, Expression.parse(where))
        reasons.append(pl.when(unmet).then(pl.lit(f"does not meet {where}")))
    time = pl.col(measure).cast(pl.Float64).fill_nan(None)
    reasons.append(pl.when(time.is_null()).then(pl.lit(f"{measure} is missing")))
    reader = ["participant"] * ("participant" in readings)
    rows = readings.select(*reader, *KEY, time=time, reason=pl.coalesce(reasons))
    lost = rows.join(places, on=KEY, how="semi")["reason"].drop_nulls().value_counts()
    times = places.join(
        rows.filter(pl.col("reason").is_null()), on=KEY, maintain_order="left_right"
    )
    return (times if len(times) else None), dict(sorted(lost.iter_rows()))


def _unpaired(paired: Versions) -> str | None:
    if not paired.unpaired:
        return None
    return (
        "Texts that lack a region, an item, a condition or a version to be compared with were left"
        f" out: {len(paired.unpaired):,}, such as text {paired.unpaired[0]}."
    )


def _unlike_words(places: pl.DataFrame) -> str | None:
    if POOLED not in places["region"] and places["region"].n_unique() > 1:
        return None
    critical = places.filter(region="0").with_columns(bare(pl.col("word")))
    items = critical.group_by("construction", "item", maintain_order=True).agg(
        pl.col("word").unique(maintain_order=True)
    )
    unlike = items.filter(pl.col("word").list.len() > 1)
    if unlike.is_empty():
        return None
    _, item, (first, second, *_) = unlike.row(0)
    return (
        f"In {len(unlike):,} of {len(items):,} items the critical word differs between versions,"
        f' as "{first}" and "{second}" do in item {item}. If that is not meant, check --critical.'
        " If it is, the prediction leaves out the words' lengths and frequencies."
    )
