"""What each position of a sentence reads, predicts and may attend to (Sartran et al. 2022)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from perword.models.request import Integers
from perword.models.syntactic.config import Config
from perword.models.syntactic.packing import rounded_up
from perword.models.transfers import upload_indices

NO_TARGET = -1
NEAREST = -1
_NEVER = 2**30


def farthest(config: Config) -> int:
    """Relative positions are clipped to `NEAREST` and this."""
    return 62 if config.composes else 511


class Layout:
    """A batch of action sequences, padded to one length. Each attribute is (sentences, positions).

    A Transformer Grammar reads each closer twice: to compose the phrase, and then to predict.
    Without composition this is a plain causal layout. Depth is as `Config.by_slot` says.
    """

    def __init__(self, sequences: Sequence[Integers], config: Config, device: torch.device) -> None:
        self.config = config
        action_counts = np.array([len(sequence) for sequence in sequences])
        flat, counts = upload_indices(device, np.concatenate(sequences), action_counts)
        # Each action is a target, and the one before it is the input.
        sentence = torch.repeat_interleave(counts, output_size=len(flat))
        firsts = counts.cumsum(0) - counts
        inputs = flat.roll(1).index_fill_(0, firsts, config.start)
        doubled = (inputs >= config.first_closer) & config.composes
        columns = (1 + doubled).cumsum(0) - 1
        columns = columns - columns[firsts][sentence]
        lengths = columns[firsts + counts - 1] + 1
        # Tensor cores are fastest on rows of a multiple of 16 bytes.
        length = rounded_up(int(lengths.max()) + 1, 4 if device.type == "cpu" else 8)
        self._positions = torch.arange(length, device=device)
        self.real = self._positions < lengths[:, None]

        self.inputs = torch.full(self.real.shape, config.start, device=device)
        self.targets = torch.full_like(self.inputs, NO_TARGET)
        self.inputs[sentence, columns - doubled.long()] = self.inputs[sentence, columns] = inputs
        self.targets[sentence, columns] = flat
        self._composing = self.real & (self.targets == NO_TARGET)
        self._popped, self.depths = self._follow_stacks()

    def _follow_stacks(self) -> tuple[Tensor, Tensor]:
        """Return the position that takes each one off the stack, and its depth."""
        config, positions, composing = self.config, self._positions, self._composing
        if not config.composes:
            return torch.full_like(self.inputs, _NEVER), positions * self.real
        opens = (self.inputs >= config.subwords) & (self.inputs < config.first_closer)
        predicting_closer = composing.roll(1, dims=1)
        levels = (opens.long() - composing.long()).cumsum(1)  # The phrases open after a position.
        pops = (positions > positions[:, None]) & (levels[:, None] < levels[..., None])
        is_popped, popped = pops.max(-1)
        popped = torch.where(predicting_closer, positions, popped.masked_fill(~is_popped, _NEVER))
        depths = levels + (~opens & (positions > 0))
        if config.by_slot:
            # A composed phrase takes its opener's slot, and the closer that predicts is above it.
            below = (positions < positions[:, None]) & (popped[:, None] > positions[:, None])
            depths = below.sum(-1)
        return popped, depths * self.real

    def visible(self) -> Tensor:
        """(sentences, queries, keys)"""
        popped, key = self._popped[:, None].int(), self._positions.int()
        query, composing = key[:, None], self._composing[..., None]
        on_stack = (key < query) & (popped > query)
        return (composing & (popped == query)) | (~composing & on_stack) | (key == query)

    def relative(self) -> Tensor:
        """(sentences, queries, depths): the relative position of a key at each depth."""
        depths = torch.arange(rounded_up(int(self.depths.max()) + 1, 8), device=self.depths.device)
        return (self.depths[..., None] - depths).clamp_(NEAREST, farthest(self.config))
