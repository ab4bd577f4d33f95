"""A grammar's best trees."""

import gzip
import os
import sys
from pathlib import Path
from typing import Any

import polars as pl

from perword import cache
from perword.analysis.dataset import Dataset
from perword.api.loading import load
from perword.errors import PerwordError
from perword.files import replacing
from perword.models import Model
from perword.notes import status
from perword.tables.reading import extension
from perword.tables.writing import WRITERS, write_table
from perword.text import with_layout
from perword.text.inner_breaks import at_inner_breaks
from perword.text.passages import Passage, passages
from perword.text.words import require_complete_texts
from perword.trees import bracket_f1, bracketed, leaves, read_trees
from perword.trees.brackets import numbered_trees
from perword.trees.recognition import tree_format


def parse(
    source: Any, model: str | os.PathLike[str] | Model | None = None, **options: Any
) -> pl.DataFrame:
    """A row per sentence: `text`, `sentence` and its bracketed `tree`.

    A file of bracketed trees has its tokens parsed afresh, and the bracket F1 is reported.
    `options` are as for `perword.load`.
    """
    is_file = isinstance(source, str | os.PathLike) and Path(source).expanduser().is_file()
    if is_file and (found := tree_format(path := Path(source).expanduser())):
        if found != "bracketed":
            raise PerwordError(f"{path} holds {found}. Give its text, or bracketed trees.")
        return _parse_treebank(path, model, options)
    dataset = load(source, model=model, readings=False, **options)
    words = dataset.corpus.require_words()
    require_complete_texts(words)
    laid = with_layout(words, dataset.corpus.language)
    sentences, rows = passages(laid, "sentence", dataset.settings.verbatim, "sentence" in words)
    named = laid[rows].select("text", "sentence").unique(maintain_order=True)
    apart = at_inner_breaks(sentences)
    numbered = pl.int_range(1, pl.len() + 1).over("text").alias("sentence")
    return named[apart.origins].with_columns(numbered, _trees(dataset, apart.passages))


def _parse_treebank(path: Path, model: Any, options: dict[str, Any]) -> pl.DataFrame:
    gold = list(read_trees(path))
    tokens = [[leaf.text for leaf in leaves(tree)] for tree in gold]
    dataset = load(pl.DataFrame({"word": tokens[0]}), model=model, **options)
    trees = _trees(dataset, [Passage(w, tree=t) for w, t in zip(tokens, gold, strict=True)])
    parsed = (tree for _, tree in numbered_trees(path, enumerate(trees, 1)))
    score = bracket_f1(gold, parsed)
    status(
        f"Against the {len(gold):,} trees of {path.name}: bracket F1 {score.f1:.1f}, "
        f"precision {score.precision:.1f}, recall {score.recall:.1f}."
    )
    return pl.DataFrame(trees).with_row_index("text", 1).select("text", sentence=1, tree="tree")


def _trees(dataset: Dataset, sentences: list[Passage]) -> pl.Series:
    if dataset.model is None or dataset.default_model.kind != "grammar":
        raise PerwordError(
            "Parsing needs a grammar. Give --model a folder from `perword train grammar` or "
            "`perword train rnng`."
        )
    model = dataset.default_model

    def search() -> pl.DataFrame:
        from perword.models.syntactic.parsing import best_trees

        return pl.DataFrame({"tree": [bracketed(tree) for tree in best_trees(model, sentences)]})

    key = cache.result_key(model.identity, repr(sentences))
    return (cache.remembered(key, search) if dataset.cache else search()).to_series()


def write_trees(table: pl.DataFrame, path: Path | None) -> None:
    """One to a line, unless the file is named as a table."""
    lines = "".join(f"{tree}\n" for tree in table["tree"])
    if path is None:
        sys.stdout.write(lines)
    elif extension(path) in WRITERS:
        write_table(table, path)
    else:
        with replacing(path) as temporary:
            packed = path.suffix.lower() == ".gz"
            temporary.write_bytes(gzip.compress(lines.encode()) if packed else lines.encode())
