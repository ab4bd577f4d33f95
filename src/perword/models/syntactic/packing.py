"""Real positions end to end for the dense layers, and sentences side by side for attention.

Padding then costs attention alone. Counts of rows are rounded up, because a processor compiles and
keeps a kernel for each new shape.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_ROWS = 64


def rounded_up(count: int, multiple: int = _ROWS) -> int:
    return -(-count // multiple) * multiple


def some_rows(chosen: Tensor) -> tuple[Tensor, int]:
    """The numbers of the chosen rows, rounded up with the first row, and how many are chosen."""
    rows = chosen.nonzero()[:, 0]
    return F.pad(rows, (0, rounded_up(len(rows)) - len(rows))), len(rows)


class _Rearranged(torch.autograd.Function):
    """Rows in another order, whose gradient is found by the opposite order, not by adding up."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, there: Tensor, back: Tensor) -> Tensor:
        ctx.back = back
        return values.index_select(0, there)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, ctx.back), None, None


class Packing:
    """`real` is (sentences, positions), and its last position is padding.

    Spare rows and padding stand for each other. Neither reaches a loss, so neither has a gradient.
    """

    def __init__(self, real: Tensor, heads: int) -> None:
        self.shape, self.heads, real = real.shape, heads, real.flatten()
        slots = real.nonzero()[:, 0]
        spare = rounded_up(len(slots) + 1) - len(slots)
        self.slots = torch.cat([slots, slots.new_full([spare], len(real) - 1)])
        rows = torch.where(real, real.cumsum(0) - 1, len(slots))
        self._orders = {}
        for parts in (heads, 3 * heads):
            part = torch.arange(parts, device=real.device)
            spread = (rows * parts + part[:, None]).flatten()
            self._orders[parts] = spread, (part * len(real) + self.slots[:, None]).flatten()

    def by_sentence(self, qkv: Tensor) -> Tensor:
        """From (rows, 3 × width) to (3, heads, sentences, positions, head width)."""
        parts = 3 * self.heads
        spread = _Rearranged.apply(qkv.view(len(qkv) * parts, -1), *self._orders[parts])
        return spread.view(3, self.heads, *self.shape, -1)

    def by_row(self, mixed: Tensor) -> Tensor:
        """From (heads, sentences, positions, head width) to (rows, width)."""
        packed = _Rearranged.apply(mixed.flatten(0, -2), *reversed(self._orders[self.heads]))
        return packed.view(len(self.slots), -1)
