"""What one language model adds to a regression, and where that regression errs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from perword import cache, stats
from perword.analysis.dataset import Dataset
from perword.analysis.exclusions import rows_meeting
from perword.analysis.request import Request
from perword.analysis.rows import Rows, regression_rows
from perword.errors import PerwordError
from perword.stats import Expression
from perword.text.words import KEY


@dataclass(frozen=True)
class Gain:
    delta_loglik: float  # total, in sample
    rows: int
    warnings: list[str]
    errors: pl.DataFrame  # by word: `rows`, and the squared errors that are `under` and `over`


def gain(dataset: Dataset, request: Request) -> Gain:
    """Of the request's second formula over its first."""
    rows = regression_rows(dataset.corpus, request)
    if not rows.word_key:
        raise PerwordError(f"{dataset.corpus.name} needs a text and position for each word.")
    base, target = request.formulas
    baseline = _baseline(rows, base, dataset.cache)
    fit = stats.fit(rows.frame, target, keys=rows.keys)
    residual = pl.col("residual")
    errors = (
        rows.frame.select(*KEY, residual=fit.residuals)
        .group_by(KEY, maintain_order=True)
        .agg(
            rows=pl.len(),
            under=residual.clip(lower_bound=0).pow(2).sum(),
            over=residual.clip(upper_bound=0).pow(2).sum(),
        )
    )
    warnings = [f"Baseline model: {line}" for line in baseline["warnings"][0]]
    warnings += [f"Target model: {line}" for line in fit.warnings]
    return Gain(fit.loglik - baseline["loglik"][0], fit.rows, warnings, errors)


def _baseline(rows: Rows, formula: stats.Formula, cached: bool) -> pl.DataFrame:
    """Every language model has the same one, which may take a minute to fit."""

    def fitted() -> pl.DataFrame:
        fit = stats.fit(rows.frame, formula, keys=rows.keys)
        schema = {"loglik": pl.Float64(), "warnings": pl.List(pl.String)}
        return pl.DataFrame({"loglik": [fit.loglik], "warnings": [fit.warnings]}, schema)

    if not cached:
        return fitted()
    content = cache.table_digest(rows.frame.select(formula.inputs))
    key = cache.result_key(str(formula), content)
    return cache.remembered(key, fitted)


def kinds_of_words(
    words: pl.DataFrame, kinds: Mapping[str, Expression], categories: Sequence[str]
) -> pl.DataFrame:
    """A row for each `kind` that a word is of: a condition that it meets, or its category."""
    found = [words.clear().select(*KEY, kind=pl.lit(None, pl.String))]
    for name, condition in kinds.items():
        met = rows_meeting(condition, words)
        found.append(words.filter(met).select(*KEY, kind=pl.lit(name)))
    for name in categories:
        found.append(words.select(*KEY, kind=f"{name} " + stats.as_text(words[name])).drop_nulls())
    return pl.concat(found)
