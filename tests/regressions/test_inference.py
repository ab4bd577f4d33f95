"""Which tests are used, the one verdict, and the checks on an added predictor."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import perword as pw
from perword.tables import read_table

from ..scoring.conftest import tiny  # noqa: F401
from .placebos import KINDS, measure_corpus_rates, measure_permuted_rates

CROSSED = "(1 | subj) + (1 | item)"
STORIES = "rt ~ length * log_frequency + lag(surprisal, 0:3)"


@pytest.fixture(scope="module")
def kb07(data):
    return read_table(data / "experiments" / "kb07.csv")


@pytest.fixture(scope="module")
def stories(data):
    """Natural Stories with the reference surprisal, so that no model runs."""
    reference = read_table(data / "naturalstories" / "gpt2_reference.tsv.gz")
    corpus = pw.load("natural-stories", data=data / "naturalstories")
    columns = reference.sort(reference.columns[:2])
    words = corpus.words.sort("text", "position").with_columns(columns["surprisal"])
    readings = corpus.readings.filter(pl.col("excluded").is_null())
    return pw.load(readings.select("participant", "text", "position", "rt"), words=words)


def simulate_corpus(text_count, word_count, reader_count=1):
    """Residuals are autocorrelated along each text, and `x` costs 5 ms a unit."""
    random, count = np.random.default_rng(0), text_count * word_count
    words = pl.DataFrame(
        {
            "text": np.arange(count) // word_count + 1,
            "position": np.arange(count) % word_count + 1,
            "word": [f"w{rank}" for rank in random.zipf(1.3, count) % 500],
            "x": random.normal(size=count),
            "z": random.normal(size=count),
            "drift": np.convolve(random.normal(size=count), np.ones(9), "same"),
        }
    )
    rows = pl.DataFrame({"participant": range(reader_count)}).join(words, how="cross")
    noise = random.normal(0, 10, len(rows))
    return rows.with_columns(rt=300 + 5 * pl.col("x") + 3 * pl.col("drift") + noise)


@pytest.mark.parametrize(
    ("text_count", "formula", "expected"),
    [
        (12, "rt ~ x", {"text": 12}),
        (12, "rt ~ x + (1 | participant) + (1 | text:position)", {"text": 12, "participant": 6}),
        (1, "rt ~ x", {"block of words": 10}),
        (3, "rt ~ x", {"block of words": 9}),
    ],
)
def test_a_corpus_is_clustered_by_text_and_word_type(text_count, formula, expected):
    rows = simulate_corpus(text_count, 200, reader_count=6)
    inference = pw.fit(rows, formula).to_dict()["inference"]
    assert inference["method"] == "robust"
    assert inference["clusters"] == expected | {"word type": rows["word"].n_unique()}


def test_a_formula_that_covers_the_design_keeps_the_conventional_tests(kb07):
    result = pw.fit(kb07, f"rt_raw ~ prec + {CROSSED}")
    assert result.inference["method"] == "model"
    assert result.coefficients.equals(
        pw.fit(kb07, f"rt_raw ~ prec + {CROSSED}", inference="model").coefficients
    )
    assert pw.fit(kb07, f"rt_raw ~ prec + {CROSSED}", inference="robust").inference["clusters"]


@pytest.mark.parametrize("terms", ["1", "(1 | subj)"])
def test_repeated_measures_without_their_random_terms_are_clustered(terms, kb07):
    result = pw.fit(kb07, f"rt_raw ~ prec + {terms}")
    assert result.inference["clusters"] == {"item": 32, "participant": 56}
    prec = result.coefficients.row(1, named=True)
    assert prec["std_error"] > 1.2 * prec["model_std_error"]


def test_independent_rows_keep_the_conventional_tests():
    rows = simulate_corpus(1, 50).select("x", "rt")
    assert pw.fit(rows, "rt ~ x").inference["method"] == "model"
    assert pw.fit(rows, "rt ~ x", inference="robust").inference["clusters"] == {"row": 50}


def test_model_inference_gives_the_values_that_are_reported_beside_the_robust_ones():
    rows = simulate_corpus(12, 100)
    robust, model = (pw.compare(rows, "rt ~ x", "z", inference=it) for it in ("auto", "model"))
    for name in ("std_error", "p_value"):
        assert robust.coefficients[f"model_{name}"].to_list() == model.coefficients[name].to_list()
    for name in ("p_likelihood_ratio", "p_permutation"):
        assert robust.to_dict()[f"model_{name}"] == model.to_dict()[name] != robust.to_dict()[name]


@pytest.mark.parametrize(("option", "phrase"), [("auto", "luster-robust"), ("model", "odel-based")])
def test_every_output_says_which_tests_were_used(option, phrase):
    result = pw.compare(simulate_corpus(12, 50), "rt ~ z", "x", inference=option)
    assert all(phrase in text for text in (str(result), result.html(), result.methods))
    assert json.loads(result.to_json())["inference"]["reason"] in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inference": "robst"}, 'Did you mean "robust"'),
        ({"clusters": "txt"}, 'Unknown column "txt"'),
        ({"clusters": "text", "inference": "model"}, "has no clusters"),
        ({"clusters": "text", "where": "text == 1"}, "the same text"),
        ({"placebos": -1}, "placebos"),
        ({"placebos": 1000}, "distinct rotations"),
        ({"placebos": 5, "add": "I(z^2)"}, "reads no column that the baseline lacks"),
        ({"placebos": 5, "add": "participant"}, "one value for each text and position"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message):
    with pytest.raises(pw.PerwordError, match=message):
        pw.compare(simulate_corpus(8, 30, reader_count=3), "rt ~ z", **{"add": "x"} | options)


@pytest.mark.parametrize("added", ["x", "z"])
def test_the_verdict_on_one_term_is_its_coefficients_test(added):
    result = pw.compare(simulate_corpus(12, 100), "rt ~ 1", added)
    assert result.p_value == pytest.approx(result.target.coefficients["p_value"][-1])
    assert result.to_dict()["reliable"] is (added == "x") is (f"{added} improves" in result.answer)


def test_a_slope_that_varies_does_not_make_its_fixed_effect_reliable():
    rows = simulate_corpus(12, 50, reader_count=12)
    rows = rows.with_columns(pl.col("rt") + 20 * (pl.col("participant") % 2 - 0.5) * pl.col("z"))
    result = pw.compare(rows, "rt ~ x + (1 | participant)", "z + (0 + z | participant)")
    assert result.delta_loglik > 100
    assert not result.reliable
    assert result.p_likelihood_ratio > 0.05
    (slope,) = result.to_dict()["added_variances"]
    assert slope["sd"] == pytest.approx(10, abs=1)
    assert "for z by participant" in result.answer
    assert pw.compare(rows, "rt ~ x + z + (1 | participant)", "(0 + z | participant)").reliable


def test_an_effect_whose_slopes_are_in_the_baseline_is_found(kb07):
    result = pw.compare(kb07, "rt_raw ~ (1 + prec | subj) + (1 + prec | item)", "prec")
    assert result.p_permutation > 0.05
    assert result.answer.startswith("Adding prec improves")


def test_a_curve_is_told_from_a_line():
    rows = simulate_corpus(12, 100)
    assert not pw.compare(rows, "rt ~ x", smooth="x").reliable
    curved = rows.with_columns(pl.col("rt") + 3 * pl.col("x") ** 2)
    assert pw.compare(curved, "rt ~ x", smooth="x").reliable
    assert pw.compare(curved, "rt ~ x + s(x)", drop="s(x)").answer.startswith(
        "Dropping s(x) worsens"
    )
    assert pw.compare(rows, "rt ~ 1", "s(x)").reliable


def test_each_placebo_is_the_gain_of_a_rotation(perword):
    rows = simulate_corpus(8, 10)
    rows.write_csv("rows.csv")
    options = ["--add", "x", "--placebos", 30, "--report", "page.html", "--json"]
    saved = json.loads(perword("compare", "rows.csv", "-f", "rt ~ drift", *options)[1])

    def compute_gain(offset):
        design = np.column_stack([np.ones(80), rows["drift"], np.roll(rows["x"], offset)])
        base, target = (np.linalg.lstsq(design[:, :k], rows["rt"])[1][0] for k in (2, 3))
        return 40 * np.log(base / target)

    gains, rotations = saved["placebos"]["delta_loglik"], [*map(compute_gain, range(8, 73))]
    assert len(set(gains)) == 30
    assert all(np.isclose(gain, rotations).any() for gain in gains)
    assert saved["p_placebo"] == (1 + sum(gain >= compute_gain(0) for gain in gains)) / 31
    assert 'id="placebos-figure"' in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("annotated", [False, True])
def test_a_sum_over_subwords_is_also_tested_given_their_count(annotated, tiny):  # noqa: F811
    options = {"model": tiny("gpt2"), "language": "en"}
    words = pw.score(simulate_corpus(12, 30), predictors=["count=subwords"], **options)
    noise = np.random.default_rng(1).normal(0, 5, len(words))
    rows = words.select("text", "position", "word", "count", rt=300 + 30 * pl.col("count") + noise)
    specs = ["summed=entropy(subwords=sum)", "first=entropy"]
    source = pw.load(rows, **options).annotate(*specs * annotated)
    result = pw.compare(source, "rt ~ 1", "lag(summed, 0:1)", predictors=specs * (not annotated))
    expected = pw.compare(source, "rt ~ lag(count, 0:1)", "lag(summed, 0:1)", predictors=specs)
    control = result.to_dict()["given_subwords"]
    assert control["delta_loglik"] == pytest.approx(expected.delta_loglik)
    assert result.reliable
    assert not control["reliable"]
    assert "Given the subword count" in result.answer
    assert not pw.compare(source, "rt ~ 1", "first", predictors=specs).given_subwords


@pytest.mark.parametrize("kind", KINDS)
def test_placebos_on_natural_stories_are_seldom_rejected(kind, stories):
    rates = measure_corpus_rates(stories, STORIES, kind, 60)
    conventional = rates.pop("conventional")
    # A true rate of 5% gives more than 8 rejections in 60 once in 350 tries.
    assert max(rates.values()) <= 8 / 60, rates
    assert kind != "ar" or conventional > 0.25


def test_a_planted_effect_on_natural_stories_is_found(stories):
    assert measure_corpus_rates(stories, STORIES, "iid", 40, effect=1.5)["verdict"] >= 0.85


def test_permuted_conditions_are_seldom_rejected(kb07):
    rates = measure_permuted_rates(kb07, "log(rt_raw) ~ load", "prec", ["subj", "item"], 60)
    assert max(rates.values()) <= 8 / 60, rates


def test_a_random_slope_that_only_fits_readers_drift_is_not_reliable():
    rows, random = simulate_corpus(10, 100, reader_count=20), np.random.default_rng(1)
    slow = np.repeat(random.normal(size=20), 50)
    drift = np.repeat(random.normal(0, 30, 20 * 20), 50)
    rows = rows.with_columns(slow=np.tile(slow, 20), rt=pl.col("rt") + drift)
    formula, slope = "rt ~ x + (1 | participant)", "(0 + slow | participant)"
    alone = pw.compare(rows, f"{formula} + slow", slope)
    assert alone.table["model_p_permutation"].item() < 0.001
    assert not alone.reliable
    both = pw.compare(rows, formula, f"slow + {slope}")
    assert both.p_permutation >= both.p_value > 0.05
    slopes = np.repeat(random.normal(0, 10, 20), 1000)
    varied = rows.with_columns(rt=pl.col("rt") + pl.Series(slopes) * pl.col("x"))
    assert pw.compare(varied, formula, "(0 + x | participant)").reliable
