"""Reading the files that a card names."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from perword import cache
from perword.corpus.card import Part
from perword.corpus.corpus import Corpus
from perword.corpus.formats import read_source
from perword.corpus.patterns import FIELD, fields, split_column, wildcard
from perword.corpus.repairs import repaired
from perword.corpus.roles import Columns, parse_columns, present
from perword.corpus.table import Table, assign_roles
from perword.errors import PerwordError, unknown
from perword.notes import status
from perword.tables.content import decode, read_bytes
from perword.tables.delimited import read_delimited
from perword.tables.origin import ORIGIN, visible
from perword.tables.reading import R_DATA, extension
from perword.text import with_layout
from perword.text.words import KEY


def applies(conditions: dict[str, str], options: dict[str, str | None]) -> bool:
    """Whether the `when` of a layout or repair holds for the user's options."""
    return all(options.get(name) == value for name, value in conditions.items())


def find_files(part: Part, folder: Path) -> list[Path]:
    """A part's files, gzipped or not, where the card has them or one folder up or down."""
    names = (part["file"], *part.get("other_names", []))
    return next(filter(None, (_find_named(name, folder) for name in names)), [])


def _find_named(file: str, folder: Path) -> list[Path]:
    pattern = Path(wildcard(file))
    if not pattern.name:
        return []
    nearby = pattern.name if len(pattern.parts) > 1 else f"*/{pattern}"
    if pattern.is_absolute():
        folder, pattern = pattern.parent, Path(pattern.name)
    for name in (f"{pattern}", f"{pattern}.gz", nearby, f"{nearby}.gz"):
        with suppress(OSError, ValueError):  # No file can have such a name.
            # On shared drives, macOS puts a "._" companion beside each file.
            found = [path for path in folder.glob(name) if not path.name.startswith("._")]
            if found := sorted(path for path in found if path.is_file()):
                return found
    return []


def read_part(
    part: Part, paths: list[Path], options: dict[str, str | None], cached: bool = False
) -> Table:
    """The repaired rows of a part's files, with only the columns that the card asks for."""
    source = str(paths[0] if len(paths) == 1 else paths[0].with_name(Path(part["file"]).name))
    columns = parse_columns(part.get("columns"), known=None)
    pieces = []
    for path in paths:
        if "separator" in part or not part.get("header", True):
            text = decode(read_bytes(path), path, part.get("encoding"))
            cells = read_delimited(text, str(path), part.get("separator"), part.get("header", True))
            implied: Columns = {}
        elif cached and extension(path) in R_DATA:
            cells, implied = _read_cached_r_data(path, part.get("sheet")), {}
        else:
            cells, implied = read_source(
                path, columns, sheet=part.get("sheet"), encoding=part.get("encoding")
            )
        if FIELD.search(part["file"]):
            stem = pl.Series([path.name.removesuffix(".gz")])
            cells = cells.with_columns(
                **{
                    field.name: pl.lit(field[0], pl.String)
                    for field in fields(stem, Path(part["file"]).name)
                }
            )
        pieces.append(cells)
    cells = pl.concat(pieces, how="diagonal_relaxed")
    for repair in part.get("repairs", []):
        if applies(repair.get("when", {}), options):
            cells = repaired(cells, repair, source)
    for rule in part.get("split", []):
        cells = split_column(cells, rule, source)
    columns = {role: [_choose(it, cells) for it in parts] for role, parts in columns.items()}
    for name in (name for parts in columns.values() for name in parts):
        if not present({"": [name]}, cells):
            raise unknown("column", name, visible(cells), source)
    columns = present(implied | columns, cells)
    if "columns" in part:
        used = {*part.get("keep", []), *(name for parts in columns.values() for name in parts)}
        cells = cells.select(*(name for name in cells.columns if name in used), ORIGIN)
    table = assign_roles(cells, source, columns)
    if part.get("distinct"):
        key = [name for name in KEY if table.has(name)] or None
        table = replace(table, rows=table.rows.unique(key, keep="first", maintain_order=True))
    return table


def _choose(alternatives: str, cells: pl.DataFrame) -> str:
    """Return the first column of "a|b" that the file has."""
    names = [alternatives, *alternatives.split("|")]
    return next((name for name in names if present({"": [name]}, cells)), names[1])


def _read_cached_r_data(path: Path, sheet: str | None) -> pl.DataFrame:
    """R data is slow to parse, and one file may hold every edition of a corpus."""

    def parse() -> pl.DataFrame:
        status(f"Reading {path.name}. A large file takes minutes, but only once.")
        return read_source(path, {}, sheet=sheet)[0]

    return cache.remembered(cache.result_key(cache.file_digest(path), sheet), parse)


def with_extra(corpus: Corpus, extra: Table, part: Part) -> Corpus:
    """Add what a further file says of readers, trials or words, or where sentences start."""
    kind = "readings" if extra.has("participant") else "words"
    table = getattr(corpus, kind)
    if table is None:
        return corpus
    key = [name for name in ("participant", *KEY) if extra.has(name) and name in table.columns]
    if not key:
        raise PerwordError(f"{extra.name} needs a `participant` or `text` in the card's columns.")
    rows = extra.rows.select(visible(extra.rows)).unique(key, keep="first")
    rows = rows.cast({name: table[name].dtype for name in key}, strict=False)
    if part.get("starts_sentence"):
        rows = rows.with_columns(sentence="position")
    table = table.join(rows, on=key, how="left", maintain_order="left")
    if part.get("starts_sentence"):
        table = table.with_columns(with_layout(table)["sentence"])
    return replace(corpus, **{kind: table})
