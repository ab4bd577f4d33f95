"""Tables of fixations that hold more, or less, than one eye's fixations in time order."""

import polars as pl
import pytest

import perword as pw


def get_gaze_durations(source, **options):
    return pw.measures(source, **options)["gaze_duration"].to_list()


@pytest.mark.parametrize("name", ["binocular.txt", "unsorted_fixations.csv"])
def test_one_eye_in_time_order(name):
    assert get_gaze_durations(name) == [200, 220, 240]


def test_saccades_and_blinks_are_left_out():
    events = ["Fixation", "Saccade", "Fixation", "Blink", "Fixation"]
    table = pl.DataFrame(
        {"event": events, "position": [1, 1, 1, None, 2], "duration": [200, 30, 100, 90, 240]}
    )
    assert get_gaze_durations(table.with_columns(participant=1, text=1)) == [300, 240]


def test_mixed_accents_are_counted_as_typed():
    durations = get_gaze_durations("mixed_accents_fixations.txt", words="mixed_accents_words.csv")
    assert durations == [200, 210, 220, 230]


def test_first_passes_need_evidence_of_skipping():
    assert "gaze_duration" not in pw.export("no_skip_column.tsv")
    areas = pl.read_csv("no_skip_column.tsv", separator="\t")
    timed = areas.with_columns(IA_FIRST_FIXATION_TIME=pl.Series([400, 100]))
    assert pw.export(timed)["gaze_duration"].to_list() == [None, 180]


@pytest.mark.parametrize(
    ("name", "words", "message"),
    [
        ("repeated_fixation_index.csv", None, "line 3: fixation 1 appears again"),
        ("position_zero.csv", "position_zero.txt", "line 4: position 0 may be"),
        ("trial_order.csv", "trial_order.txt", "--columns text=trial"),
    ],
)
def test_ambiguous_fixations_are_refused(name, words, message):
    with pytest.raises(pw.PerwordError, match=message):
        pw.measures(name, words=words)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"sttime": [0, 500, 250]}, [200, 220, 240]),
        ({"start": [0, 11, 5]}, [200, None, 240]),  # A word's character offset.
        ({"fix_num": [1, 1, 1]}, [200, None, 240]),
        ({"eye": ["Left", "Both", "left"]}, [200, None, 240]),
        ({"label": ["fixation", "fixation", "saccade"]}, [200, None, 240]),
    ],
)
def test_only_columns_of_events_and_times_change_the_scanpath(columns, expected):
    table = {"participant": 1, "text": 1, "position": [1, 3, 2], "duration": [200, 240, 220]}
    assert get_gaze_durations(pl.DataFrame(table | columns)) == expected


def test_a_return_to_a_text_is_not_merged_with_its_first_reading():
    table = {"participant": 1, "text": [1, 2, 1], "position": 1, "duration": 200}
    with pytest.raises(pw.PerwordError, match="row 3: participant 1 returns to text 1"):
        pw.measures(pl.DataFrame(table))
