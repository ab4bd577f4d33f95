"""Each text's critical word, and how far the other words lie from it."""

from dataclasses import replace

import polars as pl

from perword.analysis.labels import column, of_texts
from perword.corpus import Corpus
from perword.corpus.spelling import bare
from perword.errors import PerwordError, require_choice
from perword.stats import Expression, as_text, evaluate
from perword.text.words import KEY

DISTANCE = "from_critical"


def with_distances(corpus: Corpus, critical: str) -> Corpus:
    """Add `from_critical`: 0 at the critical word, 1 at the next, null in a text without one."""
    words = corpus.require_words()
    if DISTANCE in words and "critical" not in corpus.provenance.get("options", {}):
        raise PerwordError(f'{corpus.name} already has a column "{DISTANCE}". Rename it.')
    places = critical_words(corpus, words, critical)
    origin = words.select("text").join(places, on="text", how="left", maintain_order="left")
    words = words.with_columns((pl.col("position") - origin["position"]).alias(DISTANCE))
    return replace(corpus, words=words).recording(critical=critical)


def critical_words(corpus: Corpus, words: pl.DataFrame, critical: str) -> pl.DataFrame:
    """`text` and `position`, from a flag or condition on words, a position, or the word itself.

    `words` are some of the corpus's.
    """
    words = corpus.aliased(words)
    if name := column(words, critical):
        values = words[name]
    else:
        expression = Expression.parse(critical)
        for used in expression.inputs:
            require_choice("column", used, words.columns)
        values = evaluate(expression, words).alias(critical)
    numeric = values.dtype.is_numeric()
    if values.dtype == pl.Boolean or (numeric and _is_flag(words, values)):
        marked = words.filter(values.cast(pl.Boolean))
        found = marked.group_by("text", maintain_order=True).agg(pl.min("position"))
    else:
        found = _named_words(
            words, values if numeric else as_text(values), name in corpus.renumbered_columns
        )
    if found.is_empty():
        raise PerwordError(f'--critical "{critical}" picks out no word of any text.')
    return found


def _is_flag(words: pl.DataFrame, values: pl.Series) -> bool:
    """A column of positions has one value in a text, whereas a flag leaves some words out."""
    table = pl.DataFrame({"text": words["text"], "value": values.cast(pl.Float64)})
    value = pl.col("value")
    varies = (value.n_unique() > 1).over("text").any()
    return table.select(value.drop_nulls().is_in([0.0, 1.0]).all() & varies).item()


def _named_words(words: pl.DataFrame, values: pl.Series, renumbered: bool) -> pl.DataFrame:
    given, numeric = pl.col("critical word"), values.dtype.is_numeric()
    named = words.select(*KEY, "word").join(
        of_texts(words, values, "critical word"), on="text", maintain_order="left"
    )
    matches = pl.col("position") == given.cast(pl.Float64, strict=False)
    by_position = matches
    if not numeric:  # Among words, a number that spells none is a position.
        spelt = bare(pl.col("word")) == bare(given)
        by_position = matches & ~spelt.any().over("text")
        matches = spelt | by_position.fill_null(False)
    if renumbered and (numeric or named.select(by_position.any()).item()):
        raise PerwordError(
            f"{values.name} has positions, but the readings number or divide the words otherwise "
            "than the stimuli. Write the word itself there, or give --critical a condition on the "
            f"readings' positions, such as 'position == {values.name} - 1' if they count from 0."
        )
    counts = named.group_by("text", maintain_order=True).agg(given.first(), count=matches.sum())
    for text, value, count in counts.filter(pl.col("count") != 1).head(1).iter_rows():
        if numeric:
            raise PerwordError(f"Text {text} has no word at position {value} ({values.name}).")
        raise PerwordError(
            f'Text {text} has "{value}" ({values.name}) {count} times. The critical word must be'
            " there once; otherwise write its position in that cell."
        )
    return named.filter(matches).select(KEY)
