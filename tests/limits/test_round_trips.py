"""What is written in one of perword's notations is read back with the same meaning."""

import itertools

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perword.corpus.formats import ibex
from perword.errors import PerwordError
from perword.models.ngram import read_arpa
from perword.predictors import notation
from perword.stats import Expression, Formula, evaluate

quick = settings(derandomize=True, max_examples=100, deadline=None)
ODD = st.text("ab1. ,\\'\"#(=é猫", min_size=1, max_size=6)


def joined(parts, operators):
    """Pairs of a text and its value, from those of two smaller ones."""
    return st.builds(
        lambda a, b, name: (f"({a[0]} {name} {b[0]})", operators[name](a[1], b[1])),
        parts,
        parts,
        st.sampled_from(list(operators)),
    )


def crossed(a, b):
    return {one | other for one, other in itertools.product(a, b)}


ALGEBRA = {
    "+": lambda a, b: a | b,
    ":": crossed,
    "*": lambda a, b: a | b | crossed(a, b),
    "/": lambda a, b: a | crossed([frozenset().union(*a)], b),
}
VARIABLES = st.sampled_from([(name, {frozenset(name)}) for name in "abcde"])
TERMS = st.recursive(VARIABLES, lambda parts: joined(parts, ALGEBRA), max_leaves=8)


@quick
@given(TERMS, TERMS)
def test_terms_are_those_of_the_algebra_of_sets(kept, removed):
    formula = Formula.parse(f"y ~ {kept[0]} - {removed[0]}")
    assert {frozenset(term.split(":")) for term in formula.terms} == kept[1] - removed[1]
    assert Formula.parse(str(formula)) == formula


ARITHMETIC = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/ 49 +": lambda a, b: a / 49 + b,
    "%% 49 -": lambda a, b: a % 49 - b,
    "<=": lambda a, b: float(a <= b),
    "&": lambda a, b: float(bool(a and b)),
}
NUMBERS = st.just(("x", 49.0)) | st.floats(0, 1e6).map(lambda number: (repr(number), number))


@quick
@given(st.recursive(NUMBERS, lambda parts: joined(parts, ARITHMETIC), max_leaves=8))
def test_arithmetic_is_exact_before_and_after_printing(case):
    text, value = case
    for written in (text, str(Expression.parse(text))):
        assert evaluate(written, pl.DataFrame({"x": [49, 49]})).to_list() == [value, value]


@quick
@given(ODD, ODD)
def test_any_name_and_any_text_can_be_quoted(name, word):
    quoted = word.replace("\\", "\\\\").replace("'", "\\'")
    condition = str(Expression.parse(f"`{name}` == '{quoted}'"))
    assert evaluate(condition, pl.DataFrame({name: [word, "other"]})).to_list() == [True, False]


@quick
@given(ODD.map(lambda path: path.replace('"', "")), st.floats(0, allow_nan=False))
def test_a_predictors_options_arrive_as_typed(path, alpha):
    column, predictor = notation.parse(f'h = entropy(model="C:\\t{path}", alpha={alpha})')
    assert (column, predictor.model, predictor.alpha) == ("h", f"C:\\t{path}", alpha)


@pytest.mark.parametrize(
    "text",
    [
        "surprisal(model=5)",
        "log_frequency(counts=[1])",
        "entropy #(alpha=2)",
        f"entropy(alpha={'9' * 400})",
        "attention_entropy(heads=b'a')",
        "entropy(alpha=open('file', 'w'))",
    ],
    ids=lambda text: text[:40],
)
def test_an_option_of_the_wrong_kind_is_refused(text):
    with pytest.raises(PerwordError):
        notation.parse(text)


def results(*rows):
    names = ["Time results were received", "MD5 hash of participant's IP address", "Item number"]
    names += ["Type", "Group", "Word number", "Word", "Reading time"]
    head = "".join(f"# {number}. {name}.\n" for number, name in enumerate(names, 1))
    return head + "".join(f"1,p,1,a,1,{n},{word},{rt}\n" for n, (word, rt) in enumerate(rows, 1))


@quick
@given(st.lists(st.tuples(ODD.map(str.strip).filter(bool), st.integers(1, 9999)), min_size=1))
def test_ibex_gives_back_words_and_times(rows):
    text = results(*((word.replace(",", "%2C"), rt) for word, rt in rows))
    table = ibex.read_results(text, "results")
    assert table.select("word", pl.col("rt").cast(int)).rows() == rows


def test_a_bare_comma_does_not_shift_ibexs_columns():
    with pytest.raises(PerwordError, match="line 9 has 9 values"):
        ibex.read_results(results(("1,500", 320)), "results")


GRAMS = st.dictionaries(ODD.map(lambda word: word.replace(" ", "")).filter(bool), st.floats(-99, 0))


@quick
@given(GRAMS.filter(bool), st.integers(2, 40), st.sampled_from(["\n", "\r\n"]))
def test_an_arpa_file_is_read_whole_or_not_at_all(tmp_path_factory, grams, lost, newline):
    path = tmp_path_factory.getbasetemp() / "model.arpa"
    lines = "".join(f"{value}\t{word}\t{value / 2}\n" for word, value in grams.items())
    text = f"\\data\\\nngram 1={len(grams)}\n\n\\1-grams:\n{lines}\n\\end\\\n"
    path.write_text(text, encoding="utf-8", newline=newline)
    expected = [(value, word, value / 2) for word, value in grams.items()]
    assert read_arpa(path)[0].rows() == expected
    for faulty in (text[:-lost], text.replace(":\n", ":\nnan", 1)):
        path.write_text(faulty, encoding="utf-8")
        with pytest.raises(PerwordError, match="not a whole ARPA model"):
            read_arpa(path)
