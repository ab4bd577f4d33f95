"""Columns of text that a formula would misread: numbers with a stray word, and yes or no."""

import polars as pl

from perword.analysis.request import Request
from perword.analysis.spillover import READING
from perword.errors import PerwordError
from perword.tables.values import EITHER_STYLE, IDENTIFIER, OF_WORDS, find_near_duplicates

_NUMBER = r"^[-+−]?[\d.,]*\d([eE][-+]?\d+)?%?$"
_MAX_STRAY_SHARE = 1 / 3
_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "t", "correct", "right", "ja"], 1),
    **dict.fromkeys(["no", "n", "false", "f", "incorrect", "wrong", "nein"], 0),
}


def require_clear_factors(frame: pl.DataFrame, request: Request) -> None:
    """Refuse a column of text that is nearly numbers, or has one label in two spellings.

    `factor(x)` says that the column is meant as it stands.
    """
    variables = (v for formula in request.formulas for v in formula.variables)
    names = {str(v.value) for v in variables if v.kind == "name"} & set(request.predictors)
    for name in sorted(names):
        if frame[name].dtype != pl.String or IDENTIFIER.fullmatch(name):
            continue
        counts = frame[name].drop_nulls().value_counts(name="(count)").sort(name)
        labels, advice = counts[name], f"or write factor({name}) if its values are categories."
        is_number = labels.str.contains(_NUMBER)
        strays = counts.filter(
            labels.str.contains(f"{EITHER_STYLE}|%") if is_number.all() else ~is_number
        )
        if len(strays) and (
            is_number.all() or strays["(count)"].sum() < _MAX_STRAY_SHARE * frame[name].count()
        ):
            row = frame.filter(pl.col(name) == strays[name][0]).row(0, named=True)
            location = "".join(f", {key} {row[key]}" for key in READING if key in row)
            raise PerwordError(
                f'Column "{name}"{location}: "{row[name]}" cannot be read as a number, so the '
                f"column is text. Correct or empty the cell, {advice}"
            )
        if (
            (twins := find_near_duplicates(labels))
            and len(twins[0]) > 2
            and not OF_WORDS.search(name)
        ):
            raise PerwordError(
                f'Column "{name}" has both "{twins[0]}" and "{twins[1]}". Use one, {advice}'
            )


def code_answers(table: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Return `table` with a binomial response of yes and no as 1 and 0."""
    left = request.formulas[0].left
    name = str(left.value)
    if request.family != "binomial" or left.kind != "name" or name not in table:
        return table
    if table[name].dtype not in (pl.String, pl.Enum):
        return table
    if request.where and name in request.where.columns:  # The condition compares the labels.
        return table
    answers = table[name].cast(pl.String).str.to_lowercase().replace(["na", "n/a"], None)
    if not answers.drop_nulls().is_in(list(_ANSWERS)).all():
        return table
    return table.with_columns(answers.replace_strict(_ANSWERS, return_dtype=pl.Int64))
