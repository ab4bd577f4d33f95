"""The table in a spreadsheet."""

import io
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import polars as pl

from perword.errors import PerwordError, unknown
from perword.notes import note
from perword.tables.header import SAMPLE_ROWS, find_header, has_usual_name, name_columns
from perword.tables.origin import SHEET_ROW
from perword.tables.sizes import require_shape
from perword.tables.xlsx import find_formatted_row, require_bounded_sheets

_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, OSError)


def read_workbook(
    content: bytes, path: Path, sheet: str | None, word_columns: Collection[str]
) -> pl.DataFrame:
    """The cells of one sheet as text: that named, or the first that looks like stimuli."""
    import fastexcel

    try:
        if content.startswith(b"PK"):
            require_bounded_sheets(zipfile.ZipFile(io.BytesIO(content)), path)
        book = fastexcel.read_excel(content)
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names, str(path))
        sheets = {n: _cells(book, n, path) for n in ([sheet] if sheet else book.sheet_names)}
    except (fastexcel.FastExcelError, *_DAMAGED_ZIP) as error:
        raise PerwordError(f"{path} is damaged or is not a spreadsheet. Save it again.") from error
    tops = {name: cells.head(SAMPLE_ROWS).rows() for name, cells in sheets.items() if len(cells)}
    if not tops:
        raise PerwordError(f"{path} is empty.")
    headers = {name: find_header(rows) for name, rows in tops.items()}
    chosen = max(tops, key=lambda name: has_usual_name(tops[name][headers[name]]))
    if len(tops) > 1:
        note(f'read sheet "{chosen}" of {path}. --sheet chooses among {", ".join(tops)}.')
    body = sheets[chosen].with_row_index(SHEET_ROW, 1).slice(headers[chosen] + 1)
    names = tops[chosen][headers[chosen]]
    for index, name in enumerate(names):
        if content.startswith(b"PK") and (name or "").strip().casefold() in word_columns:
            _require_typed_words(content, path, chosen, body[f"column_{index + 1}"], index, name)
    return name_columns(body, names, str(path))


def _require_typed_words(
    content: bytes, path: Path, sheet: str, words: pl.Series, index: int, name: str
) -> None:
    """A spreadsheet stores a word such as 50% or 10:30 as a number, with a format."""
    if words.str.contains(r"^-?\d").any():
        with suppress(*_DAMAGED_ZIP, ParseError, KeyError, StopIteration):
            if row := find_formatted_row(zipfile.ZipFile(io.BytesIO(content)), sheet, index):
                raise PerwordError(
                    f"{path}, sheet row {row}: the `{name}` is stored as a number, date or time, "
                    "not as it is displayed. Save the sheet as CSV, or retype such cells as text."
                )


def _cells(book: Any, sheet: str, path: Path) -> pl.DataFrame:
    texts, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    require_shape(texts.height, texts.width, path)
    columns = {}
    for index, (text, number) in enumerate(zip(texts, numbers, strict=True), start=1):
        shown = pl.lit(text).str.strip_chars()
        columns[f"column_{index}"] = (
            pl.when(pl.lit(text.cast(pl.Float64, strict=False) != number))
            .then(pl.lit(number).cast(pl.String))  # As text, a number is cut to nine decimals.
            .when(shown.is_in(["true", "false"]) & pl.lit(number.is_not_null()))
            .then(shown.str.to_uppercase())
            .when(shown != "")
            .then(shown)
        )
    return pl.select(column.alias(name) for name, column in columns.items())
