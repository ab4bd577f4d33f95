"""Cluster-robust variances and tests, from each cluster's contribution to some statistics.

With V_g the sum of squared cluster totals of partition g, times G / (G − 1), and partition 1 first:

    V = max(V_1 + Σ_g max(0, V_g − V_1×g), V_2, V_3, ...) + V_model

For two clusterings this is the two-way estimator of Cameron, Gelbach & Miller (2011), bounded below
by each one-way estimator. V_model is the model's variance from random effects that cross clusters.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from perword.stats.inference import Inference

# A statistic that rests on fewer clusters has a robust variance that may be near zero by chance.
MIN_EFFECTIVE_CLUSTERS = 5


@dataclass(frozen=True)
class ScaledChiSquare:
    """The null distribution of a sum of squares: `scale` times F(`df`, `denominator_df`)."""

    scale: float
    df: float
    denominator_df: float

    def compute_p_value(self, squares: float) -> float:
        ratio = max(0.0, squares) / self.scale
        if np.isinf(self.denominator_df):
            return float(special.chdtrc(self.df, ratio * self.df))
        return float(special.fdtrc(self.df, self.denominator_df, ratio))


@dataclass(frozen=True)
class ClusterScores:
    """The contributions of clusters to k linear statistics of the response."""

    totals: list[np.ndarray]
    """For each of `Inference.partitions`, (clusters, k)."""
    information: np.ndarray
    """(clusters of the first partition, k): their parts of each variance, for independent rows."""
    shared_information: list[np.ndarray]
    """For each later clustering, (clusters, k): their parts if each cluster shared one residual."""
    model_covariance: np.ndarray
    """(k, k): the conventional covariance."""
    crossed: np.ndarray
    """(any, k): a root of the covariance from random effects that lie within no cluster."""
    crossed_df: float = np.inf
    correction: float = 1.0
    """A further factor for small samples."""

    @classmethod
    def from_influences(
        cls,
        inference: Inference,
        influences: Iterable[np.ndarray],
        residuals: np.ndarray,
        weights: np.ndarray | float,
        model_covariance: np.ndarray,
    ) -> "ClusterScores":
        """Each statistic is the sum over the rows of its influence times the weighted residual."""
        first, *others = inference.clusterings
        totals, information = [], []
        shared = [np.ones((clustering.count, len(model_covariance))) for clustering in others]
        weighted = np.empty(len(residuals))
        for index, influence in enumerate(influences):
            totals.append(inference.sum_by_partition(np.multiply(influence, residuals, weighted)))
            np.multiply(influence, weights, weighted)
            for clustering, parts in zip(others, shared, strict=True):
                if clustering.skewed:
                    parts[:, index] = clustering.sum(weighted) ** 2
            information.append(first.sum(np.multiply(influence, weighted, weighted)))
        return cls(
            [np.column_stack(columns) for columns in zip(*totals, strict=True)],
            np.column_stack(information),
            shared,
            model_covariance,
            crossed=np.zeros((0, len(information))),
        )

    def correct_for_coefficients(self, row_count: int, coefficient_count: int) -> "ClusterScores":
        """Apply HC1, which R's `sandwich::vcovCL` uses for least squares."""
        return replace(self, correction=(row_count - 1) / (row_count - coefficient_count))

    def center(self, statistics: np.ndarray) -> "ClusterScores":
        """Remove the statistics' own values from the first totals, for a score test."""
        shares = self.information / self.information.sum(axis=0).clip(min=np.finfo(float).tiny)
        return replace(self, totals=[self.totals[0] - shares * statistics, *self.totals[1:]])

    def estimate_variances(self, combinations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the variance and degrees of freedom of each row of `combinations`, (m, k)."""
        squares = [np.square(root @ combinations.T).sum(axis=0) for root in self._get_roots()]
        counts = [
            np.where(combinations != 0, _count_effective(parts), len(parts)).min(axis=1)
            for parts in (self.information, *self.shared_information)
        ]
        model_variances = np.vecdot(combinations @ self.model_covariance, combinations)
        return self._combine(squares, counts, model_variances)

    def estimate_null(self) -> ScaledChiSquare:
        """Return the null distribution of the statistics' sum of squares (Rao & Scott, 1984)."""
        matrices = [root.T @ root for root in self._get_roots()]
        counts = [
            _count_effective(parts.sum(axis=1, keepdims=True))
            for parts in (self.information, *self.shared_information)
        ]
        traces = [np.trace(matrix)[None] for matrix in matrices]
        scale, df = self._combine(traces, counts, np.trace(self.model_covariance))
        first, *others, crossed = matrices
        increments = (own - shared for own, shared in zip(others[::2], others[1::2], strict=True))
        covariance = first + crossed + sum(it for it in increments if np.trace(it) > 0)
        # Satterthwaite's match to a sum of χ² variables with unequal weights.
        norm = np.square(covariance).sum()
        rank = float(np.clip(np.trace(covariance) ** 2 / norm if norm else 1, 1, len(covariance)))
        # Independent statistics would allow rank * df, but a few clusters often dominate them all.
        return ScaledChiSquare(scale.item(), rank, df.item())

    def _get_roots(self) -> list[np.ndarray]:
        factors = (self.correction * len(total) / (len(total) - 1) for total in self.totals)
        scaled = (np.sqrt(f) * total for f, total in zip(factors, self.totals, strict=True))
        return [*scaled, self.crossed]

    def _combine(
        self, squares: list[np.ndarray], counts: list[np.ndarray], model_variances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        first, *others, crossed = squares
        increments = [
            np.maximum(own - shared, 0)
            for own, shared in zip(others[::2], others[1::2], strict=True)
        ]
        variance = np.max([first + sum(increments), *others[::2]], axis=0) + crossed
        degenerate = (counts[0] < MIN_EFFECTIVE_CLUSTERS) | (variance < 1e-9 * model_variances)
        variance = np.where(degenerate, np.maximum(variance, model_variances), variance)

        # Welch and Satterthwaite's degrees of freedom, at most those of the first clustering.
        dfs = [*(np.maximum(count - 1, 1) for count in counts), self.crossed_df]
        parts = zip([first, *increments, crossed], dfs, strict=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            return variance, np.fmin(variance**2 / sum(v**2 / df for v, df in parts), dfs[0])


def whiten_contrasts(contrasts: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Return rows with the span of `contrasts` that are uncorrelated and of unit variance."""
    variances, directions = np.linalg.eigh(contrasts @ covariance @ contrasts.T)
    return (directions / np.sqrt(variances)).T @ contrasts


def _count_effective(information: np.ndarray) -> np.ndarray:
    """For each column, the number of equal clusters that would be as informative."""
    squares = np.square(information).sum(axis=0).clip(min=np.finfo(float).tiny)
    return np.round(information.sum(axis=0) ** 2 / squares).clip(min=1)
