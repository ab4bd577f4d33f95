"""Taking a column apart, as when Ibex's `Type` holds an item and a condition together."""

import re

import polars as pl

from perword.corpus.roles import present
from perword.errors import PerwordError, unknown
from perword.notes import note
from perword.tables.origin import visible

FIELD = re.compile(r"\{(\w*)\}")


def wildcard(pattern: str) -> str:
    """A file's name with * for each {name} in it."""
    return re.sub(f"({FIELD.pattern})+", "*", pattern)


def fields(values: pl.Series, pattern: str) -> pl.DataFrame:
    """A column for each {name} in a pattern, null where a value does not fit. {} is passed over."""
    pieces = FIELD.split(pattern)
    names = [name for name in pieces[1::2] if name]
    if not names or len(set(names)) < len(names):
        raise PerwordError(
            f'Cannot split by "{pattern}". Name each part once: "Type={{item}}_{{condition}}".'
        )
    regex = "".join(
        pl.escape_regex(piece) if index % 2 == 0 else "(.+?)" if piece else ".*?"
        for index, piece in enumerate(pieces)
    )
    return (
        values.cast(pl.String)
        .str.extract_groups(f"^{regex}$")
        .struct.rename_fields(names)
        .struct.unnest()
    )


def split_column(cells: pl.DataFrame, rule: str, source: str) -> pl.DataFrame:
    """Add the columns that a rule such as "Type={item}_{condition}" names."""
    name, _, pattern = rule.partition("=")
    found = present({"whole": [name.strip()]}, cells)
    if not found:
        raise unknown("column", name.strip(), visible(cells), source)
    whole = cells[found["whole"][0]]
    parts = fields(whole, pattern.strip())
    unfit = whole.filter(parts[:, 0].is_null()).drop_nulls().unique(maintain_order=True)
    if parts[:, 0].null_count() == len(parts):
        raise PerwordError(f'{source}: no {whole.name}, such as "{whole[0]}", fits "{pattern}".')
    if len(unfit):
        note(
            f'{len(unfit)} values of {whole.name}, such as "{unfit[0]}", do not fit "{pattern}". '
            f"Their rows have no {' or '.join(parts.columns)}."
        )
    if isinstance(whole.dtype, pl.Enum):  # The parts' levels keep its order.
        levels = fields(whole.dtype.categories, pattern.strip())
        parts = parts.cast(
            {s.name: pl.Enum(s.drop_nulls().unique(maintain_order=True)) for s in levels}
        )
    return cells.with_columns(parts)
