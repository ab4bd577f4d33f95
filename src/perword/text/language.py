"""Language codes, and whether a text is English, the one language that perword assumes."""

import math
import re

import polars as pl

from perword.errors import PerwordError
from perword.text.typography import as_displayed, straight_quotes

_RIVALS = (
    "ca cs da de es fi fil fr hu id is it lt lv ms nb nl pl pt ro sh sk sl sv tr vi".split()  # noqa: SIM905
)
_WORDS_SAMPLED = 2000
_SHORTEST_TEXT_JUDGED = 5  # words; a shorter text counts only as part of the whole
# On the Zipf scale (log10 of occurrences per billion words), English prose averages about 5.6.
_PLAINLY_ENGLISH = 5.0
_UNKNOWN_WORD = 2.0
_RIVAL_LEAD = 0.5


def language_code(tag: str) -> str:
    """The language of a tag such as `en-GB`, without its region or script."""
    if not (match := re.fullmatch(r"([a-z]{2,3})([-_].+)?", tag.strip().lower())):
        raise PerwordError(f'"{tag}" is not a language code. Give one such as en, de or zh.')
    if len(match[1]) == 2:
        return match[1]
    import langcodes

    return langcodes.standardize_tag(match[1], macro=True).partition("-")[0]


def is_english(words: pl.DataFrame) -> bool:
    """Judge a word table, as a whole and text by text, by script and word frequencies."""
    texts = (
        words.select("text", word=straight_quotes(as_displayed(pl.col("word"))).str.to_lowercase())
        .with_columns(pl.col("word").str.extract_all(r"[\p{L}\p{M}]+('\p{L}+)?"))
        .explode("word", empty_as_null=False)
        .group_by("text", maintain_order=True)
        .agg("word", latin=pl.col("word").str.contains(r"\p{Latin}").mean())
    )
    if texts.is_empty():
        return True
    if (texts["latin"] < 0.5).any():
        return False
    everything = texts["word"].explode(empty_as_null=False)
    whole = everything.gather_every(1 + len(everything) // _WORDS_SAMPLED).to_list()
    judged = texts["word"].filter(texts["word"].list.len() >= _SHORTEST_TEXT_JUDGED)
    return (
        _fits_english(whole, _RIVAL_LEAD)
        and sum(_zipf([word], "en") > _UNKNOWN_WORD for word in whole) >= len(whole) / 3
        and all(_fits_english(text, 2 * _RIVAL_LEAD) for text in judged.list.head(50).to_list())
    )


def _fits_english(words: list[str], lead: float) -> bool:
    english = _zipf(words, "en")
    return english >= _PLAINLY_ENGLISH or all(
        _zipf(words, rival) < english + lead for rival in _RIVALS
    )


def _zipf(words: list[str], language: str) -> float:
    from wordfreq import get_frequency_dict

    known = get_frequency_dict(language, "small")
    total = sum(math.log10(known[w]) + 9 if w in known else _UNKNOWN_WORD for w in words)
    return total / len(words)
