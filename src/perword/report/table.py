"""A table of text, which the terminal, the notebook and the page each lay out."""

from dataclasses import dataclass

from perword.report.numbers import ABSENT

MOST_ROWS = 200


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are names, and the others numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    note: str = ""
    folded: bool = False
    """On a page, only its title shows until it is opened."""


EMPTY = Table("", [], [])


def table(title: str, columns: dict[str, list[str]], labels: int = 1, note: str = "") -> Table:
    """A column that has no values is left out."""
    shown = {name: cells for name, cells in columns.items() if set(cells) - {ABSENT, ""}}
    labels = sum(name in shown for name in list(columns)[:labels])
    rows = [list(row) for row in zip(*shown.values(), strict=True)]
    if len(rows) > MOST_ROWS:
        note += f" The first {MOST_ROWS} of {len(rows):,} rows."
    return Table(title, list(shown), rows[:MOST_ROWS], labels, note.strip())


def flags(converged: bool, singular: bool) -> str:
    return ", ".join(["not converged"] * (not converged) + ["singular"] * singular)
