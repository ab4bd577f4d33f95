"""From characters to words, for interest areas that are single characters."""

from dataclasses import replace
from typing import Literal

import polars as pl

from perword.corpus.formats.data_viewer import AREA_LIST
from perword.corpus.problems import complain
from perword.corpus.roles import EYE_MEASURES
from perword.corpus.spelling import spelling
from perword.corpus.table import Table
from perword.notes import note
from perword.tables.origin import ORIGIN
from perword.text import with_layout
from perword.text.typography import UNSPACED_LETTERS, straight_quotes
from perword.text.words import KEY

FIRST_CHARACTER = "first_character"
Form = Literal["NFC", "NFD"] | None  # None leaves accents as they were typed.
_FORMS: tuple[Form, ...] = ("NFC", "NFD", None)


def has_character_areas(table: Table, stimuli: pl.DataFrame) -> bool:
    """Whether a table's positions count characters, while the stimuli are in words."""
    if not table.has("position"):
        return table.has("character")
    if not table.has("word") or stimuli["word"].str.len_chars().max() == 1:
        return False
    return _single(table.rows["word"].drop_nulls())


def are_letters(words: pl.Series) -> bool:
    """Whether the words are single characters of a script that has longer words."""
    return _single(words) and not words.str.contains(f"[{UNSPACED_LETTERS}]").any()


def _single(labels: pl.Series) -> bool:
    return bool((labels.str.len_chars() > 1).sum() < 0.02 * len(labels))


def _characters(stimuli: pl.DataFrame, spaces: bool, form: Form) -> pl.DataFrame:
    """A row per character, numbered from 1. A space belongs to the word after it."""
    laid = with_layout(stimuli).sort(KEY)
    word = spelling(pl.col("word")).str.normalize(form) if form else straight_quotes(pl.col("word"))
    spaced = pl.col("space_after").shift(fill_value=False).over("text")
    shown = pl.when(spaced).then(" " + word).otherwise(word)
    return (
        laid.select(*KEY, letter=shown.str.extract_all("." if spaces else r"\S"))
        .explode("letter", empty_as_null=False)
        .with_columns(number=pl.int_range(1, pl.len() + 1).over("text"))
    )


def _expand_given_areas(stimuli: pl.DataFrame) -> pl.DataFrame:
    """A row per area, where each word runs from its `FIRST_CHARACTER` to that of the next.

    A word without one ends just before the next word.
    """
    length, given = pl.col("word").str.len_chars(), pl.col(FIRST_CHARACTER).cast(pl.Int64)
    offset = length.cum_sum().cast(pl.Int64) - length
    shift = (given - offset).backward_fill().forward_fill().fill_null(1)
    words = stimuli.sort(KEY).with_columns(start=(offset + shift).over("text"))
    end = pl.col("start").shift(-1).over("text").fill_null(pl.col("start") + length)
    areas = words.select(*KEY, letter="word", number=pl.int_ranges("start", end))
    return areas.explode("number", empty_as_null=False).unique(["text", "number"], keep="last")


def on_words(table: Table, stimuli: Table) -> Table:
    """The rows with the `position` of the word that each character belongs to.

    Labels show whether spaces have areas. Without labels they count, as in letter positions.
    """
    rows = table.rows
    if table.has("position"):
        rows = rows.drop("character", strict=False).rename({"position": "character"})
    known = pl.col("text").is_in(stimuli.rows["text"].implode())
    if (unknown := rows.filter(~known)["text"].n_unique()) and rows.select(known.any()).item():
        note(f"{stimuli.name} lacks {unknown:,} texts of {table.name}, so they were left out.")
        rows = rows.filter(known)
    number = pl.col("character").cast(pl.Float64).floor().cast(pl.Int64)
    rows = rows.with_columns(number=number)
    ways = [(spaces, form) for form in _FORMS for spaces in (False, True)]
    layouts = (
        _characters(stimuli.rows, *way) for way in (ways if table.has("word") else ways[1:2])
    )
    areas = rows.unique(
        [name for name in ("text", "number", "word") if name in rows],
        keep="first",
        maintain_order=True,
    )
    if stimuli.has(FIRST_CHARACTER):
        layout, wrong = _expand_given_areas(stimuli.rows), areas.clear()
    else:
        layout = min(layouts, key=lambda layout: len(_mislabelled(areas, layout)))
        wrong = _mislabelled(areas, layout)
    for row in wrong.head(1).iter_rows(named=True):
        complain(
            f"{table.where(wrong)}: area {row['number']} of text {row['text']} is "
            f'"{row["word"]}", but {stimuli.name} has "{row["letter"]}" there '
            f"({len(wrong):,} areas differ). Give the text exactly as it was shown."
        )
    placed = rows.join(layout, on=["text", "number"], how="left", maintain_order="left")
    if beyond := len(placed.filter(pl.col("number") > 0, pl.col("letter").is_null())):
        note(f"{beyond:,} rows of {table.name} lie past the end of their text, so on no word.")
    kept = [name for name in rows.columns if name not in ("word", "number", AREA_LIST)]
    placed = placed.select(*kept, "position")
    return replace(table, rows=placed if table.has("duration") else _summed(placed))


def _mislabelled(areas: pl.DataFrame, layout: pl.DataFrame) -> pl.DataFrame:
    if "word" not in areas.columns:
        return areas.clear()
    areas = areas.join(layout, on=["text", "number"], maintain_order="left")
    return areas.filter(pl.col("letter") != " ", spelling(pl.col("word")) != pl.col("letter"))


def _summed(areas: pl.DataFrame) -> pl.DataFrame:
    """An interest-area report by word. First passes cannot be pieced together from characters."""
    note("characters add up to `total_time` and `fixation_count` only. The rest needs fixations.")
    additive = pl.selectors.by_name("total_time", "fixation_count", require_all=False)
    of_area = pl.selectors.by_name(*EYE_MEASURES, "character", require_all=False)
    others = pl.selectors.all() - of_area - pl.selectors.starts_with("IA_") - ORIGIN
    key = [name for name in ("participant", *KEY) if name in areas.columns]
    grouped = areas.drop_nulls("position").group_by(key, maintain_order=True)
    return grouped.agg(additive.sum(), (others - pl.selectors.by_name(key)).first(), ORIGIN.first())
