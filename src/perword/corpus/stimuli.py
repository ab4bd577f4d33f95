"""Joining readings to the stimuli."""

from dataclasses import replace

import polars as pl

from perword.corpus.division import divide
from perword.corpus.spelling import spelling, verify_words
from perword.corpus.table import Table
from perword.errors import PerwordError
from perword.notes import note
from perword.text import word_table
from perword.text.spans import owners
from perword.text.typography import UNSPACED_LETTERS, UNSPACED_MARKS
from perword.text.words import KEY

_MIN_TRIALS_FOR_ORIGIN = 10


def require_clear_origin(fixations: Table, stimuli: Table) -> None:
    """Position 0 is the first word or no word. Without labels, only many trials show which."""
    if fixations.has("word") or "position" in stimuli.origins or not fixations.has("position"):
        return
    if (on_text := fixations.rows.filter(pl.col("position") >= 0))["position"].min() != 0:
        return
    first = on_text.group_by("participant", "text").agg(pl.first("position"))["position"]
    if len(first) < _MIN_TRIALS_FOR_ORIGIN or 2 * (first == 0).sum() <= len(first):
        raise PerwordError(
            f"{fixations.where(on_text.filter(position=0))}: position 0 may be a text's first "
            "word, or no word. If it is no word, leave those cells empty. If it is the first, give "
            "the stimuli as a table with a `position` column that counts from 0."
        )


def with_same_ids(table: Table, stimuli: Table) -> tuple[Table, Table]:
    """Give `text` one type in both tables, and number unnumbered stimuli as the readings are."""
    rows, words = table.rows, stimuli.rows
    if rows["text"].dtype != words["text"].dtype:
        whole = rows["text"].dtype.is_integer() and words["text"].dtype.is_integer()
        same = pl.col("text").cast(pl.Int64 if whole else pl.String)
        rows, words = rows.with_columns(same), words.with_columns(same)
    numbered = "position" in stimuli.origins or words["position"].min() == 0
    if not numbered and table.has("position") and rows["position"].min() == 0:
        note(f"{table.name} has a position 0, so that is taken to be the first word of a text.")
        words = words.with_columns(pl.col("position") - 1)
    return replace(table, rows=rows), replace(stimuli, rows=words)


