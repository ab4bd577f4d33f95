"""Tests on paired differences, and corrections for several of them."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import special

from perword.errors import require_choice

CORRECTIONS = ("holm", "bonferroni", "bh", "none")
PERMUTATIONS = 10_000
MOST_EXACT_RANKS = 50
MOST_EXACT_SIGNS = 20


def permutation_test(differences: np.ndarray, seed: int) -> float:
    """One-sided: how often random signs give a sum at least as large, as (b + 1)/(n + 1)."""
    generator = np.random.default_rng(seed)
    # A random byte flips eight differences at once, by a table of their 256 subsets' sums.
    subsets = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(float)
    flipped = np.zeros(PERMUTATIONS)
    for eight in np.pad(differences, (0, -len(differences) % 8)).reshape(-1, 8):
        draws = generator.bit_generator.random_raw(PERMUTATIONS // 8).view(np.uint8)
        flipped += (eight @ subsets).take(draws)
    as_large = np.count_nonzero(flipped <= 1e-12 * abs(differences).sum())
    return float(as_large + 1) / (PERMUTATIONS + 1)


def approximate_permutation_test(differences: np.ndarray) -> float:
    """`permutation_test` by the normal approximation, which is instant for thousands of values."""
    norm = np.linalg.norm(differences)
    return float(special.ndtr(-differences.sum() / norm)) if norm else 1.0


def exact_sign_test(differences: np.ndarray) -> float:
    """Two-sided: the share of all choices of sign whose sum is at least as far from 0."""
    sums = np.zeros(1)
    for difference in differences:
        sums = np.concatenate([sums + difference, sums - difference])
    return float(np.mean(abs(sums) >= abs(sums[0]) - 1e-12 * abs(differences).sum()))


def signed_rank_test(differences: np.ndarray) -> float:
    """Wilcoxon's test that they tend to be positive: exact for few, else as R's default."""
    differences = differences[differences != 0]
    ranks = pl.Series(abs(differences)).rank().to_numpy()
    against = ranks[differences < 0].sum()
    if len(ranks) >= MOST_EXACT_RANKS:
        below = special.ndtr((against + 0.5 - ranks.sum() / 2) / np.sqrt(ranks @ ranks / 4))
    else:
        chances = np.ones(1)
        for doubled in (2 * ranks).astype(int):  # Tied ranks are halves.
            chances = (np.pad(chances, (0, doubled)) + np.pad(chances, (doubled, 0))) / 2
        below = chances[: int(2 * against) + 1].sum()
    return min(1.0, float(below))


def adjust(p_values: Sequence[float | None], correction: str = "holm") -> list[float | None]:
    """As R's p.adjust, where "bh" is Benjamini and Hochberg's. None does not count as a test."""
    require_choice("correction", correction, CORRECTIONS)
    order = sorted((p, i) for i, p in enumerate(p_values) if p is not None)
    values, ranks = np.array([p for p, _ in order]), np.arange(1, len(order) + 1)
    if correction == "bonferroni":
        values = values * len(values)
    elif correction == "holm":
        values = np.maximum.accumulate(values * ranks[::-1])
    elif correction == "bh":
        values = np.minimum.accumulate((values * len(values) / ranks)[::-1])[::-1]
    adjusted = {i: min(1.0, float(p)) for (_, i), p in zip(order, values, strict=True)}
    return [adjusted.get(i) for i in range(len(p_values))]
