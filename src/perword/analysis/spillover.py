"""Words joined to their readings, with the values of neighbouring words beside them."""

import functools
from collections.abc import Iterable

import numpy as np
import polars as pl

from perword.errors import PerwordError
from perword.stats import Shift
from perword.text.words import KEY

READING = ["participant", *KEY]
_FIRST_ROWS = 100_000  # A column that differs between readers usually shows it within these.


def varying(readings: pl.DataFrame, columns: Iterable[str]) -> list[str]:
    """Those of `columns` that differ between two readings of one word."""
    present = [name for name in dict.fromkeys(columns) if name in readings and name not in KEY]
    unsettled = present
    for rows in (readings.head(_FIRST_ROWS), readings):
        if unsettled:
            counts = rows.group_by(KEY).agg(pl.col(unsettled).n_unique())
            unsettled = [name for name in unsettled if not (counts[name] > 1).any()]
    return [name for name in present if name not in unsettled]


def joined(
    rows: pl.DataFrame, words: pl.DataFrame | None, columns: Iterable[str], shifts: Iterable[Shift]
) -> pl.DataFrame:
    """The keys of `rows`, then `columns` and `shifts`, from `rows` or else from their `words`.

    A shift is the value at `position - offset` in the same text and, for a property of the
    reading rather than the word, from the same reader. Where there is none it is null.
    """
    wanted = list(dict.fromkeys([*(key for key in READING if key in rows), *columns]))
    shifts = list(dict.fromkeys(shifts))
    own = [shift for shift in shifts if shift.column in rows]
    along = {column: _along(rows, shift) for column, shift in {s.column: s for s in own}.items()}
    frame = rows.select(name for name in wanted if name in rows).with_columns(
        values
        for column, keys in along.items()
        for values in _shifted(rows, keys, [shift for shift in own if shift.column == column])
    )
    if words is None:
        return frame
    beside = words.select(*KEY, *(name for name in wanted if name not in rows)).hstack(
        _shifted(words, KEY, [shift for shift in shifts if shift not in own])
    )
    return frame.join(beside, on=KEY, how="left", maintain_order="left")


def _along(rows: pl.DataFrame, shift: Shift) -> list[str]:
    """The keys that find a neighbour. What all its readers share belongs to the word itself."""
    if "position" not in rows or not rows["position"].dtype.is_numeric():
        raise PerwordError(
            f"{shift.name} needs the order of the words, but the table has no position column of"
            " numbers. Name it, as in --columns text=item,position=word_number."
        )
    shared = "text" in rows and not varying(rows, [shift.column]) and rows.n_unique(KEY) < len(rows)
    return KEY if shared else [key for key in READING if key in rows]


def _shifted(table: pl.DataFrame, keys: list[str], shifts: list[Shift]) -> list[pl.Series]:
    """Each shift's values, in the order of `table`."""
    if not shifts:
        return []
    line = pl.struct(keys[:-1]).rank("dense") if keys[:-1] else pl.lit(0)
    whole = pl.all_horizontal(pl.col(keys).is_not_null())
    line_and_position = table.select(pl.when(whole).then(line), "position").cast(pl.Float64)
    # Complex numbers sort by their real part first. A row without a place is NaN, and finds none.
    places = line_and_position.to_numpy() @ np.array([1, 1j])
    order = np.argsort(places, kind="stable")
    ordered = places[order]

    @functools.cache
    def first_row_at(offset: int) -> pl.Series:
        sought = ordered - 1j * offset
        at = np.searchsorted(ordered, sought).clip(max=len(order) - 1)
        rows = np.empty(len(order))
        rows[order] = np.where(ordered[at] == sought, order[at], np.nan)
        return pl.Series(rows, nan_to_null=True).cast(pl.UInt32)

    for shift in shifts if (ordered[1:] == ordered[:-1]).any() else ():
        column, first = table[shift.column], first_row_at(0)
        differs = column.gather(first).ne_missing(column) & first.is_not_null()
        for clash in table.filter(differs).head(1).to_dicts():
            place = ", ".join(f"{key} {clash[key]}" for key in keys).removesuffix(".0")
            raise PerwordError(
                f"{shift.name} is ambiguous: {place} has several values of {shift.column}."
                " Name the columns that tell these rows apart, as in"
                " --columns participant=subject,text=item+condition."
            )
    return [
        table[each.column].gather(first_row_at(each.offset)).alias(each.name) for each in shifts
    ]
