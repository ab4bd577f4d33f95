"""Logistic models: reweighted least squares within, the Laplace approximation without."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from perword.stats.engine import newton
from perword.stats.engine.components import Components
from perword.stats.engine.laplace import Laplace, Trials, log_probabilities
from perword.stats.engine.matrix import ModelMatrix

QUADRATURE_POINTS = 41


def _log_choices(response: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The binomial coefficients, if the rows are counts. Other proportions have none."""
    successes = response * weights
    counts = all(np.allclose(v, v.round(), rtol=0, atol=1e-3) for v in (weights, successes))
    if not counts or np.all(weights == 1):
        return np.zeros(len(response))
    return -np.log1p(weights) - special.betaln(successes + 1, weights - successes + 1)


@dataclass(frozen=True)
class Binomial:
    # From further out the search can find peaks that belong to the approximation alone.
    LARGE_SCALE = 1.0

    components: Components
    trials: Trials

    @classmethod
    def of(
        cls, matrix: ModelMatrix, components: Components, response: np.ndarray, weights: np.ndarray
    ) -> "Binomial":
        constant = _log_choices(response, weights).sum()
        return cls(components, Trials(matrix, response, weights, constant))

    def without(self, rows: np.ndarray, matrix: ModelMatrix) -> "Binomial":
        weights = self.trials.weights.copy()
        weights[rows] = 0
        return Binomial(
            self.components, Trials(self.trials.matrix, self.trials.response, weights, 0)
        )

    def evaluator(self, reml: bool) -> Callable:
        return partial(Laplace, self.trials, self.components, reml)

    def start(self, scale: float) -> Laplace:
        return newton.starting_point(self.evaluator(True), self.components, scale)

    def estimate(self, reml: bool, near: Laplace) -> tuple[Laplace, bool]:
        """With `reml` the fixed effects are found at the mode, as in mgcv; otherwise as in lme4."""
        evaluate = self.evaluator(reml)
        fixed = np.zeros(0) if reml else near.coefficients[self.components.penalised :]
        start = evaluate(np.concatenate([near.system.theta, fixed]), near)
        best, converged = newton.minimise(evaluate, start, self.components)
        return best, converged and best.at_mode

    def uncertainty(self, best: Laplace, contrasts: np.ndarray) -> tuple[np.ndarray, None]:
        """The variance of each contrast of the fixed effects, allowing for the error in θ."""
        given_theta = np.vecdot(contrasts @ best.system.fixed_covariance, contrasts)
        if best.system.reml:
            return given_theta, None
        covariance, _ = newton.differences(self.evaluator(False), best, lambda _: np.zeros(0))
        fixed = slice(len(best.system.theta), None)
        variances: np.ndarray = np.vecdot(contrasts @ covariance[fixed, fixed], contrasts)
        # A flat direction, left out of the differences, must not make an estimate look certain.
        return np.where(variances > given_theta / 2, variances, given_theta), None

    def get_working_weights(self, best: Laplace) -> np.ndarray:
        return best.weighting.weights

    mean = staticmethod(special.expit)

    @staticmethod
    def score(
        response: np.ndarray,
        weights: np.ndarray,
        predictor: np.ndarray,
        unknown: np.ndarray,
        scale: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-likelihood and mean, when its predictor has variance `unknown`."""
        loglik, mean = weights * log_probabilities(response, predictor)[0], special.expit(predictor)
        if (new := unknown > 0).any():
            rows = response[new], weights[new], predictor[new], np.sqrt(unknown[new])
            loglik[new], mean[new] = _marginal(*rows)
        return loglik + _log_choices(response, weights), mean


def _marginal(
    response: np.ndarray, weights: np.ndarray, predictor: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Hermite quadrature, centred for the likelihood on each row's mode."""
    low, high = np.full(len(response), -40.0), np.full(len(response), 40.0)
    for _ in range(16):
        mode = (low + high) / 2
        chance = special.expit(predictor + spread * mode)
        rising = weights * spread * (response - chance) > mode
        low, high = np.where(rising, mode, low), np.where(rising, high, mode)
    width = 1 / np.sqrt(1 + weights * spread**2 * chance * (1 - chance))
    nodes, masses = np.polynomial.hermite_e.hermegauss(QUADRATURE_POINTS)
    loglik, mean = np.full(len(response), -np.inf), np.zeros(len(response))
    for node, mass in zip(nodes, masses / masses.sum(), strict=True):
        effect = mode + width * node
        given = weights * log_probabilities(response, predictor + spread * effect)[0]
        loglik = np.logaddexp(loglik, given + (node**2 - effect**2) / 2 + np.log(mass))
        mean += mass * special.expit(predictor + spread * node)
    return loglik + np.log(width), mean
