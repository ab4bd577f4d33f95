"""The tables of coefficients, main effects and their sizes in the response's own unit."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from perword.stats.coefficients import Coefficients
from perword.stats.design.response import log_base
from perword.stats.main_effects import MainEffect, compute_level_means, find_main_effects
from perword.stats.model import Model


@dataclass(frozen=True)
class EffectTables:
    coefficients: pl.DataFrame
    main_effects: pl.DataFrame
    """Each term's size, averaged over what it interacts with."""
    effects: pl.DataFrame
    """As `main_effects` for factors. A number keeps its coefficient, where its partners are 0."""


def is_logged(model: Model) -> bool:
    return model.family == "gaussian" and log_base(model.formula.left) is not None


def build_effect_tables(coefficients: Coefficients) -> EffectTables:
    model, count = coefficients.model, len(coefficients.names)
    main_effects, identity = find_main_effects(model.design), np.eye(count)
    weights = np.array([effect.weights for effect in main_effects]).reshape(count, count)
    differs = (weights != identity).any(axis=1)
    tests = coefficients.tabulate(np.vstack([identity, weights[differs]]))
    terms = pl.Series("term", coefficients.names, pl.String)
    plain = tests.head(count).insert_column(0, terms)
    averaged = tests[np.where(differs, count + differs.cumsum() - 1, np.arange(count))]

    design, totals = model.design, _sum_level_means(coefficients, main_effects)
    deviations = zip(design.columns, design.deviations, strict=True)
    sizes = [None if column.is_contrast else sd for column, sd in deviations]
    sd = pl.Series("sd", sizes, pl.Float64).filter(design.kept)
    main, simple = (
        _to_response_unit(model, table.with_columns(terms, sd), totals)
        for table in (averaged, plain)
    )
    effects = pl.DataFrame(
        main[name].zip_with(main["sd"].is_null(), simple[name]) for name in main.columns
    )
    return EffectTables(plain, main, effects)


def _get_log_rate(model: Model) -> float:
    return np.log(log_base(model.formula.left) or np.e)


def _sum_level_means(coefficients: Coefficients, main_effects: list[MainEffect]) -> np.ndarray:
    """For a logged response, the summed means of each contrast's two levels, over the grand mean.

    The back-transformed predictions are scaled so that they average to the observed mean.
    """
    model, totals = coefficients.model, np.full(len(main_effects), 2.0)
    design, by_factor = model.design, {}
    for index, effect in enumerate(main_effects if is_logged(model) else ()):
        if len(effect.levels) == 1:
            ((factor, compared),) = effect.levels.items()
            if factor not in by_factor:
                logs = compute_level_means(design, coefficients.estimates, factor)
                means = np.exp(_get_log_rate(model) * (logs - logs.max()))
                by_row = means[design.values[factor]][design.pattern]
                by_factor[factor] = means / np.average(by_row, weights=model.weights)
            totals[index] = by_factor[factor][list(compared)].sum()
    return totals


def _to_response_unit(model: Model, tests: pl.DataFrame, totals: np.ndarray) -> pl.DataFrame:
    """The change in the response per standard deviation of a column, or between two levels.

    For a logged response with mean m, a slope gives m (e^β − 1). Two levels whose means are a and
    b give a − b = (a + b) tanh(β / 2), which only changes sign if they are swapped.
    """
    is_contrast, names = pl.col("sd").is_null(), ("estimate", "lower", "upper")
    sizes = [pl.col(name) * pl.col("sd").fill_null(1) for name in names]
    if is_logged(model):
        rate = _get_log_rate(model)
        mean = np.average(np.exp(rate * model.response), weights=model.weights)
        sizes = [
            pl.when(is_contrast)
            .then((size * rate / 2).tanh() * pl.Series(totals))
            .otherwise((size * rate).exp() - 1)
            * mean
            for size in sizes
        ]
    return tests.select(
        "term",
        pl.when(is_contrast).then(pl.lit("contrast")).otherwise(pl.lit("SD")).alias("per"),
        "sd",
        *(size.alias(n) for size, n in zip(sizes, ("effect", "lower", "upper"), strict=True)),
        "statistic",
        "p_value",
        "model_p_value",
    ).filter(pl.col("term") != "(Intercept)")
