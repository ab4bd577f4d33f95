"""Fitting one model, and its result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from perword.stats import diagnostics
from perword.stats.coefficients import Coefficients
from perword.stats.curves import Curve, curves
from perword.stats.design.design import Design
from perword.stats.effect_sizes import EffectTables, build_effect_tables, is_logged
from perword.stats.formulas.formula import Formula
from perword.stats.inference import MODEL_BASED, Inference
from perword.stats.model import ENGINES, Model
from perword.stats.variances import mode_table, singular_groups, variance_tables


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """`loglik` is in nats, with random effects and the wiggles of smooths integrated out."""

    formula: Formula
    family: str
    method: str
    loglik: float
    parameters: int
    sigma: float | None
    converged: bool
    singular: bool
    dropped: list[str]
    warnings: list[str]
    groups: dict[str, int]
    logged: bool
    variances: pl.DataFrame
    correlations: pl.DataFrame
    modes: pl.DataFrame
    smooths: list[Curve]
    solver: Model
    inference: Inference

    def __repr__(self) -> str:
        heading = f"{self.formula}\n{self.rows:,} rows, log-likelihood {self.loglik:,.2f}"
        return "\n".join([heading, *self.warnings, str(self.coefficients)])

    @cached_property
    def estimator(self) -> Coefficients:
        return Coefficients(self.solver, self.inference)

    @cached_property
    def _tables(self) -> EffectTables:
        """Built on first use, since a baseline's robust errors are seldom read."""
        return build_effect_tables(self.estimator)

    @property
    def coefficients(self) -> pl.DataFrame:
        return self._tables.coefficients

    @property
    def effects(self) -> pl.DataFrame:
        return self._tables.effects

    @property
    def main_effects(self) -> pl.DataFrame:
        return self._tables.main_effects

    @property
    def covariance(self) -> np.ndarray:
        return self.estimator.covariance

    @property
    def design(self) -> Design:
        return self.solver.design

    @property
    def observed(self) -> np.ndarray:
        return self.solver.response

    @property
    def fitted(self) -> np.ndarray:
        return self.solver.fitted

    @property
    def rows(self) -> int:
        return len(self.observed)

    @property
    def residuals(self) -> np.ndarray:
        return self.observed - self.fitted

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.loglik

    @property
    def bic(self) -> float:
        return math.log(self.rows) * self.parameters - 2 * self.loglik

    @property
    def response_scale_aic(self) -> float | None:
        """The AIC for the column behind a transformed response, such as `rt` for `log(rt)`."""
        jacobian = self.solver.log_jacobian
        return None if jacobian is None else self.aic - 2 * jacobian

    def predict(self, frame: pl.DataFrame, random: bool = True) -> np.ndarray:
        """On the response's scale. A group's new levels, or all unless `random`, have no effect."""
        if frame.is_empty():
            return np.zeros(0)
        matrix = self.design.for_new_rows(frame, random)
        # A level of -1 becomes an extra last one, with effects of zero.
        groupings = [
            replace(g, level=g.level % (g.levels + 1), levels=g.levels + 1)
            for g in matrix.groupings
        ]
        fitted = self.solver.best[0].coefficients
        modes = self.design.components.by_level(fitted)[: len(groupings)]
        padded = [np.pad(effects, [(0, 1), (0, 0)]) for effects in modes]
        solution = np.concatenate([*padded, fitted[-matrix.dense.shape[1] :]], axis=None)
        return ENGINES[self.family].mean(replace(matrix, groupings=groupings).times(solution))

    def to_dict(self) -> dict[str, Any]:
        variances: dict[str, Any] = {}
        for group, term, variance, _ in self.variances.iter_rows():
            variances[group] = {**variances.get(group, {}), term: variance} if term else variance
        plain = ("family", "method", "rows", "loglik", "parameters", "aic", "bic", "sigma")
        tables = ("coefficients", "effects", "main_effects")
        flags = ("converged", "singular", "dropped", "warnings", "groups")
        return {
            "formula": str(self.formula),
            **{name: getattr(self, name) for name in (*plain, *flags)},
            "response_scale_aic": self.response_scale_aic,
            **{
                name: {row.pop("term"): row for row in getattr(self, name).to_dicts()}
                for name in tables
            },
            "variances": variances,
            "correlations": self.correlations.to_dicts(),
            "smooths": {
                c.term: {"edf": c.edf, **c.grid.to_dict(as_series=False)} for c in self.smooths
            },
        }


def fit(
    frame: pl.DataFrame,
    formula: str | Formula,
    *,
    family: str = "gaussian",
    reml: bool = False,
    contrasts: str = "treatment",
    weights: str | None = None,
    keys: Sequence[str] = (),
    inference: Inference = MODEL_BASED,
) -> Fit:
    """Fit a linear, mixed or smooth model. `keys` are the columns that name a row in an error."""
    return summarise(Model(frame, formula, family, reml, contrasts, weights, keys), inference)


def summarise(model: Model, inference: Inference) -> Fit:
    with model.threads():
        return _summary(model, inference)


def _summary(model: Model, inference: Inference) -> Fit:
    design, components, best = model.design, model.components, model.best[0]
    loglik, converged = model.loglik()
    dropped, singular = diagnostics.collinear(model), singular_groups(model)
    separated, sigma = diagnostics.is_separated(model, best.system), None
    if model.family == "gaussian":
        freedom = best.freedom if components.parts else len(model.response) - components.fixed
        sigma = math.sqrt(best.scale * best.freedom / freedom)
    variances, correlations = variance_tables(model, sigma)
    return Fit(
        formula=model.formula,
        family=model.family,
        method=_method(model),
        loglik=loglik,
        parameters=components.fixed + len(components.is_scale) + (sigma is not None),
        sigma=sigma,
        converged=converged and not separated,
        singular=bool(singular),
        dropped=dropped,
        warnings=diagnostics.warnings(model, singular, converged, separated),
        groups={str(group.factor): len(group.levels) for group in design.groups},
        logged=is_logged(model),
        variances=variances,
        correlations=correlations,
        modes=mode_table(model),
        smooths=curves(model),
        solver=model,
        inference=inference,
    )


def _method(model: Model) -> str:
    if model.family == "binomial":
        return "Laplace" if model.components.parts else "ML"
    return "REML" if model.restricted else "ML" if model.components.parts else "least squares"
