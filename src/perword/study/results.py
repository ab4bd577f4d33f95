"""Gathering what the jobs left in the cache: each analysis's findings, and the tidy tables."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from perword.notes import note
from perword.report.section import MEASURES, PUBLISHED, Findings
from perword.study.columns import Column, Source
from perword.study.corpora import loaded, words_key
from perword.study.datasets import column_values, every_column
from perword.study.output import WORD_COLUMNS
from perword.study.planning import Plan
from perword.study.points import Point, Sweep
from perword.study.published import Entry, with_published
from perword.study.work import LEFT_OUT, stored_tables
from perword.text.words import KEY

FORMAT = 1
# By name and labels, each definition of a column and a source that has it.
Variants = dict[tuple[str, tuple[str, ...]], dict[Column, Source]]


def findings_of(plan: Plan, sweep: Sweep) -> Findings | None:
    """None if every point was left out. Those that left themselves out are added to the plan's."""
    pieces: dict[str, list[tuple[Point, pl.DataFrame]]] = {}
    settings = []
    for task in (task for task in plan.tasks if task.point.analysis == sweep.name):
        tables = stored_tables(task)
        if LEFT_OUT in tables:
            plan.left_out.setdefault(tables[LEFT_OUT].item(), []).append(task.point)
            continue
        settings.append(task.point.settings)
        for name, table in tables.items():
            pieces.setdefault(name, []).append((task.point, table))
    if not settings:
        return None
    axes = [*sweep.grid, *sweep.choices]
    stacked = {name: _stacked(each, axes) for name, each in pieces.items()}
    findings = Findings(stacked, sweep.grid, sweep.choices, settings)
    tables = sweep.kind.combine(findings)
    choices = list(plan.study.contents.choices)
    results, unmatched = with_published(tables["results"], sweep.published, choices)
    _note_unmatched(plan, sweep, unmatched)
    return replace(findings, tables=tables | {"results": results})


def _note_unmatched(plan: Plan, sweep: Sweep, entries: list[Entry]) -> None:
    """Those that belong to points which were left out are no surprise."""
    absent = [p.labels for ps in plan.left_out.values() for p in ps if p.analysis == sweep.name]
    stray = [
        entry
        for entry in entries
        if not any(all(entry.labels.get(n, it) == it for n, it in p.items()) for p in absent)
    ]
    if stray:
        labels = ", ".join(f"{name} = {label}" for name, label in stray[0].labels.items())
        note(f"{stray[0].key}: no result has {labels}. Unmatched published values: {len(stray):,}.")


def _stacked(pieces: list[tuple[Point, pl.DataFrame]], axes: list[str]) -> pl.DataFrame:
    """The tables end to end, under their points' labels. A table's own column overrides one."""
    tables = pl.concat([table for _, table in pieces], how="diagonal_relaxed")
    rows = [[point.labels.get(name) for name in axes] for point, _ in pieces]
    labels = pl.DataFrame(rows, dict.fromkeys(axes, pl.String), orient="row")
    labels = labels[[i for i, (_, table) in enumerate(pieces) for _ in range(len(table))]]
    return pl.DataFrame([*labels.drop(tables.columns, strict=False), *tables])


def tidy(found: dict[str, Findings]) -> pl.DataFrame:
    """A row for each number of every analysis: its labels, then its statistic and value."""
    numbers = (*MEASURES, *PUBLISHED)
    tables = [
        each.results.with_columns(pl.exclude(numbers).cast(pl.String), analysis=pl.lit(name))
        for name, each in found.items()
    ]
    table = pl.concat(tables, how="diagonal_relaxed")
    choices = dict.fromkeys(name for each in found.values() for name in each.choices)
    last = [*choices, "statistic", *(name for name in numbers if name in table)]
    return table.select("analysis", pl.exclude("analysis", *last), *last, format=pl.lit(FORMAT))


def words_table(plan: Plan) -> pl.DataFrame:
    """Every corpus's words and predictors. One that varies over a grid has a column for each."""
    corpora: dict[tuple[str, str], tuple[Source, Variants]] = {}
    for source in (source for task in plan.tasks for source in task.point.sources):
        if loaded(plan.shelf, source.corpus).words is None:
            continue
        key = source.name, words_key(plan.shelf, source.corpus)
        variants = corpora.setdefault(key, (source, {}))[1]
        for name, column in every_column(plan.shelf, source.corpus, source.columns):
            of_readings = source.labels if getattr(column.definition, "per_word", None) else {}
            labels = tuple(f"{n}={label}" for n, label in {**column.labels, **of_readings}.items())
            variants.setdefault((name, labels), {}).setdefault(column, source)
    tables = []
    for source, variants in corpora.values():
        corpus = loaded(plan.shelf, source.corpus).corpus
        names = {"corpus": pl.lit(source.name), "source": pl.lit(Path(corpus.name).name)}
        words = corpus.require_words().with_columns(pl.col("text").cast(pl.String), **names)
        words = words.select(*names, *KEY, pl.exclude(*names, *KEY))
        tables.append(words.with_columns(_named_columns(plan, variants)))
    empty = pl.DataFrame(schema=dict.fromkeys(WORD_COLUMNS, pl.String))
    return pl.concat(tables, how="diagonal_relaxed") if tables else empty


def _named_columns(plan: Plan, variants: Variants) -> Iterator[pl.Series]:
    """Those that their variables do not tell apart are named by their models, or else numbered."""
    for (name, labels), rivals in variants.items():
        models = [getattr(column.definition, "model", None) for column in rivals]
        by_model = all(models) and len(set(map(str, models))) == len(rivals)
        for i, (column, source) in enumerate(rivals.items()):
            apart = [f"model={models[i]}" if by_model else f"variant={i + 1}"] * (len(rivals) > 1)
            variant = ", ".join([*apart, *labels])
            values = column_values(plan.shelf, source.corpus, column, False)[0]
            yield values.alias(f"{name}[{variant}]" if variant else name)
