"""The cluster scores of a fitted model: linear, mixed, smooth or binomial.

A linear statistic's error is Σ h_i w_i e_i over the rows, for influences h, plus a part from each
random effect. That of a random effect whose levels lie within clusters joins their totals, as in a
sandwich on marginal residuals. The others keep their variance under the model.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from perword.stats.engine.components import RandomEffects
from perword.stats.inference import Inference
from perword.stats.model import Model
from perword.stats.robust import ClusterScores


def compute_contrast_scores(
    model: Model, inference: Inference, contrasts: np.ndarray
) -> ClusterScores:
    """Score contrasts of the engine's fixed effects, given as rows."""
    system, matrix = model.best[0].system, model.design.matrix
    solutions = system.solve(np.pad(contrasts, [(0, 0), (model.components.penalised, 0)]).T)
    covariance = contrasts @ model.fixed_covariance @ contrasts.T
    influences = map(matrix.times, solutions.T)
    return _sum_scores(model, inference, influences, system.products @ solutions, covariance)


def compute_column_scores(
    model: Model, inference: Inference, columns: np.ndarray, pattern: np.ndarray
) -> tuple[np.ndarray, ClusterScores]:
    """Return the score of each of `columns[pattern]`, which the model lacks, and its clusters'."""
    best, matrix = model.best[0], model.design.matrix
    residuals, weights = model.working_residuals
    targets = np.column_stack([matrix.transposed_times(weights * c[pattern]) for c in columns.T])
    solutions = best.system.solve(targets)
    influences = (c[pattern] - matrix.times(s) for c, s in zip(columns.T, solutions.T, strict=True))
    products = columns.T * np.bincount(pattern, weights, len(columns)) @ columns
    covariance = best.scale * (products - targets.T @ solutions)
    projections = targets - best.system.products @ solutions
    scores = _sum_scores(model, inference, influences, projections, covariance)
    statistics = np.bincount(pattern, residuals, len(columns)) @ columns
    return statistics, scores.center(statistics)


def _sum_scores(
    model: Model,
    inference: Inference,
    influences: Iterable[np.ndarray],
    projections: np.ndarray,
    covariance: np.ndarray,
) -> ClusterScores:
    """`projections` is [Z X]' W h, (coefficients, statistics)."""
    best, components, matrix = model.best[0], model.components, model.design.matrix
    scores = ClusterScores.from_influences(
        inference, influences, *model.working_residuals, covariance
    )
    crossed, crossed_df = [scores.crossed], np.inf
    parts = zip(components.each(best.system.theta), components.spans, strict=True)
    for index, ((part, theta), span) in enumerate(parts):
        by_level = projections[span].reshape(part.levels, part.effects, -1)
        is_nested = False
        if isinstance(part, RandomEffects):
            modes = best.coefficients[span].reshape(part.levels, part.effects)
            contributions = np.einsum("lek,le->lk", by_level, modes)
            for partition, totals in zip(inference.partitions, scores.totals, strict=True):
                parents = partition.find_parents(matrix.groupings[index].level, part.levels)
                if parents is not None:
                    np.add.at(totals, parents, contributions)
                    is_nested = True
            if not is_nested:
                crossed_df = min(crossed_df, part.levels - 1)
        if not is_nested:
            crossed.append(np.concatenate(np.sqrt(best.scale) * part.root(theta) @ by_level))
    if model.family == "gaussian" and not components.parts:
        return scores.correct_for_coefficients(len(model.response), components.fixed)
    return replace(scores, crossed=np.vstack(crossed), crossed_df=crossed_df)
