"""The section of a study's report for a grid of comparisons."""

import itertools
from dataclasses import replace
from typing import Any

import polars as pl

from perword.report import wording
from perword.report.comparison_plots import curve_plots, named_unit, own_labels, plots
from perword.report.numbers import counted, listed
from perword.report.section import Block, Findings, parts, point_name
from perword.report.side_by_side import side_by_side
from perword.report.statistics_methods import CORRECTED
from perword.report.table import Table, table
from perword.stats import PERMUTATIONS

MOST_FIGURES = 12
LONGEST_OPEN_TABLE = 36


def comparison_blocks(findings: Findings) -> list[Block]:
    first = findings.settings[0]
    main = "heldout_delta_loglik" if first.folds else "delta_loglik"
    blocks: list[Block] = []
    for number, figure in enumerate(first.figures, 1):
        blocks += itertools.islice(
            plots(findings, figure, figure.statistic or main, number), MOST_FIGURES
        )
    if "curves" in findings.tables:
        blocks += itertools.islice(curve_plots(findings), MOST_FIGURES)
    for (statistic,), rows in findings.results.partition_by("statistic", as_dict=True).items():
        chief = statistic == main or bool(rows["published"].count())
        blocks += _tables(findings, rows, str(statistic), chief)
    return [*blocks, _design(findings), _dropped(findings)]


def _tables(findings: Findings, rows: pl.DataFrame, statistic: str, chief: bool) -> list[Table]:
    """A `chief` statistic has one for each corpus, of which the first is open unless it is long."""
    (title, scale), first = named_unit(findings, statistic), findings.settings[0]
    found: list[Table] = []
    for name, part in parts(rows, ["corpus"] * chief):
        columns = [*findings.choices, *([first.across] if first.across in part.columns else [])]
        labels = [
            n
            for n in dict.fromkeys([*findings.varying(part), *own_labels(part)])
            if n not in columns
        ]
        long = bool(labels) and part.n_unique(labels) > LONGEST_OPEN_TABLE
        named = f"{title}: {name}" if name else title
        decimals, folded = first.decimals if chief else None, not chief or long or bool(found)
        shown: Any = {"decimals": decimals, "folded": folded, "bracketed": bool(first.across)}
        found.append(side_by_side(named, part, labels, columns, scale=scale, **shown))
    return found


def _design(findings: Findings) -> Table:
    """What was compared at the first point, and how."""
    first, results = findings.settings[0], findings.results
    sizes, about = results.filter(statistic="delta_loglik")["rows"], findings.tables["about"]
    units = " or ".join(f"{unit}s" for unit in about["(row)"].unique(maintain_order=True))
    facts = {
        "Baseline": str(first.request.formulas[0]),
        "Target": "; ".join(wording.targets(first.changes)),
        "Rows kept": first.where or "all that every model can use",
        "Rows": f"{_span(sizes)} {units}",
        "Tests": about["(inference)"][0],
        "Verdict": "for nested models, a Wald test of the fixed effects that differ or a test of "
        "the curvature; otherwise the held-out gains, with signs flipped by cluster",
        "Conventional test": _test(first, about["(folds)"][0]),
    }
    if first.family == "binomial":
        facts["Family"] = "binomial, logit link"
    if weights := about["(weights)"][0]:
        facts["Weights"] = weights
    if over := [*first.correction_over, *["candidates"] * (len(first.changes) > 1)]:
        method = CORRECTED.get(first.correction)
        facts["Correction"] = f"{method}, across {listed(over)}" if method else "none"
    others = len(findings.settings) - 1
    where = point_name({n: results[n][0] for n in (*findings.grid, *findings.choices)})
    note = f"The models and test are for {where}; the grid has {counted(others, 'other point')}."
    rows = [list(pair) for pair in facts.items()]
    return Table("Models and tests", ["", ""], rows, 2, note * bool(others), folded=True)


def _span(counts: pl.Series) -> str:
    ordered = counts.sort()
    return " to ".join(dict.fromkeys(f"{count:,}" for count in (ordered[0], ordered[-1])))


def _test(settings: Any, folds: int) -> str:
    """`folds` are fewer than were asked for if there were fewer groups to hold out."""
    if not folds:
        return "likelihood ratio in sample, for nested models, fitted by maximum likelihood"
    order = f"shuffled with seed {settings.seed}" if settings.shuffle else "consecutive"
    divisor = "n − p" if settings.variance == "unbiased" else "n"
    variance = f"variance from training residuals over {divisor}; " * (
        settings.family == "gaussian"
    )
    over = "words"
    if settings.folds_by != "word":
        over = f"words and over each {settings.folds_by}, whichever gave the larger p"
    flips = {
        "words": f"one-sided permutation test over {over}, with {PERMUTATIONS:,} draws",
        "words_two_sided": f"two-sided permutation test over {over}, with {PERMUTATIONS:,} draws",
        "folds": "exact two-sided permutation test over the folds' mean gains",
    }
    return f"{folds} folds by {settings.folds_by}, {order}; {variance}{flips[settings.test]}"


def _dropped(findings: Findings) -> Table:
    counts = findings.tables["dropped"].group_by("corpus", "reason", "unit", maintain_order=True)
    spans = counts.agg(least=pl.min("count"), most=pl.max("count"))
    shown = table(
        "Rows dropped, and why",
        {
            "Corpus": spans["corpus"].to_list(),
            "Reason": spans["reason"].to_list(),
            "Dropped": [
                f"{least:,} to " * (least < most) + counted(most, unit)
                for least, most, unit in spans.select("least", "most", "unit").iter_rows()
            ],
        },
        labels=2,
        note="Where words are counted, readings had been excluded first, as listed under Data.",
    )
    return replace(shown, folded=True)
