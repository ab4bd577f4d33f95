"""The log probabilities of a few actions each, for many states."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor

from perword.models.distribution import BITS_PER_NAT, Summary, Vocabulary, summarise
from perword.models.layers import Parts
from perword.models.linear import Linear

_CPU_LOGIT_BATCH_SIZE, _GPU_LOGIT_BATCH_SIZE = 2**20, 2**27
_COMMON = 2048
_ROUNDING = 1e-3


class Softmax:
    """An output layer, to base 2, with a part for each block of the vocabulary."""

    def __init__(self, head: Sequence[Linear], vocabulary: Vocabulary) -> None:
        self.head, self.vocabulary = head, vocabulary

    def summary(
        self, states: Tensor, subwords: Tensor | None = None, alphas: Collection[float] = ()
    ) -> Summary:
        rows = torch.arange(len(states), device=states.device)
        targets = torch.zeros_like(rows) if subwords is None else subwords
        blocks = (block(states) for block in self.head)
        return summarise(blocks, self.vocabulary, rows, targets, alphas)


class TiedSoftmax(Softmax):
    def __init__(self, embedding: Tensor, bias: Tensor) -> None:
        whole = Linear(embedding * BITS_PER_NAT, bias * BITS_PER_NAT)
        super().__init__([whole], Vocabulary(len(bias), len(bias), bias.device))

    def __call__(self, states: Tensor, actions: Tensor) -> Tensor:
        """Natural logs in float64, in the shape of `actions`: (states, some)."""
        logit_count = _CPU_LOGIT_BATCH_SIZE if states.is_cpu else _GPU_LOGIT_BATCH_SIZE
        rows, found = max(256, logit_count // len(self.vocabulary)), []
        for some, columns in zip(states.split(rows), actions.split(rows), strict=True):
            logits = self.head[0](some)
            picked = logits.sub_(logits.amax(1, keepdim=True)).gather(1, columns)
            found.append(picked.sub_(logits.exp2_().sum(1, keepdim=True).log2_()))
        return torch.cat(found).double() / BITS_PER_NAT


class PretrainedSoftmax(Softmax):
    """Skips the softmax for states whose upper bound on the log probability is below a floor."""

    def __init__(self, parts: Parts, vocabulary: Vocabulary) -> None:
        super().__init__(parts.head(vocabulary), vocabulary)
        self.rows = parts.output_layer()
        # Subwords are numbered roughly by frequency.
        self.common = parts.dense(*self.rows(slice(_COMMON)))

    def __call__(self, states: Tensor, subwords: Tensor, floor: Tensor | None) -> Tensor:
        """Natural logs, one for each state. Those certainly below `floor` are minus infinity."""
        found = states.new_full([len(states)], -torch.inf, dtype=torch.float64)
        rows = torch.arange(len(states), device=states.device)
        if floor is not None and floor.max() > -torch.inf:
            rows = rows[self._at_most(states, subwords) + _ROUNDING >= floor]
        if len(rows):
            found[rows] = -self.summary(states[rows], subwords[rows]).surprisal / BITS_PER_NAT
        return found

    def _at_most(self, states: Tensor, subwords: Tensor) -> Tensor:
        """The common subwords' mass is less than the whole vocabulary's."""
        weight, bias = self.rows(subwords)
        logits = (states * weight).sum(1) + bias
        return (logits - self.common(states).logsumexp(1)).clamp_(max=0)
