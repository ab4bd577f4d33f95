"""Transformer-XL (Dai et al. 2019) over whole sentences, as it is trained."""

import functools
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from perword.models.request import Integers
from perword.models.syntactic.config import Config
from perword.models.syntactic.dropout import drop
from perword.models.syntactic.layout import NEAREST, NO_TARGET, Layout, farthest
from perword.models.syntactic.packing import Packing, some_rows


def sinusoids(most: int, width: int) -> Tensor:
    """The encodings of the relative positions from `NEAREST` to `most`."""
    angles = torch.arange(NEAREST, most + 1)[:, None] * 1e4 ** (-torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


@functools.lru_cache(maxsize=1)
def _get_encodings(config: Config, device: torch.device, dtype: torch.dtype) -> Tensor:
    return sinusoids(farthest(config), config.width).to(device, dtype)


class _Batch:
    """What the attention of every layer needs of a layout."""

    def __init__(self, layout: Layout, like: Tensor) -> None:
        config, relative = layout.config, layout.relative()
        self.packing, depths = Packing(layout.real, config.heads), relative.shape[-1]
        self.mask = (
            like.new_zeros(()).where(layout.visible(), -torch.inf).repeat(config.heads, 1, 1)
        )
        # With `NEAREST`, the relative positions number a multiple of 8, as the depths do.
        self.encodings = _get_encodings(config, like.device, like.dtype)[: depths + 8]
        self.places = (relative - NEAREST).flatten(0, 1).expand(config.heads, -1, -1)
        self.depths = F.one_hot(layout.depths, depths).to(like).repeat(config.heads, 1, 1)


class Layer(nn.Module):
    """Post-norm. A score is `((q + u)·k + (q + v)·W r) / √d`, for the relative position r."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.heads = config.width, config.heads
        self.scale = (width // self.heads) ** -0.5
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.position = nn.Linear(width, width, bias=False)
        self.content_bias = nn.Parameter(torch.zeros(self.heads, 1, width // self.heads))
        self.position_bias = nn.Parameter(torch.zeros(self.heads, 1, width // self.heads))
        self.output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.up = nn.Linear(width, config.feedforward)
        self.down = nn.Linear(config.feedforward, width)
        self.mlp_norm = nn.LayerNorm(width)

    def position_keys(self, encodings: Tensor) -> Tensor:
        """(heads, head width, relative positions)"""
        return self.position(encodings).view(len(encodings), self.heads, -1).permute(1, 2, 0)

    def forward(self, states: Tensor, batch: _Batch, noise: torch.Generator | None) -> Tensor:
        width, by_sentence = states.shape[1], (*batch.mask.shape[:2], -1)
        # The projection adds u to the queries, and the positions' term corrects that to v.
        bias = F.pad(self.content_bias.flatten(), (0, 2 * width))
        projected = F.linear(states, self.qkv.weight, bias)
        queries, keys, values = batch.packing.by_sentence(projected).flatten(2, 3)
        position_keys = self.position_keys(batch.encodings)
        correction = (self.position_bias - self.content_bias) @ position_keys
        # A key's relative position follows from its depth, which is one-hot in `batch.depths`.
        by_depth = torch.baddbmm(correction, queries, position_keys).gather(2, batch.places)
        scores = torch.baddbmm(
            batch.mask, by_depth.view(by_sentence), batch.depths.mT, alpha=self.scale
        ).baddbmm_(queries.view(by_sentence), keys.view(by_sentence).mT, alpha=self.scale)
        mixed = batch.packing.by_row(scores.softmax(-1) @ values.view(by_sentence))
        states = self.attention_norm(drop(self.output(mixed), noise, plus=states))
        return self.mlp_norm(drop(self.down(F.gelu(self.up(states))), noise, plus=states))


class TransformerXL(nn.Module):
    """Whole sentences are read at once, so no memory is carried between segments."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.actions, config.width)
        self.output_bias = nn.Parameter(torch.zeros(config.actions))
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        nn.init.normal_(self.embedding.weight, std=config.width**-0.5)

    def forward(
        self, sequences: Sequence[Integers], noise: torch.Generator | None = None
    ) -> Tensor:
        """Minus the natural log probability of each action, in order."""
        layout = Layout(sequences, self.config, self.output_bias.device)
        batch = _Batch(layout, self.output_bias)
        inputs, targets = (ids.take(batch.packing.slots) for ids in (layout.inputs, layout.targets))
        # The host waits for this count, so it comes before the layers are queued.
        rows, count = some_rows(targets != NO_TARGET)
        states = drop(self.embedding(inputs), noise)
        for layer in self.layers:
            states = layer(states, batch, noise)
        logits = F.linear(states.index_select(0, rows), self.embedding.weight, self.output_bias)
        return F.cross_entropy(logits, targets[rows], reduction="none")[:count].float()
