"""Probabilities and entropies of next-subword distributions.

The vocabulary is taken a block at a time, so a block of logits is reduced while it is still in
the processor's cache and whole distributions are never held. Logits here are to base 2.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from perword.models.tokenizer import Subwords
from perword.models.transfers import get_float64_device, upload_indices

BITS_PER_NAT = 1 / math.log(2)
IMPOSSIBLE = -1e30  # Stands for a logit of minus infinity, which would turn 0 * logit into NaN.
_NEAR_SHANNON = 0.1
_INSIDE, _START, _END = range(3)


def block_size(device: torch.device) -> int:
    return 1024 if device.type == "cpu" else 16_384


class Vocabulary:
    """The subwords in blocks, such that all of a block start a word or none does."""

    def __init__(
        self,
        size: int,
        block: int,
        device: torch.device,
        starts: NDArray[np.bool_] | None = None,
        end: int | None = None,
    ) -> None:
        self.marks_starts = starts is not None
        kinds = np.full(size, _INSIDE) if starts is None else np.where(starts, _START, _INSIDE)
        if end is not None and end < size:
            kinds[end] = _END
        self.blocks = [
            ids[start : start + block]
            for ids in (np.flatnonzero(kinds == kind) for kind in (_INSIDE, _START, _END))
            for start in range(0, len(ids), block)
        ]
        block_of, column_of = np.empty((2, size), dtype=np.int64)
        for number, ids in enumerate(self.blocks):
            block_of[ids], column_of[ids] = number, np.arange(len(ids))
        self.block_of, self.column_of, self.kinds, *self._block_ids = upload_indices(
            device, block_of, column_of, [kinds[ids[0]] for ids in self.blocks], *self.blocks
        )

    @classmethod
    def of(cls, subwords: Subwords, size: int, device: torch.device) -> "Vocabulary":
        """The vocabulary of a network with `size` outputs."""
        return cls(size, block_size(device), device, subwords.word_starts(size), subwords.end)

    def __len__(self) -> int:
        return len(self.block_of)

    @property
    def device(self) -> torch.device:
        return self.block_of.device

    def split(self, logits: Tensor) -> Iterable[Tensor]:
        """The blocks of a whole matrix of natural logits, (rows, vocabulary)."""
        for ids in self._block_ids:
            yield logits.index_select(1, ids).float().mul_(BITS_PER_NAT).clamp_(min=IMPOSSIBLE)


@dataclass(frozen=True)
class Summary:
    """In bits and float64. Each tensor has a value for each (row, target) asked about."""

    surprisal: Tensor
    boundary: Tensor
    """log2 of the probability of a subword that starts a word, or of the end of the text."""
    unmarked: Tensor
    """log2 of the probability of any subword without a word's marker."""
    entropy: dict[float, Tensor]


def summarise(
    blocks: Iterable[Tensor],
    vocabulary: Vocabulary,
    rows: Tensor,
    targets: Tensor,
    alphas: Collection[float],
) -> Summary:
    """Reduce blocks of logits, each (distributions, subwords), which are overwritten.

    Nothing is copied to or from the device, so the host never waits for it.
    """
    orders = sorted({_order(alpha) for alpha in alphas} - {math.inf})
    columns = vocabulary.column_of[targets]
    for block, logits in enumerate(blocks):
        if block == 0:  # Small tensors kept between large ones would fragment the heap.
            picked = logits.new_empty(len(vocabulary.blocks), len(targets))
            reduced = logits.new_empty(2 + len(orders), len(vocabulary.blocks), len(logits))
            scratch = logits.new_empty(len(logits) * max(map(len, vocabulary.blocks)))
        picked[block] = logits[rows, columns.clamp(max=logits.shape[1] - 1)]
        _reduce(logits, orders, reduced[:, block], scratch)
    picked = picked.gather(0, vocabulary.block_of[targets][None])[0]

    device = get_float64_device(reduced.device)
    reduced, picked, rows, kinds = (t.to(device) for t in (reduced, picked, rows, vocabulary.kinds))
    # Each is (blocks, distributions). Blocks are combined in float64.
    peak, mass, *moments = reduced.double()
    log_mass = peak + mass.log2()
    total = _log2_sum(log_mass)
    peak, log_mass = peak - total, log_mass - total
    entropy = {math.inf: -peak.amax(0)}
    for alpha, moment in zip(orders, moments, strict=True):
        if alpha == 1:
            entropy[alpha] = -(peak.exp2() * (moment + peak * mass)).sum(0)
        else:
            powers = moment + mass if abs(alpha - 1) < _NEAR_SHANNON else moment
            entropy[alpha] = _log2_sum(alpha * peak + powers.log2()) / (1 - alpha)
    return Summary(
        surprisal=total[rows] - picked.masked_fill(picked <= IMPOSSIBLE, -math.inf),
        boundary=_log2_sum(log_mass.masked_fill(kinds[:, None] == _INSIDE, -math.inf))[rows],
        unmarked=_log2_sum(log_mass.masked_fill(kinds[:, None] == _START, -math.inf))[rows],
        entropy={alpha: entropy[_order(alpha)][rows] for alpha in alphas},
    )


def log2_softmax(logits: Tensor) -> Tensor:
    return (logits / BITS_PER_NAT).log_softmax(-1) * BITS_PER_NAT


def _order(alpha: float) -> float:
    """Alpha, or the limit that it cannot be told from in floating point."""
    if alpha > 1e8:
        return math.inf
    return 1 if abs(alpha - 1) < 1e-8 else alpha * (alpha > 1e-12)


def _reduce(logits: Tensor, orders: list[float], results: Tensor, scratch: Tensor) -> None:
    """Fill in a block's greatest logit, its mass relative to that, and a sum for each order."""
    scratch = scratch[: logits.numel()].view_as(logits)
    peak, mass, *rest = results
    sums = dict(zip(orders, rest, strict=True))
    if 0 in sums:
        sums.pop(0).copy_((logits > IMPOSSIBLE).sum(1))
    gaps = logits.sub_(torch.amax(logits, 1, out=peak)[:, None])
    for alpha, total in sums.items():
        if abs(alpha - 1) >= _NEAR_SHANNON:
            torch.sum(torch.mul(gaps, alpha, out=scratch).exp2_(), 1, out=total)
        elif alpha != 1:
            # The sum of p^alpha - p, whose terms would cancel if they were summed apart.
            excess = torch.clamp(gaps, min=-200, out=scratch).mul_((alpha - 1) / BITS_PER_NAT)
            torch.sum(excess.expm1_().mul_(gaps.exp2()), 1, out=total)
    weights = torch.exp2(gaps, out=scratch)
    torch.sum(weights, 1, out=mass)
    if 1 in sums:
        torch.sum(weights.mul_(gaps), 1, out=sums[1])


def _log2_sum(log2_terms: Tensor) -> Tensor:
    return torch.logsumexp(log2_terms / BITS_PER_NAT, dim=0) * BITS_PER_NAT
