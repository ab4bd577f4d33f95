"""Tests of the gain in held-out log-likelihood."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from perword.stats.inference import Inference
from perword.stats.nested_tests import TermTest
from perword.stats.significance import (
    approximate_permutation_test,
    exact_sign_test,
    permutation_test,
)


def run_held_out_tests(
    gains: np.ndarray,
    fold: np.ndarray,
    unit: np.ndarray,
    fold_groups: np.ndarray | None,
    inference: Inference,
    seed: int,
    convention: str,
) -> dict[str, Any]:
    """Return the held-out fields of a `Comparison`, from each row's gain.

    The conventional test sums the gains by word (`unit`), and the robust one by cluster. Both
    also sum by any `fold_groups`, and keep the largest p-value and standard error.

    Args:
        convention: A value of `Conventions.test`.
    """
    mean, row_counts = gains.mean(), np.bincount(fold)
    fold_gains = np.bincount(fold, gains) / row_counts
    sides, direction = (1, 1) if convention == "words" else (2, np.sign(mean))

    def flip_signs(partitions: list[np.ndarray]) -> float:
        totals = (direction * np.bincount(codes, gains) for codes in partitions)
        return min(1.0, sides * max(permutation_test(total, seed) for total in totals))

    grouped = [] if fold_groups is None else [fold_groups]
    partitions = [*grouped, unit]
    conventional = exact_sign_test(fold_gains) if convention == "folds" else flip_signs(partitions)
    p_value = conventional
    if inference.is_robust:
        p_value = flip_signs([*grouped, *(it.codes for it in inference.permuted if not it.skewed)])
        for codes in (it.codes for it in inference.permuted if it.skewed):
            totals = direction * np.bincount(codes, gains)
            p_value = max(p_value, min(1.0, sides * approximate_permutation_test(totals)))
        partitions = [*grouped, *(clustering.codes for clustering in inference.clusterings)]
    deviations = [np.bincount(codes, gains - mean) for codes in partitions]
    variance = max(total @ total * len(total) / max(1, len(total) - 1) for total in deviations)
    by_fold = {"fold": np.arange(len(row_counts)) + 1, "rows": row_counts}
    return {
        "folds": len(row_counts),
        "heldout_delta_loglik": float(mean),
        "heldout_std_error": float(np.sqrt(variance) / len(gains)),
        "p_permutation": p_value,
        "model_p_permutation": conventional,
        "by_fold": pl.DataFrame(by_fold | {"delta_loglik": fold_gains}),
    }


def build_held_out_verdict(fields: Mapping[str, Any], convention: str) -> TermTest:
    """Return the test of whether a target that is not nested predicts better.

    A two-sided convention also finds losses, which are no improvement.
    """
    is_loss = convention != "words" and fields["heldout_delta_loglik"] <= 0
    return TermTest("permutation", 1.0 if is_loss else fields["p_permutation"])
