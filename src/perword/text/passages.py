"""The stretches of text that a model reads, rebuilt from a word table."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from perword.notes import note
from perword.text.layout import with_layout
from perword.text.typography import as_model_sees, evaluate_by_type, single_spaces

Context = Literal["text", "sentence"]


@dataclass(frozen=True)
class Passage:
    """A text or a sentence. Joining `words` gives the string that the model sees."""

    words: list[str]
    """Each word with the space before it, if it has one."""
    delimited: bool = True
    """Whether spaces mark the ends of words here, as they do not in Chinese."""
    tree: tuple[Any, ...] | None = None
    """The `trees.Tree` that a grammar is to follow. Its leaves spell the words, less spaces."""
    settled: bool = False
    """Whether the user has said where the sentences start, so that no stop may divide it."""


def passages(
    laid: pl.DataFrame,
    context: Context,
    verbatim: bool = False,
    settled: bool = False,
    keep_underscores: bool = False,
) -> tuple[list[Passage], pl.Series]:
    """The passages of a table from `with_layout`, and the table's row for each of their words."""
    unit, word = ["text", "sentence"] if context == "sentence" else ["text"], pl.col("word")
    laid = evaluate_by_type(
        laid.select(*unit, "position", "space_after", "unspaced", "word"),
        word,
        typed_word=single_spaces(word),
        if_unspaced=as_model_sees(word, pl.lit(True), keep_underscores),
        if_spaced=as_model_sees(word, pl.lit(False), keep_underscores),
    )
    typed = pl.col("typed_word")
    seen = typed if verbatim else pl.when("unspaced").then("if_unspaced").otherwise("if_spaced")
    if changed := laid.select((seen != typed).sum()).item():
        note(
            f"the model sees {changed:,} word{'s' * (changed > 1)} with straight quotes, composed "
            "accents, spaces for underscores and no invisible characters. --verbatim scores the "
            "text as typed."
        )
    starts_unit = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in unit)
    space_before = pl.col("space_after").shift(fill_value=False) & ~starts_unit
    units = (
        laid.select(*unit, "position", "space_after", "unspaced", word=seen)
        .with_row_index("row")
        .sort(pl.col("text").rank("dense"), "position")
        .with_columns(
            words=pl.when(space_before).then(" " + word).otherwise(word), space=space_before
        )
        .group_by(unit, maintain_order=True)
        .agg(
            "row",
            "words",
            delimited=~pl.col("unspaced").first() | (2 * pl.col("space").sum() >= pl.len()),
        )
    )
    rows = units.select("words", "delimited").iter_rows()
    found = [Passage(words, delimited, settled=settled) for words, delimited in rows]
    return found, units["row"].explode(empty_as_null=False)


def note_divisions(sentences: Sequence[Passage], texts: pl.Series, reader: str) -> None:
    """Say that texts were divided at their punctuation. `texts` has the text of each word."""
    openings = texts.gather([0, *itertools.accumulate(len(s.words) for s in sentences[:-1])])
    if len(later := (openings == openings.shift()).fill_null(False).arg_true()):
        before, after = sentences[later[0] - 1].words[-3:], sentences[later[0]].words[:3]
        note(
            f"{reader} starts afresh at {len(later):,} sentence break{'s' * (len(later) > 1)} "
            f'found by punctuation, as in "{"".join(before).strip()} | {"".join(after)}". '
            "-p sentence_position shows them, and a sentence column overrides them."
        )


def continued(
    contexts: Sequence[Passage], words: pl.Series, language: str | None, verbatim: bool
) -> list[Passage]:
    """Each context with one more word, after a space if one would be written there."""
    rows = [[*context.words, word] for context, word in zip(contexts, words, strict=True)]
    table = pl.DataFrame({"word": rows}).with_row_index("text").explode("word", empty_as_null=False)
    position = pl.int_range(pl.len()).over("text")
    settled = position < pl.len().over("text") - 2
    spaced = pl.when(settled).then(pl.col("word").shift(-1).str.starts_with(" "))
    laid = with_layout(table.with_columns(position=position, space_after=spaced), language)
    return passages(laid, "text", verbatim)[0]
