"""The bundled studies are well formed, and reproduce published values from the real data."""

import pytest

import perword as pw
from perword.study import bundle, page
from perword.study.file import read_study
from perword.study.points import sweep
from perword.study.unused import unused_keys


@pytest.fixture
def results(data, monkeypatch):
    """Of one analysis of a bundled study, after replacing parts of its text. Nothing is drawn."""
    monkeypatch.setenv("PERWORD_DATA", str(data))
    monkeypatch.setattr(page, "page", lambda *_: ("", {}))

    def run(name, analysis, *changes):
        path = pw.new(name)
        text = path.read_text("utf-8")
        for old, new in changes:
            assert old in text
            text = text.replace(old, new, 1)
        path.write_text(text, "utf-8")
        return pw.run(path, only=analysis).results

    return run


@pytest.mark.parametrize("name", bundle.bundled())
def test_every_published_value_has_a_point_to_stand_beside(name):
    study = read_study(bundle.find(name))
    sweeps = [sweep(study, analysis) for analysis in study.contents.analyses]
    assert unused_keys(study, sweeps) == []
    for each in sweeps:
        for entry in each.published:
            axes = {n: label for n, label in entry.labels.items() if n in each.grid + each.choices}
            assert any(
                all(point.labels.get(n, label) == label for n, label in axes.items())
                for point in each.points
            ), entry


def test_wilcox2023_gives_the_authors_gains_for_their_monolingual_models(results):
    only = '[analyses.surprisal]\ncorpus = "released"\ngrid.measure = "gaze_duration"'
    found = results("wilcox2023", "surprisal", ("[analyses.surprisal]", only)).drop_nulls(
        "published"
    )
    assert found["language"].n_unique() == 11
    assert found["value"].to_list() == pytest.approx(found["published"].to_list(), abs=2e-5)


def test_yoshida2025_has_the_papers_rows_and_the_grammar_ahead(results):
    original = ('["original", "corrected"]', '["original"]')
    found = results("yoshida2025", "entropy", original).filter(statistic="delta_loglik")
    plain, controlled = found.filter(control="none"), found.filter(control="subwords")
    assert plain.select("target", "rows").rows() == [("TG", 766_467), ("TXL", 766_467)]
    assert plain["value"][0] > plain["value"][1]
    assert plain["model_p_adjusted"].max() < 0.001
    assert plain["verdict_p_adjusted"].max() < 0.01
    # The baseline's entropy is little more than the number of subwords.
    assert (controlled["verdict_p_adjusted"] < 0.05).to_list() == [True, False]
