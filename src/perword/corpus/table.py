"""A source's rows once their columns have types and roles."""

from dataclasses import dataclass, field, replace

import polars as pl

from perword.corpus.roles import (
    ALSO_BY_NAME,
    IDENTIFIERS,
    OF_STIMULI,
    RESPONSES,
    ROLES,
    TIMES,
    Columns,
    present,
)
from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import ORIGIN, locate, visible
from perword.tables.values import typed


@dataclass(frozen=True)
class Table:
    """A source's rows, with each role's column under the role's name."""

    name: str
    rows: pl.DataFrame
    origins: Columns = field(default_factory=dict)
    """The columns of the file that each role was made of."""

    def has(self, *columns: str) -> bool:
        """Whether it has all these columns."""
        return set(columns) <= set(self.rows.columns)

    def where(self, rows: pl.DataFrame) -> str:
        """The file and line of the first of `rows`."""
        return locate(self.name, rows)

    @property
    def responses(self) -> list[str]:
        """The reading times and eye measures that it has."""
        return [name for name in RESPONSES if self.has(name)]

    @property
    def aliases(self) -> dict[str, str]:
        """The role of each column that was renamed."""
        alone = {parts[0]: role for role, parts in self.origins.items() if len(parts) == 1}
        return {name: role for name, role in alone.items() if name != role and not self.has(name)}


def assign_roles(cells: pl.DataFrame, source: str, columns: Columns) -> Table:
    """Type the cells and name the roles. A column that bears a role's name plays it by default."""
    if cells.is_empty():
        raise PerwordError(f"{source} has column names but no rows.")
    chosen = present(columns, cells)
    taken = {parts[0] for parts in chosen.values() if len(parts) == 1}
    # With text=word, each word is a text, and still the word.
    taken -= {name for name in chosen.get("text", []) if name.casefold() == "word"}
    by_name = present({role: [role] for role in (*ROLES, *ALSO_BY_NAME)}, cells)
    if not {"participant", "duration", *RESPONSES} & {*by_name, *chosen}:
        by_name = {role: parts for role, parts in by_name.items() if role in OF_STIMULI}
    origins = {role: parts for role, parts in by_name.items() if parts[0] not in taken} | chosen

    def played(*roles: str) -> list[str]:
        return [name for role in roles for name in origins.get(role, [])]

    # A column that is only part of a role, as a condition is, keeps the order of its levels.
    whole = [parts[0] for parts in origins.values() if len(parts) == 1]
    factors = [name for name in whole if cells[name].dtype == pl.Enum]
    rows = typed(
        cells.cast(dict.fromkeys(factors, pl.String)),
        source,
        words=played("word") or played("sentence") * (not played("position")),
        identifiers=played(*IDENTIFIERS),
        numbers=played(*TIMES),
    )
    for column in (rows[name] for name in played(*IDENTIFIERS)):
        if column.dtype.is_float() and (column % 1 == 0).all():  # R keeps 1 as 1.0.
            rows = rows.with_columns(column.cast(pl.Int64, strict=False))
    for name in played("word", "sentence"):
        if rows[name].dtype == pl.String and rows[name].str.contains("%2C", literal=True).any():
            note(f"%2C in `{name}` was read as a comma, which is how Ibex writes one.")
            rows = rows.with_columns(pl.col(name).str.replace_all("%2C", ",", literal=True))
    return with_roles(Table(source, rows), origins)


def with_roles(table: Table, origins: Columns, keep: bool = False) -> Table:
    """Rename a role's column, or copy it if `keep`. Several are joined by "_" and stay."""
    rows = table.rows
    renamed = {parts[0]: role for role, parts in origins.items() if len(parts) == 1 and not keep}
    displaced = {role: f"{role}_original" for role in origins if role not in renamed}
    names = [renamed.get(name) or displaced.get(name, name) for name in rows.columns]
    made = {role: _joined(table, role, parts) for role, parts in origins.items()}
    rows = rows.rename(dict(zip(rows.columns, names, strict=True))).with_columns(**made)
    return replace(table, rows=rows, origins=table.origins | origins)


def _joined(table: Table, role: str, parts: list[str]) -> pl.Series:
    if len(parts) == 1:
        return table.rows[parts[0]]
    if role == "fixation_index":
        return table.rows.select(pl.struct(parts).rank("dense")).to_series()
    cells = [pl.col(name).cast(pl.String) for name in parts]
    # "a_b" with "c" and "a" with "b_c" are different texts.
    distinct = table.rows.select(cells).unique()
    separator = "_"
    if (
        distinct.select(pl.concat_str(cells, separator="_", ignore_nulls=True))
        .is_duplicated()
        .any()
    ):
        separator = "|"
    joined = pl.concat_str(cells, separator=separator, ignore_nulls=True)
    return table.rows.select(pl.when(cells[0].is_not_null()).then(joined)).to_series()


def require_columns(table: Table, *roles: str) -> None:
    """Refuse a table that lacks a role, listing the columns that could play it."""
    for role in roles:
        if not table.has(role):
            raise PerwordError(
                f"{table.name} has no `{role}` column. Say which it is with --columns {role}=NAME. "
                f"Its columns are: {', '.join(visible(table.rows))}."
            )


def with_numbers(table: Table, *roles: str, whole: bool = False) -> Table:
    """Require numbers in these columns, where the table has them."""
    roles = tuple(role for role in roles if table.has(role) and table.rows[role].dtype != pl.Int64)
    if not roles:
        return table
    rows = typed(table.rows.select(*roles, ORIGIN), table.name, numbers=roles)
    for role in roles if whole else ():
        broken = rows.filter((pl.col(role) % 1 != 0) | (pl.col(role).abs() > 1e15))
        if len(broken):
            raise PerwordError(
                f"{table.where(broken)}: `{role}` must be a whole number, not {broken[role][0]}."
            )
        rows = rows.with_columns(pl.col(role).cast(pl.Int64))
    return replace(table, rows=table.rows.with_columns(rows.select(roles)))
