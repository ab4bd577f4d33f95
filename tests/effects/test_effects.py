import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import perword as pw
from perword.cli.main import main
from perword.tables import read_table

PLAIN = {"convert": "x", "lags": 1, "controls": "1"}
IS_FILLER = pl.col("condition") == "filler"


def cell(result, region):
    return result.table.row(by_predicate=pl.col("region") == region, named=True)


def test_predictions_and_their_intervals_match_a_plain_loop(stimuli, experiment):
    result = pw.effects(experiment, inference="model", **PLAIN)
    x = {
        (text, position): value for text, position, value in stimuli["text", "position", "x"].rows()
    }
    means = experiment.filter(IS_FILLER, pl.col("position") > 1).group_by("text", "position")
    means = means.agg(pl.mean("rt")).rows()
    design = np.array([[1, x[text, at], x[text, at - 1]] for text, at, _ in means])
    coefficients, (squares,), *_ = np.linalg.lstsq(design, [rt for *_, rt in means])
    freedom = len(means) - 3
    slopes, covariance = (
        coefficients[1:],
        squares / freedom * np.linalg.inv(design.T @ design)[1:, 1:],
    )
    assert result.conversion["slope"].to_list() == pytest.approx([*slopes, slopes.sum()])

    for region, offsets in {"0": [0], "1": [1], "2": [2], "mean": [0, 1, 2]}.items():
        changes = np.array(
            [
                [
                    [x[f"{item}a", 4 + i - lag] - x[f"{item}u", 5 + i - lag] for lag in (0, 1)]
                    for i in offsets
                ]
                for item in range(1, 9)
            ]
        ).mean(axis=1)
        each, mean = changes @ slopes, changes.mean(axis=0)
        parts = np.array([each.var(ddof=1) / 8, mean @ covariance @ mean])
        df = parts.sum() ** 2 / (parts**2 / [7, freedom]).sum()
        expected = [each.mean(), *stats.t.interval(0.95, df, each.mean(), parts.sum() ** 0.5)]
        found = cell(result, region)
        assert [found[f"predicted{end}"] for end in ("", "_lower", "_upper")] == pytest.approx(
            expected
        )
        by_item = result.by_item.filter(region=region).sort("item")
        assert by_item["predicted"].to_list() == pytest.approx(each)


def test_readers_show_the_simulated_cost_that_the_predictor_lacks(experiment):
    result = pw.effects(experiment, convert="x", lags=1, controls="(1 | participant)")
    assert result.conversion["slope"].to_list() == pytest.approx([3, 2, 5], abs=0.2)
    critical, later = cell(result, "0"), cell(result, "2")
    assert critical["observed"] - critical["predicted"] == pytest.approx(40, abs=5)
    assert later["observed_lower"] < later["predicted"] < later["observed_upper"]
    assert critical["observed_model"].count("||") == 2
    assert (critical["trials"], critical["items"], critical["example"]) == (96, 8, "left")


def test_word_means_get_a_paired_interval_over_items(experiment):
    means = experiment.group_by(pl.exclude("participant", "rt"), maintain_order=True).agg(
        pl.mean("rt")
    )
    times = means.filter(word="left").sort("item")
    test = stats.ttest_rel(*(times.filter(condition=c)["rt"] for c in ("ambiguous", "unambiguous")))
    found = cell(pw.effects(means, **PLAIN), "0")
    assert (found["observed_lower"], found["observed_upper"]) == pytest.approx(
        test.confidence_interval()
    )


@pytest.mark.parametrize(
    "marked",
    [
        pl.when(~IS_FILLER).then(pl.lit("Left")),
        pl.col("word") == "left",
        (pl.col("word") == "left").cast(pl.Int64),
        pl.when(pl.col("word") == "left").then(1),
    ],
)
def test_every_way_of_marking_the_critical_word_agrees(experiment, marked):
    expected = pw.effects(experiment, **PLAIN).table
    assert pw.effects(experiment.with_columns(critical=marked), **PLAIN).table.equals(expected)
    assert pw.effects(experiment, critical='word == "left"', **PLAIN).table.equals(expected)


