import json

import numpy as np
import polars as pl
import pytest
from scipy import integrate, special
from scipy import stats as reference

from perword import stats
from perword.errors import PerwordError
from perword.stats.heldout import assign_folds, numbered

from .simulated import experiment

ROWS = experiment()


def refitted(formula, by, score, **options):
    """Each row's held-out log-likelihood, by fitting every fold from scratch."""
    fold, loglik = assign_folds(numbered(ROWS, [by]), 3, 0), np.zeros(len(ROWS))
    for number in range(3):
        held = fold == number
        loglik[held] = score(stats.fit(ROWS.filter(~held), formula, **options), ROWS.filter(held))
    return loglik


def held_out(formula, by, **options):
    base = formula.split("~")[0] + "~ 1"
    return stats.compare(ROWS, base, [formula], units=[by], folds=3, **options)[0].heldout[1].loglik


def variance(fit, group):
    return fit.variances.filter(group=group)["variance"].item()


def test_linear_models_are_scored_with_the_training_mean_squared_residual():
    def score(fit, rows):
        return reference.norm.logpdf(rows["y"], fit.predict(rows), fit.residuals.std())

    assert held_out("y ~ x * z", "word") == pytest.approx(refitted("y ~ x * z", "word", score))


@pytest.mark.parametrize("by", ["word", "reader"])
def test_seen_groups_are_conditioned_on_and_others_integrated_out(by):
    def score(fit, rows):
        spread = np.sqrt(fit.sigma**2 / rows["weight"].to_numpy() + variance(fit, by))
        return reference.norm.logpdf(rows["weighted"], fit.predict(rows), spread)

    formula = "weighted ~ x + (1 | reader) + (1 | word)"
    expected = refitted(formula, by, score, weights="weight")
    assert held_out(formula, by, weights="weight") == pytest.approx(expected, abs=1e-3)


def test_binomial_scores_integrate_over_new_words():
    def score(fit, rows):
        effects = np.linspace(-6, 6, 401)[:, None]
        odds = special.logit(fit.predict(rows)) + effects * np.sqrt(variance(fit, "word"))
        given = reference.binom.pmf(rows["successes"], rows["weight"], special.expit(odds))
        return np.log(integrate.trapezoid(given * reference.norm.pdf(effects), effects, axis=0))

    formula, options = (
        "share ~ x + (1 | reader) + (1 | word)",
        {"family": "binomial", "weights": "weight"},
    )
    expected = refitted(formula, "word", score, **options)
    assert held_out(formula, "word", **options) == pytest.approx(expected, abs=1e-3)


def test_a_fold_can_find_a_variance_that_is_zero_in_all_rows():
    def score(fit, rows):
        singular.append(fit.singular)
        return reference.norm.logpdf(rows["y"], fit.predict(rows), fit.sigma)

    singular, formula = [], "y ~ x + (1 | reader) + (0 + z | reader)"
    assert held_out(formula, "trial") == pytest.approx(refitted(formula, "trial", score), abs=1e-3)
    assert stats.fit(ROWS, formula).singular and not all(singular)


@pytest.mark.parametrize(
    ("base", "target", "df"),
    [
        ("x", "scale(x) + condition", 2),
        ("x + z", "x", -1),
        ("x", "x + (1 | reader)", 1),
        ("x + (x || reader)", "x + (x | reader)", 1),
        ("trial", "s(trial)", 1),
        ("x", "z + trial", None),
        ("x", "z", None),
        ("(1 | word)", "x + (1 | reader)", None),
        ("s(trial, k=5)", "x + s(trial, k=6)", None),
    ],
)
def test_only_nested_models_get_a_likelihood_ratio(base, target, df):
    (result,) = stats.compare(ROWS, f"y ~ {base}", [f"y ~ {target}"], folds=0)
    logliks = [stats.fit(ROWS, f"y ~ {right}").loglik for right in (base, target)]
    assert result.delta_loglik == pytest.approx(logliks[1] - logliks[0])
    expected = df and pytest.approx(
        reference.chi2.sf(2 * abs(result.delta_loglik), abs(df)), abs=1e-3
    )
    assert result.p_likelihood_ratio == expected
    assert result.p_permutation is None


