"""What predictors ask of a model, and what they get back."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Weighting = Literal["norm", "raw", "residual"]
Measure = Literal["entropy", "entropy_change", "manhattan", "earth_mover"]


@dataclass(frozen=True)
class AttentionQuery:
    """One measure of one layer's attention, summed over heads. Both count from 0."""

    measure: Measure
    weighting: Weighting
    layer: int
    heads: tuple[int, ...]


@dataclass(frozen=True)
class Request:
    """Everything wanted from one pass of a model. An empty request only counts subwords."""

    surprisal: bool = False
    alphas: frozenset[float] = frozenset()
    attention: frozenset[AttentionQuery] = frozenset()
    stack_size: bool = False

    def __or__(self, other: "Request") -> "Request":
        return Request(
            self.surprisal or other.surprisal,
            self.alphas | other.alphas,
            self.attention | other.attention,
            self.stack_size or other.stack_size,
        )

    @property
    def distributions(self) -> bool:
        return self.surprisal or bool(self.alphas)


@dataclass(frozen=True)
class Scores:
    """A model's values for a run of words, in bits. NaN marks a value that it cannot give."""

    sizes: Integers
    """(words,): how many subwords each word has."""
    surprisal: Floats | None = None
    """(subwords,)"""
    correction: Floats | float = 0.0
    """(words,): what to add to summed surprisal so that it covers the word's ending."""
    entropy: dict[float, Floats] = field(default_factory=dict)
    """By alpha, (subwords,): of the distribution that predicts each subword."""
    attention: dict[AttentionQuery, Floats] = field(default_factory=dict)
    """(subwords,): where each subword is the input."""
    lexical_surprisal: Floats | None = None
    """(subwords,): from a grammar, given the brackets before the subword."""
    lexical_correction: Floats | float = 0.0
    """(words,): `correction`, for that."""
    stack_size: Floats | None = None
    """(subwords,): from a grammar, once the subword is on the stack."""

    def by_word(self, values: Floats, subwords: Literal["first", "sum", "mean"]) -> Floats:
        """From a value per subword to a value per word."""
        present = self.sizes > 0
        starts = (np.cumsum(self.sizes) - self.sizes)[present]
        words = np.full(len(self.sizes), np.nan)
        if present.any():
            words[present] = (
                values[starts] if subwords == "first" else np.add.reduceat(values, starts)
            )
        return words / self.sizes.clip(min=1) if subwords == "mean" else words


def ranges(starts: Integers, sizes: Integers) -> Integers:
    """The runs `start, start + 1, ...` of the given sizes, end to end."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
