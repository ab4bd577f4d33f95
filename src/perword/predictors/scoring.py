"""Filling columns: one pass of each model, and none for what the cache holds."""

import functools
import operator
from collections.abc import Mapping

import polars as pl

from perword import cache
from perword.errors import PerwordError
from perword.models import Model
from perword.notes import collect_notes, note
from perword.predictors.base import ModelPredictor, Predictor, TreePredictor, WordPredictor
from perword.predictors.parts import divided, part_of_each_word
from perword.predictors.settings import Settings, trees_followed
from perword.text import with_layout
from perword.text.passages import Passage, note_divisions, passages
from perword.text.words import in_complete_text
from perword.trees.alignment import align
from perword.trees.passages import parsed_passages
from perword.trees.treebank import Trees


def compute(
    words: pl.DataFrame,
    predictors: Mapping[str, Predictor],
    language: str | None,
    settings: Settings,
    trees: Trees,
    use_cache: bool = True,
    part: int | None = None,
) -> list[pl.Series]:
    """A column for each predictor, in the rows' order. Models must be `Model`s, not names.

    Given a `part`, models read only its texts.
    """
    laid = with_layout(words, language)
    needs_texts = trees.given or any(p.needs_whole_text for p in predictors.values())
    whole = _complete_rows(laid) if needs_texts else pl.int_range(len(laid), eager=True)
    complete = laid[whole]
    aligned = functools.cache(lambda treebank: align(complete, treebank, trees.spellings))
    for treebank in trees.given.values():  # Trees of another text are a mistake, used or not.
        aligned(treebank)
    by_trees = complete
    if dividing := trees.dividing:
        by_trees = complete.with_columns(sentence=aligned(dividing).parses_of_words[0])
        complete = complete if "sentence" in words else by_trees
    columns: dict[str, pl.Series] = {}
    by_model: dict[Model, dict[str, ModelPredictor]] = {}
    for name, predictor in predictors.items():
        if isinstance(predictor, ModelPredictor):
            assert isinstance(predictor.model, Model)
            by_model.setdefault(predictor.model, {})[name] = predictor
        elif isinstance(predictor, TreePredictor):
            values = predictor.compute(aligned(predictor.treebank(trees)))
            columns[name] = _spread(values, whole, len(laid))
        elif isinstance(predictor, WordPredictor) and predictor.needs_whole_text:
            columns[name] = _spread(predictor.compute(complete, language), whole, len(laid))
        elif isinstance(predictor, WordPredictor):
            columns[name] = _word_column(predictor, laid, language, use_cache)
    for model, asked in by_model.items():
        if followed := trees_followed(model, trees):
            alignment = aligned(followed)
            texts, rows = parsed_passages(complete, alignment, settings.verbatim, trees.labels)
        else:
            read = by_trees if model.reads_sentences else complete
            context = settings.context_for(model)
            settled = context == "sentence" and bool(dividing or "sentence" in words)
            texts, rows = passages(read, context, settings.verbatim, settled)
            if context == "sentence" and not (settled or part):
                note_divisions(texts, complete["text"].gather(rows), model.name)
        pieces = [
            (its_rows, _model_columns(model, asked, its_texts, settings, use_cache))
            for number, its_texts, its_rows in divided(texts, rows, part_of_each_word(laid)[whole])
            if part in (None, number)
        ]
        if not pieces:  # No text of the part is complete.
            return []
        rows = pl.concat(its_rows for its_rows, _ in pieces)
        for name in asked:
            values = pl.concat(found[name] for _, found in pieces)
            columns[name] = _spread(values, whole.gather(rows), len(laid))
            if missing := values.null_count():
                example = complete["word"][rows[values.is_null().arg_true()[0]]]
                note(
                    f"{name} is missing for {missing:,} words that {model.name} cannot represent, "
                    f'such as "{example}".'
                )
    return [columns[name].alias(name) for name in predictors]


def _complete_rows(laid: pl.DataFrame) -> pl.Series:
    complete = in_complete_text(laid)
    if not complete.all():
        texts = laid.filter(~complete)["text"].unique(maintain_order=True)
        numbered = laid.filter(pl.col("text") == texts[0])["position"].sort()
        after_gap = numbered.filter((numbered.diff() > 1).fill_null(False))
        absent = (after_gap[0] if len(after_gap) else numbered[0]) - 1
        problem = (
            f"words are missing from {len(texts):,} of {laid['text'].n_unique():,} texts "
            f"(text {texts[0]} has no position {absent})"
        )
        advice = "Give the whole texts with --words, or number each text's words from 1."
        if not complete.any():
            raise PerwordError(f"No text can be scored: {problem}. {advice}")
        note(f"{problem}, so those texts are not scored. {advice}")
    return complete.arg_true()


def _spread(values: pl.Series, rows: pl.Series, size: int) -> pl.Series:
    """`values` in the given rows of a column, and null in the others."""
    places = pl.repeat(None, size, dtype=pl.Int64, eager=True)
    return values.gather(places.scatter(rows, pl.int_range(len(rows), eager=True)))


def _word_column(
    predictor: WordPredictor, laid: pl.DataFrame, language: str | None, use_cache: bool
) -> pl.Series:
    # Only a language's tables are slow to load.
    if not (use_cache and predictor.needs_language and predictor.is_cacheable):
        return predictor.compute(laid, language)
    key = predictor.build_cache_key(laid["word"].to_list(), language)
    return cache.remembered(key, lambda: predictor.compute(laid, language).to_frame()).to_series()


def _model_columns(
    model: Model,
    asked: Mapping[str, ModelPredictor],
    texts: list[Passage],
    settings: Settings,
    use_cache: bool,
) -> dict[str, pl.Series]:
    """Each predictor's values, in the order of the passages' words."""
    content = cache.key([vars(each) | {"tree": repr(each.tree)} for each in texts])
    keys = {
        name: predictor.build_cache_key(content, model.identity, settings.context_words)
        for name, predictor in asked.items()
        if use_cache and predictor.is_cacheable
    }
    stored = {name: cache.fetch(key) for name, key in keys.items()}
    columns = {name: table.to_series() for name, table in stored.items() if table is not None}
    if missing := [name for name in asked if name not in columns]:
        request = functools.reduce(operator.or_, (asked[name].request(model) for name in missing))
        if model.kind == "causal":
            settings.require_room(texts)
        with collect_notes() as notes:
            scores = model.reader().read(texts, request, settings.context_words)
        for name in missing:
            values = pl.Series(asked[name].compute(scores, model))
            columns[name] = values.set(~values.is_finite(), None)
            if name in keys:
                cache.store(keys[name], columns[name].to_frame(), notes)
    return columns
