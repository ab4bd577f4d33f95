"""What a network keeps of the stack entries it has read. Hypotheses hold only their numbers."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from perword.models.request import AttentionQuery
from perword.models.syntactic.config import Config
from perword.models.syntactic.softmax import Softmax


@dataclass(frozen=True)
class Visible:
    """The entries that each new position sees, bottom first and itself last, end to end."""

    entries: Tensor
    depths: Tensor
    """Beside `entries`."""
    queries: Tensor
    """Beside `entries`: the index of the new position."""
    sizes: Tensor
    """The number of entries of each new position."""

    @cached_property
    def own(self) -> Tensor:
        """Where each position's own entry lies in `entries`."""
        return self.sizes.cumsum(0) - 1

    @property
    def distances(self) -> Tensor:
        """Relative positions, beside `entries`."""
        return self.depths[self.own][self.queries] - self.depths


@dataclass(frozen=True)
class Choice:
    """The moves before each hypothesis: to open each label, to close a phrase, or to shift."""

    subwords: Tensor
    """What it would shift."""
    phrases: Tensor
    """The label of the phrase that it would close."""
    legal: Tensor | None = None
    """In a search, (hypotheses, moves)."""
    floor: Tensor | None = None
    """A shift whose log probability is certainly lower may be given none."""


class Pool:
    """Vectors for each entry, (planes, entries, width). Later entries have higher numbers."""

    def __init__(self, planes: int, width: int, device: torch.device) -> None:
        self.values = torch.empty(planes, 1024, width, device=device)
        self.used = 0

    def add(self, count: int) -> Tensor:
        planes, room, width = self.values.shape
        if self.used + count > room:
            larger = self.values.new_empty(planes, 2 * (self.used + count), width)
            larger[:, : self.used] = self.values[:, : self.used]
            self.values = larger
        self.used += count
        return torch.arange(self.used - count, self.used, device=self.values.device)

    def newest(self, count: int) -> Tensor:
        return self.values[:, self.used - count : self.used]

    def keep(self, entries: Tensor) -> Tensor:
        """Forget all other entries, once they are the most. Gives these their new numbers."""
        kept, renumbered = entries.unique(return_inverse=True)
        if 3 * len(kept) > self.used:
            return entries
        self.values[:, : len(kept)] = self.values.index_select(1, kept)
        self.used = len(kept)
        return renumbered


class Stepper(ABC):
    """A network that reads one action at a time. Each new position is a newest entry of `pool`."""

    config: Config
    device: torch.device
    softmax: Softmax

    @abstractmethod
    def new_pool(self) -> Pool: ...

    @abstractmethod
    def compose(self, pool: Pool, closers: Tensor, phrases: Visible) -> None:
        """Fill in an entry for each phrase, from its opener and children."""

    @abstractmethod
    def read(
        self, pool: Pool, actions: Tensor, stacks: Visible, asked: Collection[AttentionQuery]
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        """The states that predict the next action. A closer's phrase is already on its stack."""

    @abstractmethod
    def predict(self, states: Tensor, choice: Choice) -> Tensor:
        """Natural log probabilities of the moves in float64, (states, labels + 2)."""

    def ending(self, states: Tensor) -> Tensor:
        """The log probability that the token just read ends, unless its last subword says so."""
        return states.new_zeros(len(states), dtype=torch.float64)


class AttentionStepper(Stepper):
    """A Transformer, whose entries hold the keys and values of every layer."""

    def new_pool(self) -> Pool:
        return Pool(2 * self.config.layers, self.config.width, self.device)

    def compose(self, pool: Pool, closers: Tensor, phrases: Visible) -> None:
        self.read(pool, closers, phrases, (), predicts=False)

    @abstractmethod
    def read(
        self,
        pool: Pool,
        actions: Tensor,
        stacks: Visible,
        asked: Collection[AttentionQuery],
        predicts: bool = True,
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        """Without `predicts`, stop once the last layer's keys and values are in the pool."""
