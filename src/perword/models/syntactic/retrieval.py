"""Attention entropy over a stack: how much its entries compete when a subword is read."""

import dataclasses
from collections.abc import Collection

import torch
from torch import Tensor

from perword.models.attention_measures import (
    Contributions,
    LayerTrace,
    normalised_entropy,
    sum_heads,
)
from perword.models.request import AttentionQuery
from perword.models.syntactic.memory import Visible


def attention_entropies(
    trace: LayerTrace, weights: Tensor, visible: Visible, asked: Collection[AttentionQuery]
) -> dict[AttentionQuery, Tensor]:
    """A value for each new position.

    The trace has `values` for the whole pool, and the rest for the new positions. `weights` is
    (heads, visible entries).
    """
    sizes, own_slots = visible.sizes, visible.sizes - 1
    rows = torch.arange(len(sizes), device=sizes.device)
    slots = torch.arange(int(sizes.max()), device=sizes.device)
    # Stacks are padded with their top entry, to which the padding gives no weight.
    cells = visible.own[:, None] - (own_slots[:, None] - slots).clamp_(min=0)
    raw = weights[:, cells] * (slots < sizes[:, None])
    others = (slots < own_slots[:, None]).float()
    entries, keys = visible.entries[cells].unique(return_inverse=True)
    trace = dataclasses.replace(trace, values=trace.values.index_select(0, entries))
    found: dict[AttentionQuery, Tensor] = {}
    for weighting in {query.weighting for query in asked}:
        weighted = Contributions(trace, weighting).weigh(raw, keys, rows, own_slots)
        by_head = normalised_entropy(weighted, others)
        found |= {q: sum_heads(by_head, q) for q in asked if q.weighting == weighting}
    return found
