"""A formula's variables on a table: finite numbers, or the codes of a factor's levels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from perword.errors import PerwordError, unknown
from perword.stats.formulas.expressions import Evaluator
from perword.stats.formulas.operations import (
    as_numbers,
    as_text,
    is_number,
    ordered_levels,
    plain_numerals,
)
from perword.stats.formulas.shifts import reads
from perword.stats.formulas.syntax import Node
from perword.stats.formulas.terms import Product

ROWS_NAMED = 3
# Joins the parts of a group such as word:story. A colon would not do, as words hold colons.
SEPARATOR = "\x1f"


@dataclass
class Memory:
    """What was learnt from the fitted rows, by which new rows are read."""

    learnt: dict = field(default_factory=dict)
    levels: dict[Node | Product, list[str] | None] = field(default_factory=dict)
    labels: dict[Node, pl.Series] = field(default_factory=dict)


@dataclass
class Variables:
    """`keys` are the columns that name a row in a message."""

    frame: pl.DataFrame
    keys: Sequence[str] = ()
    memory: Memory = field(default_factory=Memory)

    def __post_init__(self) -> None:
        self._evaluator = Evaluator(self.frame, self.memory.learnt)

    def refuse(self, bad: np.ndarray, node: Node, problem: str, advice: str) -> None:
        """Raise an error that names the `bad` rows, if there are any."""
        if not bad.any():
            return
        keys = [key for key in self.keys if key in self.frame.columns]
        shown = list(dict.fromkeys([*keys, *(shift.name for shift in reads([node]))]))
        examples = []
        for row in np.flatnonzero(bad)[:ROWS_NAMED].tolist():
            values = [f"{column} = {self.frame[column][row]}" for column in shown]
            examples.append(", ".join(values if keys else [f"row {row + 1}", *values]))
        count = f"{bad.sum():,} row{'s' if bad.sum() > 1 else ''}"
        listed = "; ".join(examples) + ("; ..." if bad.sum() > ROWS_NAMED else "")
        raise PerwordError(f"{node} is {problem} in {count} ({listed}). {advice}")

    def _refuse_missing(self, bad: np.ndarray, node: Node, problem: str) -> None:
        self.refuse(bad, node, problem, "Correct those values or leave the rows out.")

    def _labels(self, node: Node, values: pl.Series) -> pl.Series:
        """A factor's values. New rows may have the number 7 for a fitted "007", or the reverse."""
        known = values.fill_nan(None) if values.dtype.is_float() else values
        if known.has_nulls():
            self._refuse_missing(known.is_null().to_numpy(), node, "missing")
        fitted = self.memory.labels.setdefault(node, values)
        if is_number(values) == is_number(fitted):
            return values
        if is_number(fitted):
            return plain_numerals(values)
        levels = as_text(fitted.unique())
        if (numerals := plain_numerals(levels)).is_duplicated().any():
            clashing = " and ".join(levels.filter(numerals.is_duplicated()).sort().head(2))
            raise PerwordError(
                f"{node} has levels such as {clashing}. Give it as text, not numbers."
            )
        return as_text(values).replace(numerals, levels)

    def numbers(self, node: Node, computed: pl.Series | None = None) -> np.ndarray:
        values = as_numbers(node, self._evaluator.column(node) if computed is None else computed)
        array = values.to_numpy()
        self._refuse_missing(~np.isfinite(array), node, "missing or not finite")
        return array

    def predictor(self, node: Node) -> np.ndarray:
        """Numbers or, if `memory.levels` has levels for it, codes."""
        values = self._evaluator.column(node)
        if self.memory.levels.get(node, None if values.dtype.is_numeric() else []) is None:
            self.memory.levels[node] = None
            return self.numbers(node, values)
        codes = self._codes(node, self._labels(node, values))
        if codes.min() < 0:
            label = as_text(values)[int(codes.argmin())]
            raise unknown("level", label, self.memory.levels[node] or [], str(node))
        return codes

    def group(self, group: Product) -> np.ndarray:
        """Codes, with -1 for a level that the fitted rows lack."""
        parts = [self._labels(node, self._evaluator.column(node)) for node in group.variables]
        if len(parts) > 1:
            parts = [pl.select(pl.concat_str(map(as_text, parts), separator=SEPARATOR)).to_series()]
        return self._codes(group, parts[0])

    def _codes(self, variable: Node | Product, values: pl.Series) -> np.ndarray:
        number, firsts = _distinct(values)
        labels = as_text(values[firsts]).to_list()
        if variable not in self.memory.levels:
            self.memory.levels[variable] = ordered_levels(values[firsts])
        code = {label: i for i, label in enumerate(self.memory.levels[variable] or [])}
        return np.array([code.get(label, -1) for label in labels]).take(number)


def _distinct(values: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct values as they first appear, and give the rows where they do."""
    rows = values.to_frame("value").with_row_index()
    found = rows.select(pl.first("index").over("value"))["index"]
    firsts = (found == rows["index"]).arg_true().to_numpy()
    number = np.empty(len(values), int)
    number[firsts] = np.arange(len(firsts))
    return number.take(found.to_numpy()), firsts


def patterns(columns: list[np.ndarray], rows: int) -> tuple[np.ndarray, np.ndarray | slice]:
    """Each row's pattern of values, and the first row with each pattern."""
    if not columns:
        return np.zeros(rows, int), slice(1)
    hashes = pl.DataFrame([pl.Series(str(i), c) for i, c in enumerate(columns)]).hash_rows()
    if hashes.approx_n_unique() <= rows / 2:  # type: ignore[operator]
        pattern, firsts = _distinct(hashes)
        if all(np.array_equal(column[firsts].take(pattern), column) for column in columns):
            return pattern, firsts
    return np.arange(rows), slice(None)
