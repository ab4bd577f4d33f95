"""A fine-tuned decoder one action at a time."""

from collections.abc import Collection, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models.body import Body
from perword.models.distribution import BITS_PER_NAT, Vocabulary, block_size
from perword.models.layers import Parts
from perword.models.request import AttentionQuery
from perword.models.syntactic.config import Config
from perword.models.syntactic.fine_tuned import BRACKETS, MOVE_BIAS, MOVES, enter, for_each_head
from perword.models.syntactic.memory import AttentionStepper, Choice, Pool, Visible
from perword.models.syntactic.retrieval import attention_entropies
from perword.models.syntactic.softmax import PretrainedSoftmax
from perword.models.syntactic.sparse import Pattern
from perword.models.syntactic.spelling import PretrainedSpelling


class FineTunedStepper(AttentionStepper):
    softmax: PretrainedSoftmax

    def __init__(
        self,
        config: Config,
        weights: Mapping[str, Tensor],
        spelling: PretrainedSpelling,
        device: torch.device,
    ) -> None:
        assert config.base
        self.config, self.device = config, device
        added = (BRACKETS, MOVES, MOVE_BIAS) if config.labels else ()
        self.added = {name: weights[name].to(device, torch.float32, copy=True) for name in added}
        parts = Parts(weights, config.base.shape, device, torch.float32)
        self.body = Body([parts] * config.layers)
        starts = ~spelling.continuations(config.subwords)
        vocabulary = Vocabulary(len(starts), block_size(device), device, starts)
        self.softmax = PretrainedSoftmax(parts, vocabulary)

    def read(
        self,
        pool: Pool,
        actions: Tensor,
        stacks: Visible,
        asked: Collection[AttentionQuery],
        predicts: bool = True,
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        body, heads = self.body, self.config.heads
        pattern = Pattern(stacks, heads)
        stream, turns = enter(body, self.added, actions, stacks.depths[stacks.own])
        found: dict[AttentionQuery, Tensor] = {}
        for number, block in enumerate(body.blocks):
            normed, queries, *new = block.project(stream, turns)
            for plane, vectors in enumerate(new, 2 * number):
                pool.newest(len(stream))[plane] = for_each_head(vectors, heads).flatten(1)
            if not predicts and block is body.blocks[-1]:
                break
            memory = pool.values[2 * number : 2 * number + 2]
            scores = stream.new_zeros(len(pattern.keys))
            queries = queries.transpose(0, 1) * body.shape.attention_scale
            weights, mixed = pattern.attend(queries, memory, scores)
            totals, outputs = block.finish(stream, normed, mixed)
            if here := [query for query in asked if query.layer == number]:
                trace = body.trace(number, memory[1].unflatten(1, (heads, -1)), stream, totals)
                found |= attention_entropies(trace, weights, stacks, here)
            stream = outputs
        return body.leave(stream) if predicts else stream, found

    def predict(self, states: Tensor, choice: Choice) -> Tensor:
        moves = self._moves(states)
        floor = None if choice.floor is None else choice.floor - moves[:, -1]
        moves[:, -1] += self.softmax(states, choice.subwords, floor)
        return moves

    def ending(self, states: Tensor) -> Tensor:
        """A token ends if a bracket comes next, or a subword that begins another."""
        moves = self._moves(states)
        moves[:, -1] += self.softmax.summary(states).boundary / BITS_PER_NAT
        return moves.logsumexp(1)

    def _moves(self, states: Tensor) -> Tensor:
        if not self.config.labels:
            shifts = states.new_zeros(len(states), 1, dtype=torch.float64)
            return F.pad(shifts, (1, 0), value=-torch.inf)
        logits = F.linear(states, self.added[MOVES], self.added[MOVE_BIAS])
        return logits.log_softmax(-1).double()
