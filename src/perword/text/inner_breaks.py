"""Sentence breaks that fall inside a row, as in a region that holds a whole context."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
import regex

from perword.text.layout import with_layout
from perword.text.passages import Passage

_CHUNK = regex.compile(r" ?[^ ]+")


@dataclass(frozen=True)
class Sentences:
    """Passages divided at such breaks. A divided row gives a word to each of its sentences."""

    passages: list[Passage]
    origins: list[int]
    """The number of the passage that each came from."""
    rows: list[int]
    """For each word, the number of its row among those of all the passages."""


def at_inner_breaks(passages: Sequence[Passage]) -> Sentences:
    """A passage that has a tree, or is settled, stays whole."""
    breaks = _breaks(passages)
    found, row = Sentences([], [], []), 0
    for number, passage in enumerate(passages):
        sentences: list[list[str]] = [[]]
        for place, word in enumerate(passage.words):
            cuts = [0, *breaks.get((number, place), ()), len(word)]
            first, *later = (word[start:stop] for start, stop in itertools.pairwise(cuts))
            sentences[-1].append(first)
            sentences += [[piece.lstrip(" ")] for piece in later]
            found.rows.extend([row] * (1 + len(later)))
            row += 1
        found.passages.extend(dataclasses.replace(passage, words=words) for words in sentences)
        found.origins.extend([number] * len(sentences))
    return found


def _breaks(passages: Sequence[Passage]) -> dict[tuple[int, int], list[int]]:
    """The characters that start a sentence, by the number of the passage and of its word."""
    chunks = [
        (number, place, chunk.start(), chunk[0].strip())
        for number, passage in enumerate(passages)
        if not (passage.tree or passage.settled) and any(" " in word[1:] for word in passage.words)
        for place, word in enumerate(passage.words)
        for chunk in _CHUNK.finditer(word)
    ]
    if not chunks:
        return {}
    table = pl.DataFrame(chunks, ["text", "place", "start", "word"], orient="row")
    laid = with_layout(table.with_row_index("position"))
    inner = laid.filter(pl.col("sentence") != pl.col("sentence").shift(), pl.col("start") > 0)
    by_word = inner.group_by("text", "place", maintain_order=True).agg("start")
    return {(number, place): starts for number, place, starts in by_word.iter_rows()}
