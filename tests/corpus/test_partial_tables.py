"""Tables that lack words, columns or the usual spelling of a header."""

import polars as pl
import pytest

import perword as pw


def test_readings_without_words_get_the_usual_roles():
    rows = pl.DataFrame(
        {"subj": [1, 1, 2, 2], "item": 1, "word_number": [1, 2] * 2, "RT": [300, 320, 340, 380]}
    )
    assert pw.fit(rows, "rt ~ 1", by="word").data["rt"].to_list() == [320, 350]
    assert pw.check(rows).problems == []
    (problem,) = pw.check(pl.concat([rows, rows.tail(1)])).problems
    assert "participant 2, text 1, position 2 appears twice" in problem


def test_accuracy_and_excluded_are_found_in_any_case(write):
    path = write("""
        participant,text,position,word,rt,ACCURACY,Excluded
        1,1,1,Go,300,1,0
        1,1,2,home,300,1,1
        2,1,1,Go,300,0,0
    """)
    reasons = pw.export(path, exclude="incorrect")["excluded"]
    assert list(reasons) == [None, "marked in the file", "incorrect"]


def test_sentence_edges_follow_the_trees(write):
    trees = write("(S (NP Acme Corp.) (VP (V Rose)))\n(S (NP we) (VP fell))", "trees.ptb")
    words = ["Acme", "Corp.", "Rose", "we", "fell"]
    rows = pl.DataFrame({"participant": 1, "text": 1, "word": words, "rt": 300})
    table = pw.export(rows, exclude="sentence-initial", trees=trees)
    assert table.drop_nulls("excluded")["word"].to_list() == ["Acme", "we"]


def test_a_second_word_is_not_initial_because_the_first_is_absent():
    words = {"position": [2, 3, 4], "word": ["dog", "ran.", "It"]}
    rows = pl.DataFrame({"participant": 1, "text": 1, **words, "rt": 300})
    table = pw.export(rows, exclude="sentence-initial,text-initial")
    assert table.drop_nulls("excluded")["word"].to_list() == ["It"]


AREAS = pl.DataFrame(
    {
        "RECORDING_SESSION_LABEL": "s1",
        "TRIAL_INDEX": 1,
        "IA_ID": [1, 2, 3],
        "IA_LABEL": ["We", "all", "ran"],
        "IA_FIRST_RUN_DWELL_TIME": [200, 150, 220],
        "IA_REGRESSION_OUT": [0, 0, 1],
    }
)


@pytest.mark.parametrize("flag", [{"IA_SKIP": [0, 1, 0]}, {"IA_FIRST_FIX_PROGRESSIVE": [1, 0, 1]}])
def test_a_return_to_a_skipped_area_is_no_first_pass(flag):
    table = pw.export(AREAS.hstack(pl.DataFrame(flag)))
    assert table.select("gaze_duration", "regression_out").rows() == [
        (200, 0),
        (None, None),
        (220, 1),
    ]


def test_areas_that_are_single_letters_get_a_note(caplog):
    pw.load(AREAS.with_columns(IA_LABEL=pl.Series(list("cat")), IA_SKIP=0))
    assert "single letters" in caplog.text
