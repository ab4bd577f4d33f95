"""A mistake is reported with its key, and before any job has run."""

import re
from pathlib import Path

import pytest

import perword as pw
from perword import jobs

GOOD = '[analyses.good]\nmodel = "words.arpa"\nformula = "rt ~ x"\nadd = "surprisal"\n'
BAD = '[analyses.bad]\nformula = "rt ~ x"\n'
DOUBLING = "".join(f'v{i} = "{{v{i + 1}}}{{v{i + 1}}}{{v{i + 1}}}"\n' for i in range(15))
MISTAKES = {
    'exlude = "rt<100"': 'corpora.mine.exlude: Unknown key "exlude". Did you mean "exclude"?',
    'exclude = "rt<<1"': "corpora.mine.exclude: Unknown exclusion",
    'skipped = "zeros"': "corpora.mine.skipped: Unknown treatment",
    "[corpora.natural-storys]": "corpora.natural-storys: There is no file natural-storys. Unknown",
    '[corpora.other]\nsource = "nowhere.csv"': "corpora.other: There is no nowhere.csv",
    "[analysis.a]": 'analysis: Unknown key "analysis". Did you mean "analyses"?',
    "[models.unused]\nwindw = 3": "models.unused.windw: Unknown key",
    '[predictors]\nunused = "entropi"': 'predictors.unused: Unknown predictor "entropi"',
    "[defaults]\nfold = 3": 'defaults.fold: Unknown key "fold"',
    '[slurm]\nmemory = "lots"': "slurm.memory: must be like",
    "[choices]\nrows = [1, 2]": "choices.rows: results have their own column",
    "[choices]\nlag = []": "choices.lag: give a list",
    BAD + 'ad = "z"': 'analyses.bad.ad: Unknown key "ad". Did you mean "add"?',
    BAD + 'add = "z"\nkind = "compair"': "analyses.bad.kind: Unknown kind",
    BAD + 'add = "z"\nfolds = "ten"': "analyses.bad.folds: must be a valid integer",
    BAD + 'add = "z"\nfolds = 1': "analyses.bad: Cannot cross-validate",
    BAD + 'add = "z"\nfolds = 1000000': "analyses.bad: Cannot cross-validate",
    BAD + """add = "z"\nwhere = 'word == "Old"'""": "analyses.bad: None of the 160 rows is left",
    BAD + 'add = "z +"': "analyses.bad.add:",
    BAD + 'add = "zz"': 'analyses.bad: Unknown column "zz"',
    BAD + 'drop = "z"': 'analyses.bad.drop: Unknown term "z"',
    BAD + 'add = "z"\nwhere = "x + 1"': "analyses.bad: where",
    BAD + 'add = "lag(z, {lagg})"\ngrid.lag = [1]': 'analyses.bad.add: Unknown variable "lagg"',
    BAD + 'add = "z"\ngrid.lag = [1, 2]': "analyses.bad.grid.lag: nothing in this analysis",
    BAD + 'add = "z"\nfigures = [{ x = "lag" }]': 'analyses.bad.figures: Unknown variable "lag"',
    BAD + 'add = "{term}"\ngrid.term = ["z"]': "analyses.bad.grid.term: the results of",
    BAD + 'add = "z"\neffects = "lenght"': 'analyses.bad.effects: Unknown term "lenght"',
    BAD + 'add = "z"\nmodel = ["words.arpa", "b"]': "analyses.bad.model: no predictor here uses",
    BAD + 'add = "z"\ncorrection = "{how}"\ngrid.how = ["none", "holm"]': "correction: it cannot",
    BAD + 'add = "z"\npublished.values = [["value"], [1]]': "published.1: say what the values are",
    '[analyses.bad]\nkind = "correlations"\nterms = ["x", "x"]': "analyses.bad: one of the terms",
    '[corpora.c]\ntable = "t"\nexclude = "rt<1"\n[tables.t]\nfile = "a"': "c: a table's",
    '[corpora.c]\ntable = "t"\n[tables.t]\nfile = []': "tables.t: file must name",
    '[corpora.c]\ntable = "t"\n[tables.t]\nfile = "."': "tables.t.file: There is no .",
    BAD + 'add = "z"\nacross = "lag"': 'analyses.bad.across: Unknown variable "lag"',
    BAD + 'add = "entropy"\nmodel = "words.arpa"': "analyses.bad: Predictor entropy",
    BAD + 'add = "h"\n[predictors]\nh = "entropy(alpha=-1)"': "predictors.h: Predictor entropy",
    BAD
    + 'add = "h"\n[predictors]\nh = { value = "h + 1" }': "predictors.h: it is defined by itself",
    BAD + 'add = "h"\n[predictors]\nh = { value = "rt" }': "predictors.h: rt belongs to readings",
    BAD + 'add = "z"\n[predictors]\nz = "length"': "predictors.z: readings.csv already has",
    BAD + 'add = "{a}"\n[grid]\na = "{b}"\nb = "{a}"': "in a circle",
    BAD + f'add = "{{v0}}"\n[grid]\n{DOUBLING}v15 = "zzzzzzzzzz"': "100,000 characters",
    BAD + 'add = "z"\npublished.values = [["lagg", "value"], [1, 2]]': "published.1: Unknown label",
    BAD + 'add = "surprisal"\nmodel = "m"\n[models.m]\ntrain = { kind = "gramar", files = "t" }': (
        'models.m.train: Unknown kind of model "gramar"'
    ),
    "[analyses.bad]\nadd = 'z'": "analyses.bad.formula: this key is required",
    '[analyses."../up"]': "analyses.../up: a name has only",
    "[analyses.GOOD]": "analyses.good: it differs only in case from GOOD",
    'data = "C:\\Users"': "Write a Windows path with /",
    "[analyses": "is not valid TOML",
}


