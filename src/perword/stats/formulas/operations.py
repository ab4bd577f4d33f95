"""R's operators and conversions, on columns."""

import functools
import operator
from collections.abc import Callable

import numpy as np
import polars as pl

from perword.errors import PerwordError
from perword.stats.formulas.syntax import Node
from perword.text.pseudonyms import PSEUDONYM

# (name, number of arguments) -> the function of columns of numbers.
# These are numpy's because polars divides by multiplying with the reciprocal, which makes
# 350 / 1000 greater than 0.35, and 49 %% 49 not 0.
ARITHMETIC: dict[tuple[object, int], Callable[..., np.ndarray]] = {
    **{(f, 1): getattr(np, f) for f in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")},
    ("log", 2): lambda x, base: np.log(x) / np.log(base),
    ("-", 1): np.negative,
    ("+", 1): np.positive,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("%%", 2): np.mod,
    ("%/%", 2): np.floor_divide,
    ("^", 2): np.power,
}
FOLDED = {"+": np.add, "pmax": np.maximum, "pmin": np.minimum}  # of two columns or more
LOGICAL: dict[str, Callable[..., pl.Series]] = {
    "&": operator.and_,
    "|": operator.or_,
    "||": operator.or_,
    "!": operator.invert,
}
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def calculated(function: Callable[..., np.ndarray], *columns: pl.Series) -> pl.Series:
    """Null wherever any of the columns is."""
    with np.errstate(all="ignore"):
        values = pl.Series(function(*(column.to_numpy() for column in columns)))
    present = functools.reduce(operator.and_, (column.is_not_null() for column in columns))
    return values if present.all() else pl.select(pl.when(present).then(values)).to_series()


def is_number(values: pl.Series) -> bool:
    return values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)


def as_numbers(node: Node, values: pl.Series) -> pl.Series:
    if not is_number(values):
        example = f' such as "{values.drop_nulls()[0]}"' if values.count() else ""
        raise PerwordError(f"{node} holds text{example}, but numbers are needed.")
    return values.cast(pl.Float64)


def as_text(values: pl.Series) -> pl.Series:
    """As R writes them: TRUE, and 2 for 2.0."""
    text = values.cast(pl.String)
    if values.dtype == pl.Boolean:
        return text.str.to_uppercase()
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def plain_numerals(values: pl.Series) -> pl.Series:
    """Text, with whatever reads as a number written as that number is: "007" becomes "7"."""
    text = as_text(values)
    readings = [as_text(text.cast(kind, strict=False)) for kind in (pl.Int64, pl.Float64)]
    return pl.select(pl.coalesce(*readings, text)).to_series()


def comparable(first: pl.Series, second: pl.Series) -> list[pl.Series]:
    """Against a number, text counts as the number it spells."""
    _require_pseudonyms(first, second)
    _require_pseudonyms(second, first)
    if is_number(first) != is_number(second):
        return [plain_numerals(first), plain_numerals(second)]
    return alike(first, second)


def _require_pseudonyms(column: pl.Series, constants: pl.Series) -> None:
    """An identifier would silently match no row of a column that holds pseudonyms."""
    if column.dtype != pl.String or not column.name or constants.name:
        return
    if PSEUDONYM.fullmatch(column.drop_nulls().first() or ""):  # type: ignore[arg-type]
        for constant in (it for it in constants if not PSEUDONYM.fullmatch(str(it))):
            raise PerwordError(
                f'{column.name} holds pseudonyms such as "anon001", and never "{constant}". '
                "Name a pseudonym, or give --identifiers."
            )


def as_factor(values: pl.Series) -> pl.Series:
    if not values.dtype.is_numeric():
        return values
    values = values.fill_nan(None) if values.dtype.is_float() else values
    return as_text(values).cast(pl.Enum(ordered_levels(values)))


def ordered_levels(values: pl.Series) -> list[str]:
    """Alphabetical as in R, where "a" < "B" < "c". Numbers and Enums have their own order."""
    levels = as_text(values.drop_nulls().unique().sort()).to_list()
    if values.dtype in (pl.String, pl.Categorical):
        levels.sort(key=lambda label: (label.casefold(), label.swapcase()))
    return levels


def choose(test: pl.Series, yes: pl.Series, no: pl.Series) -> pl.Series:
    return pl.select(pl.when(test).then(yes).when(~test).then(no)).to_series()


def alike(*values: pl.Series) -> list[pl.Series]:
    """Numbers if all are numbers, and otherwise text."""
    if all(v.dtype.is_signed_integer() for v in values):
        return [v.cast(pl.Int64) for v in values]  # As floats, long identifiers would merge.
    if all(map(is_number, values)):
        return [v.cast(pl.Float64).fill_nan(None) for v in values]
    return [as_text(v) for v in values]
