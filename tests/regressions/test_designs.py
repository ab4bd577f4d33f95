"""Factorial stimuli as people lay them out, and what the commands do with their options."""

import numpy as np
import polars as pl
import pytest

import perword as pw

WIDE = pl.DataFrame(
    {
        "Item": [1, 2],
        "full": ["The man who was paid was happy.", "A dog that was fed ran."],
        "Reduced": ["The man paid was happy.", "A dog fed ran."],
        "critical": ["happy", "ran"],
    }
)


def test_a_column_for_each_condition_equals_a_row_for_each(tmp_path):
    WIDE.write_excel(tmp_path / "wide.xlsx")
    long = WIDE.unpivot(
        ["full", "Reduced"],
        index=["Item", "critical"],
        variable_name="condition",
        value_name="sentence",
    ).sort("Item", maintain_order=True)
    words = pw.score(tmp_path / "wide.xlsx", predictors="length", condition_columns="full,reduced")
    assert words.rows() == pw.score(long, predictors="length").rows()
    assert list(words["condition"].dtype.categories) == ["full", "Reduced"]


def test_a_column_for_each_region_labels_the_words_that_were_read():
    stimuli = pl.DataFrame(
        {"subject": ["The man", "Dogs"], "adverb": [None, "often"], "verb": ["slept.", "bark."]}
    )
    read = pl.DataFrame(
        {"participant": 1, "text": list("aaabbb"), "rt": 300}
        | {"word": ["The", "man", "slept.", "Dogs", "often", "bark."]}
    )
    table = pw.export(read, words=stimuli, region_columns="subject,adverb,verb")
    assert list(table["region"]) == ["subject", "subject", "verb", "subject", "adverb", "verb"]
    assert list(table["item"]) == [1, 1, 1, 2, 2, 2]


def test_passages_are_not_glued_with_underscores():
    with pytest.raises(pw.PerwordError, match="--region-columns full,Reduced"):
        pw.score(WIDE, predictors="length", columns="sentence=full+reduced")


def test_split_and_sheet_reach_the_stimuli_and_design_columns_take_any_case(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "items.xlsx") as book:
        pl.DataFrame({"sentence": ["Practice first."]}).write_excel(book, "practice")
        pl.DataFrame(
            {"Item": [1, 1], "Condition": ["a_x", "b_y"], "sentence": ["We ran.", "We sat."]}
        ).write_excel(book, "items")
    path = tmp_path / "read.csv"
    path.write_text(
        "participant,text,word,rt\n1,p,We,300\n1,p,ran.,310\n1,q,We,400\n1,q,sat.,410\n", "utf-8"
    )
    options = {"words": tmp_path / "items.xlsx", "sheet": "items"}
    assert list(pw.export(path, split="condition={first}_{}", **options)["first"]) == list("aabb")
    fitted = pw.fit(path, "rt ~ condition", **options)
    assert list(fitted.coefficients["estimate"]) == pytest.approx([305, 100])


def test_words_are_counted_from_the_critical_one():
    items = pl.DataFrame(
        {"sentence": ["He was sure it was gone.", "She left, alas.", "A filler."]}
    ).with_columns(verb=pl.Series(["5", "left", None]))
    words = pw.score(items, predictors="length", critical="verb")
    assert list(words["from_critical"]) == [-4, -3, -2, -1, 0, 1, -1, 0, 1, None, None]
    with pytest.raises(pw.PerwordError, match=r'Text 1 has "was" .* 2 times'):
        pw.load(items.with_columns(verb=pl.lit("was")), critical="verb")


def test_exported_lags_come_from_words_that_nobody_read():
    read = pl.DataFrame({"participant": 1, "text": 1, "position": [2, 4], "rt": 300})
    table = pw.export(read, "length", lags=2, words=["A big brown elephant"])
    assert table.select("length", "length_lag1", "length_lag2").rows() == [(3, 1, None), (8, 5, 3)]
    with pytest.raises(pw.PerwordError, match="-p surprisal"):
        pw.export(read, lags=1)


def test_named_candidates_are_set_against_each_other(readings):
    noise = np.random.default_rng(0).normal(size=60)
    readings = readings.with_columns(blurred=pl.col("x") + np.tile(noise, 8))
    result = pw.compare(readings, "rt ~ z", candidates=["rough = blurred", "exact=x"])
    direct = pw.compare(readings, "rt ~ z + blurred", drop="blurred", add="x")
    (pair,) = result.to_dict()["between"]
    assert (pair["better"], pair["worse"]) == ("exact", "rough")
    assert pair["heldout_difference"] == pytest.approx(direct.heldout_delta_loglik)
    assert pair["p_permutation"] == pytest.approx(2 * direct.p_permutation)
    same = pw.compare(readings, "rt ~ z", candidates={"rough": "blurred", "exact": "x"})
    assert same.table.equals(result.table)
    assert len(repr(result["exact"])) < 500


