"""What a grammar reads when it is given the trees: a passage for each."""

import bisect
import dataclasses
import itertools
from collections.abc import Mapping

import numpy as np
import polars as pl

from perword.text.passages import Passage, passages
from perword.text.typography import plain_characters
from perword.trees.alignment import Alignment
from perword.trees.lines import malformed
from perword.trees.tree import Leaf, Tree


def parsed_passages(
    laid: pl.DataFrame, alignment: Alignment, verbatim: bool, labels: Mapping[str, str]
) -> tuple[list[Passage], pl.Series]:
    """As `text.passages.passages`, with the trees dividing the sentences.

    Underscores stay, since the leaves spell them too.
    """
    token_stops, (first, last) = alignment.token_stops, alignment.parses_of_words
    for row in np.flatnonzero(first != last)[:1].tolist():
        text, position, word = laid.select("text", "position", "word").row(row)
        parse = alignment.parses[last[row]]
        raise malformed(
            parse.path,
            parse.line,
            f'the tree starts inside "{word[:200]}" (text {text}, position {position}), and a '
            "grammar reads one tree's words at a time. Divide the word, or join the trees.",
        )
    divided = laid.with_columns(sentence=first)
    found, rows = passages(divided, "sentence", verbatim, keep_underscores=True)
    openings = rows.to_numpy()[np.cumsum([0, *(len(passage.words) for passage in found[:-1])])]
    parsed = []
    for passage, row in zip(found, openings, strict=True):
        tree = alignment.parses[first[row]].structure
        assert isinstance(tree, tuple)
        tokens = slice(alignment.tokens_of_words[0][row], token_stops[first[row]])
        ends = (alignment.token_ends[tokens] - alignment.word_spans[row, 0]).tolist()
        tree = _respelled(tree, passage.words, ends, labels)
        parsed.append(dataclasses.replace(passage, tree=tree))
    return parsed, rows


def _respelled(tree: Tree, words: list[str], ends: list[int], labels: Mapping[str, str]) -> Tree:
    """The tree with the words' own characters at its leaves. `ends` count plain characters."""
    pieces = [piece for word in words for piece in word.split()]
    shown = "".join(pieces)
    if len(shown) != ends[-1]:  # As typed, it has invisible characters or accents apart.
        plain: list[int] = [0]
        for piece in pieces:
            start = plain[-1]
            plain += [start + len(plain_characters(piece[: i + 1])) for i in range(len(piece))]
        ends = [bisect.bisect(plain, end) - 1 for end in ends]
    texts = (shown[start:end] for start, end in itertools.pairwise([0, *ends]))
    return tuple(
        Leaf(next(texts), node.tag)
        if isinstance(node, Leaf)
        else type(node)(labels.get(node.label, node.label))
        for node in tree
    )
