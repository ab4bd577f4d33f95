"""Differences between conditions, as a part of a study's report."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from perword.analysis.effects.predicted import CELL
from perword.report.caveats import caveats, first_choice
from perword.report.effects import tables, wording
from perword.report.effects.plots import plots
from perword.report.section import Block, Findings, parts, point_name
from perword.report.side_by_side import side_by_side
from perword.report.table import Table

# Each statistic's table, and its decimal places.
TITLES = {
    "predicted": ("Predicted differences (ms)", 1),
    "observed": ("Observed differences (ms)", 1),
    "slope": ("Conversion (ms per unit of the predictor)", 2),
}


def section(findings: Findings) -> list[Block]:
    """Points that predict the same observations share their figures."""
    axes = [*findings.grid, *findings.choices]
    blocks: list[Block] = [*caveats(findings)]
    about = findings.tables["about"]
    for points in first_choice(findings, about).partition_by("observations", maintain_order=True):
        effects, items, slopes = (
            _with_series(
                findings.tables[name].join(points, axes, "semi", nulls_equal=True), findings
            )
            for name in ("effects", "items", "slopes")
        )
        baseline, unit, first = points["baseline"][0], points["unit"][0], effects["series"][0]
        answer = wording.answer(effects.filter(series=first), effects["predictor"][0], baseline)
        several = effects["series"].n_unique() > 1
        blocks.append(f"{first}: " * several + answer)
        blocks += [*plots(effects, items, slopes, baseline, unit)]
        for i, (name, rows) in enumerate(parts(effects, ["series"])):
            shown = tables.differences(rows, baseline, unit)
            title = f"{shown.title}: {name}" if several else shown.title
            blocks.append(replace(shown, title=title, folded=i > 0))
    return [*blocks, *_beside_published(findings), _methods(about, axes)]


def _methods(about: pl.DataFrame, axes: list[str]) -> str:
    """Those of the first point, which is named if another's differ."""
    first = about.row(0, named=True)
    said = f"{first['methods']} The conversion was {first['Formula']}."
    if about.n_unique(["methods", "Formula"]) == 1:
        return said
    return f"Methods for {point_name({name: first[name] for name in axes})}. {said}"


def _beside_published(findings: Findings) -> Iterator[Table]:
    """Each kind of number under every choice, where that adds to the tables above."""
    for statistic, (title, decimals) in TITLES.items():
        rows = findings.results.filter(statistic=statistic).drop("warning")
        first = first_choice(findings, rows)
        chosen = set(rows["value"]) != set(first["value"])
        if statistic == "slope" or chosen or rows["published"].count():
            labels = [*findings.varying(rows), "predictor", *CELL, "lag"]
            labels = [name for name in labels if rows[name].n_unique() > 1 or name == "region"]
            yield side_by_side(title, rows, labels, findings.choices, decimals=decimals)


def _with_series(table: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    names = findings.varying(table) + ["predictor"] * (table["predictor"].n_unique() > 1)
    rows = table.select(names or "predictor").to_dicts()
    return table.with_columns(series=pl.Series([point_name(row) for row in rows], dtype=pl.String))
