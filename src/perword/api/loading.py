"""Loading a source, with the model and settings that its predictors will use."""

import dataclasses
import os
from typing import Any

from perword import corpus
from perword.analysis.dataset import Dataset
from perword.api.options import check_options
from perword.errors import PerwordError, require_choice
from perword.models import Model
from perword.models.language_model import DTYPES
from perword.predictors.settings import Settings
from perword.trees.treebank import TreeFiles


def load(
    source: Any,
    *,
    model: str | os.PathLike[str] | Model | None = None,
    revision: str | None = None,
    dtype: str | None = None,
    device: str | None = None,
    window: int | None = None,
    restart_windows: bool | None = None,
    overlap: int | None = None,
    parser: str | os.PathLike[str] | Model | None = None,
    action_beam: int | None = None,
    word_beam: int | None = None,
    fast_track: int | None = None,
    context: str | None = None,
    context_words: int | None = None,
    verbatim: bool | None = None,
    trees: TreeFiles | None = None,
    critical: str | None = None,
    cache: bool = True,
    readings: bool = True,
    **reading_options: Any,
) -> Dataset:
    """Read a corpus by name, a file, a polars or pandas frame, or a list of texts.

    Args:
        model: The model of predictors that name none. The options from `revision` to `fast_track`
            are as for `perword.model`.
        context: `"text"` (the default) or `"sentence"`: what a model has read before each word.
        context_words: The most words that it has read.
        verbatim: Show the model quotes and accents as they were typed.
        trees: A file of bracketed trees or CoNLL-U, a list of such files, or `"corpus"` for the
            corpus's own. A grammar then follows the bracketed trees instead of searching.
        critical: A column with each text's critical word or its position, or a condition that
            the word is the first to meet. It adds the column `from_critical`, which is 0 there.
        cache: Whether to reuse and keep results.
        readings: False leaves a corpus's readings unread.
        reading_options: `data`, `columns`, `words`, `language`, `alignment` and the other
            options of the command line that say how to read the source.
    """
    check_options(reading_options, load, corpus.load)
    if dtype is not None:
        require_choice("dtype", dtype, DTYPES)
    if not isinstance(source, Dataset):
        read = corpus.load(source, trees=trees, readings=readings, cache=cache, **reading_options)
        source = Dataset(read)
    elif reading_options:
        raise PerwordError(
            f"The dataset is already read. Give {', '.join(reading_options)} to perword.load()."
        )
    else:
        read = source.corpus.with_trees(trees)
    if critical is not None:
        from perword.analysis.critical import with_distances

        read = with_distances(read, critical)
    settings: Settings = dataclasses.replace(
        source.settings, **_given(context=context, context_words=context_words, verbatim=verbatim)
    )
    windows = _given(window=window, restart_windows=restart_windows, overlap=overlap)
    beams = _given(action_beam=action_beam, word_beam=word_beam, fast_track=fast_track)
    running = _given(dtype=dtype, device=device, parser=parser, **windows, **beams)
    if isinstance(model, os.PathLike):
        model = os.fspath(model)
    return dataclasses.replace(
        source,
        corpus=read,
        model=source.model if model is None else model,
        revision=source.revision if model is None and revision is None else revision,
        model_options={**source.model_options, **running},
        settings=settings,
        cache=cache and source.cache,
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
