"""A batch of sentences read token by token: by search, or along given paths."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from perword.models.request import AttentionQuery
from perword.models.syntactic.config import Beams
from perword.models.syntactic.hypotheses import (
    NONE,
    Hypotheses,
    Parser,
    enumerate_rows,
    find_indices,
    joined,
)
from perword.models.syntactic.search import Paths, search
from perword.models.syntactic.sentences import Sentence
from perword.models.transfers import upload_indices


@dataclass(frozen=True)
class Shift:
    """The hypotheses of some sentences, on reading one more subword of each."""

    before: Hypotheses
    after: Hypotheses
    attention: dict[AttentionQuery, Tensor]


class Beam:
    """Sentences must come longest first, so that those still going are the first rows."""

    def __init__(
        self, parser: Parser, sentences: Sequence[Sentence], asked: Collection[AttentionQuery] = ()
    ) -> None:
        self.parser, self.sentences, self.asked = parser, sentences, asked
        self.hypotheses = parser.start(len(sentences))
        self.subwords = upload_indices(
            parser.device, *map(self._tabulate, range(len(sentences[0])))
        )
        """For each token, (subwords + 1, sentences), padded with `NONE`."""

    def search(self, token: int, beams: Beams) -> tuple[Paths, list[Shift]]:
        subwords = self.subwords[token][0]
        going = self.hypotheses[find_indices(subwords[self.hypotheses.sentence] != NONE)]
        self.hypotheses, scores, paths = search(self.parser, going, subwords, beams)
        return paths, self._shift_token(token, scores, searching=True)

    def follow(self, token: int, paths: Paths) -> list[Shift]:
        self.hypotheses = self._along(self.hypotheses[paths.origins], paths.moves, searching=False)
        return self._shift_token(token, None, searching=False)

    def completed(self, rows: Tensor, searching: bool) -> Tensor:
        """The scores of these hypotheses once all their phrases are closed."""
        ending = self.hypotheses[rows]
        steps = torch.arange(int(ending.open_phrases.max()), device=rows.device)
        moves = torch.where(steps < ending.open_phrases[:, None], self.parser.close, NONE)
        return self._along(ending, moves, searching).score

    def _tabulate(self, token: int) -> list[tuple[int, ...]]:
        tokens = ([*s.subwords[token], NONE] if token < len(s) else () for s in self.sentences)
        return list(itertools.zip_longest(*tokens, fillvalue=NONE))

    def _scores(
        self, hypotheses: Hypotheses, moves: Tensor, subwords: Tensor | None, searching: bool
    ) -> Tensor:
        """After the moves, which are brackets if there are no `subwords` to shift.

        In a search, they are the only legal moves.
        """
        legal = moves[:, None] == torch.arange(self.parser.shift + 1, device=moves.device)
        to_beat = None
        if subwords is None:  # No shift beats infinity, so the sum over subwords is skipped.
            subwords = moves.new_zeros(len(self.sentences))
            to_beat = torch.full_like(subwords, torch.inf, dtype=torch.float64)
        scores = self.parser.scores(hypotheses, subwords, legal if searching else None, to_beat)
        return scores.gather(1, moves[:, None])[:, 0]

    def _along(self, hypotheses: Hypotheses, paths: Tensor, searching: bool) -> Hypotheses:
        for moves in paths.T:
            if len(rows := find_indices(moves != NONE)):
                moving = hypotheses[rows]
                scores = self._scores(moving, moves[rows], None, searching)
                moved = self.parser.bracket(moving, moves[rows], scores)
                hypotheses = _replaced(hypotheses, rows, moved)
        return hypotheses

    def _shift_token(self, token: int, scores: Tensor | None, searching: bool) -> list[Shift]:
        shifts: list[Shift] = []
        for subwords, following in itertools.pairwise(self.subwords[token]):
            rows = find_indices(subwords[self.hypotheses.sentence] != NONE)
            before = self.hypotheses[rows]
            if shifts or scores is None:
                moves = torch.full_like(rows, self.parser.shift)
                scores = self._scores(before, moves, subwords, searching)
            after, attention = self.parser.shifted(
                before, subwords, scores, not shifts, following == NONE, self.asked
            )
            shifts.append(Shift(before, after, attention))
            self.hypotheses = _replaced(self.hypotheses, rows, after)
        self.parser.forget_all_but(self.hypotheses)
        return shifts


def _replaced(hypotheses: Hypotheses, rows: Tensor, new: Hypotheses) -> Hypotheses:
    order = enumerate_rows(hypotheses.size)
    order[rows] = len(hypotheses) + enumerate_rows(rows)
    return joined([hypotheses, new])[order]
