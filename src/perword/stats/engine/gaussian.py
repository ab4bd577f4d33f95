"""Linear, mixed and smooth models of a continuous response. After one pass, no step reads rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from perword.stats.engine import newton
from perword.stats.engine.components import Components
from perword.stats.engine.matrix import ModelMatrix
from perword.stats.engine.products import Products
from perword.stats.engine.system import System


@dataclass(frozen=True)
class Sums:
    """All that the likelihood needs from the rows."""

    products: Products
    target: np.ndarray
    squares: float
    log_weights: float
    rows: int

    @classmethod
    def of(cls, matrix: ModelMatrix, response: np.ndarray, weights: np.ndarray) -> "Sums":
        weighted = weights * response
        target, squares = matrix.transposed_times(weighted), float(weighted @ response)
        return cls(matrix.products(weights), target, squares, np.log(weights).sum(), len(weights))

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(
            *(a - b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )


class Profile:
    """The deviance at θ, with the coefficients and the residual variance at their best."""

    def __init__(self, model: "Gaussian", reml: bool, position: np.ndarray, near: object) -> None:
        self.sums, self.position = model.sums, position
        self.system = System(self.sums.products, model.components, position, reml)
        self._solution = self.system.solve(self.sums.target)
        self.coefficients = self._solution + model.offset
        self.freedom = self.sums.rows - reml * model.components.fixed
        self.scale = (self.sums.squares - self._solution @ self.sums.target) / self.freedom
        if self.scale <= 0:
            raise np.linalg.LinAlgError("No residual variance is left.")
        fit = self.freedom * (1 + np.log(2 * np.pi * self.scale))
        self.deviance = self.system.log_determinant + fit - self.sums.log_weights

    @cached_property
    def _scores(self) -> np.ndarray:
        return (self.sums.target - self.sums.products @ self._solution) / np.sqrt(self.scale)

    @cached_property
    def _seen(self) -> list[np.ndarray]:
        return self.system.outer(self._scores, self._scores)

    @cached_property
    def evidence(self) -> tuple[np.ndarray, np.ndarray]:
        return self.system.chain(self._seen), self.system.chain(self.system.precisions)

    @property
    def gradient(self) -> np.ndarray:
        return self.evidence[1] - self.evidence[0]

    @cached_property
    def hessian(self) -> np.ndarray:
        slopes = [a - b for a, b in zip(self.system.precisions, self._seen, strict=True)]
        profiled = np.outer(self.evidence[0], self.evidence[0]) / self.freedom
        return self.system.information(self._scores, slopes) - profiled


@dataclass(frozen=True)
class Gaussian:
    """`sums` are of the response less its least-squares fit, `offset`, which preserves digits."""

    LARGE_SCALE = 10.0

    components: Components
    sums: Sums
    offset: np.ndarray
    remainder: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(
        cls, matrix: ModelMatrix, components: Components, response: np.ndarray, weights: np.ndarray
    ) -> "Gaussian":
        fixed, remainder = matrix.project(response, components.fixed)
        offset = np.concatenate([np.zeros(components.penalised), fixed])
        return cls(components, Sums.of(matrix, remainder, weights), offset, remainder, weights)

    def without(self, rows: np.ndarray, matrix: ModelMatrix) -> "Gaussian":
        """The model of the other rows. `matrix` is that of `rows`."""
        held = Sums.of(matrix, self.remainder[rows], self.weights[rows])
        return replace(self, sums=self.sums - held)

    def evaluator(self, reml: bool) -> Callable:
        return partial(Profile, self, reml)

    def start(self, scale: float) -> Profile:
        return newton.starting_point(self.evaluator(True), self.components, scale)

    def estimate(self, reml: bool, near: Profile) -> tuple[Profile, bool]:
        evaluate = self.evaluator(reml)
        return newton.minimise(evaluate, evaluate(near.position, near), self.components)

    def uncertainty(self, best: Profile, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variance of each contrast of the fixed effects, and its Satterthwaite freedom."""

        def variances(point: Profile) -> np.ndarray:
            return point.scale * np.vecdot(contrasts @ point.system.fixed_covariance, contrasts)

        here, evaluate = variances(best), self.evaluator(best.system.reml)
        covariance, jacobian = newton.differences(evaluate, best, variances)
        from_theta = np.vecdot(jacobian.T @ covariance, jacobian.T) / here**2
        return here, 2 / (from_theta + 2 / best.freedom)

    def get_working_weights(self, best: Profile) -> np.ndarray:
        return self.weights

    @staticmethod
    def mean(predictor: np.ndarray) -> np.ndarray:
        return predictor

    @staticmethod
    def score(
        response: np.ndarray,
        weights: np.ndarray,
        predictor: np.ndarray,
        unknown: np.ndarray | float,
        scale: np.ndarray | float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-likelihood and mean, if its predictor has relative variance `unknown`."""
        variance = scale * (1 / weights + unknown)
        return -(
            np.log(2 * np.pi * variance) + (response - predictor) ** 2 / variance
        ) / 2, predictor
