"""The result in a sentence, what it rests on, and a methods section."""

import polars as pl

from perword.analysis.dataset import Dataset
from perword.analysis.effects.estimation import Effects
from perword.analysis.effects.regions import POOLED
from perword.report import wording
from perword.report.methods import methods as regression_methods
from perword.report.numbers import counted, listed, number
from perword.report.references import cited_in
from perword.text.words import KEY

MOST_NAMED = 4


def with_contrast(table: pl.DataFrame) -> pl.DataFrame:
    """`contrast` is the construction, the condition or both: whichever tell the rows apart."""
    names = [name for name in ("construction", "condition") if table[name].n_unique() > 1]
    alone = "condition" if (table["construction"] == "all").all() else "construction"
    return table.with_columns(contrast=pl.concat_str(names or [alone], separator=", "))


def focus(table: pl.DataFrame) -> str:
    """The region to feature: the critical words together, or that of the surest prediction."""
    if POOLED in table["region"]:
        return POOLED
    size = pl.col("predicted").abs()
    sureness = (size / (pl.col("predicted_upper") - pl.col("predicted"))).fill_null(size)
    regions = table.group_by("region", maintain_order=True).agg(sureness.fill_nan(0).mean())
    return regions["region"][regions["predicted"].arg_max() or 0]


def region_name(table: pl.DataFrame) -> str:
    if (region := focus(table)) != POOLED:
        return f"in region {region}"
    after = table["region"].n_unique() - 2
    return f"over the critical word and the next{f' {after}' if after > 1 else ''}"


def answer(table: pl.DataFrame, subject: str, baseline: str) -> str:
    """Of one way of predicting."""
    rows = with_contrast(table).filter(region=focus(table))
    if len(rows) > MOST_NAMED:
        ends = {name: rows[name].drop_nulls() for name in ("predicted", "observed") if name in rows}
        sizes = {
            name: f"{_ms(values.min())} to {_ms(values.max())} ms"  # type: ignore[arg-type]
            for name, values in ends.items()
            if len(values)
        }
    else:
        each = [f"{_ms(row['predicted'])} ms for {row['contrast']}" for row in rows.to_dicts()]
        sizes = {"predicted": listed(each)}
        if "observed" in rows and rows["observed"].count():
            sizes["observed"] = f"{listed([_ms(value) for value in rows['observed']])} ms"
    said = f"Against the {baseline} version, {subject} predicts {sizes['predicted']},"
    said += f" {region_name(table)}."
    return f"{said} Readers show {sizes['observed']}." if "observed" in sizes else said


def _ms(value: float | None) -> str:
    return number(value, 2, sign=True)


def unit(effects: Effects, items: Dataset) -> str:
    """That of the converted columns, in the plural."""
    units = {items.records.get(name, {}).get("unit") for name in effects.plan.requests}
    return "bits" if units == {"bits"} else "units"


def facts(effects: Effects, items: Dataset) -> dict[str, str]:
    experiment, first = effects.plan.experiment, effects.conversions[0].analysis
    versions, design = experiment.versions.table, effects.plan.design
    source = wording.title(first.dataset.corpus)
    fitted_on = f"{counted(first.base.rows, first.rows.unit.name)} of {source}"
    said = {
        "Items": f"{counted(len(versions), 'text')} of {wording.title(items.corpus)}",
        "Measure": wording.MEASURES[effects.plan.measure],
        "Conversion": fitted_on + (f", where {design.fillers}" if design.fillers else ""),
        "Formula": str(first.base.formula),
    }
    return said | ({"Observed": seen} if (seen := _observed_from(effects)) else {})


def _observed_from(effects: Effects) -> str | None:
    experiment = effects.plan.experiment
    if effects.plan.estimated_in:
        return f"taken from {'; and '.join(effects.plan.estimated_in)}"
    if experiment.times is None:
        return None
    times = experiment.times
    if "participant" not in times:
        return f"estimated from the mean times of {counted(times.n_unique(KEY), 'word')}"
    readings = counted(times.n_unique(["participant", *KEY]), "reading")
    said = f"estimated from {readings} by {counted(times['participant'].n_unique(), 'reader')}"
    lost = "; ".join(f"{reason} ({rows:,})" for reason, rows in experiment.left_out.items())
    return f"{said}. Left out: {lost}" if lost else said


def design_methods(effects: Effects, items: Dataset) -> list[str]:
    """The paragraphs on all but the conversions."""
    lags, versions = effects.plan.design.lags, effects.plan.experiment.versions
    paragraphs = [
        f"The stimuli were {counted(len(versions.table), 'text')} from"
        f" {wording.title(items.corpus)}. The other versions of each item were compared with its"
        f" {versions.baseline} version. The predicted difference at word i was the sum, over lags"
        f" k from 0 to {lags}, of the difference in the predictor at word i − k multiplied by the"
        " predictor's slope at that lag (van Schijndel & Linzen, 2021). Differences were averaged"
        " over a region's words, and then over items. Their 95% intervals allow both for the"
        " sampling of items and for the uncertainty of the slopes."
    ]
    if seen := _observed_from(effects):
        paragraphs.append(" ".join([f"The observed differences were {seen}.", *_tests(effects)]))
    return paragraphs


def _tests(effects: Effects) -> list[str]:
    """How the observed differences got their intervals, if that was done here."""
    if "observed_model" not in effects.table:
        return []
    formulas = effects.table.drop_nulls("observed")["observed_model"]
    mixed = formulas.str.contains("|", literal=True)
    used = {
        "a linear mixed model of the trials' mean times in that region, fitted by REML with"
        " approximate degrees of freedom (Satterthwaite, 1946), which had uncorrelated intercepts"
        " and slopes by participant and by item as far as the design allowed": mixed.any(),
        "a linear model of the trials' mean times in that region": not mixed.all(),
        "the items' own differences, with a paired t interval": formulas.has_nulls(),
    }
    ways = [way for way, applies in used.items() if applies]
    return [f"Each came from {'; or, with too few trials, from '.join(ways)}."] if ways else []


def methods(effects: Effects, items: Dataset) -> tuple[list[str], list[str]]:
    """The paragraphs, and the works that they cite."""
    paragraphs = design_methods(effects, items)
    cited = {
        *cited_in(" ".join(paragraphs)),
        *filter(None, [items.corpus.provenance.get("citation")]),
    }
    for conversion in effects.conversions:
        said, references = regression_methods(conversion.analysis)
        opening = f"The slopes of {conversion.predictor} came from a separate regression."
        paragraphs.append(" ".join([opening, *said]))
        cited.update(references)
    return paragraphs, sorted(cited)
