"""What every predictor has: a name, checked options, and a description for a methods section."""

import dataclasses
import os
import typing
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import polars as pl

from perword import cache
from perword.errors import PerwordError, require_choice
from perword.models import Model, Request, Scores
from perword.models.request import Floats, Integers
from perword.trees.alignment import Alignment
from perword.trees.treebank import Format, Treebank, Trees


@dataclass(frozen=True)
class Predictor(ABC):
    """A subclass's fields are the predictor's options."""

    name: ClassVar[str]
    unit: ClassVar[str | None] = None
    needs_whole_text: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for option, kind in typing.get_type_hints(type(self)).items():
            value = getattr(self, option, None)
            kinds = typing.get_args(kind) or (kind,)
            if typing.get_origin(kind) is Literal:
                require_choice(f"{option} of {self.name}", value, kinds)
                object.__setattr__(self, option, kinds[kinds.index(value)])  # 2, for 2.0
            elif typing.get_origin(kind) is ClassVar or (value is None and type(None) in kinds):
                continue
            elif bool in kinds and value not in (True, False):
                raise self.refuse(f"{option} must be True or False, not {value!r}")
            elif str in kinds and not isinstance(value, (*kinds, os.PathLike)):
                raise self.refuse(f"{option} must be a name in quotes, not {value!r}")

    def refuse(self, problem: str) -> PerwordError:
        return PerwordError(f"Predictor {self.name}: {problem}.")

    @property
    def needs_language(self) -> bool:
        return False

    @property
    def options(self) -> dict[str, Any]:
        names = [field.name for field in dataclasses.fields(self) if field.name != "model"]
        return {name: getattr(self, name) for name in names}

    @property
    def is_cacheable(self) -> bool:
        """Whether the class is perword's own. Another may depend on any code or global value."""
        return type(self).__module__.startswith("perword.")

    def build_cache_key(self, *inputs: object) -> str:
        return cache.result_key(type(self).__qualname__, self.options, *inputs)

    @abstractmethod
    def describe(self) -> tuple[str, list[str]]:
        """A noun phrase that defines the predictor, and the works that it cites."""


@dataclass(frozen=True)
class WordPredictor(Predictor):
    """A predictor that needs no language model."""

    needs_whole_text = False

    @abstractmethod
    def compute(self, laid: pl.DataFrame, language: str | None) -> pl.Series:
        """A value for each row of a table from `with_layout`."""

    def check(self, words: pl.DataFrame, language: str | None) -> None:
        """Refuse words that the predictor cannot be computed for."""


@dataclass(frozen=True)
class TreePredictor(Predictor):
    """A predictor read off trees: the user's, or else the corpus's own."""

    formats: ClassVar[tuple[Format, ...]]
    needs: ClassVar[str]

    @abstractmethod
    def compute(self, alignment: Alignment) -> pl.Series:
        """A value for each word."""

    def suits(self, treebank: Treebank) -> bool:
        return True

    def treebank(self, trees: Trees) -> Treebank:
        for treebank in filter(self.suits, trees.of(*self.formats)):
            return treebank
        raise self.refuse(f"it needs {self.needs}. Give them with --trees FILE")

    def settled(self, treebank: Treebank, language: str | None) -> Self:
        """With the options that were left to the language filled in."""
        return self


@dataclass(frozen=True)
class ModelPredictor(Predictor):
    """A predictor read off a language model: its own, or else the dataset's."""

    model: Model | str | None = None

    @abstractmethod
    def request(self, model: Model) -> Request:
        """What the model must supply. Refuses a model that cannot, without loading it."""

    @abstractmethod
    def compute(self, scores: Scores, model: Model) -> Floats | Integers:
        """A value for each word."""
