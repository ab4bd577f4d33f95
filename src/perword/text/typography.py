"""What the model sees of a word: readers do not notice how a quote or an accent was typed."""

import re
import unicodedata

import polars as pl

# Soft hyphens, zero-width spaces and direction marks. Joiners change a word's shape, so they stay.
INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
# Scripts written without spaces between words, and the punctuation that goes with them.
UNSPACED_LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED_MARKS = "\u3001-\u303f\uff01-\uff65"
_UNSPACED_LANGUAGES = ("zh", "yue", "ja", "th", "lo", "km", "my")
_DOUBLE_QUOTES, _SINGLE_QUOTES = "“”„‟", "‘’‚‛"
_STRAIGHT = str.maketrans(_DOUBLE_QUOTES + _SINGLE_QUOTES, '"' * 4 + "'" * 4)
_UNSEEN = re.compile(rf"[\s{INVISIBLE}]")


def evaluate_by_type(words: pl.DataFrame, normalized: pl.Expr, **columns: pl.Expr) -> pl.DataFrame:
    """Replace `word` with `normalized`, and add `columns` computed from the result.

    The expressions read `word` alone, and run once for each distinct word.
    """
    types = words.lazy().select(pl.col("word").unique().alias("typed"))
    types = types.with_columns(word="typed").with_columns(word=normalized).with_columns(**columns)
    joined = (
        words.lazy().rename({"word": "typed"}).join(types, "typed", "left", maintain_order="left")
    )
    return joined.drop("typed").collect()


def single_spaces(word: pl.Expr) -> pl.Expr:
    """Runs of white space as one space, with none at the ends."""
    return word.str.replace_all(r"\s+", " ").str.strip_chars()


def as_displayed(word: pl.Expr, keep_underscores: bool = False) -> pl.Expr:
    """Single spaces, composed accents and no invisible characters.

    An underscore within a word is a space: Linger and Ibex join a region's words with it.
    """
    for _ in range(0 if keep_underscores else 2):  # Matches overlap around a word of one letter.
        word = word.str.replace_all(r"([^\s_])_([^\s_])", "$1 $2")
    return single_spaces(word.str.replace_all(f"[{INVISIBLE}]", "")).str.normalize("NFC")


def straight_quotes(word: pl.Expr) -> pl.Expr:
    """Curly quotation marks and apostrophes as their typewriter forms."""
    doubles = word.str.replace_all(f"[{_DOUBLE_QUOTES}]", '"')
    return doubles.str.replace_all(f"[{_SINGLE_QUOTES}]", "'")


def as_model_sees(word: pl.Expr, unspaced: pl.Expr, keep_underscores: bool = False) -> pl.Expr:
    """As displayed, with straight quotes. Chinese and Japanese keep their quotation marks."""
    shown = as_displayed(word, keep_underscores)
    return pl.when(unspaced).then(shown).otherwise(straight_quotes(shown))


def plain_characters(text: str) -> str:
    """One string as displayed, with straight quotes and without its spaces."""
    if text.isascii() and text.isalnum():
        return text
    return unicodedata.normalize("NFC", _UNSEEN.sub("", text)).translate(_STRAIGHT)


def mostly_unspaced(word: pl.Expr, language: str | None) -> pl.Expr:
    """Whether these words, together, are in a script that has no spaces (an aggregation)."""
    unspaced = word.str.count_matches(f"[{UNSPACED_LETTERS}]").sum()
    if language in _UNSPACED_LANGUAGES:
        return unspaced > 0
    other_words = word.str.count_matches(rf"[\p{{L}}--[{UNSPACED_LETTERS}]]+").sum()
    return (unspaced > 0) & (unspaced >= other_words)
