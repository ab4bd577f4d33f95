"""Stimuli with a column for each condition or region, reshaped to have a row for each."""

import re
from collections.abc import Sequence

import polars as pl

from perword.corpus.roles import present
from perword.corpus.texts import ITEM
from perword.errors import PerwordError
from perword.notes import note

_ROW = "#wide row"
_NUMBERING = re.compile(r"id|set|n[or]\.?|num|number|#", re.I)


def listed_columns(option: str | Sequence[str]) -> list[str]:
    """The names in an option such as "reduced,unreduced"."""
    names = option.split(",") if isinstance(option, str) else option
    listed = [name.strip() for name in names if name.strip()]
    if len({name.casefold() for name in listed}) < len(listed):
        raise PerwordError(f"Name each column once, not as in {','.join(listed)}.")
    return listed


def by_condition(cells: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """A `sentence` for each `condition`, whose levels are in the order of `columns`."""
    return _lengthened(cells, columns, "condition", "sentence").drop(_ROW)


def by_region(cells: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """A `word` for each `region`, numbered in the order of `columns`."""
    rows = _lengthened(_set_aside(cells, "position"), columns, "region", "word")
    return rows.with_columns(position=pl.int_range(1, pl.len() + 1).over(_ROW)).drop(_ROW)


def _lengthened(cells: pl.DataFrame, columns: list[str], label: str, value: str) -> pl.DataFrame:
    """A row for each filled cell."""
    others = _set_aside(cells.drop(columns), label, value)
    if not any(ITEM.fullmatch(name) or name.casefold() == "text" for name in others.columns):
        others = pl.DataFrame([_identifiers(others, len(cells))]).hstack(others)
    rows = pl.concat(
        cells.select(
            pl.lit(name, pl.Enum(columns)).alias(label), pl.col(name).cast(pl.String).alias(value)
        )
        .hstack(others)
        .with_row_index(_ROW)
        for name in columns
    )
    filled = rows.filter(pl.col(value).str.contains(r"\S")).sort(_ROW, maintain_order=True)
    return filled.select(*others.columns, label, value, _ROW)


def _identifiers(others: pl.DataFrame, rows: int) -> pl.Series:
    """`item` for a sheet that has none. Rows with a condition each are only versions, or texts."""
    named = next((name for name in others.columns if _NUMBERING.fullmatch(name)), None)
    values = others[named] if named else pl.int_range(1, rows + 1, eager=True)
    versions = present({"condition": ["condition"]}, others) and values.is_unique().all()
    role = "text" if versions else "item"
    origin = f"their `{named}`" if named else "the number of their row"
    note(f"the stimuli have no `item`, so their `{role}` is {origin}.")
    return values.alias(role)


def _set_aside(cells: pl.DataFrame, *names: str) -> pl.DataFrame:
    taken = present({name: [name] for name in names}, cells)
    return cells.rename({column: f"{name}_original" for name, (column,) in taken.items()})
