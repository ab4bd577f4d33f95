"""What is said, tabulated and drawn of eye measures by word type."""

from typing import Any

import polars as pl

from perword.corpus.eye.word_types import NINE
from perword.corpus.roles import TIMES
from perword.report.caveats import caveats, first_choice
from perword.report.numbers import counted, listed, number
from perword.report.section import Block, Findings, Plot, parts
from perword.report.side_by_side import side_by_side
from perword.report.table import Table, table
from perword.report.word_types import figures
from perword.stats import ALPHA

COMMONEST = 8


def section(findings: Findings) -> list[Block]:
    blocks: list[Block] = [*caveats(findings)]
    axes = findings.varying(findings.results)
    shown = {
        name: dict(parts(first_choice(findings, findings.tables[name]), axes))
        for name in ("about", "results", "types", "bins")
    }
    for name, about in shown["about"].items():
        facts, results, types = (
            about.row(0, named=True),
            shown["results"][name],
            shown["types"][name],
        )
        measures = {
            m: _heading(m, facts["unit"]) for m in results["measure"].unique(maintain_order=True)
        }
        caption = (
            "Means of types in bins of each predictor, ± 1 standard error, ignoring the others."
        )
        blocks += [
            f"{name}: " * bool(name) + _summary(facts, types, results),
            _effects(results, measures),
            Plot("means", figures.means(shown["bins"][name], measures), caption),
            _commonest(types, measures),
        ]
    effects = findings.results.filter(statistic="effect_per_sd")
    if len(first_choice(findings, effects)) < len(effects) or effects["published"].count():
        labels = [*axes, "measure", "predictor"]
        blocks.append(
            side_by_side("Effects per standard deviation", effects, labels, findings.choices)
        )
    return blocks


def _heading(measure: str, unit: str) -> str:
    if measure in TIMES:
        return f"{NINE[measure]} ({unit})"
    return NINE[measure]


def _summary(facts: dict[str, Any], types: pl.DataFrame, results: pl.DataFrame) -> str:
    readers = f"from {counted(facts['readers'], 'reader')}" if facts["readers"] else "from means"
    said = [f"There are {counted(len(types), 'word type')}, {readers}."]
    reliable = results.filter(pl.col("p_value") < ALPHA)
    for predictor in results["predictor"].drop_nulls().unique(maintain_order=True):
        own = reliable.filter(predictor=predictor)
        changes = [
            f"{verb} {listed([NINE[measure] for measure in rows['measure']])}"
            for verb, rows in (
                ("lowers", own.filter(pl.col("value") < 0)),
                ("raises", own.filter(pl.col("value") > 0)),
            )
            if len(rows)
        ]
        said.append(f"Greater {predictor} {', and '.join(changes) or 'has no reliable effect'}.")
    if facts["lacking"]:
        said.append(
            f"Left out, as the data lack them: {facts['lacking']}. All nine measures need fixations"
            " in time order, with the character that each fell on."
        )
    return " ".join(said)


def _effects(results: pl.DataFrame, measures: dict[str, str]) -> Table:
    means, effects = (results.filter(statistic=name) for name in ("mean", "effect_per_sd"))
    columns = {
        "Measure": list(measures.values()),
        "Column": list(measures),
        "Types": [f"{rows:,}" for rows in means["rows"]],
        "Mean": [number(value) for value in means["value"]],
    }
    for (predictor,), rows in effects.group_by("predictor", maintain_order=True):
        cells = {
            row["measure"]: f"{number(row['value'], 2, sign=True)} ({number(row['std_error'], 2)})"
            + "*" * (row["p_value"] < ALPHA)
            for row in rows.to_dicts()
        }
        columns[f"Effect of {predictor}"] = [cells.get(measure, "") for measure in measures]
    note = (
        "Effects per standard deviation, with standard errors, from one least-squares regression of"
        f" each measure on all the predictors, with a row per type. * p < {ALPHA}, uncorrected."
        " Saccades are in characters."
    )
    return table("Measures and effects", columns, 2, note)


def _commonest(types: pl.DataFrame, measures: dict[str, str]) -> Table:
    rows = types.head(COMMONEST)
    columns = {
        "Word": rows["word"].to_list(),
        "Occurrences": [f"{n:,}" for n in rows["occurrences"]],
    }
    columns |= {heading: [number(v) for v in rows[name]] for name, heading in measures.items()}
    note = "For every type, run: perword measures SOURCE --by type"
    return table("The commonest words", columns, note=note)
