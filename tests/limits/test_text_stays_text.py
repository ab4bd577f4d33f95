"""What a study file says is shown, and never run."""

from html.parser import HTMLParser

import polars as pl
import pytest

import perword as pw

TAG = "<script>alert(1)</script><img src=x onerror=alert(1)>"
CODE = "__import__('pathlib').Path('ran').touch()"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERWORD_OFFLINE", "1")
    n = pl.int_range(60)
    pl.select(word=pl.lit(TAG), rt=300 + n**3 % 47, x=n.sin(), z=n.cos()).write_csv("rows.csv")


def run(folder, text):
    (folder / "study.toml").write_text(f"format = 1\n{text}", encoding="utf-8")
    return pw.run("study.toml")


def test_a_studys_page_shows_markup_as_text(tmp_path):
    study = f"""
        title = "{TAG}"
        description = "{TAG}"
        citation = "{TAG}"
        corpora."{TAG}".source = "rows.csv"
        [analyses.one]
        title = "{TAG}"
        description = "{TAG}"
        formula = "rt ~ 1"
        add = "{{added}}"
        folds = 2
        grid.added = {{ "{TAG}" = "x", "</text>{TAG}" = "z" }}
    """
    page = (run(tmp_path, study).folder / "report.html").read_text(encoding="utf-8")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(page)
    assert texts.count(TAG) >= 4
    assert "alert(1)" not in texts
    assert not any("onerror" in attributes for _, attributes in tags)


@pytest.mark.parametrize(
    "line",
    [
        f'add = "I({CODE})"',
        f'add = "x"\nwhere = "{CODE}"',
        f'add = "p"\n[predictors]\np = "entropy(alpha={CODE})"',
        f'add = "p"\n[predictors.p]\nvalue = "{CODE}"',
        f'add = "{{{CODE}}}"',
        'add = "x"\nkind = "os.system"',
        'add = "x"\n[slurm]\npartition = "a\\ntouch ran"',
    ],
)
def test_code_in_a_study_is_refused(tmp_path, line):
    with pytest.raises(pw.PerwordError):
        run(tmp_path, f'[analyses.one]\ncorpus = "rows.csv"\nformula = "rt ~ 1"\n{line}')
    assert not (tmp_path / "ran").exists()
