"""Reading a study file. A study is data: nothing in it is run."""

# ruff: noqa: RUF012 (pydantic copies mutable defaults)

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from perword.errors import unknown
from perword.predictors import notation
from perword.report.section import MEASURES, PUBLISHED
from perword.study.grids import Variable, variables
from perword.study.settings import CorpusSettings, ModelSettings, TableSettings
from perword.study.validation import Mistake, Settings, at
from perword.tables.toml import read_toml

_RESERVED = ("analysis", "corpus", "statistic", "format", *MEASURES, *PUBLISHED)
Raw = dict[str, Any]


class Contents(Settings):
    """The file's top level. Its tables are checked once their variables are filled in."""

    format: Literal[1]
    title: str = ""
    description: str = ""
    citation: str = ""
    model: str | None = None
    choices: Raw = {}
    grid: Raw = {}
    corpora: dict[str, Raw] = {}
    models: dict[str, Raw] = {}
    tables: dict[str, Raw] = {}
    predictors: Raw = {}
    defaults: Raw = {}
    analyses: dict[str, Raw]
    slurm: Raw = {}


@dataclass(frozen=True)
class Study:
    path: Path
    text: str
    contents: Contents
    variables: dict[str, Variable]
    """Those of `grid`, then those of `choices`."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def slurm(self) -> Raw:
        return self.contents.slurm

    def grid_of(self, table: Raw, key: str) -> dict[str, Variable]:
        """A corpus's or analysis's own variables. One value given for an axis is still a label."""
        known = self.variables
        own = variables(
            table.get("grid", {}), f"{key}.grid", lambda n: n in known and known[n].is_axis
        )
        return _unreserved(own)


def read_study(path: Path) -> Study:
    text, tables = read_toml(path)
    contents = Contents.read(tables, "")
    grid = variables(contents.grid, "grid", lambda name: False)
    choices = variables(contents.choices, "choices", lambda name: True)
    for name in grid.keys() & choices.keys():
        raise Mistake(f"choices.{name}: it is also in [grid]. Keep one.")
    if not contents.analyses:
        raise Mistake("analyses: there are none. Add one, as in [analyses.surprisal].")
    _check_names(contents.analyses)
    for key, name, known in _keys(contents):
        if name not in known:
            raise Mistake(f"{key}.{name}: {unknown('key', name, known)}")
    for name, given in contents.predictors.items():
        if isinstance(given, str) and "{" not in given:
            with at(f"predictors.{name}"):
                notation.parse(given)
    return Study(path, text, contents, _unreserved(grid | choices))


def _check_names(analyses: Iterable[str]) -> None:
    """They name files, on systems that may ignore case."""
    seen: dict[str, str] = {}
    for name in analyses:
        if not re.fullmatch(r"\w[\w-]{0,59}", name):
            raise Mistake(f"analyses.{name}: a name has only letters, digits, _ and -, up to 60.")
        if (other := seen.setdefault(name.casefold(), name)) != name:
            raise Mistake(f"analyses.{name}: it differs only in case from {other}. Rename one.")


def _keys(contents: Contents) -> Iterator[tuple[str, str, list[str]]]:
    """Every key of the shared tables, whether or not an analysis uses them, with the valid ones."""
    layouts: dict[str, type[Settings]] = {
        "corpora": CorpusSettings,
        "models": ModelSettings,
        "tables": TableSettings,
    }
    for group, layout in layouts.items():
        known = [name for name in layout.model_fields if name != "key"]
        known += ["grid", "predictors", "model"] * (group == "corpora")
        for name, table in getattr(contents, group).items():
            yield from ((f"{group}.{name}", key, known) for key in table)


def _unreserved(found: dict[str, Variable]) -> dict[str, Variable]:
    for name in found.keys() & set(_RESERVED):
        raise Mistake(f"{found[name].key}: results have their own column {name}. Rename it.")
    return found
