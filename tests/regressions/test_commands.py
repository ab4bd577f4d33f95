import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import perword as pw


@pytest.fixture(autouse=True)
def readings_file(readings, tmp_path):
    readings.write_csv(tmp_path / "readings.csv")


def test_fit_prints_json_and_writes_its_files(perword, readings):
    formula = "rt ~ x * z + lag(x, 1) + (1 | participant)"
    status, out, _ = perword(
        "fit", "readings.csv", "--formula", formula, "--reml", "--json",
        "-o", "terms.csv", "--report", "fit.html",
    )  # fmt: skip
    saved = json.loads(out)
    assert status == 0
    assert (saved["rows"], saved["converged"], saved["singular"]) == (8 * 6 * 9, True, False)
    assert saved["loglik"] == pytest.approx(pw.fit(readings, formula, reml=True).loglik)
    assert list(saved["coefficients"]) == ["(Intercept)", "x", "z", "lag(x, 1)", "x:z"]
    assert {"estimate", "std_error", "p_value"} <= set(saved["coefficients"]["x"])
    assert saved["variances"]["participant"]["(Intercept)"] > 100
    assert list(pl.read_csv("terms.csv")["term"]) == list(saved["coefficients"])
    assert "Variance components" in Path("fit.html").read_text(encoding="utf-8")


def test_compare_equals_least_squares_left_out_one_word_at_a_time(perword, readings):
    means = readings.group_by("text", "position", "x", "z").agg(pl.mean("rt"))
    y = means["rt"].to_numpy()

    def loglik(columns, train, test):
        design = np.c_[np.ones(60), means.select(columns).to_numpy()]
        errors = y - design @ np.linalg.lstsq(design[train], y[train])[0]
        variance = np.mean(errors[train] ** 2)
        return -np.sum(np.log(2 * np.pi * variance) + errors[test] ** 2 / variance) / 2

    def gain(train, test):
        return loglik(["z", "x"], train, test) - loglik(["z"], train, test)

    _, out, _ = perword(
        "compare", "readings.csv", "-f", "rt ~ z", "--add", "x", "--folds", 60, "--json"
    )
    saved, every = json.loads(out), np.arange(60)
    assert saved["rows"] == 60
    assert saved["delta_loglik"] == pytest.approx(gain(every, every))
    assert saved["heldout_delta_loglik"] == pytest.approx(
        np.mean([gain(every != i, i) for i in every])
    )
    assert saved["model_p_likelihood_ratio"] < saved["model_p_permutation"] == 1 / 10_001


def test_tests_that_do_not_apply_are_null(perword):
    _, out, _ = perword(
        "compare",
        "readings.csv",
        "-f",
        "rt ~ z",
        "--add",
        "x",
        "--drop",
        "z",
        "--folds",
        0,
        "--json",
    )
    saved = json.loads(out)
    assert saved["delta_loglik"] > 0
    for key in ("p_likelihood_ratio", "heldout_delta_loglik", "p_permutation"):
        assert saved[key] is None


