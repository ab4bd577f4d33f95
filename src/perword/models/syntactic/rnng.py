"""The recurrent neural network grammar (Dyer et al. 2016), with the stack as its only memory."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from perword.models.request import Integers
from perword.models.syntactic.config import Config
from perword.models.syntactic.dropout import drop
from perword.models.transfers import upload_indices


class RNNG(nn.Module):
    """Its moves are to open each label, to close, and to shift; a second softmax gives the word."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.embedding = nn.Embedding(config.first_closer, width)
        self.cells = nn.ModuleList(nn.LSTMCell(width, width) for _ in range(config.layers))
        self.rightward, self.leftward = nn.LSTMCell(width, width), nn.LSTMCell(width, width)
        self.composition = nn.Linear(2 * width, width)
        self.summary = nn.Linear(width, width)
        self.moves = nn.Linear(width, len(config.labels) + 2)
        self.word_bias = nn.Parameter(torch.zeros(config.subwords))
        nn.init.normal_(self.embedding.weight, std=width**-0.5)

    def embed(self, actions: Tensor, noise: torch.Generator | None = None) -> Tensor:
        return drop(self.embedding(actions) * self.config.width**0.5, noise)

    def compose(self, vectors: Tensor, parts: Tensor, starts: Tensor, sizes: Tensor) -> Tensor:
        """A vector per phrase.

        `parts[start : start + size]` are the rows of `vectors` for a phrase's label and children.
        """
        sizes, order = sizes.sort(descending=True, stable=True)
        # Step by step, the phrases that still have a part to read.
        unfinished = torch.arange(int(sizes[0]), device=sizes.device)[:, None] < sizes
        counts, (steps, phrases) = unfinished.sum(1).tolist(), unfinished.nonzero().unbind(1)
        ends = []
        for cell in (self.rightward, self.leftward):
            # Both directions read the label first.
            offsets = steps if cell is self.rightward else -steps % sizes[phrases]
            state, finished = None, []
            for inputs in _rows(vectors, parts[starts[order][phrases] + offsets]).split(counts):
                if state is not None:
                    finished.append(state[0][len(inputs) :])
                    state = (state[0][: len(inputs)], state[1][: len(inputs)])
                state = cell(inputs, state)
            assert state is not None
            ends.append(torch.cat([state[0], *reversed(finished)]))
        return _rows(F.relu(self.composition(torch.cat(ends, dim=1))), order.argsort())

    def push(self, vectors: Tensor, below: Tensor, noise: torch.Generator | None = None) -> Tensor:
        """The stack LSTM's state, (entries, layers × 2, width), with each vector on top."""
        old, new = below.unbind(1), []
        for layer, cell in enumerate(self.cells):
            new += cell(vectors, old[2 * layer : 2 * layer + 2])
            vectors = drop(new[-2], noise)
        return torch.stack(new, dim=1)

    def predicting(self, stacks: Tensor, noise: torch.Generator | None = None) -> Tensor:
        """What both softmaxes read."""
        return F.relu(self.summary(drop(stacks[:, -2], noise)))

    def word_logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.embedding.weight[: self.config.subwords], self.word_bias)

    def forward(
        self, sequences: Sequence[Integers], noise: torch.Generator | None = None
    ) -> Tensor:
        """Minus the natural log probability of each action, in order."""
        config, entries = self.config, _Entries(sequences, self.config)
        # Phrases of one height do not depend on each other, and nor do entries of one level.
        by_height, place = _sorted(entries.heights)
        by_level, rank = _sorted(entries.levels)
        belows = [np.zeros(len(sequences), dtype=np.int64)]
        belows += [np.searchsorted(a, entries.below[b]) for a, b in itertools.pairwise(by_level)]
        phrases = np.concatenate(by_height)[len(by_height[0]) :]
        leaves, parts, starts, sizes, pushed, below, ranks, targets = upload_indices(
            self.word_bias.device,
            *(entries.inputs[by_height[0]], place[entries.parts]),
            *(entries.starts[phrases], entries.sizes[phrases]),
            *(place[np.concatenate(by_level)], np.concatenate(belows)),
            *(rank, np.concatenate(sequences)),
        )

        vectors, counts = self.embed(leaves, noise), list(map(len, by_height[1:]))
        for bounds in zip(starts.split(counts), sizes.split(counts), strict=True):
            vectors = torch.cat([vectors, drop(self.compose(vectors, parts, *bounds), noise)])
        stacks = [vectors.new_zeros(1, 2 * config.layers, config.width)]
        counts = list(map(len, by_level))
        levels = zip(_rows(vectors, pushed).split(counts), below.split(counts), strict=True)
        for inputs, rows in levels:
            stacks.append(self.push(inputs, _rows(stacks[-1], rows), noise))
        states = _rows(self.predicting(torch.cat(stacks[1:]), noise), ranks)

        shifts, close = targets < config.subwords, len(config.labels)
        moves = torch.where(shifts, close + 1, (targets - config.subwords).clamp(max=close))
        words = F.cross_entropy(
            self.word_logits(states[shifts]), targets[shifts], reduction="none"
        ).float()
        losses = F.cross_entropy(self.moves(states), moves, reduction="none").float()
        return losses.index_add(0, shifts.nonzero()[:, 0], words)


class _Entries:
    """All that is ever pushed on the sentences' stacks. Entry i is on top before action i."""

    def __init__(self, sequences: Sequence[Integers], config: Config) -> None:
        rows: list[tuple[int, ...]] = []
        parts: list[int] = []
        for sequence in sequences:
            stack: list[int] = []
            phrases: list[int] = []
            for action in [config.start, *sequence[:-1].tolist()]:
                children, height = [], 0
                if action >= config.first_closer:
                    start = phrases.pop()
                    children, stack = stack[start:], stack[:start]
                    height = 1 + max(rows[child][1] for child in children)
                elif action >= config.subwords:
                    phrases.append(len(stack))
                below = stack[-1] if stack else 0
                rows.append((action, height, len(stack), below, len(parts), len(children)))
                stack.append(len(rows) - 1)
                parts += children
        self.inputs, self.heights, self.levels, self.below, self.starts, self.sizes = np.array(
            rows
        ).T
        self.parts = np.array(parts, dtype=np.int64)


def _sorted(keys: Integers) -> tuple[list[Integers], Integers]:
    """The entries with each key, and where each entry lies once those are joined."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.cumsum(np.bincount(keys))[:-1]), np.argsort(order)


def _rows(values: Tensor, rows: Tensor) -> Tensor:
    """Select rows. Unlike that of `index_select`, this gradient is deterministic on a GPU."""
    return F.embedding(rows, values.flatten(1)).unflatten(1, values.shape[1:])
