"""The one way in for every table."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from perword.errors import PerwordError
from perword.tables import binary
from perword.tables.content import decode, read_bytes
from perword.tables.delimited import read_delimited
from perword.tables.origin import ORIGIN
from perword.tables.values import WORDS, typed
from perword.tables.workbooks import read_workbook

Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | Any  # Any: a pandas frame.
R_DATA = (".rda", ".rdata", ".rds")


def extension(path: str | os.PathLike[str]) -> str:
    """The extension that tells a file's format, so ".csv" for "Items.CSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def source_name(source: Source) -> str:
    """What messages call a source."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"


def open_source(
    source: Source,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    word_columns: Collection[str] = WORDS,
) -> pl.DataFrame | str:
    """The cells of a source that is a table by its format, or else the text of the file.

    `word_columns` are the names, in lower case, of the columns that must be read as displayed.
    """
    if not isinstance(source, str | os.PathLike):
        if not (isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "itertuples")):
            raise PerwordError(f"Expected a file or a data frame, not {type(source).__name__}.")
        return binary.from_frame(source)
    path = Path(source).expanduser()
    content = read_bytes(path)
    # Content decides, since Data Viewer calls its tab-separated reports ".xls".
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, path, sheet, word_columns)
    if content.startswith(b"PAR1") and extension(path) not in (".csv", ".tsv", ".txt"):
        return binary.read_parquet(content, path)
    if extension(path) in R_DATA:
        return binary.read_r_data(content, path, sheet)
    text = decode(content, path, encoding)
    if not text or text.isspace():
        raise PerwordError(f"{path} is empty.")
    return text


def read_table(
    source: Source, *, sheet: str | None = None, encoding: str | None = None
) -> pl.DataFrame:
    """Read CSV, TSV, xlsx, Parquet or R data, gzipped or not, or take a polars or pandas frame."""
    opened = open_source(source, sheet=sheet, encoding=encoding)
    cells = read_delimited(opened, source_name(source)) if isinstance(opened, str) else opened
    words = [name for name in cells.columns if name.casefold() in WORDS]
    return typed(cells, source_name(source), words=words).drop(ORIGIN)
