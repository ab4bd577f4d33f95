"""Which figures a grid of comparisons gets, and what their numbers are called."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from perword.report import grid_figures
from perword.report.panels import having, levels
from perword.report.section import DECIDING_P_VALUES, Findings, Plot, as_label, parts, point_name
from perword.stats import ALPHA

OWN_LABELS = ("target", "term", "category")
STATISTICS = {
    "heldout_delta_loglik": "Held-out gain",
    "delta_loglik": "Gain in log-likelihood",
    "effect": "Effect per SD",
    "rmse_improvement": "Fall in RMS error",
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def named_unit(findings: Findings, statistic: str) -> tuple[str, float]:
    """The statistic's name with its unit, and the size of that unit."""
    name, first = STATISTICS[statistic], findings.settings[0]
    if statistic != "heldout_delta_loglik":
        binomial = first.family == "binomial"
        units = {"delta_loglik": "nats", "effect": "log odds" if binomial else first.unit}
        return (f"{name} ({unit})" if (unit := units.get(statistic)) else name), 1
    power = math.log10(first.scale)
    times = f"10{f'{power:.0f}'.translate(_SUPERSCRIPTS)}" if power % 1 == 0 else f"{first.scale:g}"
    return f"{name} ({f'{times} ' * bool(power)}nats a row)", first.scale


def own_labels(rows: pl.DataFrame) -> list[str]:
    return [name for name in OWN_LABELS if name in rows and rows[name].count()]


def _narrowed(
    rows: pl.DataFrame, findings: Findings, shown: list[str], only: dict[str, list[Any]]
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The rows that `only` picks, under the first value of each choice that is not `shown`."""
    for name in only.keys() & set(rows.columns):
        rows = rows.filter(pl.col(name).is_in(list(map(as_label, only[name]))).fill_null(True))
    fixed = {n: levels(rows, n)[0] for n in findings.choices if n not in shown}
    for name, level in fixed.items():
        rows = having(rows, name, level)
    return rows, fixed


def _arranged(findings: Findings, rows: pl.DataFrame) -> dict[str, str]:
    """For a figure that the study does not describe."""
    varying = [n for n in (*findings.varying(rows), *own_labels(rows)) if rows[n].n_unique() > 1]
    places = dict(zip(["x", "columns", "colour"], dict.fromkeys(reversed(varying)), strict=False))
    for choice in [name for name in findings.choices if rows[name].n_unique() > 1][:1]:
        places["colour" if places else "x"] = choice
    return places


def plots(findings: Findings, figure: Any, statistic: str, number: int) -> Iterator[Plot]:
    """One for each value of the variables that `figure` gives no place."""
    rows = findings.results.filter(statistic=statistic)
    places = {place: getattr(figure, place) for place in ("x", "colour", "rows", "columns")}
    places = {k: n for k, n in places.items() if n in rows.columns} or _arranged(findings, rows)
    rows, _ = _narrowed(rows, findings, list(places.values()), figure.only)
    if rows.is_empty():
        return
    free = [n for n in (*findings.varying(rows), *own_labels(rows)) if n not in places.values()]
    free = [name for name in dict.fromkeys(free) if rows[name].n_unique() > 1]
    if places and not rows.select(set(places.values())).is_duplicated().any():
        free = []  # As when each candidate has its own term.
    axis, scale = named_unit(findings, statistic)
    rows = _with_intervals(rows, scale)
    legend = f"Filled marks have p < {ALPHA}." * bool(rows["p"].count())
    if rows["lower"].count():
        legend = (
            f"Intervals are {'95%' if statistic == 'effect' else '± 2 standard errors'}. {legend}"
        )
    for name, part in parts(rows, free):
        drawn = grid_figures.estimates(part, axis, **places, style=figure.style)
        single = {
            n: part[n].drop_nulls()[0]
            for n in (*findings.grid, *findings.choices)
            if part[n].drop_nulls().n_unique() == 1
        }
        under = point_name(single)
        caption = " ".join(filter(None, [figure.caption, under and f"For {under}.", legend]))
        yield Plot(f"{number} {name}", drawn, caption)


def _with_intervals(rows: pl.DataFrame, scale: float) -> pl.DataFrame:
    numbers = ("std_error", "lower", "upper", *DECIDING_P_VALUES)
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(n) for n in numbers if n not in rows)
    value, margin = pl.col("value"), 2 * pl.col("std_error")
    return rows.with_columns(
        pl.col("value", "published") / scale,
        lower=pl.coalesce("lower", value - margin) / scale,
        upper=pl.coalesce("upper", value + margin) / scale,
        p=pl.coalesce(DECIDING_P_VALUES),
    )


def curve_plots(findings: Findings) -> Iterator[Plot]:
    rows, fixed = _narrowed(findings.tables["curves"], findings, [], {})
    # Comparisons with the same target have the same curves.
    rows = rows.unique(["term", "x", "estimate"], keep="first", maintain_order=True)
    axes = sorted(findings.varying(rows), key=lambda name: rows[name].n_unique())
    panels = axes.pop() if axes else None
    for name, part in parts(rows, axes):
        chosen = {n: level for n, level in fixed.items() if part[n].count()}
        under = ", ".join(filter(None, [name, point_name(chosen)]))
        caption = "Each smooth is centred on zero, with a pointwise 95% band."
        response = findings.settings[0].request.formulas[0].response
        same = all(each.request.formulas[0].response == response for each in findings.settings)
        drawn = grid_figures.curves(
            part, f"Effect on {response if same else 'the response'}", panels
        )
        yield Plot(f"curves {name}", drawn, caption + (f" For {under}." if under else ""))
