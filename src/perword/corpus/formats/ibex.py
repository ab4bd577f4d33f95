"""Self-paced reading results from Ibex and PCIbex, comma-separated or as raw JSON."""

import re

import polars as pl

from perword.corpus.formats.ibex_records import ORDER, tables_by_layout
from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import LINE

_NAMES = {
    "Results reception time": "received",
    "Time results were received": "received",
    "MD5 hash of participant's IP address": "participant",
    "Item number": "item_number",
    "Order number of item": "item_number",
    "Latin Square Group": "Group",
    "Word number": "position",
    "Word": "word",
    "Reading time": "rt",
    "Whether or not answer was correct (NULL if N/A)": "answered",
    "Newline?": "newline",
}
_UNUSED = (
    *("Controller name", "Element number", "Inner element number", "PennElementType"),
    *("PennElementName", "EventTime", "Comments", "Sentence (or sentence MD5)", "sentence"),
)
_TAKEN = ("text", "position", "word", "trial")
_SESSION = ("participant", "received")
_TIMED = "(timed)"


def is_results(text: str) -> bool:
    """Ibex starts a file with comments on the session or its columns."""
    top = text[:5000].lstrip()
    return top.startswith("#") and bool(re.search(r"^# (Results on|Columns below)", top, re.M))


def read_results(text: str, source: str) -> pl.DataFrame:
    """A row per word read, with `correct` from the question that followed it."""
    tables = [_renamed(table) for table in tables_by_layout(text, source)]
    timed = [table for table in tables if _TIMED in table]
    if not timed:
        raise PerwordError(f'{source} has no self-paced reading rows (no column "Reading time").')
    names = [name for table in timed for name in table.columns if name not in (ORDER, _TIMED, LINE)]
    linking = dict.fromkeys([*_SESSION, "item_number", "answered", "correct"], pl.String)
    others = [t.select(ORDER, *(n for n in linking if n in t)) for t in tables if _TIMED not in t]
    rows = pl.concat([*timed, *others, pl.DataFrame(schema=linking)], how="diagonal").sort(ORDER)
    rows = _with_trials(rows).filter(_TIMED)
    names += ["trial", "correct", "correct_original"]
    table = _identified(rows.select(*dict.fromkeys(names), LINE), source)
    if "correct" not in table or rows["is_scored"].any() or not _is_answer_key(table):
        return table
    note(f"{source}: `correct` depends only on the item, so it is kept as `correct_original`.")
    return table.rename({"correct": "correct_original"})


def _is_answer_key(table: pl.DataFrame) -> bool:
    """Whether a logged `correct` differs between texts, and never between their readers."""
    by_text = table.group_by("text").agg(pl.n_unique("correct", "participant"))
    is_shared = (by_text["correct"] == 1).all() and (by_text["participant"] > 2).any()
    return is_shared and table["correct"].drop_nulls().n_unique() > 1


def _renamed(table: pl.LazyFrame) -> pl.DataFrame:
    """Of two columns that come to one name, the later is kept."""
    given = {_NAMES.get(name, name): pl.col(name) for name in table.collect_schema()}
    if "rt" in given:
        if "Parameter" in given:  # PCIbex, where a user may log columns of any name.
            given = {f"{n}_original" if n in _TAKEN else n: cell for n, cell in given.items()}
            given["position"] = given.pop("Parameter")
            given["word"] = given.pop("Value", pl.lit(None, pl.String))
        given[_TIMED] = pl.lit(True)
    needed = (name for name in given if name not in _UNUSED)
    return table.select(given[name].alias(name) for name in needed).collect()


def _with_trials(rows: pl.DataFrame) -> pl.DataFrame:
    """Number each session's trials, and give their words the worst of the answers after them."""
    trial, timed = pl.struct(*_SESSION, "item_number").rle_id(), pl.col(_TIMED).fill_null(False)
    rows = rows.with_columns(trial=trial)
    first = pl.min("trial").over(pl.struct(_SESSION).rle_id())
    answer = pl.when(~timed & (timed.cum_sum().over("trial") > 0)).then("answered")
    # Ibex's own score comes first, since a logged `correct` may be the answer key.
    is_scored = answer.is_not_null().any()
    return rows.with_columns(
        trial=(pl.col("trial") - first + 1).cast(pl.String),
        correct=pl.when(is_scored).then(answer.min().over("trial")).otherwise("correct"),
        correct_original=pl.when(is_scored).then("correct"),
        is_scored=is_scored,
    )


def _identified(table: pl.DataFrame, source: str) -> pl.DataFrame:
    """Name each reader and text as briefly as keeps them apart."""
    label = "Type" if "Type" in table.columns else "Label"
    needed = {"participant", "received", "item_number", "position", "word", "Group", label}
    if missing := needed - set(table.columns):
        raise PerwordError(f"{source} lacks Ibex's comments on {', '.join(sorted(missing))}.")

    def extended(name: str, by: pl.Expr, within: str) -> pl.Expr:
        longer = pl.concat_str(name, by, separator="_", ignore_nulls=True)
        return pl.when(pl.col(within).n_unique().over(name) > 1).then(longer).otherwise(name)

    # People who share an address share a hash. A trial may show several sentences in turn.
    table = table.with_columns(participant=extended("participant", pl.col("received"), "received"))
    trial = ("participant", "trial")
    # Several lists may show one sentence, each under an item number of its own.
    table = table.with_columns(
        text=pl.col(label).fill_null(""), sentence=pl.col("word").str.join(" ").hash().over(trial)
    )
    table = table.with_columns(text=extended("text", pl.col("Group"), "sentence"))
    number = pl.col("item_number").cast(pl.Int64, strict=False).min().over("text", "sentence")
    table = table.with_columns(text=extended("text", number, "sentence"))
    starts = (pl.col("position") == "1").cum_sum().over(trial)
    table = table.with_columns(
        position=pl.when(starts.max().over(trial) > 1)
        .then(pl.int_range(1, pl.len() + 1).over(trial).cast(pl.String))
        .otherwise("position")
    )
    if "newline" in table.columns and table["newline"].is_in(["1", "true"]).any():
        breaks = pl.col("newline").is_in(["1", "true"]).shift(fill_value=False)
        table = table.with_columns(line=breaks.cum_sum().over(trial) + 1)
    table = table.drop("sentence", "received", "newline", strict=False)
    return table.drop(column.name for column in table if column.null_count() == len(table))
