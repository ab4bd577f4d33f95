"""Results as a table with a column for each combination of choices, and the published value."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from perword.report.numbers import ABSENT, number
from perword.report.section import DECIDING_P_VALUES, point_name
from perword.report.table import MOST_ROWS, Table

STARS = {0.001: "***", 0.01: "**", 0.05: "*"}


def side_by_side(
    title: str,
    results: pl.DataFrame,
    rows: Sequence[str],
    choices: Sequence[str] = (),
    digits: int = 3,
    scale: float = 1,
    decimals: int | None = None,
    folded: bool = False,
    bracketed: bool = False,
) -> Table:
    """`rows` and `choices` are label columns. Values are in units of `scale`.

    They have `digits` significant digits, or else `decimals` places. A value that a choice does
    not touch is repeated under each of its alternatives. A published value has a column of its
    own, unless it is `bracketed` after the value that it answers to, as it is if a row has several.
    """
    rows = [name for name in rows if name in results and results[name].count()]
    choices = [name for name in choices if results[name].drop_nulls().n_unique() > 1]
    combinations = results.select(choices).unique(maintain_order=True).rows() if choices else [()]
    columns = [
        one
        for one in combinations
        if not any(one != other and _covers(one, other) for other in combinations)
    ]

    def shown(value: float | None) -> str:
        if value is None or decimals is None:
            return number(None if value is None else value / scale, digits).replace("-", "−")
        return f"{round(value / scale, decimals) + 0:,.{decimals}f}".replace("-", "−")

    cells: dict[tuple, list[dict[str, Any] | None]] = {}
    for row in results.iter_rows(named=True):
        line = cells.setdefault(tuple(row[name] for name in rows), [None] * len(columns))
        for i, column in enumerate(columns):
            if _covers(tuple(row[name] for name in choices), column):
                line[i] = row
    published = [{(r or {}).get("published") for r in line} - {None} for line in cells.values()]
    bracketed = any(len(values) > (0 if bracketed else 1) for values in published)
    own_column = any(published) and not bracketed

    def cell(row: dict[str, Any] | None) -> str:
        if row is None:
            return ABSENT
        theirs = row.get("published") if bracketed else None
        return shown(row["value"]) + _marks(row) + ("" if theirs is None else f" ({shown(theirs)})")

    body = [
        [ABSENT if label is None else str(label) for label in labels]
        + [shown(next(iter(theirs), None))] * own_column
        + [cell(row) for row in line]
        for (labels, line), theirs in zip(cells.items(), published, strict=True)
    ]
    names = [_heading(choices, column) or "perword" for column in columns]
    header = [*(name.replace("_", " ").capitalize() for name in rows), *["Published"] * own_column]
    notes = [*_legend(results, bracketed), *_warnings(results)]
    if len(body) > MOST_ROWS:
        notes.append(f"The first {MOST_ROWS} of {len(body):,} rows; results.csv has them all.")
    return Table(title, header + names, body[:MOST_ROWS], len(rows), " ".join(notes), folded)


def _covers(one: tuple, other: tuple) -> bool:
    return all(a is None or a == b for a, b in zip(one, other, strict=True))


def _heading(choices: Sequence[str], labels: tuple) -> str:
    pairs = zip(choices, labels, strict=True)
    return "\n".join(point_name({name: label}) for name, label in pairs if label is not None)


def _get_stars(row: dict[str, Any], columns: Sequence[str]) -> str:
    """Return the stars of the first of those p-values that the row has."""
    p = next((row[name] for name in columns if row.get(name) is not None), 1)
    return next((mark for level, mark in STARS.items() if p < level), "")


def _marks(row: dict[str, Any]) -> str:
    stars = _get_stars(row, DECIDING_P_VALUES)
    if row.get("model_p_value") is not None:
        conventional = _get_stars(row, ("model_p_adjusted", "model_p_value"))
        stars += f" [{conventional or 'n.s.'}]" * (conventional != stars)
    return stars + "†" * bool(row.get("warning"))


def _legend(results: pl.DataFrame, bracketed: bool) -> list[str]:
    said = []
    if "p_value" in results and results["p_value"].count():
        corrected = "p_adjusted" in results and results["p_adjusted"].count()
        adjusted = ", adjusted for multiple tests" * bool(corrected)
        said.append(f"* p < 0.05, ** p < 0.01, *** p < 0.001{adjusted}.")
    if "model_p_value" in results and results["model_p_value"].count():
        said.append("Where the conventional test differs, its result is in square brackets.")
    if bracketed:
        said.append("Published values are in round brackets.")
    if "published_in" in results and results["published_in"].count():
        sources = results["published_in"].drop_nulls().unique(maintain_order=True)
        said.append(f"Published: {'; '.join(sources)}.")
    return said


def _warnings(results: pl.DataFrame) -> list[str]:
    if "warning" not in results:
        return []
    first, *others = [*results["warning"].drop_nulls().unique(maintain_order=True), None]
    more = " results.csv has the other warnings." * (len(others) > 1)
    return [f"† {first}{more}"] if first else []
