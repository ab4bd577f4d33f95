"""PyTorch's float32 attention kernel for CUDA reads a mask only at a 16-byte-aligned address."""

import numpy as np
import torch

from perword.models.attention import split_into_tiles
from perword.models.prefix_tree import PrefixTree, Window


def test_masks_for_cuda_are_16_byte_aligned(monkeypatch):
    cpu = torch.device("cpu")
    monkeypatch.setattr(PrefixTree, "to", lambda tree, device, to=PrefixTree.to: to(tree, cpu))
    sequences = map(np.array, [[0, 1] * 601, [0, 2] * 700, [0, 3, 3]])
    tree = PrefixTree([Window(ids, 0, ids, 0) for ids in sequences])
    tiles = split_into_tiles(tree, None, torch.device("cuda:0"))
    assert len(tiles) > 4
    assert all(tile.mask.data_ptr() % 16 == 0 and tile.mask.is_contiguous() for tile in tiles)
