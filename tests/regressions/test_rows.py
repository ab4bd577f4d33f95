import numpy as np
import polars as pl
import pytest

import perword as pw

KEY = ["participant", "text", "position"]


def estimates(result):
    return result.coefficients["estimate"].to_numpy()


@pytest.fixture(params=["with words", "plain"])
def ragged(request, readings):
    """Shuffled, with a fifth of the readings gone and one word gone for every reader."""
    rows = readings.sample(fraction=0.8, shuffle=True, seed=0)
    rows = rows.filter((pl.col("text") != "b") | (pl.col("position") != 5))
    return rows.drop("word") if request.param == "plain" else rows


def test_spillover_equals_a_lookup_by_position(ragged):
    xs = {(row["text"], row["position"]): row["x"] for row in ragged.to_dicts()}
    rts = {row[:3]: row[3] for row in ragged.select(*KEY, "rt").rows()}
    expected = {
        (who, text, at): (
            xs.get((text, at - 2)),
            xs.get((text, at + 1)),
            rts.get((who, text, at - 1)),
        )
        for who, text, at in rts
    }
    used = pw.fit(ragged, "rt ~ lag(x, 2) + lead(x, 1) + lag(rt, 1)", by="reading").data
    found = used.select(*KEY, "lag(x, 2)", "lead(x, 1)", "lag(rt, 1)").rows()
    assert {row[:3]: row[3:] for row in found} == {
        key: values for key, values in expected.items() if None not in values
    }


def test_the_order_of_rows_changes_no_test(ragged):
    a, b = (pw.compare(rows, "rt ~ lag(x)", add="x") for rows in (ragged, ragged.sort(KEY)))
    assert a.heldout_delta_loglik == pytest.approx(b.heldout_delta_loglik)
    assert a.p_permutation == b.p_permutation


def test_spillover_is_taken_before_exclusions(readings):
    slow = readings.with_columns(rt=pl.when(position=2).then(9000).otherwise("rt"))
    result = pw.fit(slow, "rt ~ lag(x)", where="position != 4", exclude="rt>3000", by="reading")
    assert set(result.data["position"]) == {3, 5, 6, 7, 8, 9, 10}
    result = pw.fit(slow, "rt ~ lag(rt)", exclude="rt>3000", by="reading")
    assert set(result.data.filter(position=3)["lag(rt, 1)"]) == {9000}


def test_words_are_averaged_after_the_condition_and_before_the_logarithm(readings):
    means = readings.filter(pl.col("rt") < 340).group_by("text", "position", "x").agg(pl.mean("rt"))
    result = pw.fit(readings, "log(rt) ~ x", where="rt < 340")
    assert (result.by, result.rows) == ("word", means.height)
    assert estimates(result)[::-1] == pytest.approx(np.polyfit(means["x"], means["rt"].log(), 1))


@pytest.mark.parametrize(
    ("formula", "options", "by", "because"),
    [
        ("rt ~ x", {}, "word", "averaged by word"),
        ("rt ~ x + lag(rt)", {}, "word", "averaged by word"),
        ("rt ~ x", {"where": "participant != 1"}, "word", "averaged by word"),
        ("rt ~ x", {"by": "reading"}, "reading", "--by reading asks"),
        ("rt ~ x + (1 | participant)", {}, "reading", "names participant"),
        ("rt ~ x + trial", {}, "reading", "trial differs"),
        ("rt ~ x + trial", {"by": "word"}, "word", "--by word asks"),
        ("rt ~ x", {"weights": "trial", "where": "trial > 0"}, "reading", "trial differs"),
        ("I(rt > 300) ~ z", {}, "reading", "outcome of each reading"),
        (
            "cbind(skipped, 1 - skipped) ~ z",
            {"family": "binomial"},
            "reading",
            "outcome of each reading",
        ),
    ],
)
def test_readings_are_averaged_only_where_that_keeps_the_meaning(
    readings, formula, options, by, because
):
    result = pw.fit(readings, formula, **options)
    assert result.by == result.to_dict()["by"] == by
    assert (result.rows <= 60) == (by == "word")
    assert because in " ".join(str(result).split())


def test_either_formula_or_the_folds_may_ask_for_readings(readings):
    assert pw.compare(readings, "rt ~ x", add="(1 | participant)").base.rows == 480
    assert pw.compare(readings, "rt ~ x", add="z", folds_by="participant").rows == 480


def test_a_formula_may_use_the_files_own_names(readings):
    own = readings.rename({"participant": "Subject", "rt": "RT"})
    result = pw.fit(own, "RT ~ lag(RT) + x + (1 | Subject)")
    assert result.loglik == pytest.approx(
        pw.fit(readings, "rt ~ lag(rt) + x + (1 | participant)").loglik
    )


def test_averaged_outcomes_give_the_estimates_and_errors_of_single_readings(readings):
    fewer = readings.sample(fraction=0.6, seed=0)
    means, single = (
        pw.fit(fewer, "skipped ~ x", family="binomial", by=by) for by in (None, "reading")
    )
    assert means.by == "word"
    for column in ("estimate", "model_std_error"):
        assert list(means.coefficients[column]) == pytest.approx(list(single.coefficients[column]))


