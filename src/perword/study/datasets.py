"""A corpus with the columns that one point of a study asks for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl
import polars.selectors as cs

from perword import cache
from perword.analysis.dataset import Dataset
from perword.analysis.spillover import joined as with_neighbours
from perword.errors import PerwordError, unknown
from perword.predictors import PREDICTORS
from perword.stats import Expression, evaluate
from perword.study import tables
from perword.study.columns import Column, Computed, Derived, Source, Tabled
from perword.study.computed import computed_column, computed_key
from perword.study.corpora import corpus_key, loaded
from perword.study.models import training_folder
from perword.study.settings import CorpusSettings
from perword.study.shelf import Shelf, kept
from perword.study.validation import at
from perword.text.words import KEY

Columns = Mapping[str, Column]


def to_add(shelf: Shelf, corpus: CorpusSettings, columns: Columns) -> dict[str, Column]:
    """The columns that the corpus does not bring itself."""
    own, added = _own_columns(shelf, corpus), {}
    for name, column in columns.items():
        if name not in own:
            added[name] = column
        elif not getattr(column.definition, "implied", False):
            with at(column.key):
                raise PerwordError(
                    f'{corpus.source} already has a column "{name}". Define the predictor under '
                    "another name, in [predictors]."
                )
    return added


@kept
def _own_columns(shelf: Shelf, corpus: CorpusSettings) -> list[str]:
    dataset = loaded(shelf, corpus)
    return [*dataset.columns, *dataset.corpus.aliases]


def every_column(
    shelf: Shelf, corpus: CorpusSettings, columns: Columns
) -> Iterator[tuple[str, Column]]:
    """Those to add, each after those that it is derived from."""
    for name, column in to_add(shelf, corpus, columns).items():
        if isinstance(column.definition, Derived):
            yield from every_column(shelf, corpus, dict(column.definition.inputs))
        yield name, column


def source_key(shelf: Shelf, source: Source) -> list[Any]:
    """Changes with anything in the dataset. Asking finds whatever is unavailable."""
    for column in source.columns.values():  # No corpus is read for a model that cannot be trained.
        if isinstance(it := column.definition, Computed) and it.model and it.model.train:
            training_folder(shelf, it.model)
    return [corpus_key(shelf, source.corpus), _keys(shelf, source.corpus, source.columns)]


def _keys(shelf: Shelf, corpus: CorpusSettings, columns: Columns) -> dict[str, str]:
    return {name: _key(shelf, corpus, it) for name, it in to_add(shelf, corpus, columns).items()}


@kept
def _key(shelf: Shelf, corpus: CorpusSettings, column: Column) -> str:
    with at(column.key):
        match column.definition:
            case Computed() as computed:
                return computed_key(shelf, corpus, computed)
            case Tabled(table, value):
                files = [
                    cache.file_digest(p) for ps in tables.table_files(shelf, table) for p in ps
                ]
                return cache.key(table.identity, files, value)
            case Derived(value, per_word, inputs):
                return cache.key(value, per_word, _keys(shelf, corpus, dict(inputs)))


def dataset_of(shelf: Shelf, source: Source, known: Any, sketch: bool = False) -> Dataset:
    """In a `sketch`, nothing is computed: those columns hold zeros. `known` are for suggestions."""
    own = _own_columns(shelf, source.corpus)
    for name in (name for name in source.named if name not in own and name not in source.columns):
        raise unknown("column", name, dict.fromkeys([*own, *known, *PREDICTORS]), source.name)
    return _annotated(shelf, source.corpus, source.columns, sketch)


def _annotated(shelf: Shelf, corpus: CorpusSettings, columns: Columns, sketch: bool) -> Dataset:
    dataset = loaded(shelf, corpus)
    made = {
        name: column_values(shelf, corpus, column, sketch)
        for name, column in to_add(shelf, corpus, columns).items()
    }
    if not made:
        return dataset
    words = dataset.corpus.require_words().hstack([it.alias(n) for n, (it, _) in made.items()])
    records = {name: record for name, (_, record) in made.items()}
    return replace(dataset, corpus=replace(dataset.corpus, words=words), records=records)


@kept
def column_values(
    shelf: Shelf, corpus: CorpusSettings, column: Column, sketch: bool
) -> tuple[pl.Series, dict[str, Any]]:
    """A value for each word, and a record of how it was made."""
    with at(column.key):
        words = loaded(shelf, corpus).corpus.require_words()
        match column.definition:
            case Computed() if sketch:
                return pl.zeros(len(words), eager=True), _record("")
            case Computed() as computed:
                return computed_column(shelf, corpus, computed)
            case Tabled(table, value):
                files = f"{'the mean over ' * table.average}{', '.join(table.file)}"
                return tables.joined(shelf, table, value, words), _record(f"{value}, from {files}")
            case Derived(value, per_word, inputs):
                dataset = _annotated(shelf, corpus, dict(inputs), sketch)
                how = f"the {per_word} over the word's readings of " if per_word else ""
                return _derived(dataset, Expression.parse(value), per_word), _record(how + value)


def _record(description: str) -> dict[str, Any]:
    return {"name": "value", "unit": None, "citations": [], "description": description}


def _derived(dataset: Dataset, value: Expression, per_word: str | None) -> pl.Series:
    words, readings = dataset.corpus.require_words(), dataset.readings
    for name in value.columns:
        if name not in dataset.columns:
            raise unknown("column", name, dataset.columns, dataset.corpus.name)
        if name not in words and per_word is None:
            raise PerwordError(f'{name} belongs to readings. Give per_word = "mean" or "sum".')
    if per_word is None:
        return evaluate(value, with_neighbours(words, None, value.columns, value.shifts))
    if readings is None or "position" not in readings:
        raise PerwordError(f"per_word needs readings of words, which {dataset.corpus.name} lacks.")
    rows = with_neighbours(readings, words, [*value.columns, "excluded"], value.shifts)
    rows = rows.filter(pl.col("excluded").is_null())
    values = rows.select(*KEY, value=evaluate(value, rows)).cast({"value": pl.Float64})
    by_word = values.with_columns(cs.float().fill_nan(None)).group_by(KEY)
    total = pl.when(pl.count("value") > 0).then(pl.sum("value"))  # polars sums nothing to 0.
    totals = by_word.agg(pl.mean("value") if per_word == "mean" else total)
    return words.select(KEY).join(totals, on=KEY, how="left", maintain_order="left")["value"]
