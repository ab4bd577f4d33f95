"""The memory cost of connecting a word to earlier ones, from dependency trees."""

import dataclasses
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from perword.models.request import Integers
from perword.predictors import citations
from perword.predictors.base import TreePredictor
from perword.trees.alignment import Alignment
from perword.trees.dependencies import Dependencies
from perword.trees.locality import Integration, category_integrations, dependency_integrations
from perword.trees.tags import universal_tags
from perword.trees.treebank import Parse, Treebank

_COUNTED = {
    "nouns_verbs": ("NOUN", "PROPN", "VERB"),
    "content_words": ("NOUN", "PROPN", "VERB", "ADJ", "ADV"),
}
_DISTANCES = {
    "nouns_verbs": "nouns and verbs",
    "content_words": "nouns, verbs, adjectives and adverbs",
    "characters": "characters",
}
_HEAD_FINAL = "am az bn eu gu hi ja kk kn ko ky ml mn mr my ne pa si ta te tr ug ur uz".split()  # noqa: SIM905
_FEWEST_OBJECTS_JUDGED = 5


@dataclass(frozen=True)
class Locality(TreePredictor):
    """The theories differ only in what is integrated with what, and in what is stored."""

    formats = ("CoNLL-U",)
    needs = "dependency trees in CoNLL-U"
    cost: Literal["integration", "count", "storage"] = "integration"
    distance: Literal["nouns_verbs", "content_words", "characters"] = "nouns_verbs"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cost != "integration" and self.distance != "nouns_verbs":
            raise self.refuse(f'distance has no meaning for cost="{self.cost}". Leave it out')

    @abstractmethod
    def integrations(self, heads: Sequence[int]) -> list[Integration]: ...

    @abstractmethod
    def storage(self, begun: Integers, ended: Integers, sizes: Integers) -> Integers:
        """From the integrations that begin and end at each token, in sentences of these sizes."""

    def compute(self, alignment: Alignment) -> pl.Series:
        costs = self.token_costs(alignment.parses)
        return pl.Series((alignment.first if self.cost == "storage" else alignment.total)(costs))

    def token_costs(self, parses: Sequence[Parse]) -> Integers:
        pairs = []
        size = 0
        for parse, sentence in zip(parses, _sentences(parses), strict=True):
            if sentence.heads is None:
                raise self.refuse(f"the sentence in {parse.path}, line {parse.line} has no heads")
            pairs += [size - 1 + at for pair in self.integrations(sentence.heads) for at in pair]
            size += len(sentence.heads)
        earlier, later = np.array(pairs, np.int64).reshape(-1, 2).T
        if self.cost == "integration":
            running = np.cumsum(self._lengths(parses))
            between = running[later - 1] - running[earlier]
            return np.bincount(later, between, size).astype(np.int64)
        begun, ended = (np.bincount(tokens, minlength=size) for tokens in (earlier, later))
        sizes = np.array([len(parse.tokens) for parse in parses])
        return ended if self.cost == "count" else self.storage(begun, ended, sizes)

    def _lengths(self, parses: Sequence[Parse]) -> list[int]:
        """What each token adds to a distance."""
        if self.distance == "characters":
            return [len(form) for sentence in _sentences(parses) for form in sentence.forms]
        if (tags := universal_tags(_sentences(parses))) is None:
            raise self.refuse(
                f"{parses[0].path} needs a universal or Penn part of speech on every token, to "
                'count nouns and verbs. Without them, give distance="characters"'
            )
        return [tag in _COUNTED[self.distance] for tag in tags]

    def _cost(self, joined: str, stored: str) -> str:
        return {
            "integration": f"integration cost (the {_DISTANCES[self.distance]} between {joined})",
            "count": "the number of integrations",
            "storage": f"storage cost ({stored})",
        }[self.cost]


@dataclass(frozen=True)
class DependencyLocality(Locality):
    """The summed lengths of the dependencies that the word completes (Gibson, 2000)."""

    name = "dependency_locality"

    def integrations(self, heads: Sequence[int]) -> list[Integration]:
        return dependency_integrations(heads)

    def storage(self, begun: Integers, ended: Integers, sizes: Integers) -> Integers:
        return np.cumsum(begun - ended) - begun

    def describe(self) -> tuple[str, list[str]]:
        cost = self._cost("the ends of each dependency completed", "the dependencies passing over")
        return f"{cost} under Dependency Locality Theory (Gibson, 2000)", [citations.GIBSON_2000]


@dataclass(frozen=True)
class CategoryLocality(Locality):
    """The distances between the constituents that the word lets a reader combine.

    This is Isono's version for dependency trees, not the one for CCG in Isono (2024). By default,
    `head_final` follows the language.
    """

    name = "category_locality"
    head_final: bool | None = None

    def settled(self, treebank: Treebank, language: str | None) -> Self:
        if self.head_final is not None:
            return self
        if language is None and _objects_come_first(_sentences(treebank.parses)):
            raise self.refuse(
                "the trees look head-final. Name their language, as in --language ja, or give "
                "head_final=True or False"
            )
        return dataclasses.replace(self, head_final=language in _HEAD_FINAL)

    def integrations(self, heads: Sequence[int]) -> list[Integration]:
        return category_integrations(heads, bool(self.head_final))

    def storage(self, begun: Integers, ended: Integers, sizes: Integers) -> Integers:
        # Each earlier sentence leaves one constituent, which is no longer held.
        return np.cumsum(1 - ended) - np.repeat(np.arange(len(sizes)), sizes)

    def describe(self) -> tuple[str, list[str]]:
        cost = self._cost("the ends of the constituents combined", "the constituents held")
        order = " in head-final order" if self.head_final else ""
        return (
            f"{cost} under the dependency-based version of Category Locality Theory (Isono, 2024)"
            + order,
            [citations.ISONO_2024],
        )


def _sentences(parses: Sequence[Parse]) -> list[Dependencies]:
    return [parse.structure for parse in parses if isinstance(parse.structure, Dependencies)]


def _objects_come_first(sentences: Sequence[Dependencies]) -> bool:
    first = [
        token < head
        for sentence in sentences
        for token, head in enumerate(sentence.heads or (), 1)
        if sentence.relations[token - 1] in ("obj", "dobj")
    ]
    return len(first) >= _FEWEST_OBJECTS_JUDGED and sum(first) >= 0.9 * len(first)
