"""Least-squares models that are slices of one table, each solved from its cross-products.

A study's grid may hold thousands of these. Anything unusual is left to `compare`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perword.stats.coefficients import margin, t_test
from perword.stats.engine.gaussian import Gaussian
from perword.stats.heldout import fold_solutions
from perword.stats.inference import Inference
from perword.stats.model import blas
from perword.stats.robust import ClusterScores, ScaledChiSquare, whiten_contrasts

# Of the standardised cross-products of any fold's training rows, the response's included.
LEAST_EIGENVALUE = 1e-5


@dataclass(frozen=True)
class Slice:
    """One model, of standardized columns. The intercept is its first."""

    loglik: float
    held_out: np.ndarray
    table: np.ndarray
    """The intercept, the columns of all models, and the response: (columns, rows)."""
    indices: np.ndarray
    """The rows of `table` that are its own columns."""
    slopes: np.ndarray
    inverse: np.ndarray
    """The inverse of its columns' cross-products."""
    variance: float
    """The residual variance, on n − p degrees of freedom."""
    response_sd: float

    @cached_property
    def _residuals(self) -> np.ndarray:
        return self.table[-1] - self._predict(self.slopes)

    def _predict(self, slopes: np.ndarray) -> np.ndarray:
        weights = np.zeros((*slopes.shape[:-1], len(self.table)))
        weights[..., self.indices] = slopes
        return weights @ self.table

    def _sum_scores(self, contrasts: np.ndarray, inference: Inference) -> ClusterScores:
        influences, row_count = self._predict(contrasts @ self.inverse), self.table.shape[1]
        covariance = self.variance * contrasts @ self.inverse @ contrasts.T
        scores = ClusterScores.from_influences(
            inference, influences, self._residuals, 1, covariance
        )
        return scores.correct_for_coefficients(row_count, len(self.slopes))

    def _select(self, positions: Sequence[int]) -> np.ndarray:
        return np.eye(len(self.slopes))[1:][list(positions)]

    def tabulate_effects(self, positions: Sequence[int], inference: Inference) -> np.ndarray:
        """Return a row for each column named: effect per SD, interval, p and conventional p."""
        contrasts, model_df = self._select(positions), self.table.shape[1] - len(self.slopes)
        slopes = contrasts @ self.slopes
        model_errors = np.sqrt(self.variance * contrasts @ np.diag(self.inverse))
        errors, df = model_errors, np.full(len(slopes), model_df)
        if inference.is_robust and len(slopes):
            scores = self._sum_scores(contrasts, inference)
            variances, df = scores.estimate_variances(np.eye(len(slopes)))
            errors = np.sqrt(variances)
        sizes = slopes[:, None] + margin(errors, df)[:, None] * [0, -1, 1]
        p_values = t_test(slopes / errors, df), t_test(slopes / model_errors, model_df)
        return np.column_stack([sizes * self.response_sd, *p_values])

    def estimate_null(
        self, positions: Sequence[int], inference: Inference
    ) -> tuple[float, ScaledChiSquare]:
        """Return the Wald statistic of the columns named, and its null distribution."""
        contrasts = self._select(positions)
        contrasts = whiten_contrasts(contrasts, self.variance * self.inverse)
        null = ScaledChiSquare(
            len(contrasts), len(contrasts), self.table.shape[1] - len(self.slopes)
        )
        if inference.is_robust:
            null = self._sum_scores(contrasts, inference).estimate_null()
        return np.square(contrasts @ self.slopes).sum(), null


def solve_slices(
    columns: Sequence[np.ndarray],
    response: np.ndarray,
    models: Sequence[Sequence[int]],
    fold: np.ndarray,
    unbiased: bool,
) -> list[Slice] | None:
    """Each model has an intercept and some of the columns. None if any are nearly collinear."""
    order, rows = np.argsort(fold, kind="stable"), len(fold)
    table = np.stack([np.ones(rows), *(each[order] for each in (*columns, response))])
    table[1:] -= table[1:].mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(table, table) / (rows - 1))
    if not (np.isfinite(spread).all() and (spread > 1e-9).all()):
        return None
    table[1:] /= spread[1:, None]
    sizes = np.bincount(fold)
    blocks = np.split(table, np.cumsum(sizes)[:-1], axis=1)
    with blas().limit(limits=1):
        products = np.array([block @ block.T for block in blocks])
        total = products.sum(axis=0)
        if np.linalg.eigvalsh(total - products).min() < LEAST_EIGENVALUE * rows:
            return None
        slices, in_row_order = [], table.take(np.argsort(order), axis=1)
        for model in models:
            own = np.array([0, *(1 + i for i in model), len(table) - 1])
            slopes, scale = fold_solutions(products[:, own[:, None], own], sizes, unbiased)
            weights = np.zeros((len(sizes), len(table)))
            weights[:, own[:-1]] = slopes
            predicted = np.concatenate([w @ b for w, b in zip(weights, blocks, strict=True)])
            held_out = np.empty(rows)
            held_out[order] = Gaussian.score(
                table[-1], table[0], predicted, 0.0, scale.repeat(sizes)
            )[0]
            held_out -= np.log(spread[-1])
            slices.append(_fit_in_sample(total, in_row_order, own, held_out, spread[-1]))
    return slices


def _fit_in_sample(
    total: np.ndarray, table: np.ndarray, own: np.ndarray, held_out: np.ndarray, response_sd: float
) -> Slice:
    products, row_count = total[own[:, None], own], table.shape[1]
    inverse = np.linalg.inv(products[:-1, :-1])
    slopes = inverse @ products[:-1, -1]
    squares = products[-1, -1] - slopes @ products[:-1, -1]
    loglik = -row_count / 2 * (1 + np.log(2 * np.pi * squares * response_sd**2 / row_count))
    variance = squares / (row_count - len(slopes))
    return Slice(float(loglik), held_out, table, own[:-1], slopes, inverse, variance, response_sd)
