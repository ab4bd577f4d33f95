"""What an analysis of a study found, and the blocks that its part of the report is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from perword.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The columns of a table of results that hold its numbers. Any other tells rows apart.
MEASURES = (
    *("value", "std_error", "lower", "upper", "p_value", "p_adjusted"),
    *("verdict_p_value", "verdict_p_adjusted", "model_p_value", "model_p_adjusted"),
    *("rows", "warning"),
)
# A result is marked as reliable by the first of these that it has.
DECIDING_P_VALUES = ("verdict_p_adjusted", "verdict_p_value", "p_adjusted", "p_value")
PUBLISHED = ("published", "published_in")


@dataclass(frozen=True)
class Findings:
    """The tables of every point of a grid, stacked, each row under its point's labels."""

    tables: dict[str, pl.DataFrame]
    grid: list[str] = field(default_factory=list)
    """Label columns, as text: `corpus`, then the variables of the grid."""
    choices: list[str] = field(default_factory=list)
    """Label columns to show side by side. One is null where it makes no difference."""
    settings: list[Any] = field(default_factory=list)
    """The analysis at each point that was computed."""

    @property
    def results(self) -> pl.DataFrame:
        return self.tables["results"]

    def varying(self, table: pl.DataFrame, without: Sequence[str] = ()) -> list[str]:
        """The variables of the grid that tell the table's rows apart."""
        names = [name for name in self.grid if name in table and name not in without]
        return [name for name in names if table[name].n_unique() > 1]


@dataclass(frozen=True)
class Plot:
    """A figure, which is also saved as figures/ANALYSIS-NAME.pdf."""

    name: str
    figure: "Figure"
    caption: str


Block = str | Table | Plot  # Text is a paragraph.


def parts(table: pl.DataFrame, by: Sequence[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each group of rows that agree in `by`, in order, with a name such as `provo, lag 2`."""
    for part in table.partition_by(list(by), maintain_order=True) if by else [table]:
        yield point_name({name: part[name][0] for name in by}), part


def as_label(value: object) -> str:
    """A value as results and formulas spell it."""
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def point_name(labels: dict[str, Any]) -> str:
    """A value that would say little alone comes after its variable's name."""
    bare = ("true", "false", "inf")
    return ", ".join(
        f"{name} {value}" if value in bare or not str(value)[:1].isalpha() else str(value)
        for name, value in labels.items()
        if value is not None
    )
