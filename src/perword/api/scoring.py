"""Scoring the words of a source."""

import os
from typing import Any

import polars as pl

from perword.analysis.dataset import Specs
from perword.analysis.perplexity import COLUMNS, perplexities
from perword.analysis.selection import annotated_where
from perword.api.loading import load
from perword.models import Model


def score(
    source: Any,
    model: str | os.PathLike[str] | Model | None = None,
    predictors: Specs = (),
    *,
    lags: int = 0,
    where: str | None = None,
    **options: Any,
) -> pl.DataFrame:
    """A row per word, in the source's order, with a column per predictor.

    Args:
        predictors: Such as `["surprisal", "renyi=entropy(alpha=0.5)"]`; by default, surprisal.
        lags: Add the values at this many earlier words, as `surprisal_lag1` and so on.
        where: A condition on the rows to return. Every word still serves as context.
        options: As for `perword.load`.
    """
    dataset = load(source, model=model, readings=False, **options)
    dataset.corpus.require_words()
    if not predictors and (model is not None or options or not dataset.records):
        predictors = ["surprisal"]
    planned = dataset.plan(predictors)
    dataset, kept = annotated_where(dataset, planned, where, by_word=True, lags=lags)
    return dataset.corpus.require_words().filter(kept)


def perplexity(
    source: Any,
    model: str | os.PathLike[str] | Model | None = None,
    *,
    by_text: bool = False,
    where: str | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Two to the power of the mean plain surprisal, per word and per subword.

    Only the figure per word compares across tokenizers. A region counts as the words in it.
    Words without a value are left out. `options` are as for `perword.load`.
    """
    return perplexities(score(source, model, COLUMNS, where=where, **options), by_text)
