"""Batches of subword sequences in which a shared opening is computed once."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from perword.models.request import Integers, ranges
from perword.models.transfers import upload_indices

# A batch may grow to this many times the prefix that it has to recompute.
_PREFIX_REUSE = 8


@dataclass(frozen=True, slots=True)
class Window:
    """Subwords that a network reads at once. Values are wanted from position `first` on."""

    ids: Integers
    first: int
    targets: Integers
    """The subword that follows each wanted position."""
    offset: int
    """Where the first wanted position's values go in the results."""


def windows(
    ids: Integers,
    first: int,
    offset: int,
    size: int,
    restart: bool = False,
    overlap: int | None = None,
) -> Iterator[Window]:
    """Cover a sequence with windows that advance by half, or by all but `overlap`.

    Each position is taken from the first window that contains it. The last position has no
    successor, so its target is arbitrary. With `restart`, every window opens with the sequence's
    own first token in place of the window's.
    """
    targets = np.concatenate([ids[1:], ids[:1]])
    start, done = 0, first
    while done < len(ids):
        stop = min(start + size, len(ids))
        if stop > done:
            seen = np.append(ids[0], ids[start + 1 : stop]) if restart else ids[start:stop]
            yield Window(seen, done - start, targets[done:stop], offset + done - first)
            done = stop
        start += size // 2 if overlap is None else size - overlap


def _shared(one: Integers, other: Integers) -> int:
    length = min(len(one), len(other))
    index = (one[:length] != other[:length]).tobytes().find(1)
    return length if index < 0 else index


def batches(unsorted: Sequence[Window], budget: int) -> list[list[Window]]:
    """Group windows that open alike, with about `budget` distinct positions to a group.

    The groups are as nearly equal and even in number as can be, and the largest come first, so
    that two cores which share them finish together.
    """
    ordered = sorted(unsorted, key=lambda window: window.ids.tobytes())
    shares = [0, *(_shared(one.ids, other.ids) for one, other in pairwise(ordered))]
    total = sum(len(window.ids) for window in ordered) - sum(shares)
    fair = total / (2 * math.ceil(total / (2 * budget))) if total > budget else budget
    groups: list[list[Window]] = []
    sizes: list[int] = []
    for window, shared in zip(ordered, shares, strict=True):
        new = len(window.ids) - shared
        if not groups or (new and sizes[-1] + new / 2 > max(fair, _PREFIX_REUSE * shared)):
            groups.append([])
            sizes.append(shared)
        groups[-1].append(window)
        sizes[-1] += new
    return [groups[i] for i in np.argsort(sizes, kind="stable")[::-1]]


@dataclass(frozen=True)
class TreeTensors:
    """The arrays of a `PrefixTree`, on one device."""

    ids: Tensor
    depths: Tensor
    parents: Tensor
    ends: Tensor
    paths: Tensor
    path_offsets: Tensor
    wanted: Tensor
    rows: Tensor
    targets: Tensor
    places: Tensor


class PrefixTree:
    """A batch as a tree whose nodes are positions, listed depth first.

    Node `j` is on the path to node `i` exactly when `j <= i < ends[j]`.
    """

    def __init__(self, batch: Sequence[Window]) -> None:
        self.windows = batch
        lengths = np.array([len(window.ids) for window in batch])
        self.window_offsets = np.cumsum(lengths) - lengths
        ids = np.concatenate([window.ids for window in batch])
        depths = np.arange(len(ids)) - np.repeat(self.window_offsets, lengths)
        shares = [0, *(_shared(one.ids, other.ids) for one, other in pairwise(batch))]
        is_new = depths >= np.repeat(shares, lengths)
        new = np.flatnonzero(is_new)
        node_counts = np.cumsum(is_new)

        # A shared position has the node of the latest new position at the same depth.
        by_depth = np.argsort(depths, kind="stable")
        latest_new = np.maximum.accumulate(np.arange(len(ids)) * is_new[by_depth])
        self.paths = np.empty_like(ids)
        """The nodes of each window, end to end. Window `i` starts at `window_offsets[i]`."""
        self.paths[by_depth] = node_counts[by_depth[latest_new]] - 1
        self.ids, self.depths = ids[new], depths[new]
        self.path_offsets = new - self.depths
        """For each node, where its ancestors start in `paths`."""
        self.parents = self.paths[new - (self.depths > 0)]  # A root is its own parent.
        self.ends = np.zeros_like(new)
        window_ends = node_counts[self.window_offsets + lengths - 1]
        np.maximum.at(self.ends, self.paths, np.repeat(window_ends, lengths))

        firsts = np.array([window.first for window in batch])
        asked = self.paths[ranges(self.window_offsets + firsts, lengths - firsts)]
        self.wanted, self.rows = np.unique(asked, return_inverse=True)
        """The nodes whose values are wanted, and which of them answers each wanted position."""
        self.targets = np.concatenate([window.targets for window in batch])
        self.places = ranges(np.array([window.offset for window in batch]), lengths - firsts)
        self._tensors: dict[torch.device, TreeTensors] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def to(self, device: torch.device) -> TreeTensors:
        """Return the tree's arrays on `device`. They are copied once, in one transfer."""
        if device not in self._tensors:
            arrays = (getattr(self, field.name) for field in dataclasses.fields(TreeTensors))
            self._tensors[device] = TreeTensors(*upload_indices(device, *arrays))
        return self._tensors[device]
