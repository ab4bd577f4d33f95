"""The tutorials' own code, run on their simulated readers."""

import math
import shutil
import subprocess

import polars as pl
import pytest


def covers(coefficients, term, truth):
    row = coefficients.filter(term=term).row(-1, named=True)
    return row["lower"] < truth < row["upper"]


def test_ibex_results_give_the_planted_garden_path(follow):
    done = follow("ibex")
    coefficients = pl.read_csv(done.folder / "coefficients.csv")
    assert covers(coefficients, "verbtransitive:punctuationnone", 0.25)
    assert not covers(coefficients, "verbtransitive:punctuationnone", 0.15)
    assert covers(coefficients, "verbtransitive", 0)
    assert covers(coefficients, "punctuationnone", 0)
    assert covers(coefficients, "(Intercept)", math.log(330))
    assert "under 50 ms, in rt: 56," in done.printed
    assert "collapsed" in (done.folder / "garden_path.html").read_text("utf-8")
    assert done.misquoted == []


def test_an_eyelink_report_shows_a_curve_only_where_one_was_planted(follow):
    done = follow("eyelink")
    slopes, gaze, total = (
        pl.read_csv(done.folder / f"{name}.csv") for name in ("slopes", "gaze", "total")
    )
    assert covers(slopes, "surprisal", 4)
    assert covers(slopes, "lag(surprisal, 1)", 2)
    assert not gaze["reliable"].item()
    assert total["reliable"].item()
    assert "Nothing looks wrong" in done.printed
    assert done.misquoted == []


@pytest.fixture(scope="module")
def notebook(follow):
    return follow("notebook", instead=('load("natural-stories")', 'load("stories.csv")'))


def test_the_notebook_picks_the_model_that_the_readers_followed(notebook):
    result = notebook.variables["result"]
    won = result.between.filter(better="distilgpt2")
    assert set(won["worse"]) == {"pythia14", "pythia70"}
    assert won["p_permutation_adjusted"].max() < 0.05
    slopes = result["distilgpt2"].target.coefficients
    assert covers(slopes, "distilgpt2", 4)
    assert covers(slopes, "lag(distilgpt2, 1)", 2)
    assert "pythia70" in result._repr_html_()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_lme4_agrees_on_the_exported_table(notebook):
    script = notebook.folder / "tutorial.R"
    lines = [
        'if (!requireNamespace("lme4", quietly = TRUE)) quit(status = 77)',
        *notebook.blocks("r"),
        'write.csv(coef(summary(m)), "lme4.csv")',
    ]
    script.write_text("\n".join(lines), "utf-8")
    ran = subprocess.run(["Rscript", script], cwd=notebook.folder, capture_output=True)
    if ran.returncode == 77:
        pytest.skip("lme4 is not installed")
    assert ran.returncode == 0, ran.stderr
    theirs, ours = (
        pl.read_csv(notebook.folder / "lme4.csv"),
        notebook.variables["mixed"].coefficients,
    )
    assert list(ours["estimate"]) == pytest.approx(list(theirs["Estimate"]), rel=1e-5)
    assert list(ours["model_std_error"]) == pytest.approx(list(theirs["Std. Error"]), rel=1e-3)