def test_labelled_regions_are_means_over_their_words(experiment):
    after = pl.col("position") - pl.col("critical")
    region = (
        pl.when(after.is_between(0, 2)).then(pl.lit("verb")).when(after < 0).then(pl.lit("start"))
    )
    labelled = experiment.with_columns(region=region).drop("critical")
    result, pooled = pw.effects(labelled, **PLAIN), cell(pw.effects(experiment, **PLAIN), "mean")
    assert result.table["region"].to_list() == ["start", "verb"]
    for name in ("predicted", "predicted_upper", "observed", "observed_lower"):
        assert cell(result, "verb")[name] == pytest.approx(pooled[name])


def test_items_without_times_take_their_conversion_from_another_table(stimuli, experiment):
    alone = pw.effects(stimuli.filter(~IS_FILLER), conversion=experiment.filter(IS_FILLER), **PLAIN)
    together = pw.effects(experiment, **PLAIN).table
    assert "observed" not in alone.table
    assert alone.table["predicted"].to_list() == pytest.approx(together["predicted"].to_list())


def test_constructions_and_conditions_are_analysed_apart(experiment):
    whole = pw.effects(experiment, where="item <= 4", **PLAIN)
    divided = experiment.with_columns(
        construction=pl.when(pl.col("item") <= 4).then(pl.lit("low")).otherwise(pl.lit("high")),
        item=(pl.col("item") - 1) % 4,
    )
    result = pw.effects(divided, **PLAIN).table
    assert result["construction"].to_list() == ["low"] * 4 + ["high"] * 4
    assert result["predicted"].head(4).to_list() == pytest.approx(
        whole.table["predicted"].to_list()
    )
    reversed_ = pw.effects(divided, baseline="ambiguous", **PLAIN).table
    assert (-reversed_["observed"]).to_list() == pytest.approx(result["observed"].to_list())


def test_exclusions_are_counted_and_do_not_move_the_words(experiment):
    slow = (pl.col("participant") == 1) & (pl.col("word") == "left")
    spoilt = experiment.with_columns(rt=pl.when(slow).then(9000).otherwise("rt"))
    result = pw.effects(spoilt, exclude="rt>2000", **PLAIN)
    assert result.table["trials"].to_list() == [88, 96, 96, 96]
    assert result.to_dict()["readings_dropped"] == {"rt > 2000": 8}
    assert result.by_item["predicted"].equals(pw.effects(experiment, **PLAIN).by_item["predicted"])


def test_an_unscored_word_costs_only_the_regions_that_need_it(experiment):
    gap = (pl.col("text") == "1a") & (pl.col("word") == "him")
    result = pw.effects(experiment.with_columns(x=pl.when(~gap).then("x")), **PLAIN)
    assert result.table["items"].to_list() == [7, 8, 8, 7]
    assert "x is missing" in result.warnings[0]


def test_unpaired_texts_and_unlike_critical_words_are_warned_of(experiment):
    slipped = pl.col("critical") + (pl.col("text") == "2a")
    result = pw.effects(experiment.filter(pl.col("text") != "1u").with_columns(slipped), **PLAIN)
    assert "such as text 1a" in result.warnings[0]
    assert '"very" and "left" do in item 2' in result.warnings[1].replace(
        '"left" and "very"', '"very" and "left"'
    )


def test_an_item_whose_critical_word_was_not_filled_in_is_warned_of(experiment):
    blank = experiment.with_columns(pl.when(pl.col("item") != 3).then("critical"))
    assert "left out: 2, such as text 3" in pw.effects(blank, **PLAIN).warnings[0]


