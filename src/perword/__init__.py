"""Word-by-word predictors of reading difficulty, tested against human reading data."""

import importlib
from typing import Any

# Each public name and where it lives. It is imported on first use, so that start-up is instant.
_PUBLIC = {
    "PerwordError": "errors:PerwordError",
    "Dataset": "analysis.dataset:Dataset",
    "model": "models:model",
    "load": "api.loading:load",
    "score": "api.scoring:score",
    "perplexity": "api.scoring:perplexity",
    "predict": "api.predicting:predict",
    "train": "api.training:train",
    "parse": "api.parsing:parse",
    "surprisal": "predictors:Surprisal",
    "entropy": "predictors:Entropy",
    "attention_entropy": "predictors:AttentionEntropy",
    "attention_distance": "predictors:AttentionDistance",
    "subwords": "predictors:SubwordCount",
    "length": "predictors:Length",
    "log_frequency": "predictors:LogFrequency",
    "sentence_position": "predictors:SentencePosition",
    "sentence_initial": "predictors:SentenceInitial",
    "sentence_final": "predictors:SentenceFinal",
    "pos": "predictors:PartOfSpeech",
    "category_locality": "predictors:CategoryLocality",
    "dependency_locality": "predictors:DependencyLocality",
    "stack_size": "predictors:StackSize",
    "corpora": "api.reading_data:corpora",
    "check": "api.reading_data:check",
    "export": "api.reading_data:export",
    "measures": "api.reading_data:measures",
    "fit": "api.regression:fit",
    "run": "study.running:run",
    "new": "study.bundle:new",
    "compare": "api.regression:compare",
    "effects": "api.effects:effects",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("perword")
    if name not in _PUBLIC:
        raise AttributeError(f"module 'perword' has no attribute '{name}'")
    module, attribute = _PUBLIC[name].split(":")
    return getattr(importlib.import_module(f"perword.{module}"), attribute)


def __dir__() -> list[str]:
    return __all__
