"""Dividing a table's rows and columns into words and readings."""

from dataclasses import replace

import polars as pl

from perword.corpus.problems import complain
from perword.corpus.roles import DESIGN_NAMES
from perword.corpus.spelling import spelling
from perword.corpus.table import Table, with_numbers
from perword.corpus.texts import refuse_glued_texts, separating_column
from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import visible
from perword.text import split_passages, word_table
from perword.text.words import KEY

_OF_THE_READER = ("participant", "trial", "correct", "accuracy", "excluded")


def first_row(rows: pl.DataFrame, key: list[str]) -> pl.Series:
    """For each row, the index of the first that has the same key."""
    return rows.select(key).with_row_index("#").select(pl.col("#").first().over(key)).to_series()


def repeated(rows: pl.DataFrame, key: list[str]) -> pl.Series:
    """Which rows have the key of an earlier one. Hashes show cheaply that none has."""
    keys = rows.select(key)
    if keys.hash_rows().n_unique() == len(keys):
        return pl.repeat(False, len(keys), eager=True)
    return keys.select(~pl.struct(key).is_first_distinct()).to_series()


def require_filled(table: Table, *roles: str) -> None:
    """Refuse a row that has no value for one of these roles."""
    for role in roles:
        if table.has(role) and table.rows[role].has_nulls():
            place = table.where(table.rows.filter(pl.col(role).is_null()))
            raise PerwordError(f"{place} has no `{role}`. Fill it in, or delete the row.")


def with_keys(table: Table, guessed_text: bool) -> Table:
    """Give every row a text and a position, counting the rows if the table does not."""
    if not table.has("position") and table.has("word"):
        refuse_glued_texts(table, any_column=guessed_text)
    rows = table.rows
    if not table.has("text"):
        if len(visible(rows)) > 1 + table.has("position"):
            note(f"{table.name} has no `text` column, so its words are read as one text.")
        rows = rows.with_columns(text=pl.lit(1, pl.Int64))
    if not table.has("position"):
        trial = ["participant", "text"] if table.has("participant") else ["text"]
        rows = rows.with_columns(position=pl.int_range(1, pl.len() + 1).over(trial))
    table = with_numbers(replace(table, rows=rows), "position", whole=True)
    require_filled(table, "participant", *KEY)
    return table


def without_duplicates(table: Table) -> Table:
    """Complain of a word that one reader has twice, or that a table without readers has twice."""
    key = ["participant", *KEY] if table.has("participant") else KEY
    again = repeated(table.rows, key)
    if not again.any():
        return table
    twice = table.rows.filter(again)
    what = ", ".join(f"{name} {twice[name][0]}" for name in key)
    advice = "If the rows are different readers, name their column: --columns participant=NAME."
    if table.has("participant"):
        advice = "Remove the copy, or give a second reading of a text its own `text`."
    if table.has("word") and len(table.rows.unique([*key, "word"])) > (~again).sum():
        advice = _advice_on_texts(table, table.rows, key) or "Number each text's words once."
    complain(f"{table.where(twice)}: {what} appears twice ({_rows(twice)}). {advice}")
    return replace(table, rows=table.rows.filter(~again))


def _rows(rows: pl.DataFrame) -> str:
    return "the only such row" if len(rows) == 1 else f"the first of {len(rows):,} such rows"


def _advice_on_texts(table: Table, rows: pl.DataFrame, key: list[str]) -> str:
    name = separating_column(table, rows, key)
    if name and "position" not in table.origins and rows[name].dtype.is_integer():
        trial = [part for part in ("participant", "text") if part in rows]
        if not repeated(rows, [*trial, name]).any():
            return f"If `{name}` numbers the words, give --columns position={name}."
    parts = [part for part in table.origins.get("text", []) if part != "trial"]
    return (
        f"To tell the texts apart, give --columns text={'+'.join([*parts, name])}." if name else ""
    )


