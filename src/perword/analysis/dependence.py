"""Which rows of a regression are dependent, and whether its formula allows for that."""

from dataclasses import replace

import numpy as np
import polars as pl

from perword.analysis.request import Request
from perword.corpus.spelling import bare
from perword.corpus.texts import ITEM, READER
from perword.errors import PerwordError
from perword.stats import Clustering, Formula, Inference
from perword.stats.heldout import numbered
from perword.text.typography import evaluate_by_type
from perword.text.words import KEY

# Columns that are carried to the rows under these names, and removed once clusters are chosen.
PARTICIPANT, ITEM_LABEL, WORD_TYPE = DESIGN_COLUMNS = ("(participant)", "(item)", "(word type)")
# Fewer texts are cut into about `BLOCK_COUNT` blocks, none shorter than `MIN_BLOCK_WORDS`.
MIN_TEXTS, BLOCK_COUNT, MIN_BLOCK_WORDS = 8, 10, 20
_MIN_CLUSTERS = 3


def add_participant_column(table: pl.DataFrame) -> pl.DataFrame:
    """Add `PARTICIPANT`, if a column is named as participants usually are."""
    names = [name for name in table.columns if READER.fullmatch(name) or name.casefold() == "sub"]
    names.sort(key=lambda name: name != "participant")
    return table.with_columns(pl.col(names[:1]).alias(PARTICIPANT)) if names else table


def add_item_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Add `ITEM_LABEL` and `WORD_TYPE`, as far as the columns give them."""
    names = [name for name in table.columns if ITEM.fullmatch(name)]
    names.sort(key=lambda name: (name.casefold() != "item", name.casefold().startswith("sent")))
    if names:
        table = table.with_columns(pl.col(names[0]).alias(ITEM_LABEL))
    if "word" in table:
        types = evaluate_by_type(table.select(pl.col("word").cast(pl.String)), bare(pl.col("word")))
        table = table.with_columns(types["word"].rank("dense").alias(WORD_TYPE))
    return table


def choose_inference(frame: pl.DataFrame, request: Request) -> Inference:
    """Return the inference for the rows of `frame`, which has any of `DESIGN_COLUMNS`."""
    if request.inference == "model":
        return Inference((), "The model's own tests were requested.")
    if request.clusters:
        return Inference(_build_requested(frame, request), "These clusters were requested.")
    word_level = all(key in frame for key in KEY) and _has_several_words(frame)
    clusterings = _cluster_words(frame) if word_level else _cluster_items(frame)
    if PARTICIPANT in frame:
        clusterings.append(Clustering("participant", numbered(frame, [PARTICIPANT])))
    repeated = tuple(it for it in clusterings if 1 < it.count < frame.height)
    if not repeated:
        if request.inference == "robust":
            return Inference((Clustering("row", np.arange(frame.height)),), "No rows are grouped.")
        return Inference((), "No participant, item or text has more than one row.")
    if word_level:
        # Signs are flipped over the first clustering, even if it is that of the word types.
        repeated = (replace(repeated[0], skewed=False), *repeated[1:])
        reason = "Residuals are correlated along a text and between the tokens of a word"
        return Inference(repeated, f"{reason}, which no formula wholly allows for.")
    if uncovered := [it.name for it in repeated if not _is_modelled(it, frame, request.formulas)]:
        return Inference(repeated, f"The formula has no random term for {' or '.join(uncovered)}.")
    if len(repeated) > 1 and _has_several_rows_per_trial(frame):
        return Inference(repeated, "A participant has several rows for one item.")
    if request.inference == "robust":
        return Inference(repeated, "Robust tests were requested.")
    names = " and ".join(it.name for it in repeated)
    return Inference((), f"The random terms for {names} cover the design.")


def _build_requested(frame: pl.DataFrame, request: Request) -> tuple[Clustering, ...]:
    clusterings = [Clustering(name, numbered(frame, name.split(":"))) for name in request.clusters]
    for clustering in clusterings:
        if clustering.count < 2:
            raise PerwordError(
                f"All rows have the same {clustering.name}, so it cannot define clusters. "
                "Name a column with several values."
            )
    return tuple(sorted(clusterings, key=lambda clustering: clustering.count))


def _has_several_words(frame: pl.DataFrame) -> bool:
    """Whether any participant has rows for two positions of one text."""
    trial = [name for name in (PARTICIPANT, "text") if name in frame]
    differs = pl.col("position").n_unique() > 1
    # The first rows nearly always show it.
    return any(
        rows.group_by(trial).agg(differs)["position"].any() for rows in (frame.head(1000), frame)
    )


def _has_several_rows_per_trial(frame: pl.DataFrame) -> bool:
    stimulus = next(name for name in ("text", ITEM_LABEL, WORD_TYPE) if name in frame)
    return frame.n_unique([PARTICIPANT, stimulus]) < frame.height


def _cluster_items(frame: pl.DataFrame) -> list[Clustering]:
    """Cluster by item if that groups whole texts into enough clusters, and else by text."""
    if "text" not in frame:
        for column, name in ((ITEM_LABEL, "item"), (WORD_TYPE, "word type")):
            if column in frame:
                return [Clustering(name, numbered(frame, [column]))]
        return []
    texts = Clustering("text", numbered(frame, ["text"]))
    if ITEM_LABEL in frame:
        # A text without a label, such as a filler, is an item of its own.
        own = pl.when(pl.col(ITEM_LABEL).is_null()).then("text")
        items = Clustering(
            "item", numbered(frame.select(ITEM_LABEL, text=own), [ITEM_LABEL, "text"])
        )
        if items.contains(texts.codes) and MIN_TEXTS <= items.count < texts.count:
            return [items]
    return [texts]


def _cluster_words(frame: pl.DataFrame) -> list[Clustering]:
    (texts,) = _cluster_items(frame)
    clusterings = [texts if texts.count >= MIN_TEXTS else _cut_into_blocks(frame, texts)]
    if WORD_TYPE in frame:
        ranks = frame[WORD_TYPE].fill_null(0).to_numpy()
        codes = (np.cumsum(np.bincount(ranks) > 0) - 1).take(ranks)
        clusterings.append(Clustering("word type", codes, skewed=True))
    return clusterings


def _cut_into_blocks(frame: pl.DataFrame, texts: Clustering) -> Clustering:
    """Cut each text into runs of consecutive words, in proportion to its length."""
    words = Clustering("word", numbered(frame, KEY))
    text_of_word = texts.find_parents(words.codes, words.count)
    assert text_of_word is not None
    lengths = np.bincount(text_of_word)
    counts = np.round(BLOCK_COUNT * lengths / words.count).astype(int)
    counts = np.minimum(counts, lengths // MIN_BLOCK_WORDS).clip(min=1)
    if counts.sum() < _MIN_CLUSTERS:
        return words
    if counts.sum() == texts.count:
        return texts
    first_words, first_blocks = (np.cumsum(sizes) - sizes for sizes in (lengths, counts))
    offsets = np.arange(words.count) - first_words[text_of_word]
    blocks = offsets * counts[text_of_word] // lengths[text_of_word] + first_blocks[text_of_word]
    return Clustering("block of words", blocks[words.codes])


def _is_modelled(
    clustering: Clustering, frame: pl.DataFrame, formulas: tuple[Formula, ...]
) -> bool:
    """Whether each formula has a random term whose levels lie within these clusters."""
    return all(
        any(clustering.contains(numbered(frame, columns)) for columns in formula.grouping_columns)
        for formula in formulas
    )
