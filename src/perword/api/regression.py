"""Fitting a regression, and testing whether a change to it predicts better."""

from collections.abc import Iterable
from typing import Any

from perword.analysis.changes import Candidates, Terms, changes_of
from perword.analysis.dataset import Specs
from perword.analysis.regression import run_comparison, run_fit
from perword.analysis.request import Request, parse_clusters
from perword.api.comparison_result import ComparisonResult
from perword.api.fit_result import FitResult
from perword.api.loading import load
from perword.stats import Expression, Formula, check_comparison


def fit(
    source: Any,
    formula: str,
    *,
    family: str = "gaussian",
    reml: bool = False,
    contrasts: str = "treatment",
    weights: str | None = None,
    unweighted: bool = False,
    by: str | None = None,
    where: str | None = None,
    inference: str = "auto",
    clusters: str | Iterable[str] | None = None,
    predictors: Specs = (),
    **options: Any,
) -> FitResult:
    """Fit a linear, mixed, binomial or smooth model, written as in lme4 and mgcv.

    A predictor that the formula names and the source lacks is computed.

    Args:
        family: `"gaussian"`, or `"binomial"` for proportions and 0/1 outcomes.
        reml: Estimate variance components by REML rather than maximum likelihood.
        contrasts: `"treatment"` or `"sum"`, for every factor.
        weights: A column of prior weights, or of the trials behind each proportion.
        unweighted: In a binomial model of word means, count each word once, and not once for
            each of its readings.
        by: `"word"` averages readings by word, and `"reading"` does not. By default they are
            averaged unless the formula names `participant`, or another property of a reading.
        where: A condition on the rows to keep, applied after spillover and before averaging.
        inference: `"robust"` clusters the tests by text, word type and participant. `"model"`
            gives the conventional tests, as in lmerTest. `"auto"` keeps those only where the
            formula covers the design.
        clusters: The columns to cluster by, in place of those that are chosen.
        predictors: Columns to compute, such as `["renyi=entropy(alpha=0.5)"]`.
        options: As for `perword.load`.
    """
    request = Request(
        (Formula.parse(formula),),
        _condition(where),
        by,
        family,
        contrasts,
        weights,
        reml,
        unweighted=unweighted,
        inference=inference,
        clusters=parse_clusters(clusters),
    )
    return FitResult(run_fit(load(source, **options), predictors, request))


def compare(
    source: Any,
    formula: str,
    add: Terms = None,
    drop: Terms = None,
    *,
    smooth: Terms = None,
    candidates: Candidates = None,
    folds: int = 10,
    folds_by: str = "word",
    seed: int = 0,
    correction: str = "holm",
    errors_by: str | None = None,
    placebos: int = 0,
    family: str = "gaussian",
    contrasts: str = "treatment",
    weights: str | None = None,
    unweighted: bool = False,
    by: str | None = None,
    where: str | None = None,
    inference: str = "auto",
    clusters: str | Iterable[str] | None = None,
    predictors: Specs = (),
    **options: Any,
) -> ComparisonResult:
    """Test a change to `formula`, and measure its gain on held-out rows.

    Every difference is target minus `formula`.

    Args:
        add, drop: Terms that the target gains and loses.
        smooth: Linear terms that the target replaces with splines.
        candidates: Terms to try one at a time, each in a target of its own. The keys of a
            dictionary name them.
        folds: How many; 0 skips cross-validation.
        folds_by: What is held out whole: `"word"`, `"text"`, `"participant"` or another column.
        seed: For the folds, the permutation test and the placebos.
        correction: Across candidates: `"holm"`, `"bonferroni"`, `"bh"` or `"none"`.
        errors_by: A column of categories by which to break the error down.
        placebos: Rank the gain among those of this many rotated copies of the added predictor.

    The other arguments are those of `fit`.
    """
    check_comparison(folds, seed, correction)
    base = Formula.parse(formula)
    changes = changes_of(add, drop, smooth, candidates)
    request = Request(
        (base, *(base.update(change.add, change.drop) for change in changes)),
        _condition(where),
        by,
        family,
        contrasts,
        weights,
        fold_column=None if folds_by == "word" or not folds else folds_by,
        category=errors_by,
        unweighted=unweighted,
        inference=inference,
        clusters=parse_clusters(clusters),
        placebos=placebos,
    )
    dataset = load(source, **options)
    return ComparisonResult(
        run_comparison(dataset, predictors, request, changes, folds, seed, correction)
    )


def _condition(where: str | None) -> Expression | None:
    return None if where is None else Expression.parse(where)
