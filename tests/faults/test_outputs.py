"""No output replaces another file, or holds a participant's identifiers."""

import re
from pathlib import Path

import polars as pl
import pytest

import perword as pw
from perword.files import locked

HASH = "70f9add596561e9e62a198c34fb2a76c"
IDENTIFIER = re.compile(r"\b[0-9a-f]{32}\b|5f3aPROLIFIC")
TWO_ANALYSES = """format = 1
[corpora.ours]
source = "readings.csv"
[defaults]
formula = "rt ~ 1"
figures = []
[analyses.a]
add = "length"
[analyses.b]
add = "freq"
"""


def list_analyses(path):
    return pl.read_csv(path)["analysis"].unique(maintain_order=True).to_list()


def test_a_file_that_a_card_names_is_not_replaced(run_command, monkeypatch):
    monkeypatch.chdir("overwrite_input")
    original = Path("conv.csv").read_bytes()
    options = "--model distilgpt2 --conversion conv.toml --lags 0 --controls length -o conv.csv"
    status, output = run_command(f"effects items.csv {options}")
    assert (status, Path("conv.csv").read_bytes()) == (2, original)
    assert "is already read" in output


def test_the_demo_replaces_only_its_own_report(run_command):
    Path("report.html").write_text("mine", encoding="utf-8")
    assert run_command("demo .")[0] == 2
    assert Path("report.html").read_text(encoding="utf-8") == "mine"
    assert [run_command("demo out --model distilgpt2")[0] for _ in range(2)] == [0, 0]


def test_running_one_analysis_keeps_the_others():
    Path("study.toml").write_text(TWO_ANALYSES, encoding="utf-8")
    pw.run("study.toml")
    pw.run("study.toml", only="b")
    assert list_analyses("study/results.csv") == ["a", "b"]
    pw.run("study.toml", only="b", cache=False)
    assert list_analyses("study/results.csv") == ["a", "b"]
    assert list_analyses("study/only-b/results.csv") == ["b"]


def test_a_corpus_that_fails_to_load_costs_only_its_own_analyses():
    study = f'{TWO_ANALYSES}[corpora.broken]\nsource = "participant_case.csv"\n'
    Path("study.toml").write_text(study, encoding="utf-8")
    result = pw.run("study.toml")
    assert result.results["corpus"].unique().to_list() == ["ours"]
    assert "may be one person" in "".join(result.left_out)


def test_a_lock_leaves_no_file(tmp_path):
    with locked(tmp_path / "models" / "one"):
        assert len(list((tmp_path / "models").iterdir())) == 1
    assert list((tmp_path / "models").iterdir()) == []


def test_identifiers_are_exported_only_on_request():
    table = pw.export("ibex_identifiers.csv")
    assert not IDENTIFIER.search(table.write_csv())
    original = pw.export("ibex_identifiers.csv", identifiers=True)
    assert (original["participant"][0], original["PROLIFIC_PID"][0]) == (HASH, "5f3aPROLIFIC0")
    assert table["participant"].rle_id().equals(original["participant"].rle_id())


def test_reports_hold_pseudonyms_even_for_a_condition_on_an_identifier():
    options = {"where": f'participant != "{HASH}"', "errors_by": "participant", "folds": 2}
    result = pw.compare("ibex_identifiers.csv", "rt ~ participant", add="length", **options)
    assert "anon001" not in result.data["participant"]
    assert not IDENTIFIER.search(result.html() + result.to_json() + str(result))
    with pytest.raises(pw.PerwordError, match="holds pseudonyms"):
        pw.export("ibex_identifiers.csv", where='participant != "someone"')


def test_a_study_writes_only_word_level_columns():
    result = pw.run("personal_columns.toml")
    assert result.words.columns == ["corpus", "source", "text", "position", "word", "length"]
    shared = result.words.write_csv() + result.report.read_text(encoding="utf-8")
    assert str(Path.cwd()) not in shared
    assert "example.org" not in shared


def test_identifiers_within_labels_are_replaced_and_covariates_are_kept():
    number = pl.col("participant").str.tail(1)
    table = pl.read_csv("readings.csv").with_columns(
        pid="5f3a9c0d1e2b4a6c8d0e1f2" + number,
        url="https://example.org/?PID=5f3a9c0d1e2b4a6c8d0e1f2" + number,
        RecipientLastName="Surname" + number,
        year_of_birth=1990 + number.cast(int),
    )
    exported = pw.export(table, columns="participant=pid+year_of_birth")
    assert not re.search("5f3a9c|Surname", exported.write_csv())
    assert exported["year_of_birth"].max() == 1996
