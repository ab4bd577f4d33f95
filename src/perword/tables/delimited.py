"""Text with a row per line: commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import re

import polars as pl

from perword.errors import PerwordError
from perword.notes import note
from perword.tables.header import SAMPLE_ROWS, filled, find_header, name_columns
from perword.tables.origin import LINE
from perword.tables.separators import find_separator, first_rows, regularity, row_reader
from perword.tables.sizes import require_shape

QUOTED = r'^"(?:[^"]|"")*"$|^"""$'  # Data Viewer does not double a quote that stands alone.


def read_delimited(
    text: str, source: str, separator: str | None = None, header: bool = True
) -> pl.DataFrame:
    """The cells of a table as text. Without a header, columns are `column_1` and so on."""
    separator = separator or find_separator(text)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise PerwordError(f'{source}: the separator must be one character, such as "," or "\\t".')
    if separator == " ":
        text = re.sub(r" *\n", "\n", text.replace("\t", " "))
    # Between tabs or spaces a quote is a character, unless quotes enclose those or line breaks.
    quoted = separator not in "\t " or (
        regularity(first_rows(text, separator)) > regularity(first_rows(text, separator, False))
    )
    quoted |= separator == " " and bool(re.match(r'("[^"\n]*" )+"[^"\n]*"\n', text))  # As in R.
    rows = first_rows(text, separator, quoted)
    if not any(map(filled, rows)):
        raise PerwordError(f"{source} is empty, or starts with over {SAMPLE_ROWS} empty rows.")
    start = find_header(rows) + 1 if header else 0
    names = [_unquote_name(name) for name in rows[start - 1]] if header else []
    width = max(map(len, rows[max(start - 1, 0) :]))
    require_shape(text.count("\n") - start, width, source)
    cells = _parse(text, source, separator, quoted, start, width)
    if not quoted:
        cells = cells.with_columns(_unquote(column, source) for column in cells[:, :width])
    if header and width > len(names):
        spilled = cells.filter(pl.any_horizontal(pl.nth(range(len(names), width)).is_not_null()))
        row_names = separator in "\t " and width == len(names) + 1 and cells[:, 0].is_unique().all()
        if row_names and len(spilled) > len(cells) / 2:  # As R's write.table saves them.
            names.insert(0, "")
        elif len(spilled):
            raise _too_many(source, spilled[LINE][0], separator)
    return name_columns(cells, names, source)


def _parse(
    text: str, source: str, separator: str, quoted: bool, start: int, width: int
) -> pl.DataFrame:
    """Cells without outer spaces, and the line of each row."""
    schema = {f"column_{index + 1}": pl.String for index in range(width)}
    quoted = quoted and '"' in text
    try:
        if separator == " " or (quoted and not _strictly_quoted(text, separator)):
            raise pl.exceptions.ComputeError
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            quote_char='"' if quoted else None,
            skip_rows=start,
            schema=schema,
            missing_columns="insert",
            row_index_name=LINE,
            row_index_offset=start + 1,
        )
    except pl.exceptions.PolarsError:
        rows = _irregular_rows(text, source, separator, quoted, start, width)
        cells = pl.DataFrame(rows, schema={LINE: pl.UInt32, **schema}, orient="row")
    padded = (
        quoted or not text.isascii() or any(space in text for space in {" ", "\t"} - {separator})
    )
    for name in schema if padded else ():  # One at a time, so that the table is never held twice.
        stripped = pl.col(name).str.strip_chars()
        if cells.select(((stripped != pl.col(name)) | (pl.col(name) == "")).any()).item():
            cells = cells.with_columns(pl.when(stripped != "").then(stripped))
    return cells.select(*schema, LINE)


def _strictly_quoted(text: str, separator: str) -> bool:
    """Whether quotes only enclose whole cells. Polars is fast, but misreads any other use."""
    mark = f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{mark}\\n]*)'
    return bool(pl.Series([text]).str.contains(f"\\A(?:{cell}[{mark}\\n])*{cell}\\z")[0])


def _irregular_rows(
    text: str, source: str, separator: str, quoted: bool, start: int, width: int
) -> list[list[object]]:
    reader = row_reader(
        re.sub(f'" +(?=[{re.escape(separator)}\n])', '"', text), separator, quoted, strict=True
    )
    rows: list[list[object]] = []
    line = 1
    try:
        for index, row in enumerate(reader):
            if index >= start:
                if filled(row[width:]):
                    raise _too_many(source, line, separator)
                rows.append([line, *(cell or None for cell in (row + [""] * width)[:width])])
            line = reader.line_num + 1
    except csv.Error as error:
        raise PerwordError(
            f"{source}, line {line}: a cell opens with a quotation mark that does not close at its "
            f"end ({error}). Put the whole cell in quotes and double those inside it, or use tabs."
        ) from error
    return rows


def _too_many(source: str, line: int, separator: str) -> PerwordError:
    return PerwordError(
        f"{source}, line {line} has more cells than the header has names. "
        f"Put quotes around a cell that holds {separator!r}, or name the column."
    )


def _unquote_name(name: str) -> str:
    return name.strip()[1:-1] if re.fullmatch(QUOTED, name.strip()) else name


def _unquote(column: pl.Series, source: str) -> pl.Series:
    """Remove quotes that a program put around cells, and keep those that belong to words."""
    if not column.str.starts_with('"').any():
        return column
    cells = column.drop_nulls().unique()
    is_quoted = cells.str.contains(QUOTED)
    inner, bare = cells.filter(is_quoted).str.slice(1).str.head(-1), cells.filter(~is_quoted)
    # R and Data Viewer quote every text. Spreadsheets quote those with a comma or a quote.
    if not bare.is_in(["NA", ".", "UNDEFINEDnull"]).all():
        if bare.str.contains('"').any() or not inner.str.contains('[",]').all():
            return column
        if not inner.str.contains('"').any():
            if bare.str.contains(",").any():
                return column
            note(
                f'{source}: the quotes around "{inner.min()!s}" were taken to be a spreadsheet\'s.'
            )
    cell = pl.col(column.name)
    content = cell.str.slice(1).str.head(-1).str.replace_all('""', '"').str.strip_chars()
    unquoted = pl.when(~cell.str.starts_with('"')).then(cell).when(content != "").then(content)
    return column.to_frame().select(unquoted).to_series()