def test_of_two_useless_candidates_neither_is_better(readings):
    result = pw.compare(readings, "rt ~ x", candidates=["z", "factor(position)"])
    assert result.between["p_permutation"][0] >= result["z"].p_permutation > 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export", "--where", "rt > 1", "--where", "x > 0"], "Join the conditions with &"),
        (["score", "--model", "a", "--model", "b"], "give each a column"),
        (["score", "-p", "length", "--exclude", "text-initial"], "Choose words with --where"),
        (["score", "-p", 'log_frequency(counts="n.csv")', "-o", "n.csv"], "already read"),
    ],
)
def test_no_option_is_silently_ignored(perword, readings, arguments, message):
    readings.write_csv("readings.csv")
    pl.DataFrame({"word": ["the"], "count": [5]}).write_csv("n.csv")
    status, _, errors = perword(arguments[0], "readings.csv", *arguments[1:])
    assert status == 2
    assert message in errors


def test_a_misspelt_keyword_is_one_line_in_a_notebook(readings):
    with pytest.raises(pw.PerwordError) as caught:
        pw.fit(readings, "rt ~ x", exlude="rt<100")
    place, message = caught.value._render_traceback_()
    assert "pw.fit(readings" in place
    assert 'Did you mean "exclude"?' in message


def test_one_candidate_in_two_units_ties_with_itself():
    for seed in range(6):
        x, noise = np.random.default_rng(seed).normal(size=(2, 300))
        table = pl.DataFrame({"x": x, "bits": x / np.log(2), "y": x + noise})
        pair = pw.compare(table, "y ~ 1", candidates=["x", "bits"]).between
        assert pair.select("heldout_difference", "p_permutation").row(0) == (0, 1)


def test_candidates_that_replace_a_better_term_still_differ():
    x, blur, z, noise = np.random.default_rng(0).normal(size=(4, 400))
    table = pl.DataFrame({"x": x, "a": x + blur / 2, "z": z, "y": x + noise / 2})
    pair = pw.compare(table, "y ~ x", drop="x", candidates=["a", "z"]).between
    assert pair["p_permutation"].item() < 0.001


def test_the_first_condition_column_is_the_reference_when_the_readings_have_conditions():
    stimuli = pl.DataFrame(
        {"item": [1, 2], "z_y": ["We ran.", "I ran."], "a_b": ["We sat.", "I sat."]}
    )
    read = pl.DataFrame(
        {"item": [1, 2] * 2, "condition": ["z_y"] * 2 + ["a_b"] * 2, "rt": [300, 310, 400, 410]}
    ).with_columns(participant=1, position=2)
    options = {"words": stimuli, "condition_columns": "z_y,a_b"}
    fitted = pw.fit(read, "rt ~ condition", **options).coefficients
    assert fitted.select("term", "estimate").row(1) == ("conditiona_b", pytest.approx(100))
    parts = pw.score(
        stimuli, predictors="length", condition_columns="z_y,a_b", split="condition={first}_{}"
    )
    assert list(parts["first"].dtype.categories) == ["z", "a"]


def test_positions_in_the_stimuli_are_refused_once_the_readings_renumber_them():
    stimuli = pl.DataFrame({"text": [1], "sentence": "The dog ran off.", "crit": 3, "verb": "ran"})
    read = pl.DataFrame({"participant": 1, "text": 1, "position": [0, 1, 2, 3], "rt": 300})
    with pytest.raises(pw.PerwordError, match="number or divide the words otherwise"):
        pw.load(read, words=stimuli, critical="crit")
    for critical in ("verb", "position == crit - 1"):
        assert pw.export(read, words=stimuli, critical=critical)["from_critical"][2] == 0


def test_a_wide_sheets_id_names_its_items():
    stimuli = pl.DataFrame({"ID": [2, 1], "a": ["Two.", "One."], "b": ["Deux.", "Un."]})
    words = pw.score(stimuli, predictors="length", condition_columns="a,b")
    assert words.filter(item=1)["word"].to_list() == ["One.", "Un."]


def test_readings_without_words_are_not_averaged_on_a_guess():
    table = pl.DataFrame(
        {"subject": [1, 1, 2, 2], "item": 1, "word_number": [1, 2] * 2, "rt": [3, 4, 5, 7]}
    )
    assert pw.fit(table, "rt ~ 1").rows == 4
    assert pw.fit(table, "rt ~ 1", by="word").rows == 2


def test_a_descending_range_orders_levels():
    table = pl.DataFrame({"k": [1, 2, 3] * 2, "y": [1.0, 2, 3, 1.5, 2.5, 3.5]})
    fitted = pw.fit(table, "y ~ factor(k, levels = 3:1)")
    assert list(fitted.coefficients["estimate"]) == pytest.approx([3.25, -1, -2])


def test_a_condition_may_name_a_lag_and_a_column_in_another_case():
    words = pl.DataFrame({"word": ["A", "long", "way"], "Region": ["x", "y", "z"]})
    options = {"lags": 1, "where": "length_lag1 > 1", "critical": 'region == "y"'}
    kept = pw.score(words, predictors="length", **options)
    assert kept.select("word", "from_critical").rows() == [("way", 1)]


def test_sheet_reaches_the_stimuli_of_a_frame(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "items.xlsx") as book:
        for name in ("One.", "Two."):
            pl.DataFrame({"text": [1], "sentence": name}).write_excel(book, name)
    read = pl.DataFrame({"participant": [1], "text": 1, "position": 1, "rt": 300})
    assert pw.export(read, words=tmp_path / "items.xlsx", sheet="Two.")["word"].item() == "Two."
