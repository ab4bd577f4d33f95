"""Cross-validation: each row's log-likelihood under a model fitted without its fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from perword.errors import PerwordError, unknown
from perword.stats.design.design import MOST_CELLS
from perword.stats.diagnostics import is_separated
from perword.stats.engine.matrix import ModelMatrix
from perword.stats.model import Model

# A combination of columns cannot be estimated if training keeps less than this of its square.
UNSEEN = 1e-9
# Two fits whose log-likelihoods agree this closely in every row differ only by rounding.
SAME_LOGLIK = 1e-4


@dataclass(frozen=True)
class Conventions:
    """Details of cross-validation in which published studies differ."""

    shuffle: bool = True
    """False makes the folds consecutive blocks."""
    variance: Literal["ml", "unbiased"] = "ml"
    """Held-out rows are scored with the training rows' squared residuals over n, or n − p."""
    test: Literal["words", "words_two_sided", "folds"] = "words"
    """Whose signs the permutation test flips. That over folds is exact and two-sided."""


@dataclass(frozen=True)
class HeldOut:
    loglik: np.ndarray
    errors: np.ndarray
    unconverged: list[int]

    def tied_with(self, other: "HeldOut", fold: np.ndarray) -> "HeldOut":
        """Equal to `other` in the folds where both are one model, so that no test sees rounding."""
        differs = np.bincount(fold, abs(self.loglik - other.loglik) >= SAME_LOGLIK) > 0
        if differs.all():
            return self
        own = differs[fold]
        loglik = np.where(own, self.loglik, other.loglik)
        return HeldOut(loglik, np.where(own, self.errors, other.errors), self.unconverged)


