"""Matching the rows of a user's table to a corpus's words, and refusing a doubtful match."""

from dataclasses import replace

import polars as pl

from perword.corpus.spelling import bare, verify_words
from perword.corpus.table import Table, with_numbers
from perword.errors import PerwordError
from perword.stats import as_text
from perword.study.settings import TableSettings
from perword.tables.origin import ORIGIN, visible
from perword.text.words import KEY

VALUE = "(value)"


def matched(read: Table, table: TableSettings, words: pl.DataFrame) -> pl.Series:
    """The column `VALUE`, for each word."""
    on = {"position": KEY, "order": [], "word": ["word"]}[table.join]
    for role in (role for role in on if not read.has(role)):
        raise PerwordError(
            f'{read.name} has no `{role}` column. Name it, as in columns.{role} = "NAME", or give '
            f'join = "order" or "word". Its columns are: {", ".join(visible(read.rows))}.'
        )
    if table.join == "word":
        rows = read.rows.select(bare(pl.col("word")), VALUE, ORIGIN)
        rows = rows.unique(["word", VALUE], maintain_order=True)
        places = words.select(bare(pl.col("word")))
    else:
        on, places = KEY, words.select(as_text(words["text"]), "position")
        if table.join == "position":
            rows = with_numbers(read, "position", whole=True).rows
            rows = rows.with_columns(as_text(rows["text"]))
        else:
            rows = _in_order(read, table, places)
        if read.has("word") and table.check_words:
            ours = rows.select(*KEY, "word", ORIGIN)
            ours = ours.join(places, on="text", how="semi", maintain_order="left")
            verify_words(replace(read, rows=ours), places.with_columns(words["word"]), "the corpus")
        else:
            _require_same_numbering(replace(read, rows=rows), places)
        rows = rows.unique([*KEY, VALUE], maintain_order=True)
    for row in (twice := rows.filter(pl.struct(on).is_duplicated())).head(1).to_dicts():
        place = ", ".join(f"{name} {row[name]}" for name in on)
        raise PerwordError(f"{read.where(twice)}: {place} has several values. Keep one.")
    values = places.join(rows.select(*on, VALUE), on=on, how="left", maintain_order="left")[VALUE]
    if not values.count():
        raise PerwordError(f"no {' and '.join(on)} of {read.name} is that of a word of the corpus.")
    return values


def _in_order(read: Table, table: TableSettings, places: pl.DataFrame) -> pl.DataFrame:
    """The rows under the corpus's places, with which any places of their own must agree."""
    if len(read.rows) != len(places):
        raise PerwordError(f"{read.name} has {len(read.rows):,} rows for {len(places):,} words.")
    for role in (role for role in KEY if read.has(role)):
        differing = read.rows.filter(as_text(read.rows[role]).ne_missing(as_text(places[role])))
        if len(differing):
            raise PerwordError(
                f"{read.where(differing)}: its {role} is not that of the corpus's word in this "
                'row. Sort the table as the corpus is, or give join = "position".'
            )
    if table.check_words and not read.has("word") and not read.has(*KEY):
        raise PerwordError(
            f"{read.name} has no `word` column, so its order cannot be checked. Add one or, if "
            "you are sure of the order, give check_words = false."
        )
    return read.rows.with_columns(places)


def _require_same_numbering(read: Table, places: pl.DataFrame) -> None:
    """Without words to compare, a table numbered from 0 would fit all but its first rows."""
    spans = places.group_by("text").agg(first=pl.min("position"), last=pl.max("position"))
    rows = read.rows.select(*KEY, ORIGIN).join(spans, on="text", how="left", maintain_order="left")
    stray = rows.filter(~pl.col("position").is_between("first", "last"))
    if stray.is_empty() and len(spans.join(rows, on="text", how="anti")):
        stray = rows.filter(pl.col("first").is_null())
    for text, position in stray.select(KEY).head(1).iter_rows():
        raise PerwordError(
            f"{read.where(stray)}: the corpus has no text {text}, position {position}. Number "
            'both alike, as by repairs = [{ why = "From 1.", add.position = 1 }], or drop the row.'
        )
