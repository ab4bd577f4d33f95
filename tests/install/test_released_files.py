"""The files that the first release wrote still open."""

import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import perword as pw

MODELS = ["grammar", "rnng", "transformer", "transformer-xl", "fine-tuned"]


@pytest.fixture
def released(data, tmp_path, monkeypatch):
    copy = shutil.copytree(data / "released/f4bf253", tmp_path / "released")
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755)
    monkeypatch.chdir(copy)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_stored_values(released, name):
    expected = pl.read_csv(f"{name}.expected.csv")
    actual = pw.score("texts.txt", name, expected.columns[3:])
    assert_frame_equal(actual, expected, check_dtypes=False, abs_tol=1e-3)


def test_a_study_replaces_its_earlier_output_with_the_same_estimates(released):
    expected = pl.read_csv("study-output/results.csv")["value"].to_list()
    assert pw.run("study.toml", "study-output").results["value"].to_list() == pytest.approx(
        expected
    )


def test_an_interrupted_run_resumes(released):
    model = pw.train("grammar", "trees.ptb", output="unfinished-grammar", size="tiny", steps=400)
    assert pw.score("texts.txt", model)["surprisal"].null_count() == 0
