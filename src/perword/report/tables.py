"""The tables of an analysis: its tests, its models, its errors and its rows."""

import numpy as np

from perword.analysis.outcome import Analysis
from perword.report import wording
from perword.report.factors import means
from perword.report.model_tables import coefficients, models, smooths, variances
from perword.report.numbers import counted, number, p_value
from perword.report.table import EMPTY, MOST_ROWS, Table, flags, table
from perword.stats.formulas.expressions import as_text


def of(analysis: Analysis) -> dict[str, Table]:
    """Those that have anything to show, in order."""
    makers = [
        tests,
        subword_controls,
        placebos,
        between,
        coefficients,
        means,
        variances,
        smooths,
        models,
        errors,
        dropped,
    ]
    return {make.__name__: made for make in makers if (made := make(analysis)).rows}


def tests(analysis: Analysis) -> Table:
    each, several = analysis.comparisons, len(analysis.comparisons) > 1
    if not each:
        return EMPTY
    columns = {
        "Candidate": [c.name if several else "" for c in each],
        "Flags": [flags(c.converged, c.singular) for c in each],
        "p (verdict)": [p_value(c.p_value_adjusted) for c in each],
        "Held-out gain": [number(c.heldout_delta_loglik, sign=True) for c in each],
        "SE": [number(c.heldout_std_error, 2) for c in each],
        "p (permutation)": [p_value(c.p_permutation_adjusted) for c in each],
        "In-sample gain": [number(c.delta_loglik, sign=True) for c in each],
        "df": [str(c.df) for c in each],
        "p (likelihood ratio)": [p_value(c.p_likelihood_ratio_adjusted) for c in each],
    }
    rows, notes = analysis.rows, ["Gains are target minus baseline, in nats."]
    if names := dict.fromkeys(wording.TEST_NAMES[c.test.name] for c in each if c.test):
        notes.append(f"The verdict is from {' or '.join(names)}.")
    if folds := each[0].folds:
        held = analysis.request.fold_column or rows.word_noun
        notes.append(f"The held-out gain is per {rows.unit.name}, over {folds} folds by {held}.")
    if several and (method := wording.CORRECTION_NAMES.get(each[0].correction)):
        notes.append(f"The p-values have {method} correction.")
    return table("Tests", columns, 2, " ".join(notes))


def subword_controls(analysis: Analysis) -> Table:
    controls, several = analysis.given_subwords.values(), len(analysis.comparisons) > 1
    columns = {
        "Candidate": [c.name if several else "" for c in controls],
        "p (verdict)": [p_value(c.p_value) for c in controls],
        "Held-out gain": [number(c.heldout_delta_loglik, sign=True) for c in controls],
        "In-sample gain": [number(c.delta_loglik, sign=True) for c in controls],
    }
    note = "A sum over subwords grows with their number. Here both models include that number."
    return table("Given the subword count", columns, note=note) if controls else EMPTY


def placebos(analysis: Analysis) -> Table:
    by_name, several = analysis.placebos, len(analysis.comparisons) > 1
    columns = {
        "Candidate": [name if several else "" for name in by_name],
        "Placebos": [f"{len(it.gains):,}" for it in by_name.values()],
        "Median gain": [number(float(np.median(it.gains))) for it in by_name.values()],
        "Largest gain": [number(it.gains.max()) for it in by_name.values()],
        "Observed gain": [number(it.observed_gain) for it in by_name.values()],
        "p": [p_value(it.p_value) for it in by_name.values()],
    }
    note = "In-sample gains, in nats, of the added predictor rotated along the words."
    return table("Placebos", columns, note=note) if by_name else EMPTY


def between(analysis: Analysis) -> Table:
    if (pairs := analysis.between) is None:
        return EMPTY
    columns = {
        "Better": pairs["better"].to_list(),
        "Worse": pairs["worse"].to_list(),
        "Held-out difference": [number(value) for value in pairs["heldout_difference"]],
        "SE": [number(error, 2) for error in pairs["std_error"]],
        "p (permutation)": [p_value(p) for p in pairs["p_permutation_adjusted"]],
    }
    method = wording.CORRECTION_NAMES.get(analysis.comparisons[0].correction)
    corrected = f", with {method} correction over all pairs" if method else ""
    note = (
        f"In nats per {analysis.rows.unit.name}. The tests are two-sided{corrected}. A candidate "
        "that adds terms beats another no more surely than it beats the baseline."
    )
    return table("Between candidates", columns, 2, note)


def errors(analysis: Analysis) -> Table:
    if analysis.errors is None:
        return EMPTY
    frame, several = analysis.errors, len(analysis.comparisons) > 1
    if frame.height > MOST_ROWS:
        frame = frame.sort("rows", descending=True, maintain_order=True)
    rows = frame.to_dicts()
    columns = {
        "Target": [row["target"] if several else "" for row in rows],
        "Against": [row["against"] if several else "" for row in rows],
        "Category": list(as_text(frame["category"]).fill_null("(missing)")),
        "Rows": [f"{row['rows']:,}" for row in rows],
        "RMSE before": [number(row["rmse_base"], 4) for row in rows],
        "RMSE after": [number(row["rmse_target"], 4) for row in rows],
        "Improvement": [number(row["improvement"], 2, sign=True) for row in rows],
        "p": [p_value(row["p_adjusted"]) for row in rows],
    }
    kind = "Held-out" if analysis.comparisons[0].folds else "In-sample"
    note = f"{kind} errors. Wilcoxon tests, {wording.sidedness(analysis)}, Bonferroni-corrected."
    return table(f"Error by {analysis.request.category}", columns, 3, note)


def dropped(analysis: Analysis) -> Table:
    rows = analysis.rows
    if not rows.dropped:
        return EMPTY
    noun = rows.source_noun
    counts = {"Reason": [each.reason for each in rows.dropped]}
    if noun == "reading":
        counts["Readings"] = [f"{each.rows:,}" for each in rows.dropped]
    if noun == "row":
        counts["Rows"] = [f"{each.rows:,}" for each in rows.dropped]
    else:
        counts["Words lost"] = [f"{each.words:,}" for each in rows.dropped]
    kept = "all" if rows.kept == rows.read else f"{rows.kept:,} of"
    note = f"Kept {kept} {counted(rows.read, noun)}."
    return table("Rows left out", counts, note=note)
