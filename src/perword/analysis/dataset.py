"""A corpus, and the predictors computed for its words."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from perword import models
from perword.corpus import Corpus
from perword.errors import PerwordError
from perword.notes import collect_notes
from perword.predictors import (
    PREDICTORS,
    ModelPredictor,
    Predictor,
    TreePredictor,
    WordPredictor,
    notation,
)
from perword.predictors.citations import STERN_2017
from perword.predictors.scoring import compute
from perword.predictors.settings import Settings, trees_followed
from perword.predictors.stack import StackSize, TreeStackSize
from perword.text.language import is_english

DEFAULT_MODEL = "gpt2"
Specs = str | Predictor | Iterable[str | Predictor] | Mapping[str, str | Predictor]


@dataclass(frozen=True, repr=False)
class Dataset:
    """Words and their readings. `annotate` returns a new dataset with more predictors."""

    corpus: Corpus
    model: str | models.Model | None = None
    """For predictors that name none."""
    revision: str | None = None
    model_options: Mapping[str, Any] = field(default_factory=dict)
    """For `perword.model`, with every model that is given by name."""
    settings: Settings = field(default_factory=Settings)
    cache: bool = True
    records: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """How each computed column was made."""
    predictors: Mapping[str, Predictor] = field(default_factory=dict)
    """The predictor of each column that `annotate` computed."""

    @property
    def words(self) -> pl.DataFrame | None:
        return self.corpus.words

    @property
    def readings(self) -> pl.DataFrame | None:
        return self.corpus.readings

    @property
    def columns(self) -> list[str]:
        tables = [table for table in (self.words, self.readings) if table is not None]
        return list(dict.fromkeys(name for table in tables for name in table.columns))

    @cached_property
    def language(self) -> str | None:
        """The corpus's or user's language; failing that, English if the text is English."""
        return self.corpus.language or ("en" if is_english(self.corpus.require_words()) else None)

    def plan(self, specs: Specs = (), names: Iterable[str] = ()) -> dict[str, Predictor]:
        """The columns to compute, checked without loading a model.

        They are `specs`, and those of `names` that are predictors which the tables lack.
        """
        planned: dict[str, Predictor] = {}
        for column, predictor in _named(specs):
            if planned.setdefault(column, predictor) != predictor:
                raise PerwordError(
                    f'Two predictors would fill the column "{column}". Name one of them, '
                    f"as in other={predictor.name}(...)."
                )
            if column in self.columns and column not in self.records:
                raise PerwordError(
                    f'{self.corpus.name} already has a column "{column}". Give the new one '
                    f"another name, as in new_{column}={predictor.name}."
                )
        for name in names:
            if name in PREDICTORS and name not in planned and name not in self.columns:
                planned[name] = PREDICTORS[name]()
        if self.model is not None:
            _ = self.default_model  # A misspelt name is a mistake even if nothing uses it.
        return {column: self._checked(predictor) for column, predictor in planned.items()}

    def matching_case(self, names: Iterable[str]) -> "Dataset":
        """The dataset with `names` as aliases of columns in another case, except predictors'."""
        corpus = self.corpus.matching_case(name for name in names if name not in PREDICTORS)
        return dataclasses.replace(self, corpus=corpus)

    def require_model_used(self, planned: Mapping[str, Predictor], names: Iterable[str]) -> None:
        """Refuse a model or its options if a column of the file would stand in for its values."""
        is_named = self.model or self.model_options or self.settings != Settings()
        computed = [*planned.values(), *self.predictors.values()]
        if not is_named or any(isinstance(it, ModelPredictor) for it in computed):
            return
        for name in (name for name in names if name in self.columns and name not in self.records):
            if issubclass(PREDICTORS.get(name, Predictor), ModelPredictor):
                raise PerwordError(
                    f'{self.corpus.name} already has a column "{name}", so the model and its '
                    f"options would be ignored. Leave them out, or give -p new_{name}={name} and "
                    "name that column."
                )

    def annotate(self, *specs: str | Predictor, **named: str | Predictor) -> "Dataset":
        """Add a column for each predictor. Those of one model share one pass over the text."""
        planned = self.plan([*specs, *named.items()])  # type: ignore[list-item]
        if not planned:
            return self
        words = self.corpus.require_words()
        needs_language = any(p.needs_language for p in planned.values())
        language = self.language if needs_language else self.corpus.language
        with collect_notes() as notes:
            trees = self.corpus.trees
            columns = compute(words, planned, language, self.settings, trees, self.cache)
        corpus = self.corpus.with_notes(notes)
        records = {column: self._record(predictor) for column, predictor in planned.items()}
        return dataclasses.replace(
            self,
            corpus=dataclasses.replace(corpus, words=words.with_columns(columns)),
            records={**self.records, **records},
            predictors={**self.predictors, **planned},
        )

    @cached_property
    def default_model(self) -> models.Model:
        """The model of predictors that name none."""
        if self.model is None and self.language != "en":
            what = f'is in language "{self.language}"' if self.language else "is not all English"
            raise PerwordError(
                f"The text {what}, and the default model, {DEFAULT_MODEL}, knows only English. "
                "Name a model with --model (or, if the text is English, give --language en)."
            )
        return models.model(
            self.model or DEFAULT_MODEL, revision=self.revision, **self.model_options
        )

    def _checked(self, predictor: Predictor) -> Predictor:
        words = self.corpus.require_words()
        if isinstance(predictor, WordPredictor):
            if predictor.needs_language and self.language is None:
                raise predictor.refuse(
                    "the text is not all English. Name its language, as in --language de"
                )
            predictor.check(words, self.language if predictor.needs_language else None)
            return predictor
        if predictor == StackSize() and not self._grammar_searches:
            predictor = TreeStackSize()
        if isinstance(predictor, TreePredictor):
            return predictor.settled(predictor.treebank(self.corpus.trees), self.corpus.language)
        assert isinstance(predictor, ModelPredictor)
        if predictor.model is None:
            model = self.default_model
        elif self.revision and self.model is None:
            raise PerwordError(
                '--revision belongs to --model. Write model="name@revision" instead.'
            )
        else:
            model = models.model(predictor.model, **self.model_options)
        predictor.request(model)
        self.settings.context_for(model)
        return dataclasses.replace(predictor, model=model)

    @property
    def _grammar_searches(self) -> bool:
        if self.model is None or "bracketed" in self.corpus.trees.given:
            return False
        return self.default_model.kind == "grammar"

    def _record(self, predictor: Predictor) -> dict[str, Any]:
        description, citations = predictor.describe()
        options = predictor.options
        record: dict[str, Any] = {
            "name": predictor.name,
            "options": {k: "inf" if v == math.inf else v for k, v in options.items()},
            "unit": predictor.unit,
            "citations": citations,
        }
        if predictor.needs_language:
            record["language"] = self.language
        trees = self.corpus.trees
        treebank = predictor.treebank(trees) if isinstance(predictor, TreePredictor) else None
        if isinstance(model := getattr(predictor, "model", None), models.Model):
            settings = dataclasses.replace(self.settings, context=self.settings.context_for(model))
            record |= {"model": model.name, **model.identity, **dataclasses.asdict(settings)}
            record |= model.describe_input(self.cache)
            description += f", from {model.describe()}, {settings.describe(model)}"
            treebank = trees_followed(model, trees)
            if model.kind == "grammar" and not treebank:
                description += f", over {model.describe_search()}"
                citations.append(STERN_2017)
        if treebank:
            record["trees"] = treebank.digests
            description += f", with the trees in {', '.join(treebank.digests)}"
        return record | {"description": description}

    def __repr__(self) -> str:
        tables = {"words": self.words, "readings": self.readings}
        sizes = ", ".join(f"{t.height:,} {name}" for name, t in tables.items() if t is not None)
        return f"Dataset {self.corpus.name}: {sizes}\nColumns: {', '.join(self.columns)}"


def _named(specs: Specs) -> Iterable[tuple[str, Predictor]]:
    if isinstance(specs, str | Predictor):
        specs = [specs]
    for spec in specs.items() if isinstance(specs, Mapping) else specs:
        given, predictor = spec if isinstance(spec, tuple) else (None, spec)
        if isinstance(predictor, type) and issubclass(predictor, Predictor):
            predictor = predictor()
        if isinstance(predictor, str):
            column, predictor = notation.parse(predictor)
        elif isinstance(predictor, Predictor):
            column = predictor.name
        else:
            raise PerwordError(
                f"{predictor!r} is not a predictor. Give one such as perword.surprisal() or "
                f'"entropy(alpha=0.5)". The names are: {", ".join(PREDICTORS)}.'
            )
        yield given or column, predictor
