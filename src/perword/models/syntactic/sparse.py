"""Attention over stacks.

Earlier states never change, so hypotheses share one pool of keys and values. Attention reads
them where they lie, as a sparse product.
"""

import warnings

import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models.syntactic.memory import Visible

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")


class Pattern:
    """Which key each query of each head sees. Scores are a vector: by head, query, then key."""

    def __init__(self, visible: Visible, heads: int) -> None:
        head = torch.arange(heads, device=visible.sizes.device)[:, None]
        self.sizes = visible.sizes.repeat(heads)
        self.queries = (head * len(visible.sizes) + visible.queries).flatten()
        self.bounds = F.pad(self.sizes.cumsum(0), (1, 0))
        self.keys = (visible.entries * heads + head).flatten()

    def attend(self, queries: Tensor, memory: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        """The weights, (heads, visible entries), and the mixed values, (queries, width).

        `queries` is (heads, queries, head width), and `memory` a pool's keys and values. Their
        products are added to `scores`.
        """
        heads, count, width = queries.shape
        keys, values = memory.view(2, -1, width)
        sparse = torch.sparse_csr_tensor(
            self.bounds, self.keys, scores, (heads * count, len(keys)), check_invariants=False
        )
        scores = torch.sparse.sampled_addmm(sparse, queries.reshape(-1, width), keys.T).values()
        weights = scores.sub_(self._over_keys(scores, "max")).exp_()
        weights.div_(self._over_keys(weights, "sum"))
        mixed = F.embedding_bag(
            self.keys, values, self.bounds[:-1], mode="sum", per_sample_weights=weights
        )
        return weights.view(heads, -1), mixed.view(heads, count, -1).transpose(0, 1).flatten(1)

    def _over_keys(self, values: Tensor, reduction: str) -> Tensor:
        reduced = torch.segment_reduce(values, reduction, lengths=self.sizes, unsafe=True)
        return reduced.index_select(0, self.queries)
