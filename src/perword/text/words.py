"""The word table: one row per word, keyed by text and position."""

import polars as pl

from perword.errors import PerwordError
from perword.text.typography import INVISIBLE

KEY = ["text", "position"]
LONGEST_WORD = 10_000  # characters; a word may be a region of several words
LONGEST_TEXT = 2_000_000  # words
MOST_WORDS = 20_000_000  # in all the texts together
_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], False),
}


def word_table(frame: pl.DataFrame, source: str = "") -> pl.DataFrame:
    """Check a table of words, and number its texts and positions where it does not.

    Rows keep their order. The columns are `text`, `position`, `word`, then the others.
    """
    where = f"{source}: " if source else ""
    if frame.is_empty():
        raise PerwordError(f"{where}there are no words. Give at least one.")
    if "text" not in frame.columns:
        frame = frame.with_columns(text=pl.lit(1, pl.Int64))
    require_few_words(frame, pl.len(), where)
    if "position" not in frame.columns:
        frame = frame.with_columns(position=pl.int_range(1, pl.len() + 1).over("text"))
    frame = frame.with_columns(pl.col("word").cast(pl.String))

    def refuse(faulty: pl.Expr, problem: str) -> None:
        for row in frame.filter(faulty).head(1).iter_rows(named=True):
            text, position = ("(empty)" if row[name] is None else row[name] for name in KEY)
            word = (row["word"] or "")[:40]
            raise PerwordError(f'{where}text {text}, position {position} ("{word}") {problem}')

    number = pl.col("position")
    if not frame["position"].dtype.is_integer():
        number = number.cast(pl.String).str.strip_chars()
    number = number.cast(pl.Float64, strict=False)
    refuse(pl.col("text").is_null(), "belongs to no text. Fill in its `text` cell.")
    whole = (number % 1 == 0) & (number.abs() < 2**53)
    refuse(~whole.fill_null(False), "needs a whole number as its position.")
    frame = frame.with_columns(position=number.cast(pl.Int64))
    refuse(
        pl.col("word").fill_null("").str.contains(rf"^[\s{INVISIBLE}]*$"),
        "has no word. Fill it in, or delete the row and renumber the later words.",
    )
    refuse(
        pl.col("word").str.len_chars() > LONGEST_WORD,
        f"is longer than the limit of {LONGEST_WORD:,} characters. Divide it into words.",
    )
    refuse(
        ~pl.struct(KEY).is_first_distinct(),
        "appears twice. Number each text's words once; if an item has several conditions, "
        "name both columns, as in --columns text=item+condition.",
    )
    if "space_after" in frame.columns and frame["space_after"].dtype != pl.Boolean:
        typed = pl.col("space_after").cast(pl.String).str.strip_chars().str.to_lowercase()
        flag = typed.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
        refuse(flag.is_null() & (typed != ""), "needs 1 or 0 in its `space_after` cell.")
        frame = frame.with_columns(space_after=flag)
    return frame.select(*KEY, "word", pl.exclude(*KEY, "word"))


def require_few_words(frame: pl.DataFrame, count: pl.Expr, where: str = "") -> None:
    """`count` gives the number of words in the rows of one text."""
    sizes = frame.group_by("text", maintain_order=True).agg(size=count.cast(pl.Int64))
    for text in sizes.filter(pl.col("size") > LONGEST_TEXT)["text"].head(1):
        raise PerwordError(
            f"{where}text {text} is longer than the limit of {LONGEST_TEXT:,} words. "
            "Divide it into several texts, such as chapters."
        )
    if sizes["size"].sum() > MOST_WORDS:
        raise PerwordError(
            f"{where}the texts have more than the limit of {MOST_WORDS:,} words. "
            "Divide them among several files."
        )


def in_complete_text(words: pl.DataFrame) -> pl.Series:
    """Whether each word's text has all its words, as far as the positions show.

    A text starts where the table's numbering does, at 0 or 1, or continues another's numbering.
    """
    position = pl.col("position")
    texts = words.group_by("text").agg(first=position.min(), last=position.max(), size=pl.len())
    first, last = pl.col("first"), pl.col("last")
    running = (first.n_unique() == pl.len()) & first.is_in((last + 1).implode())
    starts = (first == first.min().clip(upper_bound=1)) | running
    complete = texts.filter(starts & (last - first + 1 == pl.col("size")))
    return words["text"].is_in(complete["text"].implode())


def require_complete_texts(words: pl.DataFrame) -> None:
    for text in words.filter(~in_complete_text(words))["text"].head(1):
        raise PerwordError(f"Words are missing from text {text}. Give the whole text.")
