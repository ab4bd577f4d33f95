"""Rejection rates for placebos: predictors that cannot affect reading, added to real times."""

import dataclasses
from collections import defaultdict

import numpy as np
import polars as pl
from scipy import signal

import perword as pw
from perword import stats
from perword.analysis.between import between_candidates
from perword.analysis.request import Request
from perword.analysis.rows import regression_rows

KINDS = ("iid", "type", "shift", "ar")
MIN_SHIFT = 300


def draw_placebo(kind, words, generator):
    """Return a standardized value for each word. A `shift` rotates the column `surprisal`."""
    count = len(words)
    if kind == "iid":
        values = generator.normal(size=count)
    elif kind == "type":
        types = words["word"].str.to_lowercase().rank("dense").to_numpy()
        values = generator.normal(size=count + 1)[types]
    elif kind == "shift":
        margin = min(MIN_SHIFT, count // 4)
        surprisal = words["surprisal"].fill_null(strategy="mean").to_numpy()
        values = np.roll(surprisal, generator.integers(margin, count - margin))
    else:
        shocks = generator.normal(size=count)
        starts = np.flatnonzero(np.diff(words["text"].rank("dense").to_numpy(), prepend=0))
        shocks[starts] /= np.sqrt(1 - 0.9**2)
        values = np.concatenate(
            [signal.lfilter([1], [1, -0.9], text) for text in np.split(shocks, starts[1:])]
        )
    return (values - values.mean()) / values.std()


def collect_p_values(comparisons, categories=None):
    """Return the p-value of each default test, and the conventional likelihood ratio's."""
    first = comparisons[0]
    p_values = {
        "verdict": min(comparison.p_value_adjusted for comparison in comparisons),
        "likelihood ratio": first.p_likelihood_ratio,
        "permutation": first.p_permutation,
        "conventional": first.model_p_likelihood_ratio,
    }
    added = [n for n in first.target.estimator.names if n not in first.base.estimator.names]
    if added:
        p_values["coefficient"] = first.target.coefficients.filter(term=added[0])["p_value"].item()
    if len(comparisons) > 1:
        p_values["between"] = between_candidates(comparisons, None, 0)["p_permutation"].item()
    if categories is not None:
        p_values["errors by"] = stats.breakdown(first, categories)["p_adjusted"].min()
    return {name: p for name, p in p_values.items() if p is not None}


def compute_rates(draws):
    rejections = defaultdict(list)
    for p_values in draws:
        for name, p in p_values.items():
            rejections[name].append(p < stats.ALPHA)
    return {name: float(np.mean(values)) for name, values in rejections.items()}


def measure_corpus_rates(
    dataset, formula, kind, draw_count, *, add=("x",), effect=0.0, folds=10, seed=0, **options
):
    """Return each test's rejection rate, for targets that add the placebos `x` and `z`.

    The rows and the inference are chosen once, as `compare` chooses them. `effect` plants a slope
    of `x` in the response, and `options` are fields of a `Request`.
    """
    base = stats.Formula.parse(formula)
    dataset = dataset.annotate(**dataset.plan(names=[*base.columns, "surprisal"]))
    read = dataset.words.join(dataset.readings, "text", "semi").sort("text", "position")
    words = read.with_row_index("x").with_columns(z="x")
    corpus = dataclasses.replace(dataset.corpus, words=words)
    request = Request((base, *map(base.update, add)), **options)
    rows, generator = regression_rows(corpus, request), np.random.default_rng(seed)
    # Until a draw replaces them, these columns hold indices into `words`.
    sources = {shift.name: shift.column for shift in request.shifts} | {"x": "x", "z": "z"}
    indices = {n: rows.frame[n].to_numpy() for n in request.inputs if sources.get(n) in ("x", "z")}

    def run_draw():
        values = {name: draw_placebo(kind, words, generator) for name in "xz"}
        frame = rows.frame.with_columns(
            pl.Series(name, values[sources[name]][index]) for name, index in indices.items()
        )
        if effect:
            frame = frame.with_columns(pl.col(base.response) + effect * pl.col("x"))
        comparisons = stats.compare(
            frame,
            base,
            request.formulas[1:],
            units=rows.word_key,
            folds=folds,
            family=request.family,
            weights=rows.weights,
            inference=rows.inference,
        )
        return collect_p_values(comparisons, frame[request.category] if request.category else None)

    with stats.reusing({}):
        return compute_rates(run_draw() for _ in range(draw_count))


def measure_permuted_rates(table, formula, factor, trial, draw_count, seed=0):
    """Return the rates for `factor` with its labels permuted among each participant's trials.

    `trial` names the participant's column and then the item's.
    """
    trials = table.select(*trial, factor).unique(maintain_order=True)
    generator = np.random.default_rng(seed)

    def run_draw():
        order = pl.Series(generator.random(len(trials)))
        labels = pl.col(factor).sort_by("order").over(trial[0])
        permuted = trials.with_columns(order=order).select(*trial, placebo=labels)
        result = pw.compare(table.join(permuted, trial, maintain_order="left"), formula, "placebo")
        return collect_p_values(result.analysis.comparisons)

    return compute_rates(run_draw() for _ in range(draw_count))
