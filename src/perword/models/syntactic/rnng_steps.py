"""The RNNG one action at a time. An entry holds its vector, then the stack LSTM's state."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor, nn

from perword.models.linear import Linear
from perword.models.request import AttentionQuery
from perword.models.syntactic.memory import Choice, Pool, Stepper, Visible
from perword.models.syntactic.rnng import RNNG
from perword.models.syntactic.softmax import TiedSoftmax


class _Cell(nn.Module):
    """An LSTM cell that multiplies as fast as the device can, and cannot be trained."""

    def __init__(self, cell: nn.LSTMCell) -> None:
        super().__init__()
        self.inputs = Linear(cell.weight_ih, cell.bias_ih + cell.bias_hh)
        self.recurrent = Linear(cell.weight_hh)

    def forward(self, inputs: Tensor, state: Sequence[Tensor] | None) -> tuple[Tensor, Tensor]:
        gates = self.inputs(inputs)
        if state is not None:
            gates = self.recurrent.plus(state[0].contiguous(), gates)
        admit, forget, new, show = gates.chunk(4, dim=1)
        memory = admit.sigmoid().mul_(new.tanh())
        if state is not None:
            memory.addcmul_(forget.sigmoid(), state[1])
        return show.sigmoid().mul_(memory.tanh()), memory


class RNNGStepper(Stepper):
    softmax: TiedSoftmax

    def __init__(self, network: RNNG) -> None:
        for name, cell in list(network.named_modules()):
            if isinstance(cell, nn.LSTMCell):
                network.set_submodule(name, _Cell(cell))
        self.network, self.config, self.device = network, network.config, network.word_bias.device
        words = network.embedding.weight[: self.config.subwords]
        self.softmax = TiedSoftmax(words, network.word_bias)

    def new_pool(self) -> Pool:
        return Pool(1 + 2 * self.config.layers, self.config.width, self.device)

    def compose(self, pool: Pool, closers: Tensor, phrases: Visible) -> None:
        starts = phrases.own + 1 - phrases.sizes
        pool.newest(len(closers))[0] = self.network.compose(
            pool.values[0], phrases.entries, starts, phrases.sizes - 1
        )

    def read(
        self, pool: Pool, actions: Tensor, stacks: Visible, asked: Collection[AttentionQuery]
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        closing = actions >= self.config.first_closer
        tops = stacks.own - closing.long()
        pushed = stacks.entries[tops]
        embedded = self.network.embed(actions.masked_fill(closing, 0))
        vectors = torch.where(closing[:, None], pool.values[0, pushed], embedded)
        below = pool.values[1:, stacks.entries[tops - 1]]
        below.masked_fill_((stacks.sizes == 1)[:, None], 0)  # Under the start token.
        state = self.network.push(vectors, below.transpose(0, 1))
        pool.values[0, pushed], pool.values[1:, pushed] = vectors, state.transpose(0, 1)
        return self.network.predicting(state), {}

    def predict(self, states: Tensor, choice: Choice) -> Tensor:
        """In a search, the legal moves share all of the probability (Noji & Oseki 2021)."""
        logits = self.network.moves(states)
        if choice.legal is not None:
            logits.masked_fill_(~choice.legal, -torch.inf)
        moves = logits.log_softmax(-1).double()
        moves[:, -1:] += self.softmax(states, choice.subwords[:, None])
        return moves
