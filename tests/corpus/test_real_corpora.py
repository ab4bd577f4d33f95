"""Against values that the corpora's authors published. These need PERWORD_DATA."""

import shutil
from dataclasses import replace

import polars as pl
import pytest

import perword as pw
from perword.corpus import load
from perword.tables import read_table

READING = ["participant", "text", "position"]
MECO = ["de", "el", "en", "es", "fi", "he", "it", "ko", "nl", "ru", "tr", "l2"]


def test_ucl_fixations_give_the_published_measures(data):
    published = pl.read_csv(data / "ucl/eyetracking.RT.txt.gz", separator="\t", quote_char=None)
    published = published.select("subj_nr", "sent_nr", "word_pos", pl.col("^RT.*$"))
    columns = "participant=subj_nr,text=sent_nr,position=word_pos,duration=fix_duration"
    ours = pw.measures(data / "ucl/eyetracking.fix.txt.gz", columns=columns, skipped="zero")
    ours = ours.select(*READING, "first_fixation", "gaze_duration", "right_bounded", "go_past")
    assert len(ours) == 81_109
    assert sorted(ours.rows()) == sorted(published.rows())


def test_copco_fixations_give_data_viewers_dwell_times(data):
    areas = read_table(data / "copco/InterestAreaReports/IA_report_P09.txt.gz")
    theirs = areas.filter(pl.col("IA_DWELL_TIME") > 0).select(
        "TRIAL_INDEX", "IA_ID", "IA_DWELL_TIME"
    )
    ours = pw.measures(data / "copco/FixationReports/FIX_report_P09.txt")
    ours = ours.filter(pl.col("total_time") > 0).select("text", "position", "total_time")
    assert len(ours) == 1015
    assert ours.rows() == theirs.rows()


def test_raw_ibex_gives_the_authors_times(data):
    theirs = read_table(data / "ibex/mturk.csv.gz").filter(pl.col("region").ne_missing("Question"))
    theirs = theirs.select("participant", "sent_id", "sent_pos", "rt")
    ours = pw.export(data / "ibex/SPR_results_MTURK.txt.gz", where='Type != "practice"')
    assert sorted(ours.select(*READING, "rt").rows()) == sorted(theirs.rows())


def test_factorial_experiments_reach_a_mixed_model_in_one_call(data):
    ibex = pw.fit(
        data / "ibex/SPR_results_MTURK.txt.gz",
        "log(rt) ~ condition + (1 | participant) + (1 | item)",
        words=data / "ibex/mturk.csv.gz",
        columns="text=sent_id,position=sent_pos",
        split="Type={item}_{condition}",
        where='region == "Disambig_region"',
    )
    formula = "log(rt) ~ cond + (1 | subject) + (1 | item)"
    jaeger = pw.fit(data / "jaeger2015/df_jaeger14.csv", formula, where='region == "head"')
    assert (ibex.rows, jaeger.rows) == (1128, 49 * 16)


def test_natural_stories_is_shifted_in_the_original_alignment_only(data):
    reference = read_table(data / "naturalstories/gpt2_reference.tsv.gz")
    for alignment, shifted in (("corrected", False), ("original", True)):
        corpus = load("natural-stories", data=data, alignment=alignment)
        assert corpus.words["word"].equals(reference["word"])
        assert corpus.words.n_unique(["text", "sentence"]) == 485
        scored = replace(corpus, words=corpus.words.with_columns(reference["surprisal"]))
        report = str(pw.check(pw.Dataset(scored)))
        assert "surprisal" in report
        assert ("shifted" in report) == shifted


def test_the_original_alignment_gives_the_publishers_old_means(data):
    old = read_table(data / "naturalstories/naturalstories_RTS/processed_wordinfo.tsv")
    readings = load("natural-stories", data=data, alignment="original").readings
    means = readings.group_by(item="text", zone="position").agg(pl.mean("rt"))
    both = means.join(old, on=["item", "zone"])
    assert len(both) == 10_246
    assert both["rt"].to_list() == pytest.approx(both["meanItemRT"].to_list())


@pytest.mark.parametrize(
    ("name", "response"),
    [
        *((name, "rt") for name in ("brown", "jaeger2015", "sap", "ucl-spr")),
        *((name, "total_time") for name in ("bsc", "copco", "provo", "ucl-eye")),
        *((f"meco-{language}", "gaze_duration") for language in MECO),
    ],
)
def test_longer_words_take_longer_in_every_corpus(data, name, response):
    result = pw.compare(name, f"{response} ~ position", add="length", data=data)
    assert result.target.coefficients["estimate"][-1] > 0


def test_copco_readers_load_and_default_to_the_typical_group(data, tmp_path):
    directory = shutil.copytree(
        data / "copco_readers", tmp_path / "copco", copy_function=shutil.copyfile
    )
    directory.chmod(0o755)
    groups = "subj,dyslexia,native_language\nP02,no,Danish\nP04,yes,Danish\nP10,no,German\n"
    (directory / "participant_stats.csv").write_text(groups, encoding="utf-8")  # Invented groups.
    table = pw.export("copco", data=directory)
    assert table.filter(pl.col("excluded").is_null())["participant"].unique().to_list() == ["P02"]
    assert pw.export("copco-all", data=directory)["excluded"].count() == 0
    theirs = read_table(directory / "ExtractedFeatures/P02.csv.gz").select(
        "word_total_fix_dur",
        text=pl.concat_str("speechId", "paragraphId", separator="_"),
        position=pl.col("wordId") + 1,
    )
    both = table.filter(participant="P02").join(theirs, on=["text", "position"])
    # The authors' words lack the areas of æ, ø and å, and keep stray first fixations.
    assert (
        both["total_time"].fill_null(0) == both["word_total_fix_dur"].fill_null(0)
    ).mean() > 0.95
