"""Oh and Schuler's (2022) measures of where a subword attends, and how that moves."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from perword.models.attention import Tile, additive, visible
from perword.models.block import Norm
from perword.models.prefix_tree import PrefixTree
from perword.models.request import AttentionQuery, Measure, Weighting
from perword.models.transfers import upload_indices

_CPU_QUERY_BATCH_SIZE = 128
_TINY = 1e-37


@dataclass(frozen=True)
class LayerTrace:
    """What one layer's attention computed, for each node of a tree."""

    values: Tensor
    """(nodes, heads, head width)"""
    inputs: Tensor
    """(nodes, width): the residual stream before the layer."""
    totals: Tensor
    """(nodes, width): the sum that `norm` reads."""
    norm: Norm
    """The first normalisation that the attention's output meets."""
    projection: Tensor
    """(heads, head width + 1, width): each head's output matrix, then its share of the bias."""


def normalised_entropy(weights: Tensor, others: Tensor) -> Tensor:
    """Entropy of the weights on the `others` keys, as a share of the most it could be.

    Takes (heads, queries, keys) and (queries, keys). With fewer than two such keys it is 0.
    """
    shares = weights * others
    shares /= shares.sum(-1, keepdim=True).clamp_(min=_TINY)
    entropy = -shares.clamp(min=_TINY).log2_().mul_(shares).sum(-1)
    count = others.sum(-1)
    return torch.where(count > 1, entropy / count.log2(), 0.0)


def manhattan(weights: Tensor, previous: Tensor) -> Tensor:
    return (weights - previous).abs_().sum(-1)


def earth_mover(weights: Tensor, previous: Tensor, path: Tensor, depths: Tensor) -> Tensor:
    """The cost of moving one row of weights onto the other, with the whole path 1 long.

    `path` marks each query's ancestors among the keys, which may leave out the earliest.
    """
    moved = (weights - previous).cumsum_(-1).abs_().mul_(path).sum(-1)
    return moved / depths.clamp(min=1)