@pytest.mark.parametrize("text", MISTAKES, ids=list(MISTAKES.values()))
def test_a_mistake_is_named_by_its_key(run, monkeypatch, text):
    monkeypatch.setattr(jobs, "run_locally", None)
    with pytest.raises(pw.PerwordError, match=re.escape(MISTAKES[text])):
        run(f"{text}\n{GOOD}")


def test_a_grid_past_the_limit_is_refused_before_it_is_spread(run):
    axes = "".join(f"grid.{name} = {list(range(100))}\n" for name in "abcd")
    with pytest.raises(pw.PerwordError, match="more than 100,000 points"):
        run(f'{BAD}add = "I(z * {{a}} * {{b}} * {{c}} * {{d}})"\n{axes}')


def test_a_study_with_nothing_at_hand_says_what_to_supply(run):
    with pytest.raises(pw.PerwordError, match=r"No analysis of study can be run:\n- .*dundee"):
        run(f'{BAD}add = "length"\ncorpus = "dundee"')


def test_a_failed_point_is_named_and_the_others_are_kept(run):
    text = BAD + 'add = "I(z * {by})"\nfigures = []\ngrid.by = '
    with pytest.raises(pw.PerwordError, match=r"analyses.bad \(mine, by 0\): .* is constant"):
        run(text + "[0, 1]")
    assert run(text + "[1]").jobs == []


@pytest.mark.parametrize("text", [GOOD, f'model = "words.arpa"\n{BAD}add = "surprisal"'])
def test_a_corpuss_own_column_does_not_pass_for_the_models(run, readings, text):
    readings.rename({"z": "surprisal"}).write_csv("readings.csv")
    with pytest.raises(pw.PerwordError, match='already has a column "surprisal"'):
        run(text)


@pytest.mark.parametrize(
    "name", ["results.csv", "words.parquet", "report.html", "figures/bad-1.pdf"]
)
def test_a_file_that_no_study_wrote_is_never_replaced(run, name):
    Path("study/figures").mkdir(parents=True)
    Path("study", name).write_text("a month of work")
    with pytest.raises(pw.PerwordError, match="was not written by a study"):
        run(BAD + 'add = "z"')
    assert Path("study", name).read_text() == "a month of work"


def test_a_study_does_not_replace_earlier_results_that_it_reads(run):
    run(GOOD)
    own = '[tables.t]\nfile = "study/words.parquet"\n[predictors.s]\ntable = "t"\nvalue = "x"'
    with pytest.raises(pw.PerwordError, match="The study reads"):
        run(f'{BAD}add = "s"\n{own}')


def test_what_nothing_uses_is_noted(run, caplog):
    spare = '[grid]\nlag = [1]\n[models.spare]\n[predictors]\nsuprisal = "surprisal"\n'
    run(f"grid.k = [2]\n{spare}{GOOD}", dry_run=True)
    assert "grid.lag, models.spare, predictors.suprisal, corpora.mine.grid.k." in caplog.text


def test_published_values_that_clash_are_refused_and_strays_noted(run, caplog):
    text = (
        f'{BAD}add = "z"\nfigures = []\npublished.values = [["statistic", "value"], ["efect", 1], '
    )
    run(text + '["effect", 2]]')
    assert "no result has statistic = efect" in caplog.text
    with pytest.raises(pw.PerwordError, match="2 and 3 are both given for one result"):
        run(text + '["effect", 2], ["effect", 3]]')
