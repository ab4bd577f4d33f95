"""A formula bound to its rows: checked, and ready to be estimated on all or part of them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from perword.errors import PerwordError, require_choice
from perword.stats.design.columns import CONTRASTS
from perword.stats.design.design import Design
from perword.stats.design.response import compute_log_jacobian, response
from perword.stats.design.variables import Variables
from perword.stats.engine.binomial import Binomial
from perword.stats.engine.gaussian import Gaussian
from perword.stats.engine.products import WIDE
from perword.stats.formulas.formula import Formula

ENGINES: dict[str, Any] = {"gaussian": Gaussian, "binomial": Binomial}
FAMILIES = tuple(ENGINES)
FEW_ROWS = 5_000
ENTANGLED = 0.75


def check_model(family: str, reml: bool, contrasts: str) -> None:
    """Refuse bad options before there are any rows."""
    require_choice("family", family, FAMILIES)
    require_choice("contrasts", contrasts, CONTRASTS)
    if reml and family == "binomial":
        raise PerwordError("A binomial model is fitted by maximum likelihood. Leave REML out.")


@cache
def blas() -> ThreadpoolController:
    """numpy's and scipy's, which are loaded by now. Finding them takes as long as a small fit."""
    return ThreadpoolController().select(user_api="blas")


class Model:
    def __init__(
        self,
        frame: pl.DataFrame,
        formula: str | Formula,
        family: str = "gaussian",
        reml: bool = False,
        contrasts: str = "treatment",
        weights: str | None = None,
        keys: Sequence[str] = (),
    ) -> None:
        check_model(family, reml, contrasts)
        self.formula, self.family, self.reml = Formula.parse(formula), family, reml
        if len(frame) < 2:
            raise PerwordError(f'"{self.formula}" cannot be fitted to {len(frame)} rows.')
        variables = Variables(frame, keys)
        self.response, self.weights = response(variables, self.formula.left, family, weights)
        self.log_jacobian = (
            compute_log_jacobian(variables, self.formula.left) if family == "gaussian" else None
        )
        with blas().limit(limits=1):
            self.design = Design(variables, self.formula, contrasts)
            self.components, matrix = self.design.components, self.design.matrix
            self.engine = ENGINES[family].of(matrix, self.components, self.response, self.weights)
            if family == "gaussian":
                self._check_residual()

    def _check_residual(self) -> None:
        rows = len(self.response)
        if rows <= self.components.fixed:
            raise PerwordError(
                f'"{self.formula}" has a coefficient for each of its {rows} rows. Use fewer terms.'
            )
        self._refuse_exact(self.engine.sums.squares, 1e-26 * (self.weights @ self.response**2))
        for group in self.design.groups:
            if (effects := len(group.levels) * max(group.component.term_sizes)) >= rows:
                raise PerwordError(
                    f"{group.factor} has {effects:,} random effects for {rows:,} rows, so they "
                    "cannot be told from the residuals. Remove the term or use more rows per level."
                )

    def threads(self) -> AbstractContextManager:
        """Small matrices are faster on one thread, and many times faster on a busy machine."""
        spans = self.design.matrix.spans
        return blas().limit(limits=1 if spans[-1].stop - spans[0].stop <= WIDE else None)

    @property
    def restricted(self) -> bool:
        """Whether the engine integrates the fixed effects out. Smooths always take REML."""
        plain_logistic = self.family == "binomial" and not self.formula.random
        return self.reml or bool(self.formula.smooths) or plain_logistic

    def _starting_scales(self) -> list[float]:
        """The likelihood can have several peaks, at small and at large variances.

        That happens with few rows, with smooths, and when effects declared uncorrelated have
        nearly the same column, as in (1 + x || g) with x far from 0.
        """
        overlaps = [
            np.triu(g.slopes.T @ g.slopes, 1) / len(g.slopes) for g in self.design.matrix.groupings
        ]
        entangled = any(abs(overlap).max() > ENTANGLED for overlap in overlaps)
        few = self.formula.random and len(self.response) < FEW_ROWS
        doubtful = entangled or few or self.formula.smooths
        return [0.1, self.engine.LARGE_SCALE] if doubtful else [0.3]

    @cached_property
    def best(self) -> tuple[Any, bool]:
        """The engine's estimate on all rows, and whether it converged."""
        found = []
        for scale in self._starting_scales():
            with suppress(np.linalg.LinAlgError):
                found.append(self.engine.estimate(self.restricted, self.engine.start(scale)))
        if not found:
            raise PerwordError(
                f'"{self.formula}" cannot be estimated: it leaves no residual variation, or the '
                "weights leave too few rows that count. Use fewer terms."
            )
        # Of two searches that reach the same peak, prefer one that converged.
        best, converged = min(found, key=lambda pair: pair[0].deviance - 1e-3 * pair[1])
        if self.family == "gaussian":
            self._refuse_exact(best.scale * best.freedom, 1e-9 * self.engine.sums.squares)
        return best, converged

    @property
    def fixed_effects(self) -> np.ndarray:
        """The coefficients of the engine's fixed columns."""
        return self.best[0].coefficients[self.components.penalised :]

    @cached_property
    def _estimate_for_errors(self) -> Any:
        if self.family == "gaussian" and not self.components.parts:
            return self.engine.estimate(True, self.best[0])[0]  # It divides by n − p, as lm does.
        return self.best[0]

    @property
    def fixed_covariance(self) -> np.ndarray:
        """The conventional covariance of `fixed_effects`, given the variance components."""
        return self._estimate_for_errors.scale * self._estimate_for_errors.system.fixed_covariance

    def estimate_variances(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each contrast's conventional variance, and its degrees of freedom.

        Those are Satterthwaite's, or infinite for a binomial model.
        """
        with self.threads():
            variances, df = self.engine.uncertainty(self._estimate_for_errors, contrasts)
        return variances, np.full(len(variances), np.inf) if df is None else df

    @cached_property
    def fitted(self) -> np.ndarray:
        """Each row's mean, given its random effects."""
        return self.engine.mean(self.design.matrix.times(self.best[0].coefficients))

    @property
    def working_residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's weighted residual, and its weight in the cross-products."""
        weights = self.engine.get_working_weights(self.best[0])
        return self.weights * (self.response - self.fitted), weights

    def _refuse_exact(self, squares: float, rounding: float) -> None:
        if squares <= rounding:
            raise PerwordError(
                f"The terms give {self.formula.response} exactly. Is a predictor a copy of it, "
                "or is it constant within each level of a group?"
            )

    def loglik(self) -> tuple[float, bool]:
        """The maximum of the marginal likelihood, or with `reml` of the restricted one."""
        best, converged = self.best
        if self.restricted and not self.reml:
            best, also_converged = self.engine.estimate(False, best)
            converged &= also_converged
        return float(-best.deviance / 2 + self.reml * self.design.log_scaling), converged
