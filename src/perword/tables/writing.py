"""Writing a table in the format that its name asks for."""

import gzip
import io
import itertools
import os
import sys
from collections.abc import Callable
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from perword.errors import PerwordError, unknown
from perword.files import check_writable, replacing
from perword.tables.reading import extension

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
ROWS_PRINTED_AT_ONCE = 100_000


def _flags_as_numbers(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.boolean().cast(pl.Int8))


def _write_csv(table: pl.DataFrame, file: BinaryIO) -> None:
    _flags_as_numbers(table).write_csv(file)


def _write_tsv(table: pl.DataFrame, file: BinaryIO) -> None:
    """A quote is an ordinary character, unless some cell cannot be written without quoting."""
    breaks = any(column.str.contains(r"[\t\n\r]").any() for column in table.select(cs.string()))
    _flags_as_numbers(table).write_csv(
        file, separator="\t", quote_style="non_numeric" if breaks else "never"
    )


def _write_xlsx(table: pl.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter

    texts = table.select(cs.string())
    overfull = any((column.str.len_chars() > CELL_CHARACTERS).any() for column in texts)
    if len(table) >= SHEET_ROWS or table.width > SHEET_COLUMNS or overfull:
        raise PerwordError(
            f"A sheet holds {SHEET_ROWS:,} rows, {SHEET_COLUMNS:,} columns and "
            f"{CELL_CHARACTERS:,} characters in a cell. Write this table as .csv or .parquet."
        )
    table = _flags_as_numbers(table).with_columns(cs.temporal().cast(pl.String))
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        # Plain `write` would turn "=1+1" into a formula and an address into a link.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for index, row in enumerate(itertools.chain([table.columns], table.iter_rows())):
            sheet.write_row(index, 0, row)


def _write_parquet(table: pl.DataFrame, file: BinaryIO) -> None:
    # Writing for itself, polars would report a full disk as a fault in the format.
    table.write_parquet(buffer := io.BytesIO())
    file.write(buffer.getbuffer())


WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], None]] = {
    ".csv": _write_csv,
    ".tsv": _write_tsv,
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
}


def check_destination(path: str | os.PathLike[str] | None) -> None:
    """Refuse an unknown format or a place that cannot be written, before any work is done."""
    if path is not None:
        if extension(path) not in WRITERS:
            raise unknown("extension", extension(path), WRITERS, os.fspath(path))
        check_writable(path)


def write_table(table: pl.DataFrame, path: str | os.PathLike[str] | None = None) -> None:
    """Write CSV, TSV, xlsx or Parquet, gzipped or not. Without a path, print CSV."""
    check_destination(path)
    if path is None:
        _print(table)
        return
    write = WRITERS[extension(path)]
    with replacing(path) as temporary, temporary.open("wb") as file:
        if os.fspath(path).lower().endswith(".gz"):
            buffer = io.BytesIO()
            write(table, buffer)
            file.write(gzip.compress(buffer.getbuffer(), compresslevel=4, mtime=0))
        else:
            write(table, file)


def _print(table: pl.DataFrame) -> None:
    for start in range(0, max(len(table), 1), ROWS_PRINTED_AT_ONCE):
        rows = _flags_as_numbers(table.slice(start, ROWS_PRINTED_AT_ONCE))
        sys.stdout.write(rows.write_csv(include_header=start == 0))
