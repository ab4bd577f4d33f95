"""Partial parses, many at once, and what a move does to them. All are on the network's device."""

import dataclasses
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models.request import AttentionQuery
from perword.models.syntactic.config import Config
from perword.models.syntactic.memory import Choice, Stepper, Visible

NONE = -1
# What a slot of a stack holds. Only an open phrase has a label. Height is the stack's size up to
# there, with a token's subwords counted as one and no start token.
ENTRY, LABEL, DEPTH, HEIGHT = range(4)


def find_indices(mask: Tensor) -> Tensor:
    """Return the indices at which a one-dimensional mask is true."""
    return mask.nonzero()[:, 0]


def enumerate_rows(tensor: Tensor) -> Tensor:
    """Return 0, 1, ..., len(tensor) - 1 on the tensor's device."""
    return torch.arange(len(tensor), device=tensor.device)


@dataclass(frozen=True)
class Hypotheses:
    """A row for each partial parse. Those of one sentence are adjacent."""

    sentence: Tensor
    score: Tensor
    """The natural log probability of all its actions, in float64."""
    size: Tensor
    open_phrases: Tensor
    just_opened: Tensor
    """How many of the latest actions opened a phrase."""
    ended: Tensor
    """The part of `score` for the last token's ending, which any next move implies."""
    state: Tensor
    """What the network predicts the next action from."""
    stack: Tensor
    """(hypotheses, slots, 4)"""

    def __len__(self) -> int:
        return len(self.sentence)

    def __getitem__(self, rows: Tensor) -> "Hypotheses":
        """Copies of the rows, with two slots to spare."""
        columns = {name: getattr(self, name).index_select(0, rows) for name in _COLUMNS}
        slot_count = 2 + (int(columns["size"].max()) if len(rows) else 0)
        stack = self.stack[:, :slot_count].index_select(0, rows)
        return Hypotheses(**columns, stack=_pad_slots(stack, slot_count))

    @property
    def slots(self) -> Tensor:
        return torch.arange(self.stack.shape[1], device=self.stack.device)

    @property
    def height(self) -> Tensor:
        return self.stack[..., HEIGHT].gather(1, self.size[:, None] - 1)[:, 0]

    def innermost(self) -> tuple[Tensor, Tensor]:
        """The slot and label of the phrase that closing would complete."""
        slots, labels = self.slots, self.stack[..., LABEL]
        slot = (((labels != NONE) & (slots < self.size[:, None])) * slots).amax(1)
        return slot, labels.gather(1, slot[:, None])[:, 0]

    def visible(self, rows: Tensor, first: Tensor) -> Visible:
        """From the slot `first` to the one just above the stack, which holds the new position."""
        slots, top = self.slots, self.size[rows]
        queries, seen = ((slots >= first[:, None]) & (slots <= top[:, None])).nonzero().unbind(1)
        cells = self.stack.flatten(0, 1).index_select(0, rows[queries] * len(slots) + seen)
        return Visible(cells[:, ENTRY], cells[:, DEPTH], queries, top + 1 - first)


_COLUMNS = [field.name for field in dataclasses.fields(Hypotheses) if field.name != "stack"]


def _pad_slots(stack: Tensor, slot_count: int) -> Tensor:
    missing = slot_count - stack.shape[1]
    return F.pad(stack, (0, 0, 0, missing)) if missing else stack


def joined(groups: Sequence[Hypotheses]) -> Hypotheses:
    slot_count = max(group.stack.shape[1] for group in groups)
    return Hypotheses(
        **{name: torch.cat([getattr(group, name) for group in groups]) for name in _COLUMNS},
        stack=torch.cat([_pad_slots(group.stack, slot_count) for group in groups]),
    )


