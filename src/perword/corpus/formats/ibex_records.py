"""The lines of an Ibex results file, comma-separated or raw JSON, gathered by their columns."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

import polars as pl

from perword.errors import PerwordError
from perword.tables.origin import LINE

Layout: TypeAlias = tuple[str, ...]
"""The names of a line's values, with "" for any that has none."""

ORDER = "(order)"
_COLUMN = re.compile(r"#\s*(?:Col\.\s)?([1-9]\d{0,3})[.:]\s(.*)")
_TURN = re.compile(r"# Line (\d+):")
# Any other percent sign is taken to belong to the stimulus.
_ESCAPES = {"%2C": ",", "%0A": "\n", "%0D": "\r", "%22": '"'}


def tables_by_layout(text: str, source: str) -> Iterator[pl.LazyFrame]:
    """Each has its values under Ibex's names, and each row's line and `ORDER` in the file."""
    found: dict[Layout, tuple[list[int], list[int], list[str]]] = defaultdict(lambda: ([], [], []))
    for order, (number, layout, line) in enumerate(_records(text, source)):
        orders, numbers, lines = found[layout]
        orders.append(order)
        numbers.append(number)
        lines.append(line)
    for layout in list(found):
        schema = {ORDER: pl.UInt32, LINE: pl.UInt32, "line": pl.String}
        rows = pl.DataFrame(found.pop(layout), schema, orient="col")
        rows = rows.with_columns(pl.col("line").str.splitn(",", len(layout) + 1).alias("cells"))
        values = {name: _value(name, at) for at, name in enumerate(layout) if name}
        if "Reading time" in layout:
            _require_in_place(rows, len(layout), values.get("Newline?"), source)
        yield rows.lazy().select(ORDER, LINE, *(cell.alias(name) for name, cell in values.items()))


def _records(text: str, source: str) -> Iterator[tuple[int, Layout, str]]:
    """Comments name the columns. They may change part-way, or alternate from line to line."""
    layouts: list[Layout] = [()]
    turn = 0
    for number, line in enumerate(text.split("\n"), start=1):
        if line.startswith("#"):
            turn = 0
            if line.startswith(("# Columns below", "# Line 1:")):
                layouts = [()]
            elif _TURN.match(line):
                layouts.append(())
            elif column := _COLUMN.match(line.rstrip(", ")):
                before = layouts[-1][: int(column[1]) - 1]
                unnamed = ("",) * (int(column[1]) - 1 - len(before))
                layouts[-1] = (*before, *unnamed, column[2].rstrip("."))
        elif line.startswith("["):
            yield from _raw_records(line, number, source)
        elif line.strip(", "):
            yield number, layouts[turn % len(layouts)], line
            turn += 1


def _raw_records(line: str, number: int, source: str) -> Iterator[tuple[int, Layout, str]]:
    """A session's rows, as Ibex would have written them with commas."""
    try:
        _, _, names, rows, reader, *_ = json.loads(line)
        names, session = [name.rstrip(".") for name in names], f"{_written(reader)},{number},"
        for row in rows:
            layout = ("participant", "received", *[names[at] for at, _ in row])
            yield number, layout, session + ",".join([_written(cell) for _, cell in row])
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise PerwordError(
            f"{source}, line {number} is cut short or is not Ibex's JSON. Delete or mend the line."
        ) from error


def _written(cell: object) -> str:
    if cell is None:
        return ""
    return str(int(cell) if isinstance(cell, bool) else cell).replace(",", "%2C")


def _value(name: str, at: int) -> pl.Expr:
    cell = pl.col("cells").struct[at].str.strip_chars()
    missing = [""] if name in ("Word", "Value") else ["", "NULL", "None", "undefined"]
    return pl.when(~cell.is_in(missing)).then(cell.str.replace_many(_ESCAPES))


def _require_in_place(rows: pl.DataFrame, width: int, newline: pl.Expr | None, source: str) -> None:
    """A comma too many or too few would put another column in the place of the reading time."""
    cells = pl.col("cells").struct
    fits = cells[width - 1].is_not_null() & ~cells[width].fill_null("").str.contains(r"[^,\s]")
    if newline is not None:  # It follows the time.
        fits |= newline.str.to_lowercase().is_in(["true", "false"]).fill_null(False)
    for number, line in rows.filter(~fits).select(LINE, "line").head(1).iter_rows():
        raise PerwordError(
            f"{source}, line {number} has {line.count(',') + 1} values, but the comments above it "
            f"name {width} columns. Write a comma within a value as %2C, or delete the line if it "
            "is cut short."
        )
