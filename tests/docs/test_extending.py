"""The examples of docs/extending.md work as they are printed."""

import re
import runpy
import textwrap
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import perword as pw
from perword.predictors import PREDICTORS

GUIDE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")


def examples(language):
    return [textwrap.dedent(it) for it in re.findall(rf"```{language}\n(.*?) *```", GUIDE, re.S)]


def test_the_predictor(tmp_path, monkeypatch):
    (tmp_path / "added.py").write_text(examples("python")[0], "utf-8")
    added = runpy.run_path(str(tmp_path / "added.py"))["SubwordSurprisal"]
    monkeypatch.setitem(PREDICTORS, added.name, added)
    asked = ['subword_surprisal(subwords="mean")', "surprisal(correction=False)", "subwords"]
    words = pw.score(["The zebrafinch warbled."], "EleutherAI/pythia-14m", asked)
    assert words["subwords"].max() > 1
    expected = words["surprisal"] / words["subwords"]
    assert words["subword_surprisal"].to_list() == pytest.approx(expected.to_list())


def test_the_corpus_and_the_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in zip(["fables.toml", "spillover.toml"], examples("toml"), strict=True):
        Path(name).write_text(text, "utf-8")
    random = np.random.default_rng(0)
    shown = random.choice(["the", "fox", "saw", "a", "crow", "with", "some", "cheese"], 80)
    words = pl.DataFrame({"fable": np.repeat([1, 2], 40), "n": [*range(1, 41)] * 2, "shown": shown})
    simulated = pl.DataFrame({"subj": range(4)}).join(words, how="cross")
    simulated.with_columns(ms=random.normal(300, 20, 320)).write_csv("times.csv")
    assert pw.check("fables.toml").problems == []
    assert pw.run("spillover.toml").results["lag"].unique().sort().to_list() == ["0", "1"]
    assert Path("spillover/report.html").is_file()
