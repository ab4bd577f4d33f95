"""Studies of simulated readers, checked against single calls of `compare`."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import perword as pw
from perword.cli.main import main
from perword.study import computed
from perword.study.file import read_study
from perword.study.kinds import compare
from perword.study.planning import plan

GAIN = "heldout_delta_loglik"
SPILLOVER = """
[analyses.spillover]
grid.lag = [0, 1]
formula = "rt ~ length"
add = "lag(x, {lag})"
figures = []
"""


def test_each_point_is_the_comparison_that_it_spells_out(run):
    study = run("""
        exclude = "{cutoff}"
        [choices]
        cutoff = { lenient = "rt>1000", strict = "rt>330" }
        [analyses.spillover]
        model = "words.arpa"
        grid.lag = [0, 2]
        formula = "rt ~ surprisal"
        add = "lag(x, {lag})"
        figures = []
    """)
    gains = study.results.filter(statistic=GAIN)
    assert gains.select("lag", "cutoff").rows() == [
        (lag, cutoff) for lag in "02" for cutoff in ("lenient", "strict")
    ]
    for row in gains.iter_rows(named=True):
        rule = {"lenient": "rt>1000", "strict": "rt>330"}[row["cutoff"]]
        alone = pw.compare(
            "readings.csv",
            "rt ~ surprisal",
            f"lag(x, {row['lag']})",
            model="words.arpa",
            exclude=rule,
        )
        assert (row["value"], row["p_value"], row["rows"]) == pytest.approx(
            (alone.heldout_delta_loglik, alone.p_permutation, alone.rows)
        )
    assert pl.read_csv("study/results.csv")["value"].to_list() == study.results["value"].to_list()
    assert pl.read_parquet("study/words.parquet")["surprisal"].count() == 160


@pytest.mark.parametrize(
    "keys",
    [
        'add = "x"\nwhere = "position > 3 & lead(z, 1) < 1"\neffects = "z"',
        'add = "pmax(0, lag(x, 1)) + scale(x):z"\nshuffle = false\nvariance = "unbiased"',
        'drop = "z"\ntest = "folds"',
        'add = "lag(x, 0:2)"\ninference = "model"',
        'drop = "z"\ncandidates = ["x", "lead(x, 2)"]\nfolds = 4\nseed = 9',
    ],
)
def test_the_quick_way_for_plain_models_gives_the_general_ways_results(run, monkeypatch, keys):
    text = f'exclude = "rt>340"\n[analyses.a]\nformula = "rt ~ z * length"\nfigures = []\n{keys}'
    with monkeypatch.context() as patch:
        patch.setattr(compare, "run_comparison", None)
        quick = run(text, cache=False).results
    monkeypatch.setattr(compare, "word_means", lambda *_: None)
    general = run(text, cache=False).results
    assert_frame_equal(quick, general, rel_tol=1e-8, abs_tol=1e-14)


def test_consecutive_folds_and_unbiased_variance_match_a_plain_loop(run, readings):
    keys = 'shuffle = false\nvariance = "unbiased"\ntest = "folds"\nfigures = []'
    found = run(f'[analyses.a]\nformula = "rt ~ z"\nadd = "x"\n{keys}').results.filter(
        statistic=GAIN
    )
    means = readings.group_by("text", "position", maintain_order=True).agg(pl.mean("rt", "z", "x"))
    y, fold = means["rt"].to_numpy(), np.maximum(0, np.ceil(10 * np.arange(160) / 159) - 1)

    def held_out(*names):
        x, scores = np.column_stack([np.ones(160), means.select(names)]), np.empty(160)
        for held in (fold == k for k in range(10)):
            slopes, (squares,), *_ = np.linalg.lstsq(x[~held], y[~held])
            variance = squares / ((~held).sum() - x.shape[1])
            errors = y[held] - x[held] @ slopes
            scores[held] = -(np.log(2 * np.pi * variance) + errors**2 / variance) / 2
        return scores

    assert found["value"].item() == pytest.approx((held_out("z", "x") - held_out("z")).mean())
    assert found["model_p_value"].item() == 2 / 1024  # Every fold gains.


def test_unweighted_proportions_count_each_word_once(run, readings):
    keys = 'family = "binomial"\nunweighted = true\nfolds = 0\nfigures = []'
    found = run(f'[analyses.a]\nformula = "skipped ~ z"\nadd = "x"\n{keys}').results
    options = {"add": "x", "family": "binomial", "folds": 0}
    weighted = pw.compare(readings, "skipped ~ z", **options).delta_loglik
    once = pw.compare(readings, "skipped ~ z", unweighted=True, **options).delta_loglik
    assert found["value"][0] == pytest.approx(once) == pytest.approx(weighted / 5)


def test_changing_one_comparison_recomputes_only_that(run, monkeypatch):
    other = '[analyses.other]\nmodel = "words.arpa"\nformula = "rt ~ surprisal"\nfigures = []\n'
    assert len(run(f'{SPILLOVER}{other}add = "z"').jobs) == 3
    assert run(f'{SPILLOVER}{other}add = "z"\nscale = 0.01\ntitle = "Other"').jobs == []
    assert run(f'{SPILLOVER}{other}add = "x"').jobs == ["fit other on mine"]
    seen, real = [], compare.Compare.compute
    monkeypatch.setattr(
        compare.Compare, "compute", lambda self, data: seen.append(self.add) or real(self, data)
    )
    run(SPILLOVER.replace("[0, 1]", "[0, 1, 2]"))
    assert seen == [["lag(x, 2)"]]


def test_changed_data_is_analysed_again(run, readings):
    before = run(SPILLOVER).results["value"][0]
    readings.with_columns(x="z").write_csv("readings.csv")
    assert run(SPILLOVER).results["value"][0] < before / 10


def test_a_choice_that_does_not_touch_a_result_is_null(run):
    results = run(
        """
        [choices]
        power = [1, 2]
        [predictors]
        raised = { value = "abs(x) ^ {power}" }
        [analyses.a]
        grid.using = { plain = "x", raised = "raised" }
        formula = "rt ~ z"
        add = "{using}"
        figures = []
    """
    )
    labels = results.results.filter(statistic=GAIN).select("using", "power").rows()
    assert labels == [("plain", None), ("raised", "1"), ("raised", "2")]
    words = results.words
    assert words["raised[power=2]"].to_list() == pytest.approx((words["x"] ** 2).to_list())


def test_p_values_are_corrected_over_the_variables_named(run):
    keys = 'correction = "bonferroni"\ncorrection_over = "lag"'
    gains = run(SPILLOVER + keys).results.filter(statistic=GAIN)
    assert gains["p_adjusted"].to_list() == [min(1, 2 * p) for p in gains["p_value"]]


def test_the_report_has_figures_published_values_and_what_was_left_out(run):
    text = """
        [corpora.absent]
        source = "absent.csv"
        supply = "Ask <b>the lab</b> for it."
        [corpora.dundee]
        [analyses.spillover]
        grid.lag = [0, 1]
        formula = "rt ~ length"
        add = "lag(x, {lag})"
        [[analyses.spillover.published]]
        source = "Table 9"
        where.statistic = "heldout_delta_loglik"
        scale = 0.01
        across = "lag"
        values = [["corpus", 0, 1], ["mine", 77.7, ""], ["dundee", 1, 2]]
    """
    study = run(text)
    assert study.results.drop_nulls("published").select("lag", "published").rows() == [("0", 0.777)]
    assert sorted(study.left_out.values()) == ["spillover on absent", "spillover on dundee"]
    page = study.report.read_text()
    assert all(
        part in page for part in ("0.777", "Table 9", "<svg", "Ask &lt;b&gt;the lab", "wrdp")
    )
    (figure,) = Path("study/figures").iterdir()
    assert figure.read_bytes().startswith(b"%PDF")
    (own := Path("study/figures/mine.pdf")).write_text("")
    run(SPILLOVER)
    assert list(Path("study/figures").iterdir()) == [own]


def test_correlations_are_over_words(run, readings):
    found = run('[analyses.r]\nkind = "correlations"\nterms = ["x", "lag(z, 1)"]').results
    words = readings.filter(participant=1).with_columns(pl.col("z").shift().over("text"))
    assert found["value"].item() == pytest.approx(words.select(pl.corr("x", "z")).item())


def test_a_dry_run_lists_jobs_and_downloads_and_writes_nothing(run):
    text = f"""
        [tables.far]
        file = "norms.csv"
        url = "http://127.0.0.1:9/norms.csv"
        [predictors]
        norm = {{ table = "far", value = "a" }}
        [analyses.norms]
        formula = "rt ~ z"
        add = "norm"
        {SPILLOVER.replace("length", "surprisal")}model = "words.arpa"
    """
    preview = run(text, dry_run=True)
    assert preview.jobs == {"score mine with words.arpa": True, "fit spillover on mine": True}
    assert (preview.downloads, preview.waiting) == (
        ["http://127.0.0.1:9/norms.csv"],
        "norms on mine",
    )
    assert not Path("study").exists()
    assert list(run(text).left_out.values()) == ["norms on mine"]
    assert not any(run(text, dry_run=True).jobs.values())


def test_a_study_trains_the_model_that_it_describes(run, readings):
    words = readings.filter(participant=1)["word"].to_list()
    Path("train.txt").write_text("\n".join(" ".join(words[i : i + 8]) for i in range(150)))
    text = """
        [models.own]
        train = { kind = "transformer", files = "train.txt", size = "tiny", steps = 2 }
        [analyses.a]
        model = "own"
        formula = "rt ~ x"
        add = "surprisal"
        figures = []
    """
    study = run(text)
    assert study.jobs == ["train own", "score mine with own", "fit a on mine"]
    assert study.words["surprisal"].min() > 0
    assert run(text).jobs == []


def test_a_model_too_large_for_the_machine_is_left_out_unasked(run):
    large = '[models.huge]\nparameters = 1e15\n[analyses.b]\nmodel = "huge"\n'
    study = run(f'{SPILLOVER}{large}formula = "rt ~ x"\nadd = "surprisal"')
    assert "--slurm" in next(iter(study.left_out))


def test_a_cached_run_imports_neither_pytorch_nor_matplotlib(run):
    run(SPILLOVER)
    slow = "{'torch', 'matplotlib'} & {*sys.modules}"
    code = f"import perword, sys; perword.run('study.toml'); print({slow})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_new_copies_a_study_and_overwrites_nothing(capsys):
    for status in (0, 2):
        with pytest.raises(SystemExit) as stop:
            main(["new", "wilcox2023"])
        assert stop.value.code == status
    assert "already exists" in capsys.readouterr().err
    assert "Wilcox" in Path("wilcox2023.toml").read_text()


def test_each_models_predictors_are_kept_apart(run):
    Path("flat.arpa").write_text(
        re.sub(r"-\d\.\d", "-1.0", Path("words.arpa").read_text(), count=3)
    )
    keys = (
        'model = ["words.arpa", "flat.arpa"]\nformula = "rt ~ x"\nadd = "surprisal"\nfigures = []'
    )
    words = run(f"[analyses.a]\n{keys}").words.filter(word="the")
    found = [words[f"surprisal[model={name}.arpa]"][0] for name in ("words", "flat")]
    assert found == pytest.approx([0.4 * np.log2(10), np.log2(10)])


def test_only_points_that_use_the_model_are_labelled_with_it(run):
    keys = 'model = ["words.arpa"]\ngrid.using = ["z", "surprisal"]\nadd = "{using}"\nfigures = []'
    results = run(f'[analyses.a]\nformula = "rt ~ x"\n{keys}').results.filter(statistic=GAIN)
    assert results.select("model", "using").rows() == [(None, "z"), ("words.arpa", "surprisal")]


def test_the_default_model_takes_the_options_declared_for_it(run):
    text = '[models.gpt2]\nwindow = 8\n[analyses.a]\nformula = "rt ~ x"\nadd = "surprisal"'
    run(text, dry_run=True)
    (task,) = (planned := plan(read_study(Path("study.toml").resolve()))).tasks
    (source,) = task.point.sources
    column = source.columns["surprisal"].definition
    assert computed.planned(planned.shelf, source.corpus, column).model.window == 8


def test_the_report_gives_the_folds_that_were_made_and_lists_what_it_cites(run):
    text = """
    [analyses.a]
    formula = "rt ~ 1"
    candidates = ["x", "z"]
    folds_by = "text"
    correction = "bh"
    figures = []
    """
    page = run(text).report.read_text("utf-8")
    assert "4 folds by text" in page
    assert "160 words" in page
    assert "Controlling the false discovery rate" in page


def test_a_sum_over_no_values_is_missing(run):
    text = """
    [predictors]
    late = { value = "lag(rt, 1)", per_word = "sum" }
    [analyses.a]
    formula = "rt ~ x"
    add = "late"
    figures = []
    """
    words = run(text).words
    assert words["late"].is_null().to_list() == (words["position"] == 1).to_list()
