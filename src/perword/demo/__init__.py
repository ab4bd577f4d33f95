"""A whole analysis on bundled texts: simulate readers with a known effect, and recover it."""

import dataclasses
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from perword.analysis.dataset import Dataset
from perword.api.comparison_result import ComparisonResult
from perword.api.loading import load
from perword.api.regression import compare
from perword.errors import PerwordError
from perword.files import check_writable

READERS = 40
BASELINE = "rt ~ length + log_frequency + (1 | participant) + (1 | text:position)"
ADDED = "lag(surprisal, 0:1)"
# The truth, in ms for each unit of a predictor.
SLOPES = {"length": 3.0, "log_frequency": -1.0, "surprisal": 4.0, "lag(surprisal, 1)": 2.0}
INTERCEPT, READER_SD, WORD_SD, NOISE_SD = 240.0, 35.0, 15.0, 50.0
TITLE = "perword's demonstration texts"
_REPORT_MARK = b"<title>perword&#39;s demonstration texts"
_READINGS_MARK = b"participant,text,position,word,rt,length,log_frequency,surprisal"


def require_own_outputs(report: Path, readings: Path) -> None:
    """Refuse to replace a file that an earlier demonstration did not write."""
    for path, mark in ((report, _REPORT_MARK), (readings, _READINGS_MARK)):
        check_writable(path)
        if path.is_file() and mark not in path.read_bytes():
            raise PerwordError(
                f"{path} was not written by the demo, and would be replaced. Move it, or name "
                "another directory."
            )


def run(model: str = "gpt2", seed: int = 0) -> ComparisonResult:
    texts = files(__name__).joinpath("texts.txt").read_text(encoding="utf-8").splitlines()
    scored = load(texts, model=model, language="en").annotate(
        "length", "log_frequency", "surprisal"
    )
    return compare(simulate(scored, seed), BASELINE, add=ADDED)


def simulate(scored: Dataset, seed: int) -> Dataset:
    """The dataset with every word read by each of `READERS` simulated readers."""
    previous = pl.col("surprisal").shift(1).over("text").fill_null(0).alias("lag(surprisal, 1)")
    words = scored.corpus.require_words().with_columns(previous)
    expected = INTERCEPT + words.select(list(SLOPES)).to_numpy() @ list(SLOPES.values())
    random = np.random.default_rng(seed)
    expected += random.normal(0, WORD_SD, words.height)
    times = random.normal(expected + random.normal(0, READER_SD, (READERS, 1)), NOISE_SD)
    readings = (
        pl.DataFrame({"participant": np.arange(1, READERS + 1)})
        .join(words.select("text", "position"), how="cross", maintain_order="left_right")
        .with_columns(rt=times.ravel().round())
    )
    truth = (
        f"Each reader slows by {SLOPES['surprisal']:g} ms for every bit of a word's surprisal, "
        f"and by {SLOPES['lag(surprisal, 1)']:g} ms for every bit of the previous word's."
    )
    provenance = {"title": TITLE, "simulated": True, "notes": [truth]}
    corpus = dataclasses.replace(scored.corpus, readings=readings, provenance=provenance)
    return dataclasses.replace(scored, corpus=corpus)


def recovery(result: ComparisonResult) -> pl.DataFrame:
    """Each simulated slope beside its estimate and interval."""
    truth = pl.DataFrame({"term": list(SLOPES), "simulated": list(SLOPES.values())})
    estimates = result.target.coefficients.select("term", "estimate", "lower", "upper")
    return truth.join(estimates, on="term", maintain_order="left")