def join_stimuli(table: Table, stimuli: Table) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The words and readings of a table whose texts and their columns come from `stimuli`."""
    table, stimuli = with_same_ids(table, stimuli)
    words = stimuli.rows
    if table.has("word"):
        own = table.rows.drop_nulls("word").unique(KEY, keep="first", maintain_order=True)
        words = _matched_by_content(own.select(*KEY, "word"), stimuli)
    known = pl.col("text").is_in(words["text"].unique().implode())
    rows, strangers = table.rows.filter(known), table.rows.filter(~known)
    if table.rows.is_empty():
        raise PerwordError(f"No row of {table.name} lies on a word of {stimuli.name}.")
    if rows.is_empty():
        raise PerwordError(
            f'No text of {table.name}, such as "{strangers["text"][0]}", is in {stimuli.name}, '
            f'whose first is "{words["text"][0]}". Name them alike, or give --columns text=NAME.'
        )
    verify_words(replace(table, rows=rows), words, stimuli.name)
    if len(strangers):
        texts = strangers["text"].unique(maintain_order=True)
        note(f'{stimuli.name} lacks {len(texts):,} texts of {table.name}, such as "{texts[0]}".')
    spelled = table.rows.join(
        words.select(*KEY, stimulus="word"), on=KEY, how="left", maintain_order="left"
    )
    read = pl.coalesce("stimulus", "word") if table.has("word") else pl.col("stimulus")
    spelled = spelled.with_columns(word=read).drop("stimulus")
    reason: pl.Expr = pl.when(pl.col("word").is_null()).then(pl.lit("not in the stimuli"))
    if table.has("excluded"):
        reason = pl.coalesce(pl.col("excluded").cast(pl.String), reason)
    if table.responses or table.has("participant"):
        spelled = spelled.with_columns(excluded=reason)
    own, readings = divide(replace(table, rows=spelled))
    combined = _in_order_of(words, _combined(words, own, readings))
    return combined, None if readings is None else _in_order_of(words, readings)


def _in_order_of(stimuli: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """The table with the stimuli's order of levels, whose first is a regression's reference."""
    for name, kind in stimuli.schema.items():
        if isinstance(kind, pl.Enum) and table.schema.get(name) == pl.String:
            levels = pl.concat([kind.categories, table[name].drop_nulls().unique().sort()])
            table = table.cast({name: pl.Enum(levels.unique(maintain_order=True))})
    return table


def renumbered(stimuli: pl.DataFrame, words: pl.DataFrame) -> bool:
    """Whether the join gave any word of the stimuli another position."""
    place = ["position", "word"]
    return not stimuli.select(place).join(words.select(place), on=place, how="anti").is_empty()


def _contents(words: pl.DataFrame) -> pl.DataFrame:
    """Each text as a string, whatever its division into words or regions."""
    tight = f"[{UNSPACED_LETTERS}{UNSPACED_MARKS}]"
    joined = spelling(pl.col("word")).sort_by("position").str.join(" ")
    texts = words.group_by("text", maintain_order=True).agg(content=joined, size=pl.len())
    return texts.with_columns(pl.col("content").str.replace_all(f" ?({tight}) ?", "$1"))


def _matched_by_content(own: pl.DataFrame, stimuli: Table) -> pl.DataFrame:
    """The stimuli under the names and word divisions of the readings that spell the same text."""
    words = stimuli.rows
    pairs = _contents(own).join(_contents(words), on="content", suffix="_given")
    same_name = pl.col("text") == pl.col("text_given")
    free = ~pl.col("text").is_in(words["text"].implode()) | ("text" not in stimuli.origins)
    pairs = pairs.filter(same_name | (free & pl.col("text").is_unique()))
    pairs = pairs.filter(~same_name | (pl.col("size") != pl.col("size_given")))
    if pairs.is_empty():
        return words
    read, given = (t.sort("position").partition_by("text", as_dict=True) for t in (own, words))
    matched = []
    for text, text_given in pairs.select("text", "text_given").iter_rows():
        ours, theirs = read[(text,)], given[(text_given,)]
        if len(ours) != len(theirs):
            starts = _character_ends(ours).shift(fill_value=0)
            owner, _ = owners(_character_ends(theirs), pl.DataFrame([starts, starts.alias("")]))
            theirs = theirs[owner].with_columns(ours["word"]).drop("space_after", strict=False)
        matched.append(theirs.with_columns(ours.select(KEY)))
    replaced = pl.concat([pairs["text"], pairs["text_given"]]).implode()
    return pl.concat([words.filter(~pl.col("text").is_in(replaced)), *matched], how="diagonal")


def _character_ends(words: pl.DataFrame) -> pl.Series:
    """How many characters other than spaces a text has up to the end of each word."""
    letters = spelling(pl.col("word")).str.count_matches(r"\S")
    return words.select(letters.cum_sum().cast(pl.Int64)).to_series()


def _combined(
    words: pl.DataFrame, own: pl.DataFrame, readings: pl.DataFrame | None
) -> pl.DataFrame:
    """The stimuli with what the readings say of each word. Where they disagree, both stay."""
    for ours in (own,) if readings is None else (own, readings):
        for name in sorted(set(words.columns) & set(ours.columns) - {*KEY, "word", "sentence"}):
            both = ours.select(*KEY, name).join(words.select(*KEY, given=name), on=KEY)
            if (both[name].cast(pl.String) != both["given"].cast(pl.String)).any():
                note(
                    f"`{name}` differs between the files. That of the stimuli is `{name}_stimuli`."
                )
                words = words.rename({name: f"{name}_stimuli"})
            elif ours is readings:
                words = words.drop(name)
    shared = [name for name in own.columns if name in words.columns and name not in KEY]
    words = words.join(own, on=KEY, how="full", coalesce=True, maintain_order="left_right")
    words = words.with_columns(pl.coalesce(name, f"{name}_right") for name in shared)
    return word_table(words.drop(f"{name}_right" for name in shared))
