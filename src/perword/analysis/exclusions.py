"""Leaving rows out, each counted under the first reason that applies to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from perword.analysis.request import Request
from perword.analysis.spillover import joined
from perword.corpus.roles import FIRST_PASS_TIMES
from perword.errors import PerwordError
from perword.stats import Expression, evaluate
from perword.text.words import KEY

MOST_VALUES = 20
SKIPPED = "(skipped)"
_MEASURES_OF_FIXATED_WORDS = (*FIRST_PASS_TIMES, "total_time", "regression_out")


@dataclass(frozen=True)
class Dropped:
    """The rows lost for one reason, and the words that this left without any row."""

    reason: str
    rows: int
    words: int | None


def meets(where: Expression, frame: pl.DataFrame) -> pl.Series:
    """Which rows satisfy a condition. As in R's `subset`, one that cannot be decided does not."""
    truth = evaluate(where, frame)
    if truth.dtype != pl.Boolean:
        if not truth.dtype.is_numeric() or not ((truth == 0) | (truth == 1)).all():
            raise PerwordError(
                f'--where "{where}" is not true or false. Write a condition, such as "rt < 2000".'
            )
        truth = truth == 1
    return truth.fill_null(False)


def rows_meeting(
    where: Expression, rows: pl.DataFrame, words: pl.DataFrame | None = None
) -> pl.Series:
    """As `meets`, for a condition that may name the columns of the rows' `words`, or lags."""
    return meets(where, joined(rows, words, where.columns, where.shifts))


def add_skipped_column(
    table: pl.DataFrame, request: Request, aliases: Mapping[str, str]
) -> pl.DataFrame:
    """Add `SKIPPED`: whether a reading lacks its eye measure because the word was not fixated."""
    response = request.responses[0]
    role = aliases.get(response, response)
    if role not in _MEASURES_OF_FIXATED_WORDS or response not in table:
        return table
    if "skipped" in table and table["skipped"].dtype != pl.String:
        is_skipped = pl.col("skipped").cast(pl.Boolean)
    elif "participant" in table and role != "single_fixation":
        is_skipped = pl.lit(True)
    else:
        return table
    return table.with_columns((is_skipped & pl.col(response).is_null()).alias(SKIPPED))


def exclude(
    frame: pl.DataFrame, request: Request, by_word: bool
) -> tuple[pl.DataFrame, list[Dropped]]:
    """The rows that every model can use, and a count of the others."""
    earlier, faults = _earlier_reasons(frame), _faults(frame, request, by_word)
    reasons = [*earlier, *faults]
    step = pl.coalesce(
        pl.col("excluded").cast(pl.Enum(earlier)).to_physical() if earlier else None,
        *(pl.when(faulty).then(i) for i, faulty in enumerate(faults.values(), len(earlier))),
        len(reasons),
    )
    steps = frame.select(*(KEY if by_word else []), step.alias("step"))
    rows = dict(steps["step"].value_counts().iter_rows())
    words = None
    if by_word:
        last = steps.drop_nulls(KEY).group_by(KEY).agg(pl.max("step"))
        words = dict(last["step"].value_counts().iter_rows())
    dropped = [
        Dropped(reason, rows[i], None if words is None else words.get(i, 0))
        for i, reason in enumerate(reasons)
        if i in rows
    ]
    if len(reasons) not in rows:
        raise nothing_left(frame, dropped, request.where)
    return frame.filter(steps["step"] == len(reasons)), dropped


def nothing_left(
    frame: pl.DataFrame, dropped: list[Dropped], where: Expression | None
) -> PerwordError:
    causes = "; ".join(f"{each.reason} ({each.rows:,})" for each in dropped)
    return PerwordError(
        f"None of the {frame.height:,} rows is left to analyse: {causes}."
        + "".join(_values(frame[name]) for name in (where.inputs if where else []))
    )


def _values(column: pl.Series) -> str:
    """A condition that nothing meets has usually misspelt one of these."""
    first = column.drop_nulls().unique(maintain_order=True).head(MOST_VALUES).cast(pl.String)
    return f" {column.name} has values such as {', '.join(first)}."


def unmet_reason(where: Expression) -> str:
    return f"does not meet {where}"


def missing_reasons(request: Request, keys: Sequence[str] = ()) -> dict[str, list[str]]:
    """The columns that a row needs, under the reason that their lack is counted as."""
    shifts = {shift.name: shift for shift in request.shifts}
    reasons = {
        f"{name} is missing": [name] for name in [*keys, *request.required] if name not in shifts
    }
    for shift in (shifts[name] for name in request.required if name in shifts):
        side = "an earlier" if shift.offset > 0 else "a later"
        reason = f"spillover needs {side} word's {shift.column}, and there is none"
        reasons.setdefault(reason, []).append(shift.name)
    return reasons


def _earlier_reasons(frame: pl.DataFrame) -> list[str]:
    if "excluded" not in frame or frame["excluded"].dtype != pl.String:
        return []
    return frame["excluded"].drop_nulls().unique().sort().to_list()


def _faults(frame: pl.DataFrame, request: Request, by_word: bool) -> dict[str, pl.Expr]:
    faults = {}
    if request.where:
        faults[unmet_reason(request.where)] = ~pl.lit(meets(request.where, frame))
    if SKIPPED in frame and request.responses[0] in request.required:
        faults["the word was skipped"] = pl.col(SKIPPED)
    for reason, names in missing_reasons(request, KEY if by_word else ()).items():
        faults[reason] = pl.any_horizontal(pl.col(name).is_null() for name in names)
    # A variable that uses is.na may have a value where its columns have none.
    for variable in (Expression(v) for formula in request.formulas for v in formula.variables):
        if not set(variable.inputs) <= set(request.required):
            faults[f"{variable} is missing"] = pl.lit(evaluate(variable, frame).is_null())
    return faults
