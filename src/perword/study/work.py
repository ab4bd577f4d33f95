"""A plan as jobs: training each model, scoring each corpus with it, and fitting each analysis."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from perword import cache, stats
from perword.errors import PerwordError, Unavailable
from perword.jobs import Job
from perword.predictors import ModelPredictor
from perword.report.section import point_name
from perword.stats.model import blas
from perword.study import computed, models
from perword.study.columns import Computed, Source
from perword.study.corpora import words_key
from perword.study.datasets import dataset_of, every_column
from perword.study.kinds.base import Tables
from perword.study.planning import Plan, Task
from perword.study.points import Point, shared_name
from perword.study.scoring import scoring_jobs
from perword.study.settings import ModelSettings
from perword.study.shelf import Shelf

LEFT_OUT = "(left out)"


def jobs_of(plan: Plan) -> list[Job]:
    """The jobs of one model are together, so that it is loaded once."""
    shelf, names = plan.shelf, _Names()
    passes: dict[ModelSettings, dict[str, tuple[Source, dict[Computed, None]]]] = {}
    fits: dict[object, tuple[list[tuple[ModelSettings, str]], list[Task]]] = {}
    for task in plan.tasks:
        needed: dict[tuple[ModelSettings, str], None] = {}
        for source, column, model in scored_columns(shelf, task.point):
            words = words_key(shelf, source.corpus)
            passes.setdefault(model, {}).setdefault(words, (source, {}))[1][column] = None
            needed[model, words] = None
        together = (task.point.analysis, *(s.corpus for s in task.point.sources), *needed)
        fits.setdefault(together, (list(needed), []))[1].append(task)

    jobs, scoring, trained = [], {}, dict[Path, Job]()
    for model, corpora in passes.items():
        training = []
        for each in model.to_train:
            if (folder := models.training_folder(shelf, each)) not in trained:
                steps = partial(models.train, shelf, each), partial(models.is_trained, shelf, each)
                fetch = partial(models.download_for_training, shelf, each)
                trained[folder] = Job(names.new(f"train {each}"), "training", *steps, (), fetch)
                jobs.append(trained[folder])
            training.append(trained[folder])
        for words, (source, columns) in corpora.items():
            name = names.new(f"score {_corpus_name(source, plan)} with {model}")
            parts = scoring_jobs(shelf, name, source.corpus, model, list(columns), training)
            scoring[model, words] = parts
            jobs += parts
    for needs, tasks in fits.values():
        points = [task.point for task in tasks]
        name = names.new(f"fit {points[0].analysis} on {shared_name(points)}")
        done = partial(_are_stored, [task.key for task in tasks])
        needs_named = tuple(job.name for each in needs for job in scoring[each])
        jobs.append(Job(name, "fitting", partial(_fit, shelf, tasks), done, needs_named))
    return jobs


def scored_columns(shelf: Shelf, point: Point) -> Iterator[tuple[Source, Computed, ModelSettings]]:
    """The columns that need a model. The others are quick, and are made by whichever job asks."""
    for source in point.sources:
        for _, column in every_column(shelf, source.corpus, source.columns):
            if not isinstance(it := column.definition, Computed):
                continue
            if it.model is not None and computed.is_trained_here(it):
                yield source, it, it.model
            elif isinstance(found := computed.planned(shelf, source.corpus, it), ModelPredictor):
                yield source, it, it.model or ModelSettings(name=getattr(found.model, "name", ""))


def _corpus_name(source: Source, plan: Plan) -> str:
    axes = {n: v for n, v in source.labels.items() if n not in plan.study.contents.choices}
    return point_name({"corpus": source.name} | axes)


class _Names(set[str]):
    def new(self, name: str) -> str:
        """The name, with a number if another job has it."""
        numbered = (f"{name} ({n})" if n > 1 else name for n in range(1, len(self) + 2))
        self.add(chosen := next(each for each in numbered if each not in self))
        return chosen


def _are_stored(keys: list[str]) -> bool:
    return all(map(cache.holds, keys))


def _fit(shelf: Shelf, tasks: list[Task]) -> None:
    """A point that fails does not stop the others."""
    failures = []
    # With more threads, the last digits of a result would depend on the node that fitted it.
    with stats.reusing(shelf.held.setdefault(("fits",), {})), blas().limit(limits=1):
        for task in (task for task in tasks if not cache.holds(task.key)):
            task.require_current(shelf)
            point = task.point
            # Planning found the data, so a job that cannot has failed, and leaves nothing out.
            datasets = [dataset_of(shelf, source, ()) for source in point.sources]
            try:
                tables = point.settings.compute(datasets)
            except Unavailable as lack:
                tables = {LEFT_OUT: pl.DataFrame({"reason": [str(lack)]})}
            except PerwordError as error:
                failures.append(f"{point}: {error}")
                continue
            cache.store(task.key, _packed(tables))
    if failures:
        others = f" {len(failures) - 1:,} more of its points failed." if failures[1:] else ""
        raise PerwordError(failures[0] + others)


def _packed(tables: Tables) -> pl.DataFrame:
    """One table, so that a point is stored whole or not at all."""
    buffers: list[Any] = [table.write_ipc_stream(None) for table in tables.values()]
    return pl.DataFrame({"name": list(tables), "table": [each.getvalue() for each in buffers]})


def stored_tables(task: Task) -> Tables:
    if (packed := cache.fetch(task.key)) is None:
        raise PerwordError(f"The result of {task.point} has gone from the cache. Run again.")
    return {name: pl.read_ipc_stream(io.BytesIO(table)) for name, table in packed.iter_rows()}
