"""Effects, rows and codings that must come out right without an option."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import perword as pw
from perword.tables import read_table

CROSSED = "(1 | subj) + (1 | item)"


@pytest.fixture
def cells():
    """Simulated: a balanced 3 × 2 design with an interaction, and a covariate."""
    random = np.random.default_rng(0)
    a, b = np.arange(120) % 3, np.arange(120) // 60
    return pl.DataFrame(
        {
            "a": np.array(["p", "q", "r"])[a],
            "b": np.array(["no", "yes"])[b],
            "x": random.normal(5, 1, 120),
            "rt": np.exp(6 + 0.2 * a + 0.3 * a * b + random.normal(0, 0.1, 120)),
        }
    )


def get_effect(table, term):
    return table.filter(term=term)["effect"].item()


@pytest.mark.parametrize(
    ("formula", "contrasts", "term", "sign"),
    [
        ("rt ~ a * b", "treatment", "ar", 1),
        ("rt ~ a * b", "sum", "a1", -1),
        ("rt ~ a / b", "treatment", "ar", 1),
        ('rt ~ relevel(a, ref = "r") * b', "treatment", 'relevel(a, ref = "r")p', -1),
    ],
)
def test_a_main_effect_is_the_difference_of_marginal_means(formula, contrasts, term, sign, cells):
    expected = cells.filter(a="r")["rt"].mean() - cells.filter(a="p")["rt"].mean()
    result = pw.fit(cells, formula, contrasts=contrasts)
    assert sign * get_effect(result.effects, term) == pytest.approx(expected)


def test_a_slope_in_an_interaction_is_averaged_over_the_levels(cells):
    slopes = [np.polyfit(part["x"], part["rt"], 1)[0] for part in cells.partition_by("b")]
    result = pw.fit(cells, "rt ~ x * b")
    assert get_effect(result.main_effects, "x") == pytest.approx(np.mean(slopes) * cells["x"].std())
    assert get_effect(result.effects, "x") == pytest.approx(slopes[0] * cells["x"].std())
    centered = (
        pw.fit(cells, "rt ~ scale(x) * b").coefficients.filter(term="byes").row(0, named=True)
    )
    main = result.main_effects.filter(term="byes").row(0, named=True)
    assert (main["effect"], main["p_value"]) == pytest.approx(
        (centered["estimate"], centered["p_value"])
    )


def test_an_empty_cell_leaves_the_coefficient_as_the_effect(cells):
    result = pw.fit(cells.filter((pl.col("a") != "r") | (pl.col("b") == "no")), "rt ~ a * b")
    assert get_effect(result.effects, "ar") == result.coefficients.filter(term="ar")["estimate"][0]


@pytest.mark.parametrize("response", ["log(rt)", "log10(rt)"])
def test_a_logged_effect_is_the_difference_of_back_transformed_predictions(response, cells):
    predictions = cells.select(pl.col("rt").log().mean().over("a").exp()).to_series()
    predictions *= cells["rt"].mean() / predictions.mean()
    expected = predictions[2] - predictions[0]
    assert get_effect(pw.fit(cells, f"{response} ~ a").effects, "ar") == pytest.approx(expected)
    summed = pw.fit(cells, f"{response} ~ a", contrasts="sum")
    assert get_effect(summed.effects, "a1") == pytest.approx(-expected)


def test_the_headline_of_a_real_experiment_has_its_main_effect(data):
    rows = read_table(data / "experiments" / "kb07.csv").rename({"rt_trunc": "rt"})
    means = dict(rows.group_by("prec").agg(pl.mean("rt")).rows())
    result = pw.fit(rows, f"rt ~ prec * load + {CROSSED}")
    assert means["maintain"] - means["break"] == pytest.approx(-667, abs=1)
    assert "prec (maintain against break, averaged over load), -667 ms" in result.answer
    first, second = (
        pw.fit(rows, f'log(rt) ~ relevel(prec, ref = "{level}") + {CROSSED}').effects["effect"][0]
        for level in means
    )
    assert first == pytest.approx(-second)


def test_a_trials_outcome_counts_once(data):
    trials = pw.load(data / "ibex" / "SPR_results_MTURK.txt.gz")
    rows = trials.corpus.table().filter(pl.col("excluded").is_null()).drop_nulls("correct")
    rows = rows.unique(["participant", "text"]).with_columns(odd=pl.col("text").rank("dense") % 2)
    words = trials.corpus.table().join(rows.select("text", "odd").unique(), "text")
    for terms in ("odd", "odd + (1 | participant)"):
        options = {"formula": f"correct ~ {terms}", "family": "binomial"}
        result = pw.fit(
            words.select("participant", "text", "position", "word", "correct", "odd"), **options
        )
        expected = pw.fit(rows.select("participant", "correct", "odd", item="text"), **options)
        assert (result.by, result.rows) == ("trial", len(rows))
        assert result.coefficients["p_value"].to_list() == pytest.approx(
            expected.coefficients["p_value"].to_list(), rel=1e-4
        )


def test_an_outcome_of_each_word_is_not_taken_for_a_trials(readings):
    assert pw.fit(readings, "skipped ~ text", family="binomial").by == "word"


def test_sentence_numbers_that_restart_are_nested_in_their_texts(readings):
    numbered = readings.with_columns(sentence=(pl.col("position") - 1) // 5 + 1)
    result = pw.fit(numbered, "rt ~ x + (1 | sentence)")
    assert result.model.groups == {"text:sentence": 12}
    assert result.loglik == pw.fit(numbered, "rt ~ x + (1 | text:sentence)").loglik
    assert "restart in each text" in result.warnings[0]
    assert pw.fit(numbered, "rt ~ x", clusters="sentence").inference["clusters"] == {
        "text:sentence": 12
    }
    running = numbered.with_columns(pl.col("sentence") + 2 * pl.col("text").rank("dense"))
    assert pw.fit(running, "rt ~ x + (1 | sentence)").model.groups == {"sentence": 12}


def test_numbered_conditions_are_a_factor(cells):
    coded = cells.with_columns(Condition=pl.col("a").replace_strict({"p": 1, "q": 2, "r": 10}))
    result = pw.fit(coded, "rt ~ Condition")
    assert result.coefficients["term"].to_list() == ["(Intercept)", "Condition2", "Condition10"]
    assert result.loglik == pytest.approx(pw.fit(cells, "rt ~ a").loglik)
    assert result.predict(coded) == pytest.approx(result.model.fitted)
    assert len(pw.fit(coded, "rt ~ as.numeric(Condition)").coefficients) == 2
    contrast = cells.with_columns(condition=pl.col("a").replace_strict({"p": -1, "q": 0, "r": 1}))
    assert len(pw.fit(contrast, "rt ~ condition").coefficients) == 2


def test_the_aic_of_a_transformed_response_is_also_given_on_its_own_scale(cells):
    logged = pw.fit(cells, "log(rt) ~ a").model
    density = stats.lognorm.logpdf(cells["rt"], logged.residuals.std(), scale=np.exp(logged.fitted))
    assert logged.response_scale_aic == pytest.approx(2 * 4 - 2 * density.sum())
    plain = pw.fit(cells, "rt ~ a").model
    for response in ("scale(rt)", "I(rt / 1000)"):
        assert pw.fit(cells, f"{response} ~ a").model.response_scale_aic == pytest.approx(plain.aic)
    assert plain.response_scale_aic is None
    assert "AIC for rt" in str(pw.fit(cells, "log(rt) ~ a"))


def test_skipped_words_are_counted_as_skipped(readings):
    gaze = pl.when(~pl.col("skipped")).then("rt")
    result = pw.fit(readings.with_columns(gaze_duration=gaze).drop("rt"), "gaze_duration ~ x")
    assert result.dropped.select("reason", "rows").rows() == [
        ("the word was skipped", readings["skipped"].sum())
    ]
