"""Milliseconds per unit of a predictor, on a word and on those that follow it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from perword.analysis.dataset import Dataset
from perword.analysis.effects.design import Design
from perword.analysis.outcome import Analysis
from perword.analysis.regression import run_fit
from perword.analysis.request import Request
from perword.errors import PerwordError
from perword.stats import Expression, Formula, Shift
from perword.stats.coefficients import margin
from perword.stats.formulas.syntax import Node

CONTROLS = ("log_frequency", "length", "sentence_position")  # the columns of the default ones


@dataclass(frozen=True)
class Conversion:
    """`slopes[k]` is the cost of one unit of `predictor`, k words later."""

    predictor: str
    analysis: Analysis
    slopes: np.ndarray
    selection: np.ndarray
    """(lags, coefficients): picks the slopes from the regression's coefficients."""

    @property
    def table(self) -> pl.DataFrame:
        """A row per lag, and one for their total."""
        lags = len(self.slopes)
        weights = np.vstack([np.eye(lags), np.ones(lags)])
        slopes = weights @ self.slopes
        variances, df = self.estimate_variances(weights)
        margins = margin(np.sqrt(variances), df)
        return pl.DataFrame(
            {
                "predictor": self.predictor,
                "lag": [*map(str, range(lags)), "total"],
                "slope": slopes,
                "lower": slopes - margins,
                "upper": slopes + margins,
            }
        )

    def estimate_variances(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the variance and degrees of freedom of each row of `weights` times the slopes."""
        variances, df = np.zeros(len(weights)), np.full(len(weights), np.inf)
        if (rows := weights.any(axis=1)).any():
            estimator = self.analysis.base.estimator
            variances[rows], df[rows] = estimator.estimate_variances(weights[rows] @ self.selection)
        return variances, df


def _default_controls(dataset: Dataset, lags: int, predictor: str) -> str:
    """Readings of one word are not independent: without its intercept, intervals are too narrow."""
    lexical = [name for name in ("log_frequency", "length") if name != predictor]
    terms = [" * ".join(Shift(name, lag).name for name in lexical) for lag in range(lags + 1)]
    terms.append("sentence_position")
    readings = dataset.readings
    if (
        readings is not None
        and "participant" in readings
        and readings["participant"].n_unique() > 1
    ):
        terms += ["(1 | participant)", "(1 | text:position)"]
    return " + ".join(terms)


def _terms(predictor: str, lags: int) -> list[str]:
    own = str(Node("name", predictor))
    return [own, *(Shift(predictor, lag).name for lag in range(1, lags + 1))]


def conversion_request(dataset: Dataset, design: Design, measure: str, predictor: str) -> Request:
    controls = design.controls or _default_controls(dataset, design.lags, predictor)
    if predictor in Formula.parse(f"{measure} ~ {controls}").columns:
        raise PerwordError(f"{predictor} is being converted, so leave it out of --controls.")
    terms = " + ".join([*_terms(predictor, design.lags), controls])
    where = Expression.parse(design.fillers) if design.fillers else None
    return Request((Formula.parse(f"{measure} ~ {terms}"),), where, inference=design.inference)


def fit_conversion(dataset: Dataset, request: Request, predictor: str, lags: int) -> Conversion:
    terms = _terms(predictor, lags)
    analysis = run_fit(dataset, (), request)
    estimator = analysis.base.estimator
    fitted = estimator.names
    if lost := [term for term in terms if term not in fitted]:
        raise PerwordError(
            f"{lost[0]} has no slope of its own in {dataset.corpus.name}. It must be a number, and"
            " not follow from the controls."
        )
    selection = np.eye(len(fitted))[[fitted.index(term) for term in terms]]
    return Conversion(predictor, analysis, selection @ estimator.estimates, selection)
