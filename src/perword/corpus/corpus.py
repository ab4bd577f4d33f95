"""What every source is read into."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from perword.errors import PerwordError
from perword.text.words import KEY
from perword.trees.treebank import TreeFiles, Trees

_DIRECTORY = re.compile(r"(?<!\S)(~|[A-Za-z]:)?[/\\]([^/\\\n\"`]+[/\\])+(?=[^/\\\"`]+\.\w)")


@dataclass(frozen=True)
class Corpus:
    """Words and the readings of them. The two tables meet on `text` and `position`."""

    name: str
    words: pl.DataFrame | None = None
    """A row per word, with the columns that are the same for every reader."""
    readings: pl.DataFrame | None = None
    """A row per reading, or a plain table's own rows. `excluded` holds a reason or null."""
    language: str | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """The column meant by each other name, such as the one that it had in the file."""
    unscorable: str = ""
    """Why there are no words."""
    unmatched_readers: str | None = None
    """The readers' column, if the rows are readings that could not be matched to their words."""
    guessed_texts: bool = False
    """Whether `text` is a guess that no words confirm."""
    renumbered_columns: tuple[str, ...] = ()
    """Those of the stimuli, if their words took other positions from the readings."""
    trees: Trees = field(default_factory=Trees)
    notes: tuple[str, ...] = ()
    """The decisions that reading and scoring it took."""
    pseudonyms: dict[str, str] = field(default_factory=dict, repr=False)
    """By the identifier that each replaced."""
    personal_columns: tuple[str, ...] = ()
    """Those that held identifiers, other than the participants' own. They are not exported."""

    def require_words(self) -> pl.DataFrame:
        """The word table, or the reason why the source has none."""
        if self.words is None:
            raise PerwordError(self.unscorable or f"{self.name} has no words.")
        return self.words

    def with_trees(self, files: TreeFiles | None) -> "Corpus":
        return self if files is None else replace(self, trees=self.trees.with_files(files))

    def recording(self, **options: object) -> "Corpus":
        """The corpus with more options in its provenance."""
        options = self.provenance.get("options", {}) | options
        return replace(self, provenance=self.provenance | {"options": options})

    def with_notes(self, notes: Iterable[str]) -> "Corpus":
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))

    def describe_source(self) -> dict[str, Any]:
        """The provenance that a result records, which names no directory."""
        name = os.path.basename(self.name)  # noqa: PTH119
        return {"name": name, **self.provenance}

    def list_notes(self) -> list[str]:
        """The notes, with each file's name in place of its path, and with pseudonyms."""
        messages = pl.Series(
            [_DIRECTORY.sub("", message) for message in self.notes], dtype=pl.String
        )
        return (
            messages.str.replace_many(self.pseudonyms).to_list() if self.pseudonyms else [*messages]
        )

    def matching_case(self, names: Iterable[str]) -> "Corpus":
        """The corpus with an alias for each unknown name that one column has in another case."""
        tables = [table for table in (self.words, self.readings) if table is not None]
        known = {name: name for table in tables for name in table.columns} | self.aliases
        aliases = dict(self.aliases)
        for name in (name for name in names if name not in known):
            matches = {column for it, column in known.items() if it.casefold() == name.casefold()}
            if len(matches) == 1:
                aliases[name] = matches.pop()
        return replace(self, aliases=aliases)

    def aliased(self, table: pl.DataFrame) -> pl.DataFrame:
        """One of its tables, with each column also under its other names."""
        return table.with_columns(
            pl.col(name).alias(alias)
            for alias, name in self.aliases.items()
            if name in table and alias not in table
        )

    def table(self) -> pl.DataFrame:
        """Every reading, followed by the columns of its word."""
        if self.readings is None:
            return self.require_words()
        if self.words is None or "position" not in self.readings.columns:
            return self.readings
        added = [name for name in self.words.columns if name not in self.readings.columns]
        joined = self.readings.join(
            self.words.select(*KEY, *added), on=KEY, how="left", maintain_order="left"
        )
        first = [name for name in ("participant", *KEY, "word") if name in joined.columns]
        last = ["excluded"] * ("excluded" in joined.columns)
        return joined.select(*first, *(n for n in joined.columns if n not in first + last), *last)
