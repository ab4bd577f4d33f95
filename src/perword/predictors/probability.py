"""Predictors from a model's distribution over the next subword."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

from perword.models import Model, Request, Scores
from perword.models.request import Floats, Integers
from perword.predictors import citations
from perword.predictors.base import ModelPredictor


@dataclass(frozen=True)
class Surprisal(ModelPredictor):
    """Minus the log probability of the word given its context, in bits.

    `correction=False` gives the plain sum over subwords, which leaves out the probability that
    the word ends. A grammar's surprisal includes the brackets before the word, and
    `structure=False` takes them as given instead.
    """

    name = "surprisal"
    unit = "bits"
    correction: bool = True
    structure: bool = True

    def request(self, model: Model) -> Request:
        if not self.structure and model.kind != "grammar":
            raise self.refuse(f"{model.name} is not a grammar, so structure=False does not apply")
        return Request(surprisal=True)

    def compute(self, scores: Scores, model: Model) -> Floats:
        bits, correction = scores.surprisal, scores.correction
        if not self.structure:
            bits, correction = scores.lexical_surprisal, scores.lexical_correction
        assert bits is not None
        plain = scores.by_word(bits, "sum")
        return plain + correction if self.correction else plain

    def describe(self) -> tuple[str, list[str]]:
        kind = self.model.kind if isinstance(self.model, Model) else "causal"
        if kind == "masked":
            return (
                "pseudo-surprisal in bits, summed over subwords, each masked together with the "
                "word's later subwords (Kauf & Ivanova, 2023)",
                [citations.KAUF_IVANOVA_2023],
            )
        text = "surprisal in bits (Hale, 2001; Levy, 2008)"
        cited = [citations.HALE_2001, citations.LEVY_2008]
        if kind == "grammar" and self.structure:
            text += ", including the brackets before the word, summed over parses"
        elif kind == "grammar":
            text += " of the word alone, given the brackets before it"
        # Subwords that were learned from trees say by themselves where a word ends.
        syntax = self.model.syntax if isinstance(self.model, Model) else None
        if kind == "n-gram" or (syntax and not syntax.base):
            return text, cited
        if not self.correction:
            return f"{text}, as the plain sum over subwords", cited
        return (
            f"{text}, summed over subwords and, where spaces delimit words, corrected for the "
            "probability that the word ends (Oh & Schuler, 2024; Pimentel & Meister, 2024)",
            [*cited, citations.OH_SCHULER_2024, citations.PIMENTEL_MEISTER_2024],
        )


@dataclass(frozen=True)
class Entropy(ModelPredictor):
    """Rényi entropy of order `alpha`, in bits, of the distribution before the word is seen.

    `subwords="sum"` adds the entropies before its later subwords, which depend on the word.
    """

    name = "entropy"
    unit = "bits"
    alpha: float = 1.0
    subwords: Literal["first", "sum"] = "first"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.alpha, Real) or not self.alpha >= 0:
            raise self.refuse(f"alpha must be a number from 0 to inf, not {self.alpha!r}")
        object.__setattr__(self, "alpha", float(self.alpha))

    def request(self, model: Model) -> Request:
        if model.kind == "n-gram":
            raise self.refuse(f"{model.name} is an n-gram model, which gives only surprisal")
        if model.kind == "grammar":
            raise self.refuse(
                f"{model.name} is a grammar, whose parses are chosen once the word is known, so it "
                "has no distribution from before the word. Name a model that reads only words"
            )
        return Request(alphas=frozenset([self.alpha]))

    def compute(self, scores: Scores, model: Model) -> Floats:
        return scores.by_word(scores.entropy[self.alpha], self.subwords)

    def describe(self) -> tuple[str, list[str]]:
        kind = "Shannon entropy" if self.alpha == 1 else f"Rényi entropy (α = {self.alpha:g})"
        of = {
            "first": "of the distribution over the word's first subword",
            "sum": "summed over the distributions that predict the word's subwords",
        }
        return (
            f"{kind} in bits (Pimentel et al., 2023), {of[self.subwords]}",
            [citations.PIMENTEL_2023],
        )


@dataclass(frozen=True)
class SubwordCount(ModelPredictor):
    """The number of the model's tokens in the word."""

    name = "subwords"
    unit = "subwords"

    def request(self, model: Model) -> Request:
        return Request()

    def compute(self, scores: Scores, model: Model) -> Integers:
        return scores.sizes

    def describe(self) -> tuple[str, list[str]]:
        return "the number of subwords in the word", []