def numbered(frame: pl.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Number the distinct values of `columns` in sorted order. With no columns, number the rows."""
    for column in columns:
        if column not in frame.columns:
            raise unknown("column", column, frame.columns)
    if not columns:
        return np.arange(len(frame))
    keys = frame.select(pl.col(name).alias(str(i)) for i, name in enumerate(columns))
    distinct = keys.unique().sort(keys.columns).with_row_index()
    joined = keys.join(distinct, on=keys.columns, nulls_equal=True, maintain_order="left")
    return joined["index"].to_numpy().astype(int)


def assign_folds(groups: np.ndarray, folds: int, seed: int, shuffle: bool = True) -> np.ndarray:
    """Deal the groups into folds at random, or cut them into blocks as R's `cut` does.

    There are no more folds than groups.
    """
    last = groups.max()
    folds = min(folds, int(last) + 1)
    if shuffle:
        return (np.random.default_rng(seed).permutation(last + 1) % folds)[groups]
    return groups if last < folds else ((folds * groups - 1) // last).clip(min=0)


def held_out(model: Model, fold: np.ndarray, unbiased: bool = False) -> HeldOut:
    """Conditional on the groups seen in training, and marginal over the others.

    Unless `unbiased`, smooths too are estimated by maximum likelihood. REML's larger variances suit
    held-out rows better, so that even a straight smooth would beat the line that it equals.
    """
    _check_levels(model, fold)
    if model.family == "gaussian" and not model.components.parts:
        with model.threads():
            return _least_squares(model, fold, unbiased)
    loglik, predicted, unconverged = np.empty(len(fold)), np.empty(len(fold)), []
    reml = model.restricted and (unbiased or not model.formula.smooths)
    totals = [np.bincount(grouping.level) for grouping in model.design.matrix.groupings]
    with model.threads():
        for number in range(1, fold.max() + 2):
            rows = np.flatnonzero(fold == number - 1)
            matrix = model.design.matrix.take(rows)
            best, converged = _train(model, rows, matrix, number, reml)
            unseen = _unseen_variance(model, best.system.theta, matrix, totals)
            scale = best.scale
            if unbiased and model.family == "gaussian":
                scale *= best.freedom / (len(fold) - len(rows) - model.components.fixed)
            loglik[rows], predicted[rows] = model.engine.score(
                model.response[rows],
                model.weights[rows],
                matrix.times(best.coefficients),
                unseen,
                scale,
            )
            if not converged or is_separated(model, best.system):
                unconverged.append(number)
    return HeldOut(loglik, model.response - predicted, unconverged)


def _least_squares(model: Model, fold: np.ndarray, unbiased: bool) -> HeldOut:
    """With nothing to search for, every fold is solved at once from its cross-products."""
    matrix, weights, response = model.design.matrix, model.weights, model.engine.remainder
    order = np.argsort(fold, kind="stable")
    rows = np.split(order, np.cumsum(np.bincount(fold))[:-1])
    if len(rows) * matrix.dense.shape[1] ** 2 > MOST_CELLS:
        raise PerwordError(
            f"{len(rows):,} folds of a model with {matrix.dense.shape[1]:,} columns need more than "
            f"the limit of {MOST_CELLS:,} values. Use fewer folds."
        )
    columns = [matrix.dense[matrix.pattern[own]] for own in rows]
    products = []
    for number, (own, held) in enumerate(zip(rows, columns, strict=True), 1):
        _check_estimable(model, held.T @ held, number)
        table = np.column_stack([held, response[own]]) * np.sqrt(weights[own, None])
        products.append(table.T @ table)
    slopes, scale = fold_solutions(np.array(products), np.bincount(fold), unbiased)
    if np.isnan(scale).any():
        raise _exact_fit(model, int(np.isnan(scale).argmax()) + 1)
    predicted = np.empty(len(fold))
    predicted[order] = np.concatenate([x @ b for x, b in zip(columns, slopes, strict=True)])
    loglik, _ = model.engine.score(response, weights, predicted, 0.0, scale[fold])
    return HeldOut(loglik, response - predicted, [])


def fold_solutions(
    products: np.ndarray, sizes: np.ndarray, unbiased: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and the variance without each fold, from each fold's cross-products of [X y].

    The variance is NaN where the fit is exact.
    """
    training, counts = products.sum(axis=0) - products, sizes.sum() - sizes
    slopes = np.linalg.solve(training[:, :-1, :-1], training[:, :-1, -1:])[..., 0]
    squares = training[:, -1, -1] - np.vecdot(slopes, training[:, :-1, -1])
    exact = (counts <= slopes.shape[1]) | (squares <= 1e-12 * training[:, -1, -1])
    return slopes, squares / np.where(exact, np.nan, counts - unbiased * slopes.shape[1])


def _train(
    model: Model, rows: np.ndarray, held: ModelMatrix, number: int, reml: bool
) -> tuple[Any, bool]:
    fixed = held.dense[:, -model.components.fixed :]
    _check_estimable(model, fixed.T * np.bincount(held.pattern) @ fixed, number)
    try:
        return model.engine.without(rows, held).estimate(reml, model.best[0])
    except np.linalg.LinAlgError as error:
        raise _exact_fit(model, number) from error


def _exact_fit(model: Model, number: int) -> PerwordError:
    return PerwordError(
        f'Without fold {number}, "{model.formula}" fits the remaining rows exactly. '
        "Use fewer terms, or 0 folds."
    )


def _unseen_variance(
    model: Model, theta: np.ndarray, held: ModelMatrix, totals: list[np.ndarray]
) -> np.ndarray:
    """Each row's relative variance from the effects of levels that have no training rows."""
    unseen = np.zeros(len(held.pattern))
    for grouping, total, (part, own) in zip(
        held.groupings, totals, model.components.each(theta), strict=False
    ):
        if (new := np.bincount(grouping.level, minlength=len(total)) == total).any():
            variances = ((grouping.slopes @ part.root(own)) ** 2).sum(axis=1)
            unseen += new[grouping.level] * variances[held.pattern]
    return unseen


def _check_levels(model: Model, fold: np.ndarray) -> None:
    design, folds = model.design, fold.max() + 1
    for node in dict.fromkeys(node for term in model.formula.fixed for node in term.variables):
        if levels := design.memory.levels[node]:
            cells = design.values[node][design.pattern] * folds + fold
            counts = np.bincount(cells, minlength=len(levels) * folds).reshape(-1, folds)
            for level, row in zip(levels, counts, strict=True):
                if np.count_nonzero(row) == 1:
                    raise PerwordError(
                        f'Level "{level}" of {node} occurs only in fold {row.argmax() + 1} '
                        f"({row.sum():,} rows), so it is absent from that fold's training rows. "
                        f"Merge or remove the level, write (1 | {node}), or use 0 folds."
                    )


def _check_estimable(model: Model, products: np.ndarray, number: int) -> None:
    """`products` are the cross-products of the fixed columns in the held-out rows."""
    design = model.design
    # The columns are orthonormal over all rows, so an eigenvalue of 1 lies wholly in this fold.
    shares, directions = np.linalg.eigh(products / len(design.pattern))
    if shares[-1] > 1 - UNSEEN:
        parts = abs(design.contrasts @ directions[:, -1]) * design.deviations
        names = [c.name for c, part in zip(design.columns, parts, strict=True) if part > 1e-4]
        raise PerwordError(
            f"Without fold {number}, {', '.join(names or model.formula.terms)} cannot be "
            "estimated: it is constant or collinear in the other rows. Remove it, or use 0 folds."
        )
