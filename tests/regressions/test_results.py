import hashlib
import json

import pandas as pd
import polars as pl
import pytest

import perword as pw


def everywhere(result):
    return [result.answer, str(result), result._repr_html_(), result.html(), result.methods]


def test_a_singular_fit_says_so_everywhere(inputs):
    result = pw.fit(inputs / "equal_readers.csv", "rt ~ x + (1 | participant)")
    assert list(result.coefficients["estimate"]) == pytest.approx([300, 10])
    assert result.to_dict()["singular"] is True
    assert result.coefficients["singular"].all()
    assert all("singular" in shown for shown in everywhere(result))


def test_an_unconverged_fit_says_so_everywhere():
    separated = pl.DataFrame({"x": range(20), "y": [0] * 10 + [1] * 10, "z": [1, 3, 2, 5] * 5})
    result = pw.compare(separated, "y ~ z", add="x", family="binomial", folds=0)
    assert result.to_dict()["converged"] is False
    assert not result.table["converged"].any()
    assert all("did not converge" in shown for shown in everywhere(result))


def test_a_sound_fit_carries_no_flag(readings):
    result = pw.fit(readings, "rt ~ x + (1 | participant)")
    assert not any("singular" in shown or "converge" in shown for shown in everywhere(result))


@pytest.mark.parametrize(
    ("formula", "change", "opening"),
    [
        ("rt ~ z", {"add": "x"}, "Adding x improves the prediction of reading time (p"),
        ("rt ~ x", {"add": "z"}, "Adding z does not reliably improve"),
        ("rt ~ x", {"drop": "x"}, "Dropping x worsens"),
        ("rt ~ z", {"add": "x", "drop": "z"}, "Replacing z with x improves"),
        ("rt ~ x", {"smooth": "x"}, "A smooth of x does not predict reading time reliably"),
        ("rt ~ z", {"add": "x", "folds": 0}, "Adding x improves"),
        (
            "rt ~ z",
            {"add": "x", "drop": "z", "folds": 0},
            "Replacing z with x raises the in-sample",
        ),
        ("rt ~ 1", {"candidates": ["z", "x"]}, "Of 2 candidates, 1 reliably improves"),
    ],
)
def test_the_answer_follows_the_evidence(readings, formula, change, opening):
    assert pw.compare(readings, formula, **change).answer.startswith(opening)


def test_effects_are_called_milliseconds_only_if_they_are(readings):
    assert " ms per standard deviation" in pw.fit(readings, "log(rt) ~ x").answer
    assert " ms" not in pw.fit(readings, "I(1 / rt) ~ x").answer
    assert " ms" not in pw.fit(readings.with_columns(pl.col("rt") / 1000), "rt ~ x").answer


def test_each_candidate_gets_the_numbers_it_would_get_alone(readings):
    several = pw.compare(readings, "rt ~ 1", candidates=["x", "z"], correction="bonferroni")
    alone = pw.compare(readings, "rt ~ 1", add="x")
    assert several["x"].heldout_delta_loglik == pytest.approx(alone.heldout_delta_loglik)
    assert several["x"].p_permutation_adjusted == pytest.approx(2 * alone.p_permutation)
    assert [each["name"] for each in several.to_dict()["candidates"]] == ["x", "z"]
    with pytest.raises(pw.PerwordError, match="several candidates"):
        _ = several.p_permutation


def test_a_candidate_may_be_called_baseline(readings):
    result = pw.compare(readings.rename({"z": "baseline"}), "rt ~ 1", candidates=["baseline", "x"])
    assert result.coefficients["model"].n_unique() == 3


def test_errors_are_broken_down_without_changing_the_comparison(readings):
    tagged = readings.with_columns(kind=pl.when(pl.col("position") > 3).then(pl.lit("late")))
    result = pw.compare(tagged, "rt ~ z", add="x", errors_by="kind")
    assert result.errors.select("category", "rows").rows() == [("late", 42), (None, 18)]
    assert (result.errors["improvement"] > 0).all()
    assert result.delta_loglik == pytest.approx(pw.compare(tagged, "rt ~ z", add="x").delta_loglik)


def test_a_test_that_cannot_succeed_is_pointed_out(readings):
    result = pw.compare(readings, "rt ~ z", add="x", folds_by="text", where="text < 'e'")
    assert "only 4" in result.warnings[0]
    assert not pw.compare(readings, "rt ~ z", add="x", folds_by="text").warnings


def test_a_gain_that_is_one_words_is_pointed_out(readings):
    odd = pl.when(text="c", position=7)
    rows = readings.with_columns(
        x=odd.then(30).otherwise("x"), rt=odd.then(pl.col("rt") + 600).otherwise("rt")
    )
    assert "One word (text c, position 7)" in pw.compare(rows, "rt ~ z", add="x").warnings[0]


def test_pandas_frames_are_fitted_and_predicted():
    result = pw.fit(pd.DataFrame({"x": [0, 1, 2, 3, 4], "y": [1, 2, 2, 3, None]}), "y ~ x")
    assert result.rows == 4
    assert result.predict(pd.DataFrame({"x": [1.5, 11.5]})) == pytest.approx([2, 8])


def test_json_records_how_the_result_was_made(readings, tmp_path):
    readings.write_csv(source := tmp_path / "pilot.csv")
    saved = json.loads(pw.compare(source, "rt ~ x", add="length", seed=3).to_json())
    assert saved["format"] == 1
    assert saved["source"]["files"] == {
        "pilot.csv": hashlib.sha256(source.read_bytes()).hexdigest()
    }
    assert saved["options"]["seed"] == 3
    assert saved["predictors"]["length"]["name"] == "length"
    assert saved["versions"]["perword"] == pw.__version__
