"""Loading the corpora of a study."""

import hashlib
from dataclasses import replace
from typing import Any

import polars as pl

from perword import cache
from perword.analysis.dataset import Dataset
from perword.api.loading import load
from perword.corpus import Corpus
from perword.corpus.catalogue import find_card
from perword.errors import PerwordError, Unavailable
from perword.stats import as_text
from perword.study.settings import CorpusSettings, Spelling
from perword.study.shelf import Absent, Shelf, UnreadableCorpusError, absent, kept
from perword.study.tables import table_files, table_rows
from perword.study.validation import at, describe_mistake
from perword.tables.origin import ORIGIN
from perword.trees.treebank import OWN


@kept
def loaded(shelf: Shelf, corpus: CorpusSettings) -> Dataset:
    options = corpus.options
    for name in options.keys() & {"data", "words"}:
        with at(f"{corpus.key}.{name}"):
            options[name] = shelf.require(options[name], corpus)
    with at(f"{corpus.key}.trees"):
        if trees := [name if name == OWN else shelf.require(name, corpus) for name in corpus.trees]:
            options["trees"] = trees
    with at(corpus.key):
        try:
            source = _source(shelf, corpus) if corpus.table is None else _plain(shelf, corpus)
            dataset = _load_or_leave_out(source, options, corpus.key)
        except (Absent, UnreadableCorpusError):
            raise
        except Unavailable as error:
            advice = str(error).replace("--data", f"{corpus.key}.data")
            raise Unavailable(f"{advice} {corpus.supply or ''}".strip()) from error
    layout = dataset.corpus.provenance.get("layout")
    if corpus.layout not in (None, layout):
        problem = (
            f'The files at hand of {dataset.corpus.name} are "{layout}", not "{corpus.layout}".'
        )
        advice = f"`perword corpora {dataset.corpus.name}` lists the files of each layout."
        raise Unavailable(f"{problem} {corpus.supply or advice}")
    with at(f"{corpus.key}.respell"):
        return _respelt(dataset, corpus.respell) if corpus.respell else dataset


def _load_or_leave_out(source: str | Dataset, options: dict[str, Any], key: str) -> Dataset:
    try:
        return load(source, **options)
    except Unavailable:
        raise
    except PerwordError as error:
        raise UnreadableCorpusError(describe_mistake(key, error)) from error


def _source(shelf: Shelf, corpus: CorpusSettings) -> str:
    """A file, or the name of a corpus that perword knows."""
    path = shelf.path(corpus.source)
    if path is not None and not path.is_dir():
        return str(path)
    if "." in corpus.source:
        return str(shelf.require(corpus.source, corpus))
    try:
        find_card(corpus.source, corpus.language)
    except PerwordError as error:
        raise absent(str(error), corpus) from error
    return corpus.source


def _plain(shelf: Shelf, corpus: CorpusSettings) -> Dataset:
    """A table of the study, whose rows are used as they are."""
    assert corpus.table is not None
    files = [path for paths in table_files(shelf, corpus.table) for path in paths]
    rows = pl.concat([t.rows for t in table_rows(shelf, corpus.table)], how="diagonal_relaxed")
    provenance = {
        "title": ", ".join(corpus.table.file),
        "files": cache.file_digests(files),
        "notes": list(dict.fromkeys(repair["why"] for repair in corpus.table.repairs)),
    }
    lack = f"{corpus.key} is a plain table, which has no texts to compute predictors for."
    return Dataset(
        Corpus(corpus.source, None, rows.drop(ORIGIN), None, provenance, unscorable=lack)
    )


def _respelt(dataset: Dataset, spellings: list[Spelling]) -> Dataset:
    words, provenance = dataset.corpus.require_words(), dataset.corpus.provenance
    notes = list(provenance.get("notes", []))
    for each in spellings:
        here = (as_text(words["text"]) == str(each.text)) & (words["position"] == each.position)
        if not here.any():
            raise PerwordError(f"text {each.text} has no position {each.position}.")
        old = words["word"].filter(here)[0]
        notes.append(f'In text {each.text}, word {each.position}, "{old}", became "{each.word}".')
        words = words.with_columns(word=pl.when(here).then(pl.lit(each.word)).otherwise("word"))
    changed = replace(dataset.corpus, words=words, provenance=provenance | {"notes": notes})
    return replace(dataset, corpus=changed)


@kept
def corpus_key(shelf: Shelf, corpus: CorpusSettings) -> str:
    """Changes with anything that its words or readings depend on."""
    read = loaded(shelf, corpus).corpus
    tables = [cache.table_digest(it) for it in (read.words, read.readings) if it is not None]
    return cache.result_key(corpus.identity, read.provenance, read.aliases, tables)


@kept
def words_key(shelf: Shelf, corpus: CorpusSettings) -> str:
    """Changes with anything that predictors read. Corpora that differ in readings share it."""
    dataset = loaded(shelf, corpus)
    words, trees = dataset.corpus.require_words(), dataset.corpus.trees
    return cache.key(
        hashlib.sha256(words.write_ndjson().encode()).hexdigest(),
        dataset.corpus.language,
        vars(dataset.settings),
        {name: treebank.digests for name, treebank in trees.given.items()},
        [cache.file_digest(path) for path in trees.own_files],
        dict(trees.labels),
        dict(trees.spellings),
    )
