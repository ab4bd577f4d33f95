"""Loading a user's own file or frame, with its stimuli."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import polars as pl

from perword.cache import file_digests
from perword.corpus.assembly import assemble
from perword.corpus.corpus import Corpus
from perword.corpus.formats import read_source
from perword.corpus.patterns import split_column
from perword.corpus.roles import Columns, present
from perword.corpus.table import Table, assign_roles
from perword.corpus.wide import by_condition, by_region
from perword.errors import PerwordError, unknown
from perword.tables.origin import SHEET_ROW, visible
from perword.tables.reading import R_DATA, Source, extension, source_name

# A formula may write these in lower case, as it may the roles.
_DESIGN = ("item", "condition", "region")


@dataclass(frozen=True)
class FileOptions:
    """How to read the cells. An option that names columns applies to whichever file has them."""

    columns: Columns
    condition_columns: list[str]
    region_columns: list[str]
    split: list[str]
    sheet: str | None
    encoding: str | None

    @property
    def given(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value}


@dataclass
class _File:
    name: str
    cells: pl.DataFrame
    roles: Columns
    """Those that its format implies."""


def load_files(
    source: Source | Sequence[str],
    words: Source | Sequence[str] | None,
    options: FileOptions,
    language: str | None,
    fixations: bool,
) -> Corpus:
    table, *stimuli = _tables(source, words, options)
    corpus = assemble(table, stimuli[0] if stimuli else None, language, fixations)
    paths = [Path(file).expanduser() for file in (source, words) if _is_path(file)]  # type: ignore[arg-type]
    provenance = {
        "title": paths[0].name if _is_path(source) else corpus.name,
        "files": file_digests(path for path in paths if path.is_file()),
        "options": options.given,
    }
    return replace(corpus, provenance=provenance, aliases=_design_aliases(corpus) | corpus.aliases)


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _tables(source: Source, words: Source | None, options: FileOptions) -> list[Table]:
    """The source, and then any stimuli."""
    columns, sheet = options.columns, options.sheet
    wide_columns = [*options.condition_columns, *options.region_columns]
    read = functools.partial(read_source, encoding=options.encoding, wide_columns=wide_columns)
    files = [_File(source_name(source), *read(source, columns, sheet=sheet))]
    if words is not None:
        name = source_name(words) if _is_path(words) else "the stimuli"
        used = SHEET_ROW in files[0].cells.columns or extension(files[0].name) in R_DATA
        sheet = None if used else sheet
        files.append(_File(name, *read(words, columns, sheet=sheet)))
    has_sheets = (SHEET_ROW in f.cells.columns or extension(f.name) in R_DATA for f in files)
    if options.sheet is not None and not any(has_sheets):
        raise PerwordError(f"--sheet is for a workbook or R data, and {files[0].name} is neither.")
    if options.condition_columns and options.region_columns:
        raise PerwordError("Give --condition-columns or --region-columns, not both.")
    _reshape(files[::-1], options.condition_columns, by_condition)
    _reshape(files[::-1], options.region_columns, by_region)
    for rule in options.split:
        file, _ = _first_with(files, [rule.partition("=")[0].strip()])
        file.cells = split_column(file.cells, rule, file.name)
    for parts in columns.values():
        _first_with(files, parts)
    return [assign_roles(f.cells, f.name, f.roles | present(columns, f.cells)) for f in files]


def _reshape(
    files: list[_File], names: list[str], longer: Callable[[pl.DataFrame, list[str]], pl.DataFrame]
) -> None:
    if names:
        file, names = _first_with(files, names)
        file.cells = longer(file.cells, names)


def _first_with(files: list[_File], names: list[str]) -> tuple[_File, list[str]]:
    """The first file that has all these columns, and its own spelling of them."""
    for file in files:
        if found := present({"": names}, file.cells):
            return file, found[""]
    absent = next(name for name in names if not present({"": [name]}, files[0].cells))
    known = dict.fromkeys(name for file in files for name in visible(file.cells))
    raise unknown("column", absent, known, files[0].name)


def _design_aliases(corpus: Corpus) -> dict[str, str]:
    tables = [table for table in (corpus.words, corpus.readings) if table is not None]
    columns = [name for table in tables for name in table.columns]
    return {
        name.casefold(): name
        for name in columns
        if name.casefold() in _DESIGN and name.casefold() not in columns
    }
