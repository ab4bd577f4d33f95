"""Which rows are dependent, and so which tests are valid."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

ALPHA = 0.05  # Below this, a p-value is called reliable.
INFERENCES = ("auto", "robust", "model")
# With fewer clusters, flipping their signs cannot reach a two-sided p below ALPHA.
MIN_PERMUTED_CLUSTERS = 6
_MIN_MEAN_RUN_LENGTH = 8


@dataclass(frozen=True, eq=False)
class Clustering:
    """A partition of the rows. Rows of one cluster may be dependent in any way."""

    name: str
    codes: np.ndarray = field(repr=False)
    """Each row's cluster, from 0 and without gaps."""
    skewed: bool = False
    """Whether there are many clusters of which a few hold many of the rows, as with word types."""

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def _run_starts(self) -> np.ndarray | None:
        """Where each run of one cluster's rows starts, if runs are long enough to sum first."""
        changes = self.codes[1:] != self.codes[:-1]
        if _MIN_MEAN_RUN_LENGTH * np.count_nonzero(changes) >= len(changes):
            return None
        return np.append(0, np.flatnonzero(changes) + 1)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Sum a value for each row within the clusters."""
        if (starts := self._run_starts) is None:
            return np.bincount(self.codes, values)
        return np.bincount(self.codes[starts], np.add.reduceat(values, starts))

    def contains(self, levels: np.ndarray) -> bool:
        """Whether each level of the rows, numbered from 0, lies within one cluster."""
        return self.find_parents(levels, int(levels.max()) + 1) is not None

    def find_parents(self, levels: np.ndarray, level_count: int) -> np.ndarray | None:
        """Return the cluster of each level of the rows, or None if a level spans two."""
        if level_count < self.count:
            return None
        parents = np.empty(level_count, dtype=np.intp)
        for rows in (slice(1000), slice(None)):  # The first rows usually show a crossing.
            parents[levels[rows]] = self.codes[rows]
            if not np.array_equal(parents.take(levels[rows]), self.codes[rows]):
                return None
        return parents


@dataclass(frozen=True, eq=False)
class Inference:
    """Cluster-robust tests over `clusterings`, or the model's own tests if there are none.

    The first clustering sets the degrees of freedom.
    """

    clusterings: tuple[Clustering, ...] = ()
    reason: str = "The rows are taken to be independent, given the formula."

    @property
    def is_robust(self) -> bool:
        return bool(self.clusterings)

    @property
    def permuted(self) -> list[Clustering]:
        """The clusterings over which the held-out test flips signs."""
        first, *others = self.clusterings
        return [first, *(c for c in others if c.count >= MIN_PERMUTED_CLUSTERS)]

    @cached_property
    def partitions(self) -> list[Clustering]:
        """The first clustering, then each other one followed by its intersection with the first."""
        first, *others = self.clusterings
        return [first, *(part for other in others for part in (other, _intersect(first, other)))]

    @cached_property
    def _parents(self) -> list[list[Any]]:
        """For each intersection, its cells' clusters in the first and in the other clustering."""
        first, *rest = self.partitions
        return [
            [clustering.find_parents(cells.codes, cells.count) for clustering in (first, other)]
            for other, cells in zip(rest[::2], rest[1::2], strict=True)
        ]

    def sum_by_partition(self, values: np.ndarray) -> list[np.ndarray]:
        """Sum a value for each row within the clusters of each of `partitions`."""
        if len(self.clusterings) == 1:
            return [self.clusterings[0].sum(values)]
        totals: list[np.ndarray] = []
        for cells, (first, other) in zip(self.partitions[2::2], self._parents, strict=True):
            by_cell = cells.sum(values)
            totals += [] if totals else [np.bincount(first, by_cell)]
            totals += [np.bincount(other, by_cell), by_cell]
        return totals

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": "robust" if self.is_robust else "model",
            "clusters": {clustering.name: clustering.count for clustering in self.clusterings},
            "reason": self.reason,
        }


MODEL_BASED = Inference()


def _intersect(first: Clustering, second: Clustering) -> Clustering:
    pairs = first.codes * second.count + second.codes
    if first.count * second.count <= 4 * len(pairs):
        codes = (np.cumsum(np.bincount(pairs) > 0) - 1).take(pairs)
    else:
        codes = np.unique(pairs, return_inverse=True)[1]
    return Clustering(f"{first.name} × {second.name}", codes)