class Contributions:
    """How much each head's weight on each key adds to the layer's output (Kobayashi et al.).

    The size of a contribution factors into a part per key and a part per query, so nothing of
    size queries × keys × width is formed.
    """

    def __init__(self, trace: LayerTrace, weighting: Weighting) -> None:
        self.weighting = weighting
        if weighting == "raw":
            return
        heads, norm, residual = len(trace.projection), trace.norm, weighting == "residual"
        values = trace.values.repeat_interleave(heads // trace.values.shape[1], dim=1)
        self.values = torch.nn.functional.pad(values, (0, 1), value=1.0).transpose(0, 1)
        self.trace = trace
        self.projection = norm.linear_part(trace.projection) if residual else trace.projection
        gram = self.projection @ self.projection.mT
        self.squares = ((self.values @ gram) * self.values).sum(-1).clamp_(min=0)
        if residual:
            self.shift = norm.shift / heads
            self.crosses = (self.values @ (self.projection @ self.shift)[..., None])[..., 0]
            self.spread = norm.spread(trace.totals)

    def weigh(self, weights: Tensor, keys: Tensor, rows: Tensor, own: Tensor) -> Tensor:
        """Reweight attention weights of shape (heads, rows, keys).

        Args:
            keys: Indices into the trace's values, shape (rows, keys) or (1, keys).
            rows: Indices into its inputs, shape (rows,).
            own: Each row's own index along the keys, shape (rows,).
        """
        if self.weighting == "raw":
            return weights
        if self.weighting == "norm":
            return weights * self.squares[:, keys].sqrt()
        inverse = 1 / self.spread[rows, None]
        sizes = self.squares[:, keys] * inverse.square()
        sizes.addcmul_(self.crosses[:, keys], 2 * inverse).add_(self.shift @ self.shift)
        sizes = sizes.clamp_(min=0).sqrt_().mul_(weights)
        # A node's weight on itself also carries its share of the residual stream.
        diagonal = (slice(None), torch.arange(len(rows), device=rows.device), own)
        stream = self.trace.norm.linear_part(self.trace.inputs[rows]) / len(weights)
        own_values = self.values[:, keys.expand(len(rows), -1)[diagonal[1:]]]
        whole = (own_values @ self.projection).mul_(inverse).add_(self.shift)
        whole = whole.mul_(weights[diagonal][..., None]).add_(stream * inverse)
        sizes[diagonal] = torch.linalg.vector_norm(whole, dim=-1)
        return sizes


def measure(
    queries: Tensor,
    keys: Tensor,
    trace: LayerTrace,
    tree: PrefixTree,
    tiles: list[Tile],
    asked: Collection[AttentionQuery],
) -> dict[AttentionQuery, Tensor]:
    """Each query's value at every node of the tiles, (nodes,). `queries` are scaled."""
    device = queries.device
    keys = keys.repeat_interleave(queries.shape[1] // keys.shape[1], dim=1)
    weightings = {query.weighting for query in asked}
    sizes = {weighting: Contributions(trace, weighting) for weighting in weightings}
    results = {query: torch.zeros(len(tree), device=device) for query in asked}
    batch_size = _CPU_QUERY_BATCH_SIZE if queries.is_cpu else len(tree)
    batches = [
        (tile, slice(start, min(start + batch_size, tile.rows.stop)))
        for tile in tiles
        for start in range(tile.rows.start, tile.rows.stop, batch_size)
    ]
    # Distances compare each node with its parent, which may lie before the tile.
    with_parents = (np.union1d(np.r_[own], tree.parents[own]) for _, own in batches)
    for (tile, own), rows in zip(batches, upload_indices(device, *with_parents), strict=True):
        column = torch.searchsorted(tile.nodes, rows)
        parents = torch.searchsorted(rows, tile.tree.parents[own])
        seen = visible(tile.tree, rows, tile.nodes, tile.span)
        scores = queries[rows].transpose(0, 1) @ tile.take(keys, 0).permute(1, 2, 0)
        raw = scores.add_(additive(seen)).softmax(-1)
        others = seen.float().scatter_(1, column[:, None], 0.0)
        path = visible(tile.tree, rows[-len(parents) :], tile.nodes, None)
        for weighting in weightings:
            weights = sizes[weighting].weigh(raw, tile.nodes[None], rows, column)
            wanted = [query for query in asked if query.weighting == weighting]
            measures = {query.measure for query in wanted}
            by_head = _measures(measures, weights, others, parents, path, tile.tree.depths[own])
            for query in wanted:
                results[query][own] = sum_heads(by_head[query.measure], query)
    return results


def sum_heads(by_head: Tensor, query: AttentionQuery) -> Tensor:
    """Sum (heads, rows) over the query's heads, without copying their indices to the device."""
    return torch.stack([by_head[head] for head in query.heads]).sum(0)


def _measures(
    names: set[Measure],
    weights: Tensor,
    others: Tensor,
    parents: Tensor,
    path: Tensor,
    depths: Tensor,
) -> dict[Measure, Tensor]:
    """By head, for the last `len(parents)` rows of weights: (heads, rows)."""
    own = slice(-len(parents), None)
    found: dict[Measure, Tensor] = {}
    if names & {"entropy", "entropy_change"}:
        entropy = normalised_entropy(weights, others)
        found["entropy"] = entropy[:, own]
        found["entropy_change"] = (entropy[:, own] - entropy[:, parents]).abs()
    if names & {"manhattan", "earth_mover"}:
        weights = weights / weights.sum(-1, keepdim=True).clamp_(min=_TINY)
        now, before = weights[:, own], weights[:, parents]
        found["manhattan"] = manhattan(now, before)
        found["earth_mover"] = earth_mover(now, before, path, depths)
    return found
