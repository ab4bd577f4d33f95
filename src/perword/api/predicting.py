"""The likeliest next words after each text, or the probabilities of given ones."""

import os
from collections.abc import Iterable
from typing import Any

import polars as pl

from perword.analysis.dataset import Dataset
from perword.api.loading import load
from perword.errors import PerwordError, require_choice, whole_number
from perword.models import Model
from perword.predictors.continuations import MOST_WORDS, Continuations
from perword.text import with_layout
from perword.text.passages import Passage, continued, passages
from perword.text.words import require_complete_texts

_RESULTS = ("context", "probability", "rank")


def predict(
    source: Any,
    model: str | os.PathLike[str] | Model | None = None,
    *,
    top: int = 10,
    candidates: str | Iterable[str] = (),
    candidates_from: str | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Continue each text of the source by one word.

    Gives `text`, `context`, the source's columns that are constant within each text, `word`,
    `probability` and, for the likeliest words, `rank`.

    Args:
        top: How many of the likeliest words to give, if no candidates are named.
        candidates: Words to try after every text.
        candidates_from: The column that holds each text's, or each reader's, own candidate.
        options: As for `perword.load`.
    """
    top = whole_number("--top", top, 1, MOST_WORDS)
    listed = [candidates] if isinstance(candidates, str) else [str(word) for word in candidates]
    if listed and candidates_from:
        raise PerwordError("Give either --candidate or --candidates-from, not both.")
    dataset = load(source, model=model, readings=False, **options)
    contexts, table = _contexts(dataset)
    if candidates_from:
        readings = dataset.readings
        if readings is not None and "position" not in readings and "participant" in readings:
            table = readings.join(table, on="text", maintain_order="left")
        require_choice("column", candidates_from, table.drop("_passage", "_context").columns)
        table = table.with_columns(word=pl.col(candidates_from).cast(pl.String))
    elif listed:
        table = table.join(pl.DataFrame({"word": listed}), how="cross", maintain_order="left_right")
    table = table.rename({name: f"{name}_original" for name in _RESULTS}, strict=False)
    table = table.select(
        "text", pl.col("_context").alias("context"), pl.exclude("text", "_context")
    )

    words = table["word"] if "word" in table else pl.repeat("word", len(table), eager=True)
    for text in table.filter(words.fill_null("").str.strip_chars() == "")["text"].head(1):
        raise PerwordError(f"Text {text} has an empty candidate. Give a word.")
    before = [contexts[index] for index in table["_passage"]]
    wholes = continued(before, words, dataset.corpus.language, dataset.settings.verbatim)
    if "word" not in table:
        for text, whole in zip(table["text"], wholes, strict=True):
            if not (whole.delimited and whole.words[-1].startswith(" ")):
                raise PerwordError(
                    f"No space would follow text {text}, so there is no list of next words. "
                    "Name candidates instead."
                )
    continuations = Continuations(dataset.default_model.causal_reader())
    if "word" in table:
        probability = pl.Series(continuations.of_last_words(wholes)).fill_nan(None)
        return table.with_columns(probability=probability).drop("_passage")
    best = [
        (index, word, probability, rank)
        for index, likeliest in enumerate(continuations.likeliest(contexts, top))
        for rank, (word, probability) in enumerate(likeliest, 1)
    ]
    found = pl.DataFrame(best, ["_passage", "word", "probability", "rank"], orient="row")
    return table.join(found, on="_passage", maintain_order="left_right").drop("_passage")


def _contexts(dataset: Dataset) -> tuple[list[Passage], pl.DataFrame]:
    """Each text as the model sees it, and a row that describes it."""
    if dataset.settings.context == "sentence" or dataset.settings.context_words is not None:
        raise PerwordError("predict reads each text whole. Shorten the texts to limit the context.")
    words = dataset.corpus.require_words()
    require_complete_texts(words)
    laid = with_layout(words, dataset.corpus.language)
    contexts, rows = passages(laid, "text", dataset.settings.verbatim)
    shown = ["".join(context.words) for context in contexts]
    in_order = words["text"].gather(rows).unique(maintain_order=True)
    texts = pl.DataFrame({"text": in_order, "_context": shown}).with_row_index("_passage")
    others = [name for name in words.columns[3:] if name != "space_after"]
    sizes = words.group_by("text").agg(pl.col(others).n_unique())
    constant = words.select("text", *(name for name in others if sizes[name].max() == 1))
    return contexts, constant.unique(maintain_order=True).join(texts, "text", maintain_order="left")
