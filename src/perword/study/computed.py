"""The columns that perword computes for a study, each stored under a key of its own."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from perword import cache
from perword.analysis.dataset import Dataset
from perword.notes import collect_notes
from perword.predictors import ModelPredictor, Predictor
from perword.study.columns import Computed, parsed
from perword.study.corpora import loaded, words_key
from perword.study.models import future_identity, opened
from perword.study.settings import CorpusSettings
from perword.study.shelf import Shelf, kept

_NAME = "(value)"


def is_trained_here(computed: Computed) -> bool:
    return computed.model is not None and bool(computed.model.to_train)


@kept
def planned(shelf: Shelf, corpus: CorpusSettings, computed: Computed) -> Predictor:
    """The predictor with its model, checked against both without loading any weights."""
    dataset, predictor = loaded(shelf, corpus), parsed(computed.notation)[1]
    # Planning with the default model checks the language, and may find that none is needed.
    usual = dataset.plan({_NAME: predictor})[_NAME] if computed.by_default else None
    if usual is not None and not isinstance(usual, ModelPredictor):
        return usual
    if isinstance(predictor, ModelPredictor) and computed.model is not None:
        model = opened(shelf, computed.model)
        if predictor.model is None:
            dataset = replace(dataset, model=model)
        else:
            predictor = replace(predictor, model=model)
    return dataset.plan({_NAME: predictor})[_NAME]


@kept
def computed_key(shelf: Shelf, corpus: CorpusSettings, computed: Computed) -> str:
    """Known before any model is trained."""
    if is_trained_here(computed):
        predictor = parsed(computed.notation)[1]
        maker = future_identity(shelf, computed.model)
    else:
        predictor = planned(shelf, corpus, computed)
        model = getattr(predictor, "model", None)
        maker = model and (model.name, model.identity)
    return predictor.build_cache_key(words_key(shelf, corpus), maker)


def are_stored(shelf: Shelf, corpus: CorpusSettings, wanted: Iterable[Computed]) -> bool:
    return all(cache.holds(computed_key(shelf, corpus, each)) for each in wanted)


def store(
    shelf: Shelf, corpus: CorpusSettings, wanted: Iterable[Computed]
) -> dict[str, pl.DataFrame]:
    """Compute columns of one model, in one pass. A table's first row says how it was made."""
    named = {f"“{each.notation}”": each for each in wanted}  # As notes will call them.
    predictors = {name: planned(shelf, corpus, each) for name, each in named.items()}
    with collect_notes() as notes:
        dataset: Dataset = loaded(shelf, corpus).annotate(**predictors)
    words, tables = dataset.corpus.require_words(), {}
    for name, each in named.items():
        key, record = (
            computed_key(shelf, corpus, each),
            json.dumps(dataset.records[name] | {"notes": notes}),
        )
        tables[key] = (
            words[name]
            .to_frame("value")
            .with_columns(record=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(record)))
        )
        cache.store(key, tables[key])
    return tables


@kept
def computed_column(
    shelf: Shelf, corpus: CorpusSettings, computed: Computed
) -> tuple[pl.Series, dict[str, Any]]:
    """Its values, and how they were made."""
    key = computed_key(shelf, corpus, computed)
    if (table := cache.fetch(key)) is None:
        table = store(shelf, corpus, [computed])[key]
    return table["value"], json.loads(table["record"][0])
