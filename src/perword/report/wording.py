"""What the parts of an analysis are called."""

import polars as pl

from perword.analysis.changes import Change
from perword.analysis.outcome import Analysis
from perword.analysis.rows import TRIALS
from perword.corpus import Corpus
from perword.corpus.roles import LEAST_MILLISECONDS, TIMES
from perword.report.numbers import counted, listed
from perword.stats import Inference
from perword.stats.design.response import LOG_BASES

CORRECTION_NAMES = {"holm": "Holm", "bonferroni": "Bonferroni", "bh": "Benjamini–Hochberg"}
TEST_NAMES = {
    "wald": "a Wald test of the fixed effects that differ",
    "score": "a score test of the curvature",
    "wald_and_score": "a Wald test of the fixed effects and a score test of the curvature",
    "likelihood_ratio": "the likelihood ratio",
    "permutation": "the permutation test of held-out gains",
}
MEASURES = {
    "rt": "reading time",
    "first_fixation": "first-fixation duration",
    "single_fixation": "single-fixation duration",
    "gaze_duration": "gaze duration",
    "right_bounded": "right-bounded time",
    "go_past": "go-past time",
    "total_time": "total reading time",
}


def measure(analysis: Analysis) -> str | None:
    """The column of times that the response is, or is the logarithm of."""
    column, *others = analysis.request.responses
    plain = analysis.base.formula.left.kind == "name" or analysis.base.logged
    role = analysis.dataset.corpus.aliases.get(column, column)
    return role if plain and not others and role in TIMES else None


def response(analysis: Analysis) -> str:
    name = MEASURES.get(measure(analysis) or "")
    if name is None:
        return analysis.base.formula.response
    return f"log {name}" if analysis.base.logged else name


def affected(analysis: Analysis) -> str:
    """What `Fit.effects` are changes in: for a logged response, the quantity that was logged."""
    if name := MEASURES.get(measure(analysis) or ""):
        return name
    left = analysis.base.formula.left
    if not analysis.base.logged:
        return str(left)
    return str(next(node for node in left.walk() if node.calls(*LOG_BASES)).arguments[0])


def effect_unit(analysis: Analysis) -> str:
    """The unit of `Fit.effects`, or nothing if the data do not say."""
    if analysis.base.family == "binomial":
        return "log odds"
    column = analysis.rows.frame.get_column(analysis.request.inputs[0])
    in_ms = analysis.dataset.corpus.provenance.get("unit", "ms") == "ms"
    if measure(analysis) and in_ms and pl.select(pl.lit(column).mean()).item() > LEAST_MILLISECONDS:
        return "ms"
    return ""


def effect_name(analysis: Analysis, per: pl.Series) -> str:
    """A heading for effects, each of which is `per` "SD" or "contrast"."""
    name = "Effect per SD" if "SD" in per else "Effect"
    if unit := effect_unit(analysis):
        return f"{name} ({unit})"
    return f"{name}, on {affected(analysis)}" if analysis.base.logged else name


def change(made: Change) -> str:
    if made.add and made.drop:
        return f"replacing {made.drop} with {made.add}"
    return f"adding {made.add}" if made.add else f"dropping {made.drop}"


def targets(changes: list[Change]) -> list[str]:
    """Each change, with its name if that is not just its terms."""
    named = [len(changes) > 1 and not f" {it.add}".endswith(f" {it.name}") for it in changes]
    return [change(it) + f" (“{it.name}”)" * own for it, own in zip(changes, named, strict=True)]


def weights(analysis: Analysis) -> str:
    """What the rows were weighted by, if anything."""
    counts = ["their number of readings"] * (analysis.rows.weights == TRIALS)
    return " times ".join(filter(None, [*counts, analysis.request.weights]))


def sidedness(analysis: Analysis) -> str:
    """Of the tests of errors by category."""
    rivals = " and two-sided between the candidates" if len(analysis.comparisons) == 2 else ""
    return f"one-sided against the baseline{rivals}"


def title(corpus: Corpus) -> str:
    return corpus.provenance.get("title") or corpus.name


def simulation(analysis: Analysis) -> str | None:
    """What to say of readings that no person produced."""
    provenance = analysis.dataset.corpus.provenance
    if not provenance.get("simulated"):
        return None
    return " ".join(["The readers are simulated.", *provenance.get("notes", [])])


def facts(analysis: Analysis) -> dict[str, str]:
    """What was fitted, and to what."""
    rows, base = analysis.rows, analysis.base
    formulas = {"Baseline" if analysis.comparisons else "Formula": str(base.formula)}
    if len(analysis.comparisons) == 1:
        formulas["Target"] = str(analysis.comparisons[0].target.formula)
    elif analysis.comparisons:
        formulas["Targets"] = "; ".join(targets(analysis.changes))
    said = f"{counted(base.rows, rows.unit.name)}. {rows.unit.reason}"
    if rows.weights:
        said += f" They are weighted by {weights(analysis)}."
    family = {"Family": "binomial, logit link"} if base.family == "binomial" else {}
    described = {"Rows": said, "Tests": describe_inference(rows.inference)}
    return {"Data": title(analysis.dataset.corpus), **formulas, **family, **described}


def describe_clusters(inference: Inference) -> str:
    """Return a phrase such as `text (10) and word type (2,372)`."""
    return listed([f"{it.name} ({it.count:,})" for it in inference.clusterings])


def describe_inference(inference: Inference) -> str:
    if not inference.is_robust:
        return f"Model-based. {inference.reason}"
    return f"Cluster-robust, by {describe_clusters(inference)}. {inference.reason}"
