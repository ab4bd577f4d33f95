"""Tables and texts that a reader could misread without a word."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import perword as pw


def get_estimates(source, formula, **options):
    return pw.fit(source, formula, **options).coefficients["estimate"].to_list()


def count_excluded(source, **options):
    return pw.export(source, **options)["excluded"].count()


@pytest.mark.parametrize("sentinel", [-1, 0, -999, 9999, 99999])
def test_sentinel_times_are_excluded_and_counted(sentinel):
    table = pl.read_csv("negative_times.csv").with_columns(pl.col("rt").replace(-1, sentinel))
    result = pw.fit(table, "rt ~ length")
    assert result.coefficients["estimate"][1] == pytest.approx(12.0, abs=0.05)
    assert result.dropped.select("reason", "rows").rows() == [("impossible time", 2)]
    assert "cannot be reading times" in result.html()
    assert any("cannot be reading times" in message for message in result.to_dict()["notes"])
    assert pw.export(table)["rt"].null_count() == 2  # No lag of rt can see them.


def test_residual_times_and_a_real_maximum_of_999_are_kept():
    table = pl.read_csv("readings.csv")
    assert count_excluded(table.with_columns(pl.col("rt") - pl.mean("rt"))) == 0
    assert count_excluded(table.with_columns(pl.col("rt").replace(table["rt"].max(), 999))) == 0


@pytest.mark.parametrize(
    ("name", "column"),
    [("percent_values", "cloze"), ("trailing_zeros", "freq"), ("stray_cell", "freq")],
)
def test_a_numeric_column_gives_one_slope(name, column):
    table = pl.read_csv(f"{name}.csv", infer_schema=False)
    scale = 100 if column == "cloze" else 1
    numbers = table.select(
        "text",
        "position",
        pl.col("rt").cast(float),
        pl.col(column).str.strip_suffix("%").cast(float, strict=False) / scale,
    )
    means = numbers.drop_nulls().group_by("text", "position").mean()
    expected = np.polyfit(means[column], means["rt"], 1)[::-1]
    assert get_estimates(f"{name}.csv", f"rt ~ {column}") == pytest.approx(expected)


def test_a_stray_word_among_numbers_is_refused_until_it_is_called_a_level():
    Path("stray.csv").write_bytes(Path("stray_cell.csv").read_bytes().replace(b"?", b"tbd"))
    with pytest.raises(pw.PerwordError, match=r'"tbd" cannot be read as a number.*factor\(freq\)'):
        pw.fit("stray.csv", "rt ~ freq")
    assert len(get_estimates("stray.csv", "rt ~ factor(freq)")) == 8


def test_none_is_a_level_beside_counts():
    assert len(get_estimates("none_level.csv", "rt ~ factor(distractors)")) == 3


def test_a_label_in_two_spellings_is_refused():
    labels = pl.col("position").mod(3).replace_strict({0: "high", 1: "High", 2: "low"})
    with pytest.raises(pw.PerwordError, match='both "High" and "high"'):
        pw.fit(pl.read_csv("readings.csv").with_columns(load=labels), "rt ~ load")


def test_placeholders_exclude_nothing():
    assert count_excluded("excluded_placeholders.csv") == 9


@pytest.mark.parametrize("rule", ["accuracy<0.8", "accuracy<80"])
@pytest.mark.parametrize(("name", "expected"), [("accuracy_percent", 2), ("two_conditions", 4)])
def test_accuracy_is_a_proportion_or_a_percentage(name, expected, rule):
    table = pw.export(f"{name}.csv", exclude=rule)
    assert table.drop_nulls("excluded")["participant"].n_unique() == expected


def test_a_logged_answer_key_does_not_replace_the_score():
    options = {"columns": "text=item+condition", "exclude": "incorrect"}
    assert count_excluded("pcibex_answer_key.csv", **options) == 36


def test_a_trial_outcome_has_a_row_for_each_trial():
    formula = "correct ~ condition + (1 | participant)"
    trial_count = pl.read_csv("trial_level.csv").n_unique(["participant", "item"])
    assert pw.fit("trial_level.csv", formula, family="binomial").rows == trial_count


def test_a_logged_effect_is_the_difference_between_conditions():
    formula = "log(rt) ~ condition + (1 | participant)"
    effects = pw.fit("two_conditions.csv", formula, where="position == 4").effects
    assert effects["effect"].item() == pytest.approx(404, abs=2)


def test_names_match_in_any_case():
    expected = get_estimates("header_case.csv", "RT ~ X + Reader + Token")
    assert get_estimates("header_case.csv", "rt ~ x + reader + token") == expected


def test_yes_and_no_are_a_binomial_response():
    estimates = get_estimates("yes_no.csv", "answer ~ x", family="binomial")
    assert estimates == pytest.approx([-2.2235, 0.18739], abs=1e-4)  # R's glm


def test_underscores_join_a_regions_words():
    scored = pw.score("underscores.csv", model="distilgpt2")
    assert scored["word"][0] == "The_carpenter"
    assert scored["surprisal"][0] == pytest.approx(24.9, abs=0.05)


def test_wrapped_prose_is_one_text_and_unpunctuated_stimuli_are_not():
    assert pw.load("wrapped.txt").words.equals(pw.load("unwrapped.txt").words)
    lines = ["the horse that was raced past the old barn fell down"] * 3
    Path("stimuli.txt").write_text("\n".join(lines), encoding="utf-8")
    assert pw.load("stimuli.txt").words["text"].n_unique() == 3


def test_a_row_of_units_is_no_text():
    assert pw.load("units_row.csv").words["text"].unique().to_list() == [1, 2]


def test_sentences_are_divided_as_a_reader_would():
    scored = pw.score("sentence_boundaries.txt", predictors="sentence_position", language="en")
    later_starts = scored.filter(pl.col("position") > 1, sentence_position=1)
    expected = {4: ["Nobody"], 8: ['"Stop!"'], 9: [], 10: [], 11: ["He", "J."], 12: []}
    assert {it: later_starts.filter(text=it)["word"].to_list() for it in expected} == expected


@pytest.mark.parametrize(("name", "row_count"), [("space_separated", 6), ("r_write_table", 8)])
def test_tables_separated_by_spaces_are_readings(name, row_count):
    assert pw.load(f"{name}.txt").readings["rt"].count() == row_count


@pytest.mark.parametrize(("long", "short"), [("tur", "tr"), ("zho", "zh"), ("ger", "de")])
def test_three_letter_language_codes(long, short):
    assert pw.load("unwrapped.txt", language=long).language == short


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit participant_case.csv -f 'rt ~ freq'", '"P1" and "p1" may be one person'),
        ("score unordered_chunks.csv -p length", "position=chunk"),
        ("score formatted_cells.xlsx -p length", "sheet row 3"),
        ("score corrupt.parquet -p length", "damaged Parquet"),
        ("score wrong_dimension.xlsx", "column XFD and row 1,048,576"),
        ("score stray_column.xlsx", "column XFD and row 6,000"),
        ("fit already_scored.csv -f 'rt ~ surprisal' --model gpt2", "would be ignored"),
        ("fit already_scored.csv -f 'rt ~ surprisal' --context-words 1", "would be ignored"),
        ("export readings.csv --sheet Data", "--sheet is for a workbook"),
        ("export readings.csv --skipped zero", "is for eye measures"),
        ("export accuracy_percent.csv --exclude incorrect", "runs from 50.0 to 95.0"),
    ],
)
def test_ambiguous_input_and_ignored_options_are_refused(run_command, command, message):
    status, output = run_command(command)
    assert status == 2
    assert message in output


@pytest.mark.parametrize("rule", ["accuracy<0.8", "Accuracy<80", "incorrect"])
def test_a_score_on_the_last_word_is_that_of_the_trial(rule):
    is_last = pl.col("position") == pl.max("position").over("text")
    score = pl.when(is_last).then((pl.col("participant") != "P1").cast(int))
    assert (
        count_excluded(pl.read_csv("readings.csv").with_columns(correct=score), exclude=rule) == 57
    )


def test_sentences_with_numbers_are_no_table():
    lines = "Mary bought some red apples.\nJohn bought 3 red apples.\nAnna bought 5 green pears.\n"
    Path("stimuli.txt").write_text(lines, encoding="utf-8")
    assert len(pw.load("stimuli.txt").words) == 15
