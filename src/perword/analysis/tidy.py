"""A comparison as long tables, with a row for each number."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from perword import stats
from perword.analysis.outcome import Analysis
from perword.errors import unknown

EFFECT_COLUMNS = ("effect", "lower", "upper", "p_value", "model_p_value")
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(["target", "term", "category", "statistic"], pl.String),
    **dict.fromkeys(["value", "std_error", "lower", "upper", "p_value", "p_adjusted"], pl.Float64),
    **dict.fromkeys(["verdict_p_value", "model_p_value", "model_p_adjusted"], pl.Float64),
    "rows": pl.Int64,
    "warning": pl.String,
}


def tidy_tables(analysis: Analysis, effects: Sequence[str], named: bool) -> dict[str, pl.DataFrame]:
    """`results`, `dropped` and any `curves`. Effects are those of new terms, and of `effects`.

    Rows have a `target` if the comparisons are `named`.
    """
    size, warnings = analysis.base.rows, analysis.warnings
    rows = [
        shared(each.name if named else None, size, warnings) | row
        for each in analysis.comparisons
        for row in (
            *gain_rows(vars(each) | {"delta_loglik": each.delta_loglik}),
            *_effects(each, effects),
        )
    ]
    rows += [shared(None, size, warnings) | row for row in _errors(analysis)]
    dropped = [(each.reason, each.rows) for each in analysis.rows.dropped if each.rows]
    found = tables(rows, dropped, analysis.rows.source_noun)
    if curves := list(_curves(analysis)):
        found["curves"] = pl.concat(curves)
    return found


def tables(
    rows: list[dict[str, Any]], dropped: list[tuple[str, int]], unit: str
) -> dict[str, pl.DataFrame]:
    given = {name: kind for name, kind in _SCHEMA.items() if any(name in row for row in rows)}
    counts = {"reason": pl.String, "count": pl.Int64, "unit": pl.String}
    return {
        "results": pl.DataFrame(rows, given),
        "dropped": pl.DataFrame([(*each, unit) for each in dropped], counts, orient="row"),
    }


def shared(target: str | None, rows: int, warnings: Sequence[str]) -> dict[str, Any]:
    named = {} if target is None else {"target": target}
    return named | {"rows": rows, "warning": " ".join(warnings) or None}


def gain_rows(numbers: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """From the numbers of a `Comparison`, by name."""
    verdict = {"verdict_p_value": numbers["test"] and numbers["test"].p_value}
    if numbers["folds"]:
        yield verdict | {
            "statistic": "heldout_delta_loglik",
            "value": numbers["heldout_delta_loglik"],
            "std_error": numbers["heldout_std_error"],
            "p_value": numbers["p_permutation"],
            "model_p_value": numbers["model_p_permutation"],
        }
    yield verdict | {
        "statistic": "delta_loglik",
        "value": numbers["delta_loglik"],
        "p_value": numbers.get("p_likelihood_ratio"),
        "model_p_value": numbers.get("model_p_likelihood_ratio"),
    }


def effect_row(term: str, numbers: Iterable[float]) -> dict[str, Any]:
    """`numbers` are those of `EFFECT_COLUMNS`."""
    named = dict(zip(("value", *EFFECT_COLUMNS[1:]), numbers, strict=True))
    return {"term": term, "statistic": "effect", **named}


def _effects(comparison: stats.Comparison, also: Sequence[str]) -> Iterator[dict[str, Any]]:
    # Dropping a from a * b renames a:b as b:a.
    target, old = comparison.target, [{*t.split(":")} for t in comparison.base.estimator.names]
    for term in (term for term in also if term not in target.estimator.names):
        raise unknown("effect", term, target.estimator.names, f'"{target.formula}"')
    for term, *numbers in target.effects.select("term", *EFFECT_COLUMNS).iter_rows():
        if term in also or {*term.split(":")} not in old:
            yield effect_row(term, numbers)


def _errors(analysis: Analysis) -> Iterator[dict[str, Any]]:
    for row in () if analysis.errors is None else analysis.errors.iter_rows(named=True):
        rival = "" if row["against"] == "baseline" else f" over {row['against']}"
        yield {
            "target": row["target"] + rival,
            "category": "(none)" if row["category"] is None else str(row["category"]),
            "statistic": "rmse_improvement",
            "value": row["improvement"],
            **{
                name: row[name]
                for name in ("p_value", "p_adjusted", "model_p_value", "model_p_adjusted", "rows")
            },
        }


def _curves(analysis: Analysis) -> Iterator[pl.DataFrame]:
    """Each new smooth of one variable."""
    old = {curve.term for curve in analysis.base.smooths}
    for curve in analysis.curves:
        if curve.term not in old and len(curve.variables) == 1:
            x = pl.col(curve.variables[0]).alias("x")
            yield curve.grid.select(x, "estimate", "lower", "upper", term=pl.lit(curve.term))
