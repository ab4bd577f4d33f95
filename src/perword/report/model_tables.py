"""The tables that describe fitted models."""

import polars as pl

from perword.analysis.outcome import Analysis
from perword.report import factors, wording
from perword.report.numbers import ABSENT, interval, number, p_value
from perword.report.table import Table, flags, table
from perword.stats import Fit


def effects(analysis: Analysis) -> pl.DataFrame:
    """The featured model's coefficients and effects, then those that each candidate adds.

    `changed` marks a term that only one of the compared models has.
    """

    def joined(fit: Fit, other: Fit, model: str) -> pl.DataFrame:
        sizes = fit.effects.select(
            "term", "per", "effect", effect_lower="lower", effect_upper="upper"
        )
        return fit.coefficients.join(
            sizes, on="term", how="left", maintain_order="left"
        ).with_columns(changed=~pl.col("term").is_in(other.estimator.names), model=pl.lit(model))

    base, *targets = analysis.fits.values()
    if len(targets) == 1:
        featured = analysis.fits[analysis.featured]
        return joined(featured, targets[0] if featured is base else base, "")
    added = [joined(fit, base, name).filter("changed") for name, fit in analysis.fits.items()]
    return pl.concat([joined(base, base, "baseline" if targets else ""), *added])


def coefficients(analysis: Analysis) -> Table:
    frame = effects(analysis)
    rows, effect = frame.to_dicts(), wording.effect_name(analysis, frame["per"])
    robust, mixed = analysis.rows.inference.is_robust, analysis.fits[analysis.featured].groups
    columns = {
        "Model": [row["model"] for row in rows],
        "Term": [row["term"] for row in rows],
        "Estimate": [number(row["estimate"]) for row in rows],
        "SE": [number(row["std_error"]) for row in rows],
        "95% interval": [interval(row["lower"], row["upper"]) for row in rows],
        "df": [number(row["df"]) if mixed or robust else ABSENT for row in rows],
        "t" if frame["df"].count() else "z": [f"{row['statistic']:.2f}" for row in rows],
        "p": [p_value(row["p_value"]) for row in rows],
        effect: [number(row["effect"], sign=True) for row in rows],
    }
    notes = factors.coding(analysis)
    if any(row["per"] == "contrast" for row in rows):
        notes.append("A factor's effect is the difference between two of its levels.")
    if any(len(term.variables) > 1 for term in analysis.fits[analysis.featured].formula.fixed):
        notes.append(
            "In an interaction, an estimate holds where its partner is 0, as does a number's "
            "effect. A factor's effect is averaged over its partners."
        )
    whose = f" of the {analysis.featured}" if len(analysis.comparisons) == 1 else ""
    return table(f"Coefficients{whose}", columns, 2, " ".join(notes))


def variances(analysis: Analysis) -> Table:
    fit = analysis.fits[analysis.featured]
    rows = fit.variances.to_dicts() if fit.groups else []
    partners: dict[tuple[str, str], list[str]] = {}
    for group, term, other, r in fit.correlations.iter_rows():
        partners.setdefault((group, other), []).append(f"{number(r, 2)} with {term}")
    columns = {
        "Group": [row["group"] for row in rows],
        "Term": [row["term"] or "" for row in rows],
        "Levels": [f"{fit.groups[row['group']]:,}" if row["term"] else "" for row in rows],
        "Variance": [number(row["variance"]) for row in rows],
        "SD": [number(row["sd"]) for row in rows],
        "Correlation": [", ".join(partners.get((row["group"], row["term"]), [])) for row in rows],
    }
    return table("Variance components", columns, 2)


def smooths(analysis: Analysis) -> Table:
    curves = analysis.curves
    columns = {"Term": [c.term for c in curves], "Effective df": [f"{c.edf:.2f}" for c in curves]}
    return table("Smooths", columns, note="A straight line has 1 effective degree of freedom.")


def models(analysis: Analysis) -> Table:
    fits = analysis.fits.values()
    columns = {
        "Model": list(analysis.fits) if analysis.comparisons else [""],
        "Method": [fit.method for fit in fits],
        "Flags": [flags(fit.converged, fit.singular) for fit in fits],
        "Parameters": [str(fit.parameters) for fit in fits],
        "Log-likelihood": [f"{fit.loglik:,.2f}" for fit in fits],
        "AIC": [f"{fit.aic:,.1f}" for fit in fits],
        f"AIC for {analysis.request.responses[0]}": [
            ABSENT if (aic := fit.response_scale_aic) is None else f"{aic:,.1f}" for fit in fits
        ],
        "BIC": [f"{fit.bic:,.1f}" for fit in fits],
        "Residual SD": [number(fit.sigma) for fit in fits],
    }
    smoothed = analysis.curves and not analysis.request.reml and analysis.base.family == "gaussian"
    notes = []
    if smoothed:
        notes.append(
            "REML chooses the smoothness; the log-likelihood is that of maximum likelihood."
        )
    if analysis.base.response_scale_aic is not None:
        notes.append("Only the AIC for the untransformed column compares across transformations.")
    return table("Fit", columns, 3, " ".join(notes))