def divide(table: Table) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The words, with all that readers agree on, and the readings, with the rest."""
    rows = table.rows
    if not table.has("participant"):
        if not table.responses:
            return word_table(rows.select(visible(rows)), table.name), None
        reasons = ["excluded"] * table.has("excluded")
        words = rows.drop_nulls("word") if reasons else rows
        words = word_table(words.select(visible(rows)).drop(reasons), table.name)
        return words, rows.select(*KEY, *table.responses, *reasons)
    spelled = rows.drop(table.responses).drop_nulls("word")
    first = first_row(spelled, KEY)
    _compare_readers(table, spelled, first)
    words = spelled.filter(first == pl.int_range(len(first), eager=True))
    shared = []
    if len(spelled) == len(rows) or rows.select(KEY).n_unique() == len(words):
        others = [name for name in visible(spelled) if name not in (*KEY, "word", *_OF_THE_READER)]
        shared = [name for name in others if _agrees(spelled[name], first)]
        if len(words) == len(spelled):  # With one reader of each word, every column agrees.
            shared = [name for name in shared if not _describes_readers(table, name)]
    readings = rows.select(name for name in visible(rows) if name not in ("word", *shared))
    return word_table(words.select(*KEY, "word", *shared), table.name), readings


def _describes_readers(table: Table, name: str) -> bool:
    """Whether a column, such as an age, has one value for each participant and names no design."""
    if name in table.origins.get("text", []) or name.casefold() in DESIGN_NAMES:
        return False
    return table.rows.select((pl.n_unique(name) == 1).over("participant").all()).item()


def _agrees(column: pl.Series, first: pl.Series) -> bool:
    """Whether each row has the value of the first row of its word."""
    sample = min(len(column), 50_000)
    return all(column[:n].eq_missing(column.gather(first[:n])).all() for n in (sample, len(column)))


def _compare_readers(table: Table, rows: pl.DataFrame, first: pl.Series) -> None:
    if _agrees(rows["word"], first):
        return
    word = pl.col("word")
    other = rows.with_columns(expected=word.gather(first), by=pl.col("participant").gather(first))
    other = other.filter(spelling(word) != spelling(pl.col("expected")))
    for row in other.head(1).iter_rows(named=True):
        advice = _advice_on_texts(table, rows, KEY) or "Use the same word divisions for all."
        complain(
            f"{table.where(other)}: text {row['text']}, position {row['position']} is "
            f'"{row["word"]}" for participant {row["participant"]}, but "{row["expected"]}" for '
            f"{row['by']} ({_rows(other)}). {advice}"
        )


def divide_passages(table: Table, language: str | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The words of a table that has a passage per row, and its rows, each with its `text`."""
    if len(parts := table.origins.get("sentence", [])) > 1:
        raise PerwordError(
            f"Passages cannot be joined with +. Give --region-columns {','.join(parts)} if those "
            "are parts of one passage, or --condition-columns if each is a version of an item."
        )
    require_filled(table, "text", "sentence")
    rows = table.rows.rename({"position": "position_original"}, strict=False)
    numbered = table.has("position") and table.rows["position"].dtype.is_numeric()
    order = pl.col("position_original") if numbered else pl.int_range(pl.len())
    if table.has("text"):
        refuse_glued_texts(table, any_column=False)
    if not table.has("participant"):
        if not table.has("text"):
            rows = rows.with_columns(text=pl.int_range(1, pl.len() + 1))
        rows = rows.select(visible(rows))
        return split_passages(rows.with_columns(position=order), language=language), rows
    if not table.has("text"):
        rows = rows.with_columns(text=first_row(rows, ["sentence"]).rank("dense").cast(pl.Int64))
    turn = order.rank("ordinal").over("participant", "text") if table.has("text") else 0
    passages, _ = divide(
        replace(table, rows=rows.with_columns(position=turn).rename({"sentence": "word"}))
    )
    words = split_passages(passages.rename({"word": "sentence"}), language=language)
    return words, rows.select(visible(rows))
