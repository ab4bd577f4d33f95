"""The gains of placebos: copies of an added predictor, rotated along the words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from perword.errors import PerwordError
from perword.stats.comparison import Comparison
from perword.stats.model import Model

MAX_PLACEBOS = 100_000
# A rotation by fewer words, or by less than this share of a short corpus, keeps some of the effect.
MIN_ROTATION, MIN_ROTATION_SHARE = 300, 0.1


def generate_placebo_gains(
    frame: pl.DataFrame,
    comparison: Comparison,
    columns: Sequence[str],
    count: int,
    seed: int,
    **options: Any,
) -> Iterator[float]:
    """Yield the in-sample gain of the target with `columns` rotated, by `count` distinct offsets.

    Args:
        columns: Each has one value for each word of `comparison.unit`. They rotate together, so
            their correlations and those between neighbouring words are kept.
        options: The arguments of `Model`, as for the target.
    """
    unit, formula = comparison.unit, comparison.target.formula
    first_rows = np.unique(unit, return_index=True)[1]
    word_count, by_word = len(first_rows), frame.select(columns)[first_rows]
    margin = max(1, min(MIN_ROTATION, int(MIN_ROTATION_SHARE * word_count)))
    offsets = np.arange(margin, word_count - margin + 1)
    if count > len(offsets):
        raise PerwordError(
            f"{word_count:,} words allow {len(offsets):,} distinct rotations, not {count:,}. "
            "Ask for fewer placebos."
        )
    for offset in np.random.default_rng(seed).choice(offsets, count, replace=False):
        model = Model(frame.with_columns(by_word[(unit + offset) % word_count]), formula, **options)
        with model.threads():
            loglik, _ = model.loglik()
        yield loglik - comparison.base.loglik
