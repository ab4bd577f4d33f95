"""Checking a whole study before any work starts, and finding what must be left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from perword import cache
from perword.corpus.download import Deferred
from perword.errors import PerwordError, Unavailable, require_choice
from perword.notes import note
from perword.report.numbers import counted
from perword.study.columns import Source
from perword.study.datasets import dataset_of, every_column, source_key
from perword.study.file import Study
from perword.study.points import Point, Sweep, sweep
from perword.study.shelf import Absent, Shelf, UnreadableCorpusError
from perword.study.unused import unused_keys
from perword.study.validation import Mistake, at


@dataclass(frozen=True)
class Task:
    """A point that can be computed, and where its tables are stored."""

    point: Point
    key: str

    def require_current(self, shelf: Shelf) -> None:
        """A job may wait in a queue for days, and must not store new data's result as the old's."""
        if _key(shelf, self.point) != self.key:
            raise PerwordError("its data, its model or perword changed after it was submitted.")


@dataclass
class Plan:
    study: Study
    shelf: Shelf
    sweeps: list[Sweep]
    tasks: list[Task] = field(default_factory=list)
    left_out: dict[str, list[Point]] = field(default_factory=dict)
    """By the reason, which says how to supply what is missing."""
    downloads: dict[str, list[Point]] = field(default_factory=dict)
    """In a dry run, each address and the points that cannot be planned without it."""


def plan(study: Study, only: Sequence[str] = (), local: bool = True) -> Plan:
    """First the whole file is checked, and only then are corpora read, or downloaded."""
    for name in only:
        require_choice("analysis", name, study.contents.analyses)
    sweeps = [sweep(study, name) for name in study.contents.analyses]
    keys = {name: None for each in sweeps for name in each.kind.model_fields if name != "key"}
    for name in study.contents.defaults:
        with at(f"defaults.{name}"):
            require_choice("key", name, keys)
    if unused := unused_keys(study, sweeps):
        note(f"no analysis uses these, so they have no effect: {', '.join(unused)}.")
    sweeps = [each for each in sweeps if each.name in only or not only]
    made = Plan(study, Shelf(study.path.parent, local), sweeps)
    checked: set[object] = set()
    unreadable: list[Unavailable] = []
    # Files that are supplied in the same way, such as one for each language, are reported together.
    absent: dict[str, tuple[dict[str, None], list[Point]]] = {}
    for point in (point for each in sweeps for point in each.points):
        try:
            with at(f"analyses.{point.analysis}"):
                task = Task(point, _key(made.shelf, point))
                _check(made, task, checked)
            made.tasks.append(task)
        except Absent as lack:
            problems, points = absent.setdefault(lack.args[1], ({}, []))
            problems[lack.args[0]] = None
            points.append(point)
        except Unavailable as lack:
            unreadable += [lack] * isinstance(lack, UnreadableCorpusError)
            made.left_out.setdefault(str(lack), []).append(point)
        except Deferred as download:
            for address in download.args:
                made.downloads.setdefault(address, []).append(point)
    if unreadable and not (made.tasks or made.downloads):
        raise Mistake(str(unreadable[0])) from unreadable[0]
    for supply, ((first, *others), points) in absent.items():
        likewise = f" Likewise for {counted(len(others), 'other')}." * bool(others)
        made.left_out[f"{first}{likewise} {supply}"] = points
    return made


def _key(shelf: Shelf, point: Point) -> str:
    settings = point.settings
    return cache.result_key(
        type(settings).__name__,
        settings.model_dump_json(exclude=set(settings.SHOWN)),
        [source_key(shelf, source) for source in point.sources],
    )


def _outline(shelf: Shelf, source: Source) -> object:
    """What a sketch of the dataset depends on: not the options of columns that it leaves zero."""
    columns = every_column(shelf, source.corpus, source.columns)
    written = [
        (name, getattr(it.definition, "value", None), getattr(it.definition, "table", None))
        for name, it in columns
    ]
    return source.corpus, frozenset(source.named), frozenset(written)


def _check(made: Plan, task: Task, checked: set[object]) -> None:
    point = task.point
    alike = (point.settings.checked, *(_outline(made.shelf, source) for source in point.sources))
    if alike not in checked and not cache.holds(task.key):
        known = made.study.contents.predictors
        point.settings.check([dataset_of(made.shelf, s, known, sketch=True) for s in point.sources])
        checked.add(alike)