class Parser:
    """Applies moves for one network. A move opens a label (by its number), closes, or shifts."""

    def __init__(self, stepper: Stepper, config: Config) -> None:
        self.stepper, self.config, self.pool = stepper, config, stepper.new_pool()
        self.device = stepper.device
        self.close, self.shift = len(config.labels), len(config.labels) + 1

    def start(self, sentences: int) -> Hypotheses:
        rows = self.pool.add(sentences)
        stack, zeros = rows.new_zeros(sentences, 2, 4), torch.zeros_like(rows)
        stack[..., LABEL], stack[:, 0, ENTRY] = NONE, rows
        alone = Visible(rows, zeros, rows, zeros + 1)
        state, _ = self.stepper.read(self.pool, zeros + self.config.start, alone, ())
        certain = zeros.double()
        return Hypotheses(rows, certain, zeros + 1, zeros, zeros, certain, state, stack)

    def scores(
        self,
        hypotheses: Hypotheses,
        subwords: Tensor,
        legal: Tensor | None = None,
        to_beat: Tensor | None = None,
    ) -> Tensor:
        """The score after every move, (hypotheses, moves).

        For each sentence, `subwords` has what it would shift, and `to_beat` a score below which a
        shift is of no use.
        """
        sentence, so_far = hypotheses.sentence, hypotheses.score - hypotheses.ended
        floor = None if to_beat is None else to_beat[sentence] - so_far
        choice = Choice(subwords[sentence], hypotheses.innermost()[1], legal, floor)
        found = so_far[:, None] + self.stepper.predict(hypotheses.state, choice)
        return found if legal is None else found.masked_fill_(~legal, -torch.inf)

    def bracket(self, hypotheses: Hypotheses, moves: Tensor, scores: Tensor) -> Hypotheses:
        """Open or close a phrase in each. The hypotheses are used up."""
        config, stack, size = self.config, hypotheses.stack, hypotheses.size
        opens = moves != self.close
        slot, label = hypotheses.innermost()
        actions = torch.where(opens, config.subwords + moves, config.first_closer + label)
        self._put_on_top(hypotheses, moves.masked_fill(~opens, NONE), grows=True)
        if len(closing := find_indices(~opens)):
            slot, top = slot[closing], size[closing]
            stack[closing, slot, LABEL] = torch.full_like(slot, NONE)
            stack[closing, top, HEIGHT] = stack[closing, slot, HEIGHT]
            if config.composes:
                stack[closing, top, ENTRY] = self.pool.add(len(closing))
                stack[closing, top, DEPTH] = stack[closing, slot, DEPTH]
                self.stepper.compose(self.pool, actions[closing], hypotheses.visible(closing, slot))
                stack[closing, slot] = stack[closing, slot + 1] = stack[closing, top]
                stack[closing, slot + 1, DEPTH] += config.by_slot
                size[closing] = slot + 1
        return dataclasses.replace(
            hypotheses,
            score=scores,
            state=self._read(hypotheses, actions, ())[0],
            size=size + (opens if config.composes else 1),
            open_phrases=hypotheses.open_phrases + 2 * opens - 1,
            just_opened=(hypotheses.just_opened + 1) * opens,
            ended=torch.zeros_like(scores),
        )

    def shifted(
        self,
        hypotheses: Hypotheses,
        subwords: Tensor,
        scores: Tensor,
        begins_token: bool,
        ends_token: Tensor,
        asked: Collection[AttentionQuery],
    ) -> tuple[Hypotheses, dict[AttentionQuery, Tensor]]:
        """Push each sentence's subword. The hypotheses are used up."""
        self._put_on_top(hypotheses, torch.full_like(hypotheses.size, NONE), grows=begins_token)
        state, attention = self._read(hypotheses, subwords[hypotheses.sentence], asked)
        size, ended = hypotheses.size + 1, torch.zeros_like(scores)
        if len(rows := find_indices(ends_token[hypotheses.sentence])):
            ended[rows] = self.stepper.ending(state[rows])
        after = dataclasses.replace(
            hypotheses,
            score=scores + ended,
            state=state,
            size=size,
            just_opened=torch.zeros_like(size),
            ended=ended,
        )
        return after, attention

    def _put_on_top(self, hypotheses: Hypotheses, labels: Tensor, grows: bool) -> None:
        stack, size = hypotheses.stack, hypotheses.size
        top = (enumerate_rows(size), size)
        stack[*top, HEIGHT] = hypotheses.height + grows
        stack[*top, LABEL] = labels
        stack[*top, DEPTH] = size if self.config.by_slot else hypotheses.open_phrases + 1

    def _read(
        self, hypotheses: Hypotheses, actions: Tensor, asked: Collection[AttentionQuery]
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        rows = enumerate_rows(actions)
        hypotheses.stack[rows, hypotheses.size, ENTRY] = self.pool.add(len(rows))
        stacks = hypotheses.visible(rows, torch.zeros_like(rows))
        return self.stepper.read(self.pool, actions, stacks, asked)

    def forget_all_but(self, hypotheses: Hypotheses) -> None:
        rows, slots = (hypotheses.slots < hypotheses.size[:, None]).nonzero().unbind(1)
        entries = hypotheses.stack[..., ENTRY]
        entries[rows, slots] = self.pool.keep(entries[rows, slots])