def test_candidates_share_folds_and_are_corrected_together():
    targets = {name: f"curved ~ {name} + (1 | reader)" for name in ("x", "z", "s(trial)")}
    results = stats.compare(
        ROWS, "curved ~ (1 | reader)", targets, units=["word"], correction="bonferroni"
    )
    table = stats.comparison_table(results)
    assert table["name"].to_list() == list(targets)
    assert (
        table["p_permutation_adjusted"].to_list()
        == (3 * table["p_permutation"]).clip(0, 1).to_list()
    )
    (alone,) = stats.compare(
        ROWS.reverse(), "curved ~ (1 | reader)", [targets["z"]], units=["word"]
    )
    assert alone.by_row[::-1] == pytest.approx(results[1].by_row, abs=1e-4)
    assert alone.by_fold["delta_loglik"].mean() == pytest.approx(alone.heldout_delta_loglik)
    json.dumps(results[2].to_dict(), allow_nan=False)


def test_five_texts_make_five_folds_and_limit_the_evidence():
    (result,) = stats.compare(
        ROWS, "curved ~ 1", ["curved ~ s(trial)"], units=["word"], groups=["text"]
    )
    assert result.folds == 5
    assert result.p_permutation == pytest.approx(1 / 2**5, abs=0.006)


def test_errors_are_broken_down_by_category():
    rows = experiment(words=90).with_columns(
        y=pl.col("y") + 3 * pl.col("z") * (pl.col("condition") == "c")
    )
    targets = ["y ~ x + z:condition", "y ~ x + trial"]
    useful, useless = stats.compare(rows, "y ~ x", targets, units=["word"])
    table = stats.breakdown(useful, rows["condition"], against=useless)
    assert table.filter(pl.col("improvement") > 0.1, pl.col("p_adjusted") < 0.05)[
        "category"
    ].to_list() == ["c"]
    errors = [
        r.heldout[1].errors[rows["condition"] == "c"].reshape(24, 30) for r in (useless, useful)
    ]
    row = table.row(2, named=True)
    assert row["rmse_target"] == pytest.approx(np.sqrt(np.mean(errors[1] ** 2)))
    assert row["p_value"] == pytest.approx(
        reference.wilcoxon(*((e**2).mean(0) for e in errors)).pvalue
    )


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("log(y) ~ x + z", {}, r"likelihoods of y and log\(y\)"),
        ("y ~ x", {}, "the same model"),
        ("y ~ x + I(2 * x)", {}, r"I\(2 \* x\), is collinear"),
        ("y ~ x + factor(text)", {"groups": ["text"]}, r'Level "0" of factor\(text\) occurs only'),
        (
            "y ~ x + as.numeric(word == 3)",
            {"units": ["word"]},
            r"as.numeric\(word == 3\) cannot be",
        ),
        ("y ~ x + z", {"folds": 1}, "with 1 folds"),
        ("y ~ x + z", {"units": ["wrod"]}, 'Did you mean "word"'),
        ("y ~ x + z", {"correction": "tukey"}, "holm, bonferroni, bh"),
    ],
)
def test_meaningless_comparisons_are_refused(target, options, message):
    with pytest.raises(PerwordError, match=message):
        stats.compare(ROWS, "y ~ x", [target], **options)


@pytest.mark.parametrize("random", ["", " + (1 | word)"])
def test_a_straight_smooth_gains_nothing_over_its_line(random):
    """With many coefficients for the words, REML's variances alone would win on held-out rows."""
    generator = np.random.default_rng(1)  # The smooth is straight in every fold.
    words = pl.DataFrame({f"x{i}": generator.normal(size=120) for i in range(12)})
    others = " + ".join(words.columns[1:]) + random
    words = words.with_columns(word=pl.int_range(120), y=pl.col("x0") + generator.normal(size=120))
    rows = pl.concat([words] * (3 if random else 1))
    rows = rows.with_columns(pl.col("y") + generator.normal(size=len(rows)))
    line, smooth = (f"y ~ {term} + {others}" for term in ("x0", "s(x0, k=3)"))
    (found,) = stats.compare(rows, line, [smooth], units=["word"], folds=3)
    assert (found.heldout_delta_loglik, found.p_permutation) == (0, 1)
    assert stats.breakdown(found, rows["word"] % 2)["p_value"].to_list() == [1, 1]
