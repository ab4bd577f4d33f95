"""Which figures a result gets."""

import numpy as np
import polars as pl
import polars.selectors as cs
from matplotlib.figure import Figure

from perword.analysis.outcome import Analysis
from perword.report import figures, model_figures, wording
from perword.report.drawing import label
from perword.report.model_tables import effects
from perword.stats import comparison_table

MOST_EFFECTS, MOST_CORRELATED, MOST_CURVES = 40, 14, 12


def figures_of(analysis: Analysis) -> dict[str, Figure]:
    """The figures that apply, by name. Call it, and save them, inside `drawing.styled()`."""
    made = {
        "gains": _gains(analysis),
        "placebos": _placebos(analysis),
        "effects": _effects(analysis),
        "curves": _curves(analysis),
        "correlations": _correlations(analysis),
        "residuals": model_figures.residuals(analysis.fits[analysis.featured]),
    }
    return {name: figure for name, figure in made.items() if figure}


def _gains(analysis: Analysis) -> Figure | None:
    each, unit = analysis.comparisons, f"nats a {analysis.rows.unit.name}"
    if not each or each[0].by_fold is None or each[0].heldout_delta_loglik is None:
        return None
    if len(each) == 1:
        return figures.fold_gains(each[0].by_fold, each[0].heldout_delta_loglik, f"Gain ({unit})")
    gain, margin = pl.col("heldout_delta_loglik"), 2 * pl.col("heldout_std_error")
    rows = comparison_table(each).select(
        "name",
        estimate=gain,
        lower=gain - margin,
        upper=gain + margin,
        marked="reliable",
    )
    best = rows.sort("estimate", descending=True).head(MOST_EFFECTS)
    return figures.forest(best, f"Held-out gain ({unit})")


def _placebos(analysis: Analysis) -> Figure | None:
    several = len(analysis.comparisons) > 1
    panels = [
        (name if several else "", placebos.gains, placebos.observed_gain)
        for name, placebos in analysis.placebos.items()
    ]
    return figures.plot_placebo_gains(panels[:MOST_CURVES]) if panels else None


def _effects(analysis: Analysis) -> Figure | None:
    rows = effects(analysis).drop_nulls("effect")
    if rows.is_empty():
        return None
    term, model = pl.col("term"), pl.col("model")
    axis = wording.effect_name(analysis, rows["per"])
    rows = rows.select(
        name=pl.when(term.is_duplicated()).then(pl.format("{} ({})", term, model)).otherwise(term),
        estimate="effect",
        lower="effect_lower",
        upper="effect_upper",
        marked=pl.col("changed") | (not analysis.comparisons),
    )
    precedence = (~pl.col("marked")).rank("ordinal")
    return figures.forest(rows.filter(precedence <= MOST_EFFECTS), axis)


def _curves(analysis: Analysis) -> Figure | None:
    if not analysis.curves:
        return None
    scale = "log odds" if analysis.base.family == "binomial" else analysis.base.formula.response
    shown = analysis.curves[:MOST_CURVES]
    return model_figures.curves(shown, analysis.rows.frame, label(f"Effect on {scale}"))


def _correlations(analysis: Analysis) -> Figure | None:
    """Of the numeric predictors in the rows used. If they are many, spillover is left out first."""
    request, frame = analysis.request, analysis.rows.frame
    shifts = {shift.name: shift.column for shift in request.shifts}
    names = [name for name in request.required if shifts.get(name, name) in request.predictors]
    numbers = frame.select(names).select(cs.numeric() | cs.boolean()).cast(pl.Float64)
    names = [c.name for c in numbers if c.min() != c.max() and c.is_finite().all()]
    kept = sorted(names, key=lambda name: name in shifts)[:MOST_CORRELATED]
    names = [name for name in names if name in kept]
    if len(names) < 2:
        return None
    return figures.correlations(names, np.corrcoef(numbers.select(names).to_numpy().T))
