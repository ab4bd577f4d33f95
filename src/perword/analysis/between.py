"""Tests of whether one candidate predicts held-out rows better than another."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from perword import stats
from perword.stats.heldout import SAME_LOGLIK
from perword.stats.heldout_tests import run_held_out_tests

MOST_PAIRED_CANDIDATES = 6  # Of more, only the best is set against each of the others.
_SCHEMA = {
    **dict.fromkeys(["better", "worse"], pl.String),
    **dict.fromkeys(["heldout_difference", "std_error", "p_permutation"], pl.Float64),
}


def between_candidates(
    comparisons: Sequence[stats.Comparison], fold_groups: np.ndarray | None, seed: int
) -> pl.DataFrame:
    """A row for each pair. `fold_groups` numbers what is held out whole, if that is not a word.

    The test is two-sided. Two useless candidates lose different amounts by overfitting, which it
    would take for a difference, so p is never below that of the better one against the baseline.
    That is no measure of candidates that replace a term, since both may be worse than it.
    """
    ranked = sorted(comparisons, key=lambda each: -(each.heldout_delta_loglik or 0))
    pairs = list(itertools.combinations(ranked, 2))
    if len(ranked) > MOST_PAIRED_CANDIDATES:
        pairs = pairs[: len(ranked) - 1]
    unit, inference = ranked[0].unit, ranked[0].base.inference
    rows = []
    for better, worse in pairs:
        assert better.by_row is not None and worse.by_row is not None
        differences = better.by_row - worse.by_row
        if np.abs(differences).max() < SAME_LOGLIK:  # One model twice: no test may see rounding.
            differences = np.zeros_like(differences)
        test = run_held_out_tests(
            differences, np.zeros_like(unit), unit, fold_groups, inference, seed, "words_two_sided"
        )
        p = max(test["p_permutation"], (better.p_permutation or 0) * better.is_nested)
        rows.append(
            (better.name, worse.name, test["heldout_delta_loglik"], test["heldout_std_error"], p)
        )
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    p_values = table["p_permutation"].to_list()
    # The best was chosen by the data, so every pair counts as tested.
    p_values += [1.0] * (len(ranked) * (len(ranked) - 1) // 2 - len(pairs))
    adjusted = stats.adjust(p_values, ranked[0].correction)[: len(pairs)]
    return table.with_columns(p_permutation_adjusted=pl.Series(adjusted, dtype=pl.Float64))