def test_repeated_terms_join_one_target_and_candidates_get_one_each(perword):
    _, out, _ = perword("compare", "readings.csv", "-f", "rt ~ 1", "--add", "x", "--add", "z")
    assert "rt ~ 1 + x + z" in out
    perword(
        "compare", "readings.csv", "-f", "rt ~ 1", "--candidate", "x", "--candidate", "z",
        "--table", "tests.csv",
    )  # fmt: skip
    assert list(pl.read_csv("tests.csv")["name"]) == ["x", "z"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-f", "rt ~ lenght"], 'Did you mean "length"'),
        (["-f", "RT2 ~ surprisal"], 'Unknown column "RT2"'),
        (["-f", "rt ~ surprisal + __import__('os')"], "__import__"),
        (["-f", "rt + surprisal"], "not a formula"),
        (["-f", "1 ~ surprisal"], "names no column"),
        (["-p", "entorpy"], 'Did you mean "entropy"'),
        (["--where", "speed > 1"], 'Unknown column "speed"'),
        (["--where", "word"], "not true or false"),
        (["--drop", "z"], 'Unknown term "z"'),
        (["--family", "poisson"], "gaussian, binomial"),
        (["--contrasts", "helmert"], "treatment, sum"),
        (["--by", "item"], "word, reading"),
        (["--by", "word", "--add", "(1 | participant)"], "Cannot average"),
        (["--weights", "weight"], 'Unknown column "weight"'),
        (["--folds", "1"], "2 or more"),
        (["--folds-by", "story"], 'Unknown column "story"'),
        (["--correction", "sidak"], "holm, bonferroni"),
        (["--errors-by", "tag"], 'Unknown column "tag"'),
        (["-f", "rt ~ surprisal + x"], "the same terms"),
        (["--report", "nowhere/report.html"], "no folder nowhere"),
        (["--report", "readings.csv"], "does not end in .html"),
        (["-o", "terms.doc"], ".csv"),
        (["-o", "readings.csv"], "already read or written"),
        (["-o", "same.csv", "--table", "same.csv"], "already read or written"),
    ],
)
def test_mistakes_are_refused_before_any_scoring(perword, monkeypatch, arguments, message):
    monkeypatch.setattr("perword.analysis.dataset.compute", lambda *_: pytest.fail("scored"))
    status, out, errors = perword(
        "compare",
        "readings.csv",
        "--language",
        "en",
        "-f",
        "rt ~ surprisal",
        "--add",
        "x",
        *arguments,
    )
    assert (status, out) == (2, "")
    assert message in errors


def test_a_failed_run_leaves_existing_outputs_untouched(perword, monkeypatch):
    outputs = [Path("terms.csv"), Path("tests.csv"), Path("report.html")]
    for path in outputs:
        path.write_text("earlier")
    command = ["compare", "readings.csv", "--add", "z", "-o", "terms.csv", "--table", "tests.csv"]
    command += ["--report", "report.html"]
    assert perword(*command, "-f", "log(rt - 300) ~ x")[0] == 2

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", full)
        assert perword(*command, "-f", "rt ~ x")[0] == 2
    assert [path.read_text() for path in outputs] == ["earlier"] * 3
    assert len(list(Path().iterdir())) == 4


def test_the_demo_recovers_its_effect_and_a_second_run_loads_no_model(perword):
    status, out, _ = perword("demo")
    assert status == 0
    assert "The readers are simulated" in Path("demo/report.html").read_text(encoding="utf-8")
    table = pw.fit(
        "demo/simulated_readings.csv",
        "rt ~ length + log_frequency + lag(surprisal, 0:1) + (1|participant) + (1|text:position)",
    ).coefficients[1:]
    assert (abs(table["estimate"] - pl.Series([3, -1, 4, 2])) < 3 * table["std_error"]).all()
    again = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules, end=''));"
    again += "from perword.cli.main import main; main(['demo'])"
    printed = subprocess.run([sys.executable, "-c", again], capture_output=True, encoding="utf-8")
    assert printed.stdout == f"{out}False"


def test_renyi_entropy_improves_the_prediction_of_natural_stories(perword, data):
    status, out, _ = perword(
        "compare", "natural-stories", "--data", data / "naturalstories", "--model", "gpt2",
        "-p", "renyi=entropy(alpha=0.5)",
        "--formula", "rt ~ length * log_frequency + lag(surprisal, 0:3)",
        "--add", "renyi", "--report", "renyi.html", "--json",
    )  # fmt: skip
    saved = json.loads(out)
    assert (status, saved["rows"], saved["by"]) == (0, 10_226, "word")
    assert saved["heldout_delta_loglik"] == pytest.approx(0.0017, abs=0.0002)
    assert saved["inference"]["clusters"]["text"] == 10
    assert saved["reliable"]
    assert saved["model_p_likelihood_ratio"] < 1e-8 < 0.01 < saved["p_value"]
    assert sum(each["words"] for each in saved["rows_dropped"]) == 10_256 - 10_226
    assert "Futrell et al., 2021" in Path("renyi.html").read_text(encoding="utf-8")
    assert Path("renyi.html").stat().st_size < 600_000
