"""The trees that go with a text: the user's files, and a corpus's own."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from perword.cache import file_digests
from perword.errors import PerwordError
from perword.tables.content import bytes_left, opened
from perword.tables.sizes import require_size
from perword.trees.brackets import COMMENTS, numbered_trees
from perword.trees.conllu import numbered_dependencies
from perword.trees.dependencies import Dependencies
from perword.trees.lines import Lines, numbered_lines
from perword.trees.tree import Tree, leaves

OWN = "corpus"  # in place of a file's name
LARGEST_TREEBANK = 2**28  # Bytes, unpacked. It is held at once, to be aligned with a text.
Format = Literal["bracketed", "CoNLL-U"]
TreeFiles = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class Parse:
    """One sentence of a file, in either format."""

    path: Path
    line: int
    tokens: Sequence[str]
    tags: Sequence[str | None]
    structure: Tree | Dependencies


@dataclass(frozen=True, eq=False)
class Treebank:
    """Files of one format, end to end."""

    format: Format
    parses: list[Parse] = field(repr=False)
    digests: dict[str, str]

    @cached_property
    def tagged(self) -> bool:
        return any(any(parse.tags) for parse in self.parses)


@dataclass(frozen=True)
class Trees:
    """A model reads only the trees that were `given`. Predictors fall back on the corpus's."""

    given: Mapping[Format, Treebank] = field(default_factory=dict)
    own_files: tuple[Path, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Tokens that the corpus is known to display differently from its trees."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What a grammar reads in place of phrase labels that are known slips."""

    def with_files(self, files: TreeFiles) -> "Trees":
        paths: list[Path] = []
        for name in [files] if isinstance(files, str | os.PathLike) else files:
            if not isinstance(name, str | os.PathLike):
                raise PerwordError(f"trees takes the names of files, not {name!r:.60}.")
            if name == OWN and not Path(OWN).is_file():
                if not self.own_files:
                    raise PerwordError("The source has no trees of its own. Give --trees a file.")
                paths += self.own_files
            elif os.path.isfile(path := Path(name).expanduser()):  # noqa: PTH113 (never raises)
                paths.append(path)
            else:
                raise PerwordError(
                    f"There is no file {str(name)[:200]}. --trees takes a file of bracketed trees "
                    f'or CoNLL-U, or "{OWN}" for a corpus\'s own.'
                )
        return replace(self, given=_treebanks(dict.fromkeys(paths)))

    @property
    def dividing(self) -> Treebank | None:
        """The given trees that say where sentences end."""
        return self.given.get("bracketed") or self.given.get("CoNLL-U")

    @cached_property
    def _own(self) -> Mapping[Format, Treebank]:
        return _treebanks(self.own_files)

    def of(self, *formats: Format) -> Iterator[Treebank]:
        """Those in any of the formats, the user's first. The corpus's are read only if reached."""
        yield from (self.given[name] for name in formats if name in self.given)
        yield from (self._own[name] for name in formats if name in self._own)


def _treebanks(paths: Iterable[Path]) -> dict[Format, Treebank]:
    found: dict[Format, dict[Path, list[Parse]]] = {}
    for path in paths:
        with opened(path) as content:
            size = bytes_left(content, LARGEST_TREEBANK)
        require_size(size, path, LARGEST_TREEBANK, "Keep only the trees of the texts to be scored.")
        kind, lines = _format(numbered_lines(path))
        found.setdefault(kind, {})[path] = list(_parses(path, kind, lines))
    return {
        kind: Treebank(kind, list(itertools.chain(*files.values())), file_digests(files))
        for kind, files in found.items()
    }


def _format(lines: Lines) -> tuple[Format, Lines]:
    """By the first line that is not a comment, which in CoNLL-U starts with a token's number."""
    for number, line in lines:
        if (first := line.strip()) and not first.startswith(COMMENTS):
            kind: Format = "CoNLL-U" if re.match(r"\d+(-\d+)?\s", first) else "bracketed"
            return kind, itertools.chain([(number, line)], lines)
    return "bracketed", lines


def _parses(path: Path, kind: Format, lines: Lines) -> Iterator[Parse]:
    if kind == "CoNLL-U":
        for line, sentence in numbered_dependencies(path, lines):
            yield Parse(path, line, sentence.shown, sentence.tags, sentence)
    else:
        for line, tree in numbered_trees(path, lines):
            tokens = leaves(tree)
            yield Parse(path, line, [t.text for t in tokens], [t.tag for t in tokens], tree)
