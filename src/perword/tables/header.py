"""Finding the table among titles, blank rows and totals."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import locate, require_plain_names, visible

SAMPLE_ROWS = 200
USUAL_NAMES = frozenset(
    ("word", "sentence", "text", "position", "participant", "subject", "item", "rt", "duration")
)
NUMBER = re.compile(r"[-+]?[\d.,]*\d")
_UNIT = re.compile(
    r"\(.+\)|\[.+\]|(in )?(ms|msec|s|sec|(milli)?seconds|bits|px|%|#|-)", re.IGNORECASE
)


def filled(row: Sequence[str | None]) -> list[str]:
    """The cells of a row that hold something."""
    return [cell.strip() for cell in row if cell and cell.strip()]


def has_usual_name(row: Sequence[str | None]) -> bool:
    """Whether a row reads like the header of stimuli or readings."""
    cells = filled(row)
    named = any(cell.casefold() in USUAL_NAMES for cell in cells)
    return named and not any(NUMBER.fullmatch(cell) for cell in cells)


def find_header(rows: Sequence[Sequence[str | None]]) -> int:
    """The index of the row of column names, among the first rows of a file."""
    widths = [len(filled(row)) for row in rows]
    named = [
        index
        for index, row in enumerate(rows[:30])
        if has_usual_name(row)
        and (
            max(widths[:index], default=0) < widths[index]
            or (widths[index - 1] == 0 and max(widths[:index]) <= 2)
        )
    ]
    if named:
        return max(named, key=lambda index: widths[index])
    # A title is narrower than the data. A header may lack one name, that of the row numbers.
    used = [width for width in widths if width]
    if not used:
        return 0
    usual = Counter(used[len(used) // 2 :]).most_common(1)[0][0]
    for index, (row, width) in enumerate(zip(rows, widths, strict=True)):
        wider = next((at for at in range(index, len(rows)) if widths[at] > width), index)
        is_detail = width <= 2 and 0 in widths[index:wider]  # Such as "Exported, 1 March".
        is_short = width == usual - 1 and (width > 1 or not filled(row[:1]))
        if width and not is_detail and (width >= usual or is_short):
            return index
    return 0


def name_columns(body: pl.DataFrame, names: Sequence[str | None], source: str) -> pl.DataFrame:
    """Give the cells below a header its names, and drop what is not data."""
    cells = visible(body)
    headings = dict(zip(cells, [(name or "").strip() for name in names], strict=False))
    if all(body[cell].has_nulls() for cell in cells):
        body = body.filter(pl.any_horizontal(pl.col(cells).is_not_null()))
    named = {cell: name for cell, name in headings.items() if name}
    if len(named) > 1 and all((body[cell] == name).any() for cell, name in named.items()):
        # Files that were pasted together repeat the header.
        body = body.filter(pl.any_horizontal(pl.col(c).ne_missing(n) for c, n in named.items()))
    unused = [
        cell
        for cell in cells
        if not headings.get(cell)
        and (
            body[cell].null_count() == len(body) or (cell == cells[0] and _counts_rows(body[cell]))
        )
    ]
    final = {cell: headings.get(cell) or cell for cell in cells if cell not in unused}
    require_plain_names(final.values(), source)
    for name, count in Counter(final.values()).items():
        if count > 1:
            raise PerwordError(
                f'{source} has {count} columns named "{name}". Rename or remove one.'
            )
    return _without_total(_drop_units_row(body.drop(unused).rename(final), source), source)


def _counts_rows(column: pl.Series) -> bool:
    """R and pandas write the row numbers as a first column without a name."""
    return column.cast(pl.Int64, strict=False).null_count() == 0 and column.is_unique().all()


def _drop_units_row(table: pl.DataFrame, source: str) -> pl.DataFrame:
    """Leave out a first row such as "(number), (ms)" that stands above a column of numbers."""
    cells = table.head(SAMPLE_ROWS).select(visible(table))
    if len(cells) < 2 or not all(map(_UNIT.fullmatch, filled(cells.row(0)))):
        return table
    described = (column[1:].drop_nulls() for column in cells if column[0])
    if not any(len(it) and it.str.contains(f"^{NUMBER.pattern}$").all() for it in described):
        return table
    note(f"{locate(source, table)}: the row describes the columns, and was left out.")
    return table[1:]


def _without_total(table: pl.DataFrame, source: str) -> pl.DataFrame:
    columns = visible(table)
    if len(table) < 2 or len(columns) < 2 or columns[0].casefold() in ("word", "sentence"):
        return table
    label, *others = table.tail(1).select(columns).row(0)
    if not re.fullmatch(r"(grand )?(total|sum|mean|average)s?:?", label or "", re.IGNORECASE):
        return table
    numbers = table.select(columns).cast(pl.Float64, strict=False)
    numbered = numbers[:-1, 0].null_count() == 0
    summed = len(table) > 2 and any(n[-1] and n[-1] == n[:-1].sum() for n in numbers)
    if label in table[columns[0]][:-1] or not (numbered or summed or None in others):
        return table
    note(f'{locate(source, table[-1])}: the row "{label}" is a summary and was left out.')
    return table[:-1]
