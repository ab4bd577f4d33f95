import itertools
import json
import math

import numpy as np
import polars as pl
import pytest

from perword import stats
from perword.errors import PerwordError
from perword.stats.engine import newton

from .simulated import experiment

ROWS = experiment()
MIXED = "y ~ scale(x) + condition + s(trial) + (1 + x | reader) + (1 | word)"


def with_value(column, value):
    return ROWS.with_columns(ROWS[column].clone().scatter(41, value))


def test_prediction_repeats_the_fitted_scaling_levels_and_knots():
    fit = stats.fit(ROWS, MIXED)
    some = [900, 3, 3, 45]
    assert fit.predict(ROWS[some].drop("y")) == pytest.approx(fit.fitted[some])


def test_new_levels_are_predicted_without_their_effects():
    fit = stats.fit(ROWS, "y ~ x + (1 | reader) + (1 | word)")
    intercept, slope = fit.coefficients["estimate"]
    new = pl.DataFrame({"x": [2.0], "reader": ["new"], "word": [7]})
    word = fit.modes.filter(group="word", level=pl.lit("7"))["estimate"].item()
    assert fit.predict(new) == pytest.approx([intercept + 2 * slope + word])
    assert fit.predict(new.select("x"), random=False) == pytest.approx([intercept + 2 * slope])
    with pytest.raises(PerwordError, match='Unknown level "d" in condition'):
        stats.fit(ROWS, "y ~ condition").predict(pl.DataFrame({"condition": ["d"]}))


def test_numbers_and_padded_text_name_the_same_levels():
    padded = ROWS.with_columns(pl.col("word").cast(str).str.zfill(3))
    for fitted, new in [(padded, ROWS), (ROWS, padded)]:
        fit = stats.fit(fitted, "y ~ x + (1 | word) + (1 | word:native)")
        assert fit.predict(new) == pytest.approx(fit.fitted)
    clashing = padded.with_columns(pl.col("word").replace("002", "1"))
    with pytest.raises(PerwordError, match="001 and 1"):
        stats.fit(clashing, "y ~ (1 | word)").predict(ROWS)


def test_a_repeated_random_effect_is_pointed_out():
    fit = stats.fit(ROWS, "y ~ (1 | reader) + (1 + x | reader)")
    assert "More than one random term has (Intercept) by reader" in fit.warnings[0]


def test_smooths_continue_in_a_straight_line():
    fit = stats.fit(ROWS, "curved ~ s(trial)")
    beyond = fit.predict(pl.DataFrame({"trial": [1.0, 2.0, 3.0]}))
    assert np.diff(beyond, 2) == pytest.approx([0], abs=1e-9)


def test_a_linear_term_beside_its_smooth_changes_nothing():
    alone, both = (stats.fit(ROWS, f"curved ~ {x}s(trial)") for x in ("", "trial + "))
    assert both.smooths[0].grid.to_numpy() == pytest.approx(alone.smooths[0].grid.to_numpy())
    assert not both.warnings


@pytest.mark.parametrize("change", [{"x": pl.col("x") * 1e-6 + 1e-2}, {"y": pl.col("y") + 1e8}])
def test_units_and_origins_do_not_matter(change):
    formula = "y ~ x * z + (1 + x | reader) + (1 | word)"
    plain, moved = stats.fit(ROWS, formula), stats.fit(ROWS.with_columns(**change), formula)
    assert moved.loglik == pytest.approx(plain.loglik, abs=1e-5)
    assert moved.coefficients["p_value"][-1] == pytest.approx(
        plain.coefficients["p_value"][-1], rel=1e-3
    )


def test_row_order_does_not_matter():
    plain, shuffled = (
        stats.fit(ROWS, MIXED),
        stats.fit(ROWS.sample(fraction=1, shuffle=True, seed=0), MIXED),
    )
    assert shuffled.loglik == pytest.approx(plain.loglik, abs=1e-6)


def test_a_lagged_factor_is_still_a_factor():
    rows = ROWS.with_columns((pl.col("text") % 3 * 5.0).alias("lag(text, 1)"))
    terms = stats.fit(rows, "y ~ 0 + lag(factor(text), 1)").coefficients["term"]
    assert terms.to_list() == [f"lag(factor(text), 1){level}" for level in (0, 5, 10)]


@pytest.mark.parametrize("seed", range(6))
def test_the_higher_of_two_peaks_is_found(seed):
    """With x far from 0, small and large variances both explain slopes that turn about its mean."""
    random = np.random.RandomState(seed)
    group, x = np.arange(600) % 20, random.normal(size=600)
    rows = pl.DataFrame(
        {
            "g": group,
            "x": x + 3,
            "y": 2 * random.normal(size=20)[group] * x + random.normal(size=600),
        }
    )
    z, y = (
        np.stack([np.ones(600), x + 3], 1).reshape(30, 20, 2).swapaxes(0, 1),
        rows["y"].to_numpy().reshape(30, 20).T,
    )

    def loglik(sds):
        inverse = np.linalg.inv(np.eye(30) + z * np.square(sds) @ z.mT)
        left = y - z @ np.linalg.solve(
            (z.mT @ inverse @ z).sum(0), np.einsum("gia,gij,gj->a", z, inverse, y)
        )
        squares = np.einsum("gi,gij,gj", left, inverse, left)
        return np.linalg.slogdet(inverse)[1].sum() / 2 - 300 * (
            1 + np.log(2 * np.pi * squares / 600)
        )

    searched = max(map(loglik, itertools.product([0, 0.1, 0.3, 1, 2, 6], repeat=2)))
    assert stats.fit(rows, "y ~ x + (1 + x || g)").loglik >= searched


