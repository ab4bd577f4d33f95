"""Word-synchronous beam search (Stern et al. 2017), for many sentences at once.

Scores only fall, so a hypothesis that is already worse than the last of the next word's beam can
never enter it. Such hypotheses are dropped unread, and a word's search ends when none is left.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models.syntactic.config import Beams
from perword.models.syntactic.hypotheses import (
    NONE,
    Hypotheses,
    Parser,
    enumerate_rows,
    find_indices,
    joined,
)

MOST_OPENED_IN_A_ROW = 8
MOST_OPEN = 100


@dataclass(frozen=True)
class Paths:
    """How each hypothesis came from one of the last word's beam."""

    origins: Tensor
    moves: Tensor
    """(hypotheses, steps): the brackets before the word, and then `NONE`."""

    @classmethod
    def start_from(cls, beam: Hypotheses) -> "Paths":
        return cls(enumerate_rows(beam.size), beam.size.new_empty(len(beam), 0))

    def __getitem__(self, rows: Tensor) -> "Paths":
        return Paths(self.origins[rows], self.moves[rows])

    def then(self, moves: Tensor) -> "Paths":
        return Paths(self.origins, torch.column_stack([self.moves, moves]))


def legal_moves(hypotheses: Hypotheses, labels: int) -> Tensor:
    """Before a token, so the root cannot close. Every hypothesis can reach a shift."""
    open_phrases, just_opened = hypotheses.open_phrases, hypotheses.just_opened
    opens = (just_opened < MOST_OPENED_IN_A_ROW) & (open_phrases < MOST_OPEN)
    closes = (open_phrases > 1) & (just_opened == 0)
    return torch.column_stack([opens[:, None].expand(-1, labels), closes, open_phrases > 0])


class Finished:
    """The hypotheses that have shifted the next subword, of which only the best matter."""

    def __init__(self, subwords: Tensor, word_beam: int) -> None:
        self.word_beam = word_beam
        self.steps: list[tuple[Hypotheses, Paths]] = []
        self.to_beat = torch.full_like(subwords, -torch.inf, dtype=torch.float64)
        self.sentence, self.score = subwords[:0], self.to_beat[:0]

    def add(self, before: Hypotheses, scores: Tensor, paths: Paths) -> None:
        self.steps.append((before, paths))
        self.sentence = torch.cat([self.sentence, before.sentence])
        self.score = torch.cat([self.score, scores])
        by_score = self.score.argsort(descending=True, stable=True)
        sentence, by_sentence = self.sentence[by_score].sort(stable=True)
        self.order, self.rank = by_score[by_sentence], _ranks(sentence)
        last = self.score[self.order].masked_fill_(self.rank != self.word_beam - 1, -torch.inf)
        self.to_beat.scatter_reduce_(0, sentence, last, "amax")

    def beam(self) -> tuple[Hypotheses, Tensor, Paths]:
        groups, paths = zip(*self.steps, strict=True)
        moves = [
            F.pad(path.moves, (0, len(paths) - step), value=NONE)
            for step, path in enumerate(paths, 1)
        ]
        every = Paths(torch.cat([path.origins for path in paths]), torch.cat(moves))
        kept = self.order[self.rank < self.word_beam]
        return joined(groups)[kept], self.score[kept], every[kept]


def search(
    parser: Parser, beam: Hypotheses, subwords: Tensor, beams: Beams
) -> tuple[Hypotheses, Tensor, Paths]:
    """The next word's beam just before the shift, its scores after it, and its paths.

    `subwords` has each sentence's next subword. A sentence's hypotheses come best first.
    """
    active, paths, finished = beam, Paths.start_from(beam), Finished(subwords, beams.word)
    while True:
        legal = legal_moves(active, len(parser.config.labels))
        scores = parser.scores(active, subwords, legal, finished.to_beat)
        chosen = best(scores, active.sentence, beams.action)
        chosen[:, -1:] |= best(scores[:, -1:], active.sentence, beams.fast_track)
        rows = find_indices(chosen[:, -1] & (scores[:, -1] > finished.to_beat[active.sentence]))
        finished.add(active[rows], scores[rows, -1], paths[rows])

        chosen &= scores > finished.to_beat[active.sentence, None]
        rows, moves = chosen[:, :-1].nonzero().unbind(1)
        if not len(rows):
            return finished.beam()
        active = parser.bracket(active[rows], moves, scores[rows, moves])
        paths = paths[rows].then(moves)


def best(scores: Tensor, sentence: Tensor, count: int) -> Tensor:
    """Mark each sentence's `count` highest finite scores. They are (hypotheses, some)."""
    rank = _ranks(sentence)
    group = (rank == 0).cumsum(0) - 1
    group_count, group_size = (torch.stack([group[-1], rank.max()]) + 1).tolist()
    cells = group * group_size + rank
    table = scores.new_full((group_count * group_size, scores.shape[1]), -torch.inf)
    by_sentence = table.index_copy_(0, cells, scores).view(group_count, -1)
    top = by_sentence.topk(min(count, by_sentence.shape[1]), sorted=False)
    marked = torch.zeros_like(by_sentence, dtype=torch.bool)
    marked.scatter_(1, top.indices, top.values > -torch.inf)
    return marked.view_as(table).index_select(0, cells)


def _ranks(sentence: Tensor) -> Tensor:
    """Each row's index among those of its sentence."""
    return enumerate_rows(sentence) - torch.searchsorted(sentence, sentence)
