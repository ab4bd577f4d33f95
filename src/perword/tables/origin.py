"""Where each row came from, kept in a hidden column so that a message can point at it."""

from collections.abc import Iterable

import polars as pl
import polars.selectors as cs

from perword.errors import PerwordError

# A text file has lines. A source with plain rows declares its types, as a sheet does not.
LINE, SHEET_ROW, ROW = "#line", "#sheet row", "#row"
ORIGIN = cs.by_name(LINE, SHEET_ROW, ROW, require_all=False)


def locate(source: str, rows: pl.DataFrame) -> str:
    """The place of the first of `rows`, such as "readings.csv, line 812"."""
    places = [f"{name[1:]} {rows[name][0]}" for name in rows.select(ORIGIN).columns]
    return ", ".join([source, *places])


def require_plain_names(names: Iterable[str], source: str) -> None:
    """Polars takes `*` and `^...$` for patterns, which would pick out other columns."""
    for name in names:
        if name in (LINE, SHEET_ROW, ROW, "*") or (name.startswith("^") and name.endswith("$")):
            raise PerwordError(
                f'{source} has a column named "{name}", which is reserved. Rename it.'
            )


def visible(table: pl.DataFrame) -> list[str]:
    """The columns that the user knows of."""
    return [name for name in table.columns if name not in (LINE, SHEET_ROW, ROW)]
