"""The headline of an analysis: its verdict in one sentence, and any checks on it."""

from collections.abc import Iterator

import polars as pl

from perword.analysis.changes import Change
from perword.analysis.outcome import Analysis
from perword.report import factors, wording
from perword.report.numbers import counted, interval, listed, number, p_clause
from perword.stats import ALPHA, Comparison

_MAX_DESCRIBED_TARGETS = 4


def answer(analysis: Analysis) -> str:
    if not analysis.comparisons:
        sentence = _of_fit(analysis)
    elif len(analysis.comparisons) == 1:
        sentence = _of_change(analysis, analysis.changes[0], analysis.comparisons[0])
    else:
        sentence = _of_candidates(analysis)
    fit = "a fit" if analysis.comparisons else "the fit"
    if not analysis.converged:
        sentence += f", but {fit} did not converge, so do not rely on this"
    elif analysis.singular:
        sentence += f", though {fit} is singular"
    return " ".join([f"{sentence}.", *_describe_checks(analysis)])


def _describe_checks(analysis: Analysis) -> Iterator[str]:
    """Yield sentences on the added variances, the subword count and the placebos."""
    several = len(analysis.comparisons) > 1
    for comparison in analysis.comparisons[: _MAX_DESCRIBED_TARGETS if several else 1]:
        whose = f"the gain of {comparison.name}" if several else "the gain"
        variances = comparison.added_variances.to_dicts()
        if not several and variances and comparison.test and comparison.test.statistic is not None:
            sizes = [f"{number(it['sd'])} for {it['term']} by {it['group']}" for it in variances]
            yield f"Apart from that test, the added random effects have an SD of {listed(sizes)}."
        if control := analysis.given_subwords.get(comparison.name):
            before, after = number(comparison.delta_loglik), number(control.delta_loglik)
            test = "" if control.p_value is None else f" ({p_clause(control.p_value)})"
            yield f"Given the subword count, {whose} in sample is {after} nats{test}, not {before}."
        if (placebos := analysis.placebos.get(comparison.name)) and not several:
            yield (
                f"Of {counted(len(placebos.gains), 'placebo')}, {placebos.larger_count or 'none'} "
                f"gained as much ({p_clause(placebos.p_value)})."
            )


def _of_fit(analysis: Analysis) -> str:
    fit, response = analysis.base, wording.response(analysis)
    tested = fit.main_effects
    if tested.is_empty() and fit.smooths:
        bends = listed([f"{curve.edf:.1f} for {curve.term}" for curve in fit.smooths])
        return f"The smooth model of {response} has effective degrees of freedom of {bends}"
    if tested.is_empty():
        return (
            f"The model of {response} has no predictor, and a log-likelihood of {fit.loglik:,.1f}"
        )
    best = max(tested.to_dicts(), key=lambda row: (-row["p_value"], abs(row["statistic"])))
    size = f"{number(best['effect'], sign=True)} {wording.effect_unit(analysis)}".strip()
    size += " per standard deviation" if best["per"] == "SD" else ""
    size += f" (95% interval {interval(best['lower'], best['upper'])})"
    term, clear = factors.describe_effect(fit, best["term"]), (tested["p_value"] < ALPHA).sum()
    affected = wording.affected(analysis)
    if tested.height == 1:
        doubt = "" if clear else ", not reliably different from zero"
        return f"The effect of {term} on {affected} is {size}{doubt}"
    of = f"Of {counted(tested.height, 'linear term' if fit.smooths else 'term')}"
    effect = f"a reliable effect on {affected}"
    if clear > 1:
        return f"{of}, {clear} have {effect}; the clearest is that of {term}, {size}"
    return f"{of}, only {term} has {effect}: {size}" if clear else f"{of}, none has {effect}"


def _describe_gain(analysis: Analysis, comparison: Comparison) -> str:
    if comparison.heldout_delta_loglik is None:
        return f"{number(comparison.delta_loglik, sign=True)} nats in sample"
    gain = number(comparison.heldout_delta_loglik, 2, sign=True)
    return f"{gain} nats a held-out {analysis.rows.unit.name}"


def _of_change(analysis: Analysis, change: Change, comparison: Comparison) -> str:
    subject = wording.change(change)
    subject, response = subject[0].upper() + subject[1:], wording.response(analysis)
    if comparison.p_value is None:
        direction = "raises" if comparison.delta_loglik > 0 else "lowers"
        return (
            f"{subject} {direction} the in-sample log-likelihood of {response} by "
            f"{number(abs(comparison.delta_loglik))} nats (not nested, so no test)"
        )
    evidence = f"({p_clause(comparison.p_value)}; {_describe_gain(analysis, comparison)})"
    if change.smoothed:
        verb = (
            "predicts {} better" if comparison.reliable else "does not predict {} reliably better"
        )
        subject = f"A smooth of {listed(list(change.smoothed))}"
        return f"{subject} {verb.format(response)} than a straight line {evidence}"
    verb = "worsen" if comparison.is_nested and comparison.df < 0 else "improve"
    verb = f"{verb}s" if comparison.reliable else f"does not reliably {verb}"
    return f"{subject} {verb} the prediction of {response} {evidence}"


def _of_candidates(analysis: Analysis) -> str:
    comparisons, what = analysis.comparisons, f"the prediction of {wording.response(analysis)}"
    best = max(
        comparisons, key=lambda it: it.heldout_delta_loglik or it.delta_loglik * (not it.folds)
    )
    largest = f"the largest gain is that of {best.name}, {_describe_gain(analysis, best)}"
    if any(comparison.test is None for comparison in comparisons):
        return f"Of {len(comparisons)} candidates for improving {what}, {largest}"
    passed = sum(it.reliable and not (it.is_nested and it.df < 0) for it in comparisons)
    method = wording.CORRECTION_NAMES.get(comparisons[0].correction)
    corrected = f"after {method} correction" if method else "without correction"
    verb = "improve" if passed > 1 else "improves"
    count = f"Of {len(comparisons)} candidates, {passed or 'none'}"
    lead = _lead(analysis, best.name) if passed else ""
    return f"{count} reliably {verb} {what} {corrected}; {largest}{lead}"


def _lead(analysis: Analysis, best: str) -> str:
    """Whether the best candidate is shown to be better than the others."""
    if analysis.between is None:
        return ""
    level = analysis.between.filter(pl.col("p_permutation_adjusted") >= ALPHA, better=best)["worse"]
    if level.is_empty():
        return ", which is reliably more than any other"
    return f", which is not reliably more than that of {level[0]}"
