"""Telling a table's texts and readers apart when it does not name them."""

import re
from dataclasses import replace

import polars as pl
import polars.selectors as cs

from perword.corpus.roles import ROLES, Columns
from perword.corpus.table import Table, with_roles
from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import visible

_NUMBER = r"[\W_]?(id|nr|no|n|num|number|index)"
ITEM = re.compile(rf"(item|story|passage|stimulus)({_NUMBER})?|(text|sent|sentence){_NUMBER}", re.I)
_CONDITION = re.compile(r"cond(ition)?", re.I)
READER = re.compile(rf"(subj|subject|reader|worker|participant)({_NUMBER})?", re.I)
_POSITION = re.compile(rf"word{_NUMBER}|(word[\W_]?)?pos(ition)?|zone", re.I)


def _named(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in table.rows.columns if pattern.fullmatch(name)]


def _groups(table: Table, *names: str) -> list[pl.Expr]:
    return [pl.col(name) for name in names if table.has(name)] or [pl.lit(0)]


def usual_roles(table: Table) -> tuple[Table, Columns]:
    """Take `subject`, `word_number`, `item` and the like for the roles that a table lacks."""
    guessed = {}
    timed = table.responses or table.has("duration")
    if timed and not table.has("participant") and (readers := _named(table, READER)):
        guessed["participant"] = readers[:1]
    numbered = [name for name in _named(table, _POSITION) if table.rows[name].dtype.is_integer()]
    if not table.has("position") and len(numbered) == 1:
        guessed["position"] = numbered
    table = with_roles(table, guessed)
    if not table.has("text") and (parts := text_columns(table)):
        guessed["text"] = parts
        table = with_roles(table, {"text": parts}, keep=True)
    return table, guessed


def with_usual_roles(table: Table) -> Table:
    """The table with its `usual_roles`, and a note of them."""
    table, guessed = usual_roles(table)
    if guessed:
        spelled = ",".join(f"{role}={'+'.join(parts)}" for role, parts in guessed.items())
        by_trial = guessed.get("text") == ["trial"] and table.has("participant")
        # With words, texts read in another order are found and refused.
        unverified = by_trial and not table.has("word") and table.rows["participant"].n_unique() > 1
        if unverified:
            raise PerwordError(
                f"{table.name} has no `text` column, and no words to confirm that each `trial` is "
                "one text for everybody. Name the texts' column with --columns text=NAME, or give "
                "--columns text=trial if everybody read them in one order."
            )
        note(f"{table.name} was read as with --columns {spelled}.")
    return table


def text_columns(table: Table) -> list[str]:
    """The columns that, by their names and contents, tell a table's texts apart."""
    items = sorted(_named(table, ITEM), key=lambda name: name.lower().startswith("sent"))[:1]
    conditions = [name for name in _named(table, _CONDITION) if table.rows[name].n_unique() > 1]
    if table.has("trial") and not items:
        return ["trial"]
    if conditions and _divides_items(table, items, conditions[0]):
        return [*items, conditions[0]]
    if items or not table.has("sentence", "position"):
        return items
    sentences = table.rows.drop_nulls("position").group_by("position").agg(pl.n_unique("sentence"))
    return ["sentence"] if (sentences["sentence"] > 1).any() else []


def _divides_items(table: Table, items: list[str], name: str) -> bool:
    """Whether a condition tells versions of an item apart, or only marks some of its words."""
    condition = pl.col(name)
    if table.has("position"):
        divides = (condition.n_unique() == 1) | pl.col("position").is_duplicated().any()
    else:
        divides = _in_blocks(condition)
    return table.rows.select(divides.over(_groups(table, *items, "participant")).all()).item()


def _in_blocks(column: pl.Expr) -> pl.Expr:
    return column.rle_id().max() + 1 == column.n_unique()


def with_one(table: Table, role: str) -> Table:
    """Give all fixations one participant, or one text, unless some column seems to name them."""
    groups = _groups(table, "participant")
    for name in (
        name for name in visible(table.rows) if name not in (*ROLES, *table.origins.get("text", []))
    ):
        column = pl.col(name)
        several = column.n_unique().is_between(2, pl.len() // 2)
        if table.rows.select((_in_blocks(column) & several).over(groups).all()).item():
            raise PerwordError(
                f"{table.name} has no `{role}` column, but `{name}` may be it. "
                f"Give --columns {role}={name}, or add the column."
            )
    note(f"{table.name} has no `{role}` column, so all its fixations are of one {role}.")
    return replace(table, rows=table.rows.with_columns(pl.lit(1, pl.Int64).alias(role)))


def refuse_glued_texts(table: Table, any_column: bool) -> None:
    """Without positions, rows of one `text` follow each other. Make sure that they should.

    A condition must not change within a text. Nor may `any_column`, if the text was only a guess.
    """
    trial = _groups(table, "participant", "text")
    conditions = _named(table, _CONDITION)
    if table.has("word"):
        word = pl.col("word").cast(pl.String)
        fresh = word.str.contains(r"\p{Sentence_Terminal}\p{P}*$").shift() | (word == word.first())
        # Stimuli may lack stops. A label that changes only at capitals then starts a text too.
        capital = word.str.contains(r"^\p{Lu}") & (pl.len() - pl.int_range(pl.len()) > 1)
        fresh |= capital & ~word.str.contains(r"\p{Sentence_Terminal}").any()
        suspects = dict.fromkeys(visible(table.rows) if any_column else conditions, fresh)
    else:  # Versions of one item share most of their words, as sentences of one text do not.
        words = pl.col("sentence").str.extract_all(r"\p{Han}|\w+").list.unique()
        alike = 2 * words.list.set_intersection(words.shift()).list.len() > words.list.len()
        labels = table.rows.select(~cs.numeric()).columns
        suspects = dict.fromkeys(labels, alike) | dict.fromkeys(conditions, pl.lit(True))
    for name, fresh_start in suspects.items():
        if name in ("participant", "text", "sentence", "word", *table.responses):
            continue
        changes = pl.col(name).ne_missing(pl.col(name).shift()) & (pl.int_range(pl.len()) > 0)
        split = table.rows.filter(changes.over(trial))
        if len(split) and table.rows.select((fresh_start | ~changes).over(trial).all()).item():
            parts = "+".join([*table.origins.get("text", []), name])
            raise PerwordError(
                f"{table.where(split)}: `{name}` changes, so a new text seems to start here. If it "
                f"does, give --columns text={parts}. If not, give each word a `position`."
            )


def separating_column(table: Table, rows: pl.DataFrame, key: list[str]) -> str | None:
    """The column of fewest values that would leave one word for each `key`, if there is one."""
    others = set(visible(rows)) - {*key, "participant", "word", *table.responses}
    ranked = sorted(others, key=lambda name: (rows[name].n_unique(), name))
    for name in ranked[:20]:
        if not rows.select(*key, name, "word").unique().select(*key, name).is_duplicated().any():
            return name
    return None
