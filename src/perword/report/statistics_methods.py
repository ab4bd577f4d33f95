"""The sentences of a methods section that describe the models and their tests."""

from perword.analysis.outcome import Analysis
from perword.report import factors, wording
from perword.report.numbers import counted
from perword.stats import PERMUTATIONS

CORRECTED = {
    "holm": "by Holm's method (Holm, 1979)",
    "bonferroni": "by Bonferroni's method",
    "bh": "for the false discovery rate (Benjamini & Hochberg, 1995)",
}


def models(analysis: Analysis) -> list[str]:
    base, mixed = analysis.base, any(fit.groups for fit in analysis.fits.values())
    kind, method = _kind(analysis, mixed), _method(analysis, mixed)
    formula = f"{base.formula} (in the notation of Bates et al., 2015)" if mixed else base.formula
    said = [f"We fitted the {kind} {formula} by {method}."]
    if targets := wording.targets(analysis.changes):
        others = "a model" if len(targets) == 1 else f"{len(targets)} models:"
        said = [
            f"We compared the baseline {formula} with {others} {'; '.join(targets)}.",
            f"The {kind}s were fitted to the same rows by {method}.",
        ]
    if analysis.curves:
        surfaces = any(len(curve.variables) > 1 for curve in analysis.curves)
        said.append(
            f"Smooths were cubic regression splines{' and their tensor products' * surfaces}, with "
            f"smoothness{' and variance components' * mixed} chosen by restricted maximum "
            "likelihood (Wood, 2011)."
        )
    if any("contrast" in fit.effects["per"] for fit in analysis.fits.values()):
        said += [f"Factors had {analysis.request.contrasts} contrasts.", *factors.coding(analysis)]
    if weights := wording.weights(analysis):
        said.append(f"Rows were weighted by {weights}.")
    if (inference := analysis.rows.inference).is_robust:
        said.append(
            "Standard errors and tests were cluster-robust (Cameron et al., 2011), by "
            f"{wording.describe_clusters(inference)}. Coefficients had t tests, on at most one "
            f"degree of freedom fewer than the clusters by {inference.clusterings[0].name}."
        )
    elif base.family == "binomial":
        said.append("Coefficients had model-based Wald z tests.")
    elif mixed:
        said.append(
            "Coefficients had model-based t tests with approximate degrees of freedom "
            "(Satterthwaite, 1946)."
        )
    else:
        said.append("Coefficients had model-based t tests.")
    if base.logged:
        said.append(
            f"Effects on {wording.affected(analysis)} were differences between back-transformed "
            "predictions, scaled to its observed mean."
        )
    return said + analysis.warnings


def _kind(analysis: Analysis, mixed: bool) -> str:
    binomial, additive = analysis.base.family == "binomial", bool(analysis.curves)
    words = {
        "logistic": binomial,
        "linear": not binomial and not additive,
        "additive": additive,
        "mixed": mixed,
        "model": True,
    }
    return " ".join(word for word, applies in words.items() if applies)


def _method(analysis: Analysis, mixed: bool) -> str:
    binomial = analysis.base.family == "binomial"
    laplace = " with the Laplace approximation" * binomial
    if analysis.curves:
        return f"penalised likelihood{laplace}"
    if binomial:
        return f"maximum likelihood{laplace * mixed}"
    if not mixed:
        return "least squares"
    return "restricted maximum likelihood" if analysis.request.reml else "maximum likelihood"


def tests(analysis: Analysis) -> list[str]:
    if not analysis.comparisons:
        return []
    first = analysis.comparisons[0]
    said = _held_out(analysis, first.folds) if first.folds else []
    said += _describe_verdict(analysis)
    if analysis.curves:
        said.append(
            "For comparing models, smoothness was instead chosen by maximum marginal likelihood, "
            "and each smoothing parameter counted as one degree of freedom."
        )
    if len(analysis.comparisons) > 1 and first.correction in CORRECTED:
        said.append(f"Across candidates, p-values were corrected {CORRECTED[first.correction]}.")
    if analysis.between is not None:
        corrected = ", and were corrected over all pairs" * (first.correction in CORRECTED)
        said.append(
            "Candidates were compared with each other by the same permutation test, two-sided. "
            "Those p-values were taken to be no smaller than that of the better candidate against "
            f"the baseline, where the two are nested{corrected}."
        )
    if analysis.errors is not None:
        said.append(
            f"Within each {analysis.request.category}, "
            f"{'held-out' if first.folds else 'in-sample'} squared errors were compared by a "
            f"signed-rank test by {_name_permuted(analysis)} (Wilcoxon, 1945), "
            f"{wording.sidedness(analysis)}, with Bonferroni correction across categories."
        )
        if analysis.rows.inference.is_robust:
            said.append("No category's p-value was taken to be below that of the added terms.")
    if analysis.given_subwords:
        said.append(
            "For a predictor summed over subwords, the comparison was repeated with the number of "
            "subwords in both models."
        )
    if count := analysis.request.placebos:
        said.append(
            f"The gain in sample was ranked among those of {counted(count, 'placebo')}, each the "
            "added predictor rotated along the words by a random offset."
        )
    return said


def _describe_verdict(analysis: Analysis) -> list[str]:
    comparisons, robust = analysis.comparisons, analysis.rows.inference.is_robust
    names = dict.fromkeys(wording.TEST_NAMES[it.test.name] for it in comparisons if it.test)
    said = [f"Reliability was decided by {' or '.join(names)}."] if names else []
    if any(it.is_nested for it in comparisons):
        said.append("Nested models were also compared by a likelihood-ratio test.")
        if robust:
            said.append(
                "The likelihood ratio and tests of several terms were rescaled for the clustering "
                "(Rao & Scott, 1984), and did not count the gain from added variance components."
            )
    return said


def _name_permuted(analysis: Analysis) -> str:
    """Return the units whose summed gains are taken to be independent."""
    inference = analysis.rows.inference
    if not inference.is_robust:
        return analysis.rows.word_noun
    return " and separately by ".join(it.name for it in inference.permuted)


def _held_out(analysis: Analysis, folds: int) -> list[str]:
    rows, group = analysis.rows, analysis.request.fold_column
    whole = group or ("word" if rows.unit.name == "reading" else None)
    said = [
        "Predictive power (Goodkind & Bicknell, 2018) was the gain in held-out log-likelihood per "
        f"{rows.unit.name}, in nats, under {folds}-fold cross-validation"
        + (f" with all rows of a {whole} in one fold." if whole else ".")
    ]
    if any(fit.groups for fit in analysis.fits.values()):
        said.append(
            "Held-out likelihoods were conditional on the groups seen in training, and marginal "
            "over others."
        )
    said.append(
        f"The gain had a one-sided paired permutation test by {_name_permuted(analysis)}, "
        f"flipping the signs of the summed differences at random {PERMUTATIONS:,} times (Phipson & "
        f"Smyth, 2010){f', and likewise by {group}' * bool(group)}."
    )
    if group or (rows.inference.is_robust and len(rows.inference.permuted) > 1):
        said.append("The largest of those p-values is given.")
    return said
