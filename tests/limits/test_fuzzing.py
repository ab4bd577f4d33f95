"""Damaged input gives a result or a PerwordError: never another exception."""

import contextlib
import json
import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import perword as pw
from perword.models.ngram import read_arpa
from perword.predictors import notation
from perword.stats import Formula

ROWS = pl.DataFrame(
    {
        "participant": list("abc") * 8,
        "text": [1] * 12 + [2] * 12,
        "position": [1 + row // 3 % 4 for row in range(24)],
        "word": [word for word in ["It", "fell", "on", "us."] * 2 for _ in range(3)],
        "x": [None, *(row**2 % 11 / 2 for row in range(23))],
        "rt": [300 + row**3 % 47 for row in range(24)],
    }
)
ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1.2\t<unk>
-0.7\tit\t-0.2
-0.9\tfell

\\2-grams:
-0.1\t<s> it
-0.3\tit fell

\\end\\
"""
IBEX_COLUMNS = [
    *("Time results were received", "MD5 hash of participant's IP address", "Item number"),
    *("Type", "Group", "Word number", "Word", "Reading time", "Newline?"),
]
IBEX_HEAD = "# Results on Monday\n# Columns below this comment are as follows:\n" + "".join(
    f"# {number}. {name}.\n" for number, name in enumerate(IBEX_COLUMNS, 1)
)
IBEX = f"""{IBEX_HEAD}100,abc,3,hard,1,1,Later%2C,301,false
100,abc,3,hard,1,2,rain.,302,true
# 6. Question.
# 7. Whether or not answer was correct (NULL if N/A).
100,abc,3,hard,1,Did it?,1
"""
SESSION = [list(enumerate([3, "hard", None, n, "Go", 300 + n, False])) for n in (1, 2)]
RAW_IBEX = "# Results on Monday\n" + json.dumps([False, 1, IBEX_COLUMNS[2:], SESSION, "p", True])
FIXATIONS = """RECORDING_SESSION_LABEL TRIAL_INDEX CURRENT_FIX_INDEX CURRENT_FIX_DURATION \
CURRENT_FIX_INTEREST_AREA_ID CURRENT_FIX_INTEREST_AREA_LABEL CURRENT_FIX_INTEREST_AREAS
"p1" 1 1 210 1 "It" [1]
"p1" 1 2 180 3 "on" [3,2]
"p1" 1 3 90 . . []
"p1" 1 4 150 2 "fell" [2]
""".replace(" ", "\t")
AREAS = """RECORDING_SESSION_LABEL TRIAL_INDEX IA_ID IA_LABEL IA_FIRST_RUN_DWELL_TIME IA_SKIP
"p1" 1 1 "It" 190 0
"p1" 1 2 "fell" . 1
"p2" 1 1 "It" 200,5 0
""".replace(" ", "\t")
CONLLU = """# text = It fell.
1 It it PRON PRP _ 2 nsubj _ _
2-3 fell. _ _ _ _ _ _ _ _
2 fell fall VERB VBD _ 0 root _ _
2.1 fell _ _ _ _ _ _ _ _
3 . . PUNCT . _ 2 punct _ _
""".replace(" ", "\t")
STUDY = """format = 1
[grid]
lag = [0, 1]
terms = { near = { add = "lag(x, {lag})" } }
[corpora.mine]
source = "rows.csv"
language = "en"
exclude = ["rt<100"]
columns = { word = "word" }
[models.small]
name = "words.arpa"
[predictors]
s = "surprisal(model='small')"
twice = { value = "2 * s" }
[analyses.one]
formula = "rt ~ twice"
add = "{terms.add}"
where = "position > 1"
folds = 2
published.values = [["lag", "statistic", "value"], [1, "effect", 0.5]]
"""
CARD = """format = 1
title = "Mine"
language = "en"
exclude = ["rt<100"]
[[layouts]]
name = "table"
[layouts.readings]
file = "rows.csv"
separator = ","
columns = { participant = "participant", text = "text", position = "position", word = "word", \
rt = "rt" }
repairs = [{ why = "a slip", where = { word = "f.*" }, add = { rt = 1 } }]
"""


def saved(text, name):
    Path(name).write_text(text, encoding="utf-8")
    return name


def changed_formula(text):
    formula = Formula.parse(text)
    assert Formula.parse(str(formula)) == formula
    assert set(formula.update(add="new").update(drop="new").expanded) == set(formula.expanded)
    pw.fit(ROWS, text)


def used_predictor(text):
    notation.parse(text)[1].describe()
    pw.score(ROWS, predictors=[text], model="words.arpa", language="en")


def tree_predictors(text, *predictors):
    pw.score(["It fell."], predictors=predictors, trees=saved(text, "trees"), language="en")


READERS = {
    "brackets": (
        "( (S (NP-SBJ (PRP It) (-NONE- *T*))\n (VP (VBD fell)) (. .)) )\n# end\n(S (NP (NN a)))",
        lambda text: tree_predictors(text, "stack_size"),
    ),
    "CoNLL-U": (
        CONLLU,
        lambda text: tree_predictors(text, "pos", "category_locality", "dependency_locality"),
    ),
    "formula": ("log(rt) ~ scale(x) * I(position > 2) + lag(`x`, 1:1) - 1", changed_formula),
    "mixed formula": ("rt ~ s(x, k = 3) + factor(text) + (1 | participant)", changed_formula),
    "condition": (
        "!is.na(x) & word %in% c('It', 2) | ifelse(lag(rt, 1) >= 3e2, -x^2, pmax(x, 1)) != 0",
        lambda text: pw.export(ROWS, where=text),
    ),
    "model predictor": ("a.b = surprisal(model='words.arpa', correction=False)", used_predictor),
    "word predictor": ('f=log_frequency(order=2, counts="position")', used_predictor),
    "attention": ("attention_entropy(layer=-1, heads=[0, 3])", notation.parse),
    "columns": (
        "text=text+participant, word=word,rt=x,participant=participant",
        lambda text: pw.export(ROWS, columns=text),
    ),
    "table": (ROWS.head(7).write_csv(), lambda text: pw.export(saved(text, "table.csv"))),
    "Ibex": (IBEX, lambda text: pw.export(saved(text, "results.txt"))),
    "raw Ibex": (RAW_IBEX, lambda text: pw.export(saved(text, "results.txt"))),
    "fixation report": (FIXATIONS, lambda text: pw.measures(saved(text, "fixations.xls"))),
    "area report": (AREAS, lambda text: pw.export(saved(text, "areas.xls"))),
    "ARPA": (ARPA, lambda text: read_arpa(Path(saved(text, "other.arpa")))),
    "study": (STUDY, lambda text: pw.run(saved(text, "study.toml"), dry_run=True)),
    "card": (CARD, lambda text: pw.export(saved(text, "card.toml"))),
}
TOKEN = re.compile(r"\w+|.", re.DOTALL)
STRAYS = [
    *("", "0", "-1", "1.5", "9" * 19, "9" * 400, "1e999", "nan", "TRUE", "true", "None", "NA"),
    *("[]", "{}", '""', "é", "猫", "٣", "\0", "\u200b", "\n", "\t", *" ,.\"'`\\#()[]{}*^$+-=:|"),
]
EDITS = st.lists(st.tuples(*[st.integers(0, 10_000)] * 3), min_size=1, max_size=3)


def damaged(text, edits):
    """Tokens are replaced or added, from the text itself and from `STRAYS`, or its end is lost."""
    tokens = TOKEN.findall(text)
    stock = [*sorted(set(tokens)), *STRAYS]
    for kind, place, which in edits:
        at = place % len(tokens)
        length = [0, 0, 1, 1, 1, 1, 1, 2, 3, len(tokens)][kind % 10]
        tokens[at : at + length] = [stock[which % len(stock)]]
    return "".join(tokens)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for offline in ("PERWORD_OFFLINE", "HF_HUB_OFFLINE"):
        monkeypatch.setenv(offline, "1")
    ROWS.write_csv("rows.csv")
    saved(ARPA, "words.arpa")


@pytest.mark.parametrize("name", READERS)
def test_the_undamaged_input_is_read(name):
    text, read = READERS[name]
    read(text)


@pytest.mark.parametrize("name", READERS)
@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(EDITS)
def test_damaged_input_gives_a_result_or_a_message(name, edits):
    text, read = READERS[name]
    with contextlib.suppress(pw.PerwordError):
        read(damaged(text, edits))