def test_effects_estimated_elsewhere_are_set_beside_the_predictions(stimuli, experiment):
    given = pl.DataFrame({"Region": [2, 0, 1], "Estimate": [10, 60, 20], "lower": [1, 2, 3]})
    result = pw.effects(stimuli, conversion=experiment, observed=given, **PLAIN)
    assert result.table["observed"].to_list() == [60, 20, 10, 30]
    assert result.table["observed_lower"].to_list() == [2, 3, 1, None]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"condition": pl.col("condition").str.replace("unambiguous", "b")}, {}, "give --baseline"),
        ({}, {"baseline": "unambigous"}, 'Did you mean "unambiguous"'),
        ({"item": pl.col("item") % 2}, {}, "--construction"),
        ({"critical": pl.col("critical") + 20}, {}, "no word at position"),
        ({"critical": pl.when(~IS_FILLER).then(pl.lit("gone"))}, {}, '"gone" .* 0 times'),
        ({"rt": pl.col("rt") / 1000}, {}, "not in ms"),
        ({}, {"fillers": "rt > 0"}, "no item is left"),
        ({}, {"item": "set"}, "--item"),
        ({}, {"measure": "gaze_duration"}, "has no gaze_duration"),
        ({}, {"critical": "critical", "region": "word"}, "not both"),
        ({}, {"observed": pl.DataFrame({"region": ["v"], "estimate": [1]})}, "matches the items"),
        ({}, {"observed": pl.DataFrame({"region": [0], "estimate": [np.inf]})}, 'has "inf"'),
        ({}, {"observed": pl.DataFrame({"region": [1, 2, 3], "estimate": 9})}, 'their region "0"'),
        ({}, {"observed": pl.DataFrame({"region": 0, "item": ["x"], "estimate": 9})}, 'item "x"'),
        (
            {},
            {
                "observed": pl.DataFrame(
                    {"condition": ["ambiguous", "unambiguous"], "region": 0, "estimate": 9}
                )
            },
            "the baseline",
        ),
        ({}, {"observed": pl.DataFrame({"region": [0, 0], "estimate": [1, 2]})}, "several"),
    ],
)
def test_mistakes_say_how_to_proceed(experiment, change, options, message):
    with pytest.raises(pw.PerwordError, match=message):
        pw.effects(experiment.with_columns(**change), **PLAIN | options)


def test_a_tables_own_column_is_not_silently_converted_with_another(stimuli, experiment):
    items = pw.load(stimuli.rename({"x": "surprisal"}))
    fillers = pw.load(experiment).annotate(surprisal="length")
    with pytest.raises(pw.PerwordError, match="--convert"):
        pw.effects(items, conversion=fillers, lags=0, controls="1")
    result = pw.effects(items, conversion=fillers, lags=0, controls="1", convert="surprisal")
    assert "one scale" in result.warnings[0]


def test_the_command_writes_tables_json_and_a_page(experiment, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    experiment.with_columns(pl.col("condition").replace("ambiguous", "<b>")).write_csv("times.csv")
    arguments = (
        "effects times.csv --convert x --lags 1 --json -o e.csv --by-item i.csv --report r.html"
    )
    with pytest.raises(SystemExit) as stop:
        main(arguments.split())
    printed, page = json.loads(capsys.readouterr().out), (tmp_path / "r.html").read_text()
    assert (stop.value.code, printed["format"]) == (0, 1)
    assert "(1 | text:position)" in printed["conversion_fits"]["x"]["formula"]
    assert read_table("e.csv")["predicted"].to_list() == [
        row["predicted"] for row in printed["effects"]
    ]
    assert len(read_table("i.csv")) == 8 * 4
    assert (page.count("<svg"), "<b>" in page) == (4, False)


def test_a_result_prints_and_saves_its_figures(stimuli, experiment, tmp_path):
    result = pw.effects(stimuli, conversion=experiment, **PLAIN)
    assert f"{cell(result, '0')['predicted']:.1f}" in str(result)
    assert "<table>" in result._repr_html_()
    assert "van Schijndel, M." in result.methods
    assert [path.read_bytes()[:4] for path in result.save_figures(tmp_path)] == [b"%PDF"] * 2


def test_a_report_is_redrawn_only_when_its_numbers_change(experiment, monkeypatch):
    page = pw.effects(experiment, **PLAIN).html()
    monkeypatch.setattr("perword.report.effects.page.drawn", lambda *_, **__: 1 / 0)
    assert pw.effects(experiment, **PLAIN).html() == page
    slower = experiment.with_columns(pl.col("rt") + (pl.col("condition") == "ambiguous"))
    with pytest.raises(ZeroDivisionError):
        pw.effects(slower, **PLAIN).html()


def test_the_conversions_intervals_are_those_of_a_robust_fit(experiment):
    slopes = pw.effects(experiment, **PLAIN).conversion
    # The coefficient of x is then the total of the two lags.
    fit = pw.fit(experiment, "rt ~ x + I(lag(x, 1) - x)", where='condition == "filler"')
    assert fit.inference["method"] == "robust"
    expected = fit.coefficients.select("estimate", "lower", "upper").rows()
    assert slopes.select("slope", "lower", "upper").rows()[:0:-1] == [
        pytest.approx(row, rel=0.02) for row in expected[1:]
    ]
