"""What an xlsx file's XML says that its reader does not: a sheet's extent and number formats."""

import posixpath
import re
import zipfile
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from perword.errors import PerwordError
from perword.tables.sizes import require_size

MOST_SHEET_CELLS = 100_000_000
# Beyond this area, a sheet must have a cell for each `_MAX_SPARSITY` of its rectangle.
_MIN_CHECKED_AREA, _MAX_SPARSITY = 5_000_000, 100
_WIDE_CELL = re.compile(rb'c r="([A-Z]{2,3})\d+"[^<>/]*>')
_LAST_CELL = re.compile(rb'(?s).*c r="[A-Z]{1,3}(\d{1,9})"[^<>/]*>')
_PLAIN_FORMATS = ("0", "1", "49")  # General, whole number and text.


def require_bounded_sheets(archive: zipfile.ZipFile, path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell can call for all the memory."""
    require_size(sum(member.file_size for member in archive.infolist()), path)
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                letters, row_count, cell_count = _measure_sheet(sheet)
            area = row_count * _get_column_number(letters)
            is_sparse = len(letters) > 1 and area > max(
                _MIN_CHECKED_AREA, _MAX_SPARSITY * cell_count
            )
            if area > MOST_SHEET_CELLS or is_sparse:
                limit = f"past the limit of {MOST_SHEET_CELLS:,} cells"
                raise PerwordError(
                    f"A sheet of {path} reaches to column {letters.decode()} and row "
                    f"{row_count:,}, {limit if area > MOST_SHEET_CELLS else 'and is nearly empty'}."
                    " Delete stray cells, or save the table as CSV."
                )


def _measure_sheet(sheet: IO[bytes]) -> tuple[bytes, int, int]:
    """Return the last filled column (at least Z) and row, and the number of values.

    The dimension that a sheet declares may be wrong, and includes cells that only have a style.
    """
    columns, row_count, cell_count, chunk = {b"Z"}, 1, 0, b""
    while more := sheet.read(2**22):
        chunk = chunk[-200:] + more
        columns.update(_WIDE_CELL.findall(chunk))
        cell_count += more.count(b"c>")
        if last := _LAST_CELL.match(chunk):
            row_count = max(row_count, int(last[1]))
    return max(columns, key=_get_column_number), row_count, cell_count


def _get_column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**i for i, letter in enumerate(reversed(letters)))


def find_formatted_row(archive: zipfile.ZipFile, sheet: str, column_index: int) -> int | None:
    """Return the first row whose cell in a column is a number shown as a percentage, date, etc."""
    if "xl/styles.xml" not in archive.namelist():
        return None
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    general = {
        it.get("numFmtId")
        for it in styles.iterfind("{*}numFmts/*")
        if it.get("formatCode", "").lower() in ("general", "0", "@")
    }
    formatted = {
        index
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        if style.get("numFmtId", "0") not in (*_PLAIN_FORMATS, *general)
    }
    if not formatted:
        return None
    cells = rb'c r="([A-Z]+)(\d+)" s="(\d+)"(?: t="[nd]")?>'
    for cell in re.finditer(cells, archive.read(_find_member(archive, sheet))):
        if int(cell[3]) in formatted and _get_column_number(cell[1]) == column_index + 1:
            return int(cell[2])
    return None


def _find_member(archive: zipfile.ZipFile, sheet: str) -> str:
    workbook, relations = (
        ElementTree.fromstring(archive.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    entry = next(it for it in workbook.iterfind("{*}sheets/*") if it.get("name") == sheet)
    target = next(it.get("Target", "") for it in relations if it.get("Id") in entry.attrib.values())
    return posixpath.join("xl", target).lstrip("/")
