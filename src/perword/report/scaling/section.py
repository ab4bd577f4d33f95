"""What is said, tabulated and drawn of families of models."""

import polars as pl

from perword.analysis.scaling.trends import LEAST_MODELS
from perword.report.caveats import caveats, first_choice
from perword.report.numbers import counted, number, p_clause
from perword.report.scaling import figures
from perword.report.section import Block, Findings, Plot, parts
from perword.report.side_by_side import side_by_side
from perword.report.table import Table, table
from perword.stats import ALPHA


def section(findings: Findings) -> list[Block]:
    results, models = findings.results, findings.tables["models"]
    setups = findings.varying(models, without=["model", "family"])
    choices = [name for name in findings.choices if models[name].n_unique() > 1]
    trends = results.filter(statistic="gain_slope")
    blocks: list[Block] = [*caveats(findings)]
    for name, each in parts(first_choice(findings, trends), setups):
        blocks.append(" ".join([f"{name}:"] * bool(name) + [*map(_trend, each.to_dicts())]))
    caption = "The total gain in log-likelihood from each model, with a line for each family."
    blocks.append(Plot("gains", figures.gains(dict(parts(models, setups + choices))), caption))
    blocks.append(_models(first_choice(findings, models), setups))
    if choices or results["published"].count():
        gains = results.filter(statistic="delta_loglik")
        title = "Gain for each doubling of perplexity (nats)"
        blocks += [
            side_by_side("Gain (nats)", gains, [*setups, "family", "model"], choices),
            side_by_side(title, trends.drop_nulls("value"), [*setups, "family"], choices),
        ]
    return [*blocks, *_errors(findings, setups, choices)]


def _trend(row: dict) -> str:
    family, size = row["family"], counted(row["rows"], "model")
    if row["value"] is None:
        return f"{family} has no trend: {row['warning'] or f'it has only {size} here.'}"
    said = (
        f"In {family} ({size}), halving perplexity {'lowers' if row['value'] > 0 else 'raises'}"
        f" the gain by {number(abs(row['value']))} nats"
    )
    if row["p_value"] is None:
        return f"{said}; the test needs {LEAST_MODELS} models."
    verdict = "is reliable" if row["p_value"] < ALPHA else "is not shown"
    test = f"one-sided {p_clause(row['p_value'])}"
    return f"{said}; a worse fit with lower perplexity {verdict} ({test})."


def _labels(rows: pl.DataFrame, names: list[str]) -> dict[str, list[str]]:
    return {name.capitalize(): rows[name].cast(pl.String).fill_null("").to_list() for name in names}


def _models(models: pl.DataFrame, setups: list[str]) -> Table:
    labels = _labels(models, [*setups, "family", "model"])
    columns = {
        "Perplexity per word": [number(value, 4) for value in models["perplexity"]],
        "Per subword": [number(value, 4) for value in models["subword_perplexity"]],
        "Gain (nats)": [number(value, sign=True) for value in models["gain"]],
        "Rows": [f"{rows:,}" for rows in models["rows"]],
    }
    note = "Perplexity is over every word of the texts. The gain is the total, in sample."
    return table("Models", labels | columns, len(labels), note)


def _errors(findings: Findings, setups: list[str], choices: list[str]) -> list[Block]:
    if "worst" not in findings.tables:
        lack = "Errors by kind of word need a family of two models or more, with the same rows."
        return [lack] * ("errors" in findings.tables)
    blocks: list[Block] = []
    slopes = findings.results.drop_nulls("kind")
    if len(named := slopes.filter(pl.col("rank").is_null())):
        title = "Change in error as perplexity halves"
        blocks.append(_changes(title, first_choice(findings, named), setups))
        if choices:
            rows = named.filter(statistic="error_slope").with_columns(pl.col("value") * -1000)
            labels = [*setups, "family", "kind"]
            blocks.append(
                side_by_side(f"{title}, under each choice (× 10⁻³)", rows, labels, choices, 2)
            )
    caption = (
        "The kinds of word whose error grows fastest as perplexity falls, from the left. Each"
        " kind's words were set aside before the next was chosen, and it needs over 1% of the rows."
    )
    families = findings.tables["models"]["family"].unique(maintain_order=True).to_list()
    for name, means in parts(first_choice(findings, findings.tables["worst"]), setups):
        if len(means):
            blocks.append(
                Plot(
                    "worst",
                    figures.worst(means, families),
                    f"{name}. {caption}" if name else caption,
                )
            )
    if len(ranked := first_choice(findings, slopes.drop_nulls("rank"))):
        blocks.append(_changes("Kinds of word that worsen fastest", ranked, setups))
    return blocks


def _changes(title: str, slopes: pl.DataFrame, setups: list[str]) -> Table:
    names = [*setups, "family", "kind"]
    wide = slopes.pivot("statistic", index=[*names, "rows"], values="value")
    headings = {
        "error_slope": "Squared error",
        "underprediction_slope": "From underprediction",
        "overprediction_slope": "From overprediction",
    }
    columns = {"Rows": [f"{rows:,}" for rows in wide["rows"]]} | {
        heading: [number(value, 2, sign=True) for value in -1000 * wide[name]]
        for name, heading in headings.items()
    }
    note = (
        "Means per row, × 10⁻³. A positive change is worse for the models of lower perplexity. A"
        " time is underpredicted if it is longer than the regression says."
    )
    return table(title, _labels(wide, names) | columns, len(names), note)
