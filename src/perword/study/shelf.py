"""What one run of a study has read so far, so that its many points read each thing once."""

import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from perword.corpus.download import Deferred
from perword.errors import PerwordError, Unavailable
from perword.study.bundle import BUNDLED
from perword.study.settings import Supplied

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


@dataclass(eq=False)
class Shelf:
    folder: Path
    """That of the study file, where its relative paths start."""
    local: bool = True
    """Whether the jobs run on this machine."""
    found: set[Path] = field(default_factory=set, repr=False)
    """The files and folders that the study names."""
    held: dict[tuple[Any, ...], Any] = field(default_factory=dict, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """A job on another machine reads its own tables, and is told only where things are."""
        paths = {name: value for name, value in self.held.items() if isinstance(value, Path)}
        return vars(self) | {"held": paths}

    @property
    def folders(self) -> Iterator[Path]:
        yield self.folder
        if data := os.environ.get("PERWORD_DATA"):
            yield Path(data).expanduser().absolute()
        yield BUNDLED  # The tables that come with a bundled study serve its copies too.

    def path(self, name: str) -> Path | None:
        """A file or folder, beside the study or else under PERWORD_DATA."""
        for folder in self.folders:
            for candidate in (name, f"{name}.gz"):
                if os.path.exists(path := folder / Path(candidate).expanduser()):  # noqa: PTH110
                    self.found.add(path)
                    return path
        return None

    def require(self, name: str, owner: Supplied) -> Path:
        if path := self.path(name):
            return path
        raise absent(f"There is no {name} beside the study file or under PERWORD_DATA.", owner)


class Absent(Unavailable):
    """Its arguments are what is missing, and how the study says to supply it."""

    def __str__(self) -> str:
        return " ".join(self.args)


class UnreadableCorpusError(Unavailable):
    """A corpus's files are there, and cannot be loaded. Other corpora's analyses go on."""


def absent(problem: str, owner: Supplied) -> PerwordError:
    """What a study says how to supply is left out. The lack of anything else is a mistake."""
    return Absent(problem, owner.supply) if owner.supply else PerwordError(problem)


def kept(
    read: Callable[Concatenate[Shelf, Arguments], Value],
) -> Callable[Concatenate[Shelf, Arguments], Value]:
    """Keep a function's answers on the shelf, including that something cannot be had."""

    @functools.wraps(read)
    def keeping(shelf: Shelf, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Value:
        name = (read.__module__, read.__name__, *arguments, *named.items())
        if (value := shelf.held.get(name)) is None:
            try:
                value = read(shelf, *arguments, **named)
            except (Unavailable, Deferred) as lack:
                value = lack
            shelf.held[name] = value
        if isinstance(value, Unavailable | Deferred):
            raise value.with_traceback(None)
        return value

    return keeping
