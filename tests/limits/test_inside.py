"""Input that is exactly at a limit works, and one step more is refused."""

import bz2
import gzip
import random

import polars as pl
import pytest
import xlsxwriter

import perword as pw
from perword.predictors import notation
from perword.predictors.settings import Settings
from perword.stats import Formula, evaluate
from perword.study.grids import expand, variable
from perword.tables import content, read_table
from perword.tables.toml import read_toml
from perword.text import word_table
from perword.text.passages import Passage
from perword.trees import read_trees

ROWS = pl.DataFrame({"x": [1, 2]})


def test_a_word():
    assert pw.score(["a" * 10_000], predictors=["length"])["length"].item() == 10_000
    with pytest.raises(pw.PerwordError, match="10,000 characters"):
        pw.score(["a" * 10_001], predictors=["length"])


def test_a_word_of_marks_is_looked_up_in_an_ngram_model(tmp_path):
    path = tmp_path / "words.arpa"
    path.write_text("\\data\\\nngram 1=1\n\\1-grams:\n-1 a\n\\end\\\n", encoding="utf-8")
    scored = pw.score(["(" * 5000 + "a" + ")" * 4999], model=path, language="en")
    assert 2 ** -scored["surprisal"].item() == pytest.approx(0.1)


def test_a_text():
    words = pl.select(word=pl.repeat("a", 2_000_001))
    assert word_table(words[1:])["position"].max() == 2_000_000
    with pytest.raises(pw.PerwordError, match="text 1 is longer than the limit"):
        word_table(words)


def test_all_the_texts(monkeypatch):
    monkeypatch.setattr("perword.text.words.MOST_WORDS", 3)
    assert len(pw.score(["a b", "c"], predictors=["length"])) == 3
    with pytest.raises(pw.PerwordError, match="limit of 3 words"):
        pw.score(["a b", "c d"], predictors=["length"])


def test_contexts():
    texts = [Passage(["a"] * 50_000)]
    Settings(context_words=10_000).require_room(texts)
    with pytest.raises(pw.PerwordError, match="500,050,000 words"):
        Settings(context_words=10_001).require_room(texts)


@pytest.mark.parametrize("held", [10, 1000])
def test_an_unpacked_file(tmp_path, monkeypatch, held):
    monkeypatch.setattr(content, "_HELD_UNMEASURED", held)
    path, plain = tmp_path / "table.gz", b"0123456789" * 100
    path.write_bytes(gzip.compress(plain))
    assert content.read_bytes(path, 1000) == plain
    assert content.unpacked(bz2.compress(plain), bz2.open, path, 1000) == plain
    with pytest.raises(pw.PerwordError, match="more than the limit"):
        content.read_bytes(path, 999)


def test_columns(tmp_path):
    def read(width):
        rows = [[f"c{i}" for i in range(width)], ["1"] * width]
        (tmp_path / "wide.csv").write_text("\n".join(map(",".join, rows)), encoding="utf-8")
        return read_table(tmp_path / "wide.csv")

    assert read(5000).rows() == [(1,) * 5000]
    with pytest.raises(pw.PerwordError, match="5,000 columns"):
        read(5001)


def test_a_far_cell_that_only_has_a_style_does_not_count(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["word", "a"])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read_table(tmp_path / "book.xlsx").rows() == [("a",)]


def test_bracketed_trees(tmp_path):
    path = tmp_path / "trees"
    deep, flat = "(S " * 1000 + "(NN a)" + ")" * 1000, "(S " + "(NN a)" * 99_998 + ")"
    path.write_text(f"{deep}\n{flat}", encoding="utf-8")
    assert [len(tree) for tree in read_trees(path)] == [2001, 100_000]


def test_a_sentence_whose_arcs_cross_everywhere(tmp_path):
    order = random.Random(0).sample(range(1, 2001), 2000)
    heads = dict(zip(order, [0, *order], strict=False))
    lines = [f"{token} a _ NOUN _ _ {heads[token]} dep _ _\n" for token in sorted(heads)]
    (tmp_path / "trees").write_text("".join(lines), encoding="utf-8")
    count = "category_locality(cost='count')"
    scored = pw.score(["a " * 2000], predictors=[count], trees=tmp_path / "trees", language="en")
    assert scored["category_locality"].sum() == 1999


@pytest.mark.parametrize(
    ("right", "most", "terms"),
    [
        (lambda n: "x".ljust(n - 4), 20_000, 1),
        (lambda n: "(" * (n - 1) + "x" + ")" * (n - 1), 100, 1),
        (lambda n: "+".join(f"x{i}" for i in range(n)), 2000, 2000),
        (lambda n: "*".join(f"x{i}" for i in range(n)), 10, 1023),
        (lambda n: f"({'+'.join(f'x{i}' for i in range(10))})^{n}", 9, 1022),
        (lambda n: f"({'+'.join(f'x{i}' for i in range(n))})^2", 62, 1953),
        (lambda n: f"lag(x, 1:{n})", 100, 100),
        (lambda n: f"lead(x, {n})", 10_000, 1),
        (lambda n: f"s(x, k = {n})", 200, 1),
        (lambda n: f"te(x, z, k = {n})", 30, 1),
    ],
)
def test_formulas(right, most, terms):
    assert len(Formula.parse(f"y ~ {right(most)}").terms) == terms
    with pytest.raises(pw.PerwordError):
        Formula.parse(f"y ~ {right(most + 1)}")


@pytest.mark.parametrize(
    ("text", "most"),
    [(lambda n: "abs(" * n + "x" + ")" * n, 100), (lambda n: f"x * x %in% 1:{n}", 100_000)],
)
def test_expressions(text, most):
    assert evaluate(text(most), ROWS).to_list() == [1, 2]
    with pytest.raises(pw.PerwordError):
        evaluate(text(most + 1), ROWS)


def test_a_predictors_notation():
    assert notation.parse("length".ljust(1000))[0] == "length"
    with pytest.raises(pw.PerwordError, match="1,000 characters"):
        notation.parse("length".ljust(1001))


@pytest.mark.parametrize(
    ("text", "most"),
    [(lambda n: "a = 1".ljust(n), 2**20), (lambda n: "a = " + "[" * (n - 1) + "]" * (n - 1), 50)],
)
def test_toml(tmp_path, text, most):
    path = tmp_path / "study.toml"
    path.write_text(text(most), encoding="utf-8")
    assert list(read_toml(path)[1]) == ["a"]
    path.write_text(text(most + 1), encoding="utf-8")
    with pytest.raises(pw.PerwordError, match="limit"):
        read_toml(path)


def test_a_grid():
    def points(size):
        axes = {"a": variable(list(range(1000)), "a"), "b": variable(list(range(size)), "b")}
        return expand(lambda scope: scope.within(axes).fill("{a} {b}", "key"), "key")

    assert len({text for text, _ in points(100)}) == 100_000
    with pytest.raises(pw.PerwordError, match="100,000 points"):
        next(points(101))