def test_an_outcome_of_the_word_itself_counts_once_however_many_read_it(readings):
    words = readings.with_columns(long=pl.col("word").str.len_chars() > 3)
    read, alone = (
        pw.fit(rows, "long ~ x", family="binomial")
        for rows in (words, words.filter(participant=1).drop("participant"))
    )
    assert read.loglik == pytest.approx(alone.loglik)


def test_a_table_without_words_is_not_averaged(readings):
    result = pw.fit(readings.select("participant", "position", "x", "rt"), "rt ~ x")
    assert (result.by, result.rows) == ("row", 480)


def test_compared_models_share_the_rows_that_all_can_use(readings):
    result = pw.compare(readings, "rt ~ x", candidates=["lag(z, 2)", "lead(z, 1)"])
    assert {result.base.rows, *result.table["rows"]} == {6 * 7}
    alone = pw.fit(readings, "rt ~ x", where="position %in% 3:9")
    assert result.base.loglik == pytest.approx(alone.loglik)


def test_every_dropped_row_is_counted_once_under_its_first_reason(readings):
    lost = pl.when(participant=1, position=3).then(None).when(text="a", position=4).then(np.nan)
    result = pw.fit(
        readings.with_columns(rt=lost.otherwise("rt")), "rt ~ lag(x)", where="text != 'f'"
    )
    assert result.dropped.rows() == [
        ('does not meet text != "f"', 80, 10),
        ("rt is missing", 5 + 8, 1),
        ("spillover needs an earlier word's x, and there is none", 40, 5),
    ]
    assert result.rows == 60 - result.dropped["words"].sum()


def test_a_passages_rating_is_not_repeated_for_its_words():
    sentences = ["A cat sat.", "Dogs bark loudly.", "We all left early.", "It was here.", "No one."]
    rated = pl.DataFrame({"sentence": sentences, "rating": [1, 2, 5, 2, 4], "n": [1, 2, 4, 3, 3]})
    assert pw.fit(rated, "rating ~ n").rows == 5
    with pytest.raises(pw.PerwordError, match="one value for each passage"):
        pw.fit(rated, "rating ~ length")
    assert pw.fit(rated, "rating ~ length", by="word", where="position == 2").rows == 5
    again = rated.with_columns(pl.col("rating").reverse() + 1, participant=2)
    with pytest.raises(pw.PerwordError, match="rating concerns readings of whole passages"):
        pw.fit(pl.concat([rated.with_columns(participant=1), again]), "rating ~ length", by="word")


@pytest.mark.parametrize(
    ("without", "formula", "options", "message"),
    [
        (["word", "position"], "rt ~ lag(x)", {}, "needs the order of the words"),
        (["word", "text"], "rt ~ lag(x)", {}, "participant 1, position 1 has several values of x"),
        (["word", "text"], "rt ~ x", {"by": "word"}, "lacks a text or position"),
        ([], "rt ~ x + (1 | participant)", {"by": "word"}, "participant differs"),
        ([], "rt ~ factor(trial)", {"by": "word"}, "trial differs"),
        ([], "rt ~ x", {"where": "x"}, "not true or false"),
        ([], "rt ~ x", {"where": "text == 'A'"}, "None of the 480 rows.*such as a, b, c"),
        ([], "log(rt - rt) ~ x", {}, "not finite.*text = a, position = 1"),
    ],
)
def test_rows_that_cannot_be_made_are_refused(readings, without, formula, options, message):
    with pytest.raises(pw.PerwordError, match=message):
        pw.fit(readings.drop(without), formula, **options)


def test_a_formula_that_handles_missing_values_keeps_their_rows():
    x, other = [1.0, None, 3.0, None, 2.0, 5.0], [1.0, 2.0, 4.0, None, None, 3.0]
    rows = pl.DataFrame({"rt": [3.0, 1.0, 4.0, 1.0, 5.0, 9.0], "x": x, "other": other})
    filled = pw.fit(rows, "rt ~ ifelse(is.na(x), 0, x) + is.na(x)")
    by_hand = pw.fit(
        rows.with_columns(pl.col("x").fill_null(0), gap=pl.col("x").is_null()), "rt ~ x + gap"
    )
    assert estimates(filled) == pytest.approx(estimates(by_hand))
    assert filled.rows == 6 and "<html" in filled.html()
    assert pw.fit(rows, "rt ~ ifelse(is.na(x), other, x)").rows == 5
    assert pw.fit(rows, "rt ~ ifelse(is.na(other), 0, other) + x").rows == 4


def test_every_reason_of_a_files_own_is_counted(readings):
    """Even one that is worded like perword's, on a row where that is untrue."""
    reasons = ["rt is missing", *(f"note {i}" for i in range(50))]
    excluded = pl.Series("excluded", reasons + [None] * (len(readings) - len(reasons)))
    rows = pw.fit(readings.with_columns(excluded), "rt ~ x", by="reading").analysis.rows
    assert {each.reason: each.rows for each in rows.dropped} == dict.fromkeys(reasons, 1)
    assert len(rows.frame) == len(readings) - len(reasons)