def test_an_enum_chooses_the_reference_level():
    ordered = ROWS.cast({"condition": pl.Enum(["c", "unused", "a", "B"])})
    terms = stats.fit(ordered, "y ~ condition").coefficients["term"]
    assert terms.to_list() == ["(Intercept)", "conditiona", "conditionB"]


@pytest.mark.parametrize("response", ["log(rt)", "log10(rt)", "log(rt, 3)"])
def test_effects_on_a_logged_response_are_in_milliseconds(response):
    rows = ROWS.with_columns(rt=(pl.col("y") / 5 + 5).exp())
    _, slope, contrast = stats.fit(rows, "log(rt) ~ x + native").coefficients["estimate"]
    effects = stats.fit(rows, f"{response} ~ x + native").effects
    assert effects["per"].to_list() == ["SD", "contrast"]
    share = (rows["native"] == rows["native"].max()).mean()
    reference = rows["rt"].mean() / (1 + share * np.expm1(contrast))
    expected = [rows["rt"].mean(), reference] * np.expm1([slope * rows["x"].std(), contrast])
    assert effects["effect"].to_numpy() == pytest.approx(expected)


def test_proportions_without_weights_score_as_cross_entropy():
    fit = stats.fit(ROWS, "share ~ x", family="binomial")
    y, p = fit.observed, fit.fitted
    assert fit.loglik == pytest.approx(np.sum(y * np.log(p) + (1 - y) * np.log(1 - p)))
    assert (y - p) @ ROWS["x"].to_numpy() == pytest.approx(0, abs=1e-5)


def test_singular_and_collinear_fits_say_so():
    result = stats.fit(ROWS, "flat ~ x + I(2 * x) + (1 | reader)").to_dict()
    assert result["singular"] and result["dropped"] == ["I(2 * x)"]
    assert result["variances"]["reader"] == {"(Intercept)": 0}
    assert "I(2 * x)" in result["warnings"][0] and "singular" in result["warnings"][1]
    json.dumps(result, allow_nan=False)


def test_an_unfinished_search_says_so(monkeypatch):
    monkeypatch.setattr(newton, "MOST_STEPS", 1)
    fit = stats.fit(ROWS, MIXED)
    assert not fit.converged and "did not converge" in fit.warnings[-1]


@pytest.mark.parametrize("outcome", ["x > 0", "skipped & condition != 'c'"])
@pytest.mark.parametrize("random", ["", "+ (1 | reader)"])
def test_separated_outcomes_are_flagged(outcome, random):
    fit = stats.fit(ROWS, f"I({outcome}) ~ x + condition {random}", family="binomial")
    assert not fit.converged and "separate" in fit.warnings[-1]
    json.dumps(fit.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("rows", "formula", "options", "message"),
    [
        (with_value("y", math.inf), "y ~ x", {}, r"y is missing or not finite in 1 row \(row 42"),
        (
            with_value("weight", 0),
            "log(weight) ~ x",
            {"keys": ["reader", "word"]},
            r"log\(weight\) is .* \(reader = r01, word = 1, weight = 0\)",
        ),
        (with_value("x", None), "y ~ x", {}, "x is missing"),
        (with_value("reader", None), "y ~ (1 | reader)", {}, "reader is missing"),
        (with_value("weight", 0), "y ~ x", {"weights": "weight"}, "weight is not positive"),
        (ROWS.with_columns(x=2), "y ~ x", {}, r"x is constant \(2 in all 960 rows"),
        (ROWS.with_columns(x=0.1), "y ~ scale(x)", {}, r"scale\(x\) is constant"),
        (ROWS.filter(condition="a"), "y ~ condition", {}, 'condition is constant \\("a"'),
        (ROWS.with_columns(y=1), "y ~ x", {}, "y is 1 in every row"),
        (ROWS.head(40), "y ~ (1 | reader)", {}, "reader has only one level"),
        (ROWS, "y ~ (1 | reader:word)", {}, "960 random effects for 960 rows"),
        (ROWS.head(2), "y ~ x", {}, "a coefficient for each of its 2 rows"),
        (ROWS.head(0), "y ~ x", {}, "0 rows"),
        (ROWS, "y ~ I(2 * y)", {}, "give y exactly"),
        (ROWS, "x ~ 1 + (1 | word)", {}, "give x exactly"),
        (ROWS, "reader ~ x", {}, "reader holds text"),
        (ROWS, "y ~ s(text)", {}, "text takes only 5 values. Set k = 5"),
        (ROWS, "y ~ s(reader)", {}, "reader is a factor"),
        (ROWS, "y ~ factor(trial):reader", {}, "more than 5,000 columns"),
        (ROWS, "y ~ (factor(trial) | reader)", {}, "960 effects vary by reader"),
        (ROWS, "y ~ x", {"family": "binomial"}, "y is outside 0 to 1"),
        (ROWS, "y ~ x", {"family": "poisson"}, "Choose from: gaussian, binomial"),
        (ROWS, "skipped ~ x", {"family": "binomial", "reml": True}, "Leave REML out"),
    ],
)
def test_meaningless_fits_are_refused(rows, formula, options, message):
    with pytest.raises(PerwordError, match=message):
        stats.fit(rows, formula, **options)


def test_a_factor_before_a_double_bar_is_said_to_stay_correlated():
    def warnings(effect):
        return " ".join(stats.fit(ROWS, f"y ~ condition + (1 + {effect} reader)").warnings)

    assert "correlated (condition by reader)" in warnings("condition ||")
    assert "lme4" not in warnings("condition |") + warnings('I((condition == "B") - 0.5) ||')
