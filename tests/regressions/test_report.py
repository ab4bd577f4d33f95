import re
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import perword as pw
from perword.report.numbers import number, p_value
from perword.report.references import in_text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, name):
        return [value for key, value in self.attributes if key == name]


def figures(html):
    return set(re.findall(r'<figure id="(\w+)-figure"><svg', html))


def test_a_page_has_the_figures_that_apply_and_needs_nothing_else(readings, tmp_path):
    result = pw.compare(
        readings, "log(rt) ~ x + te(z, position) + (1 | participant)", add="s(trial)"
    )
    result.report(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert figures(html) == {"gains", "effects", "curves", "correlations", "residuals"}
    assert "Variance components" in html
    page = Page(html)
    assert result.answer in page.texts
    assert not {"script", "link", "img", "iframe"} & {tag for tag, _ in page.tags}
    links = page.values("href") + page.values("xlink:href")
    assert links
    assert all(link.startswith("#") for link in links)
    assert len(page.values("id")) == len(set(page.values("id")))
    assert figures(pw.fit(readings, "rt ~ x").html()) == {"effects", "residuals"}


def test_the_pages_figures_are_saved_as_pdf(readings, tmp_path):
    result = pw.compare(readings, "skipped ~ z", add="s(x)", family="binomial")
    saved = result.save_figures(tmp_path)
    assert {path.stem for path in saved} == figures(result.html())
    assert all(path.read_bytes().startswith(b"%PDF") for path in saved)


def test_a_page_is_the_same_each_time(readings):
    assert len({pw.compare(readings, "rt ~ z", add="x").html() for _ in range(2)}) == 1


def test_users_text_stays_text(readings):
    name, word, level = "$x<i>_$", '"><script>alert(1)</script>', "</text><b>汉字&amp;"
    rows = readings.rename({"x": name}).with_columns(
        pl.col("word").replace("man", word),
        pl.col("text").replace("a", "<u>"),
        kind=pl.when(pl.col("position") > 5).then(pl.lit(level)).otherwise(pl.lit("!")),
    )
    result = pw.compare(rows, "rt ~ kind + z", add=f"`{name}`", errors_by="kind")
    for html in (result.html(), result._repr_html_()):
        page = Page(html)
        assert not {"script", "u", "b"} & {tag for tag, _ in page.tags}
        assert {level, f"kind{level}"} <= set(page.texts)
    assert {word, "<u>", name} <= set(Page(result.html()).texts)


def test_words_are_shown_as_typed(inputs):
    source = inputs / "literal_words.tsv"
    texts = Page(pw.fit(source, "length ~ position").html()).texts
    assert set(pw.load(source).words["word"]) <= set(texts)


def test_the_text_is_in_order_and_shaded_by_the_tested_predictor(readings):
    html = pw.compare(readings.reverse(), "rt ~ z", add="x").html()
    assert '<label for="by-a">x</label>' in html
    shades = np.array(re.findall(r'<span class="a(\d)', html), int)
    xs = readings.filter(participant=1).sort("text", "position", descending=[True, False])["x"]
    assert (np.diff(shades[xs.arg_sort()]) >= 0).all()
    assert (shades.min(), shades.max()) == (0, 9)


def test_a_page_does_not_grow_with_the_data():
    random = np.random.default_rng(0)

    def size(words):
        rows = pl.DataFrame({"word": "word", "x": random.random(words), "rt": random.random(words)})
        return len(pw.fit(rows, "rt ~ x").html())

    assert size(100_000) < 1.05 * size(4000) < 400_000


def test_methods_cite_what_was_used_and_list_what_they_cite(readings):
    mixed = pw.compare(
        readings,
        "rt ~ s(x) + (1 | participant)",
        candidates=["z", "log_frequency"],
        correction="bh",
        errors_by="text",
        language="en",
    )
    text, references = mixed.methods.rsplit("\n\n", 1)
    cited = set(re.findall(r"[A-Z]\w+(?: et al\.| & \w+)?, \d{4}", text))
    assert cited == {in_text(reference) for reference in references.splitlines()}
    assert {
        "Wood, 2011",
        "Bates et al., 2015",
        "Benjamini & Hochberg, 1995",
        "Speer, 2022",
    } <= cited
    plain = pw.fit(readings, "rt ~ x", inference="model").methods
    assert "480 readings" in plain
    assert "60 words" in plain
    assert "least squares" in plain
    assert not re.search(r"\d{4}\)", plain)


def test_an_effect_on_the_original_scale_is_not_called_one_on_the_logarithm(readings):
    result = pw.fit(readings.rename({"rt": "pupil"}), "log(pupil) ~ x")
    assert re.match(r"The effect of x on pupil is \+1\d\.\d per standard", result.answer)
    assert "Effect per SD, on pupil" in str(result)


def test_methods_name_contrasts_and_shifts_only_where_the_formula_has_them(readings):
    said = pw.fit(readings, "rt ~ text + lead(x, 1)").methods
    assert "treatment contrasts" in said
    assert "lead(x, k)" in said
    assert "lag(" not in said
    assert "contrasts" not in pw.fit(readings, "rt ~ x", contrasts="sum").methods


@pytest.fixture
def factorial(readings):
    """An item's two versions have their critical words in different places."""
    rows = readings.filter(pl.col("position") <= 2)
    return rows.with_columns(
        item="text",
        condition=pl.col("position").replace_strict({1: "easy", 2: "hard"}),
        rt=pl.col("rt") - 20 * pl.col("x") + 100 * pl.col("position"),
    )


def test_a_factor_has_its_reference_level_and_its_means(factorial):
    result = pw.fit(factorial, "log(rt) ~ condition + (1 | participant)", where="participant != 3")
    assert result.answer.startswith("The effect of condition (hard against easy) on reading time")
    assert "96 readings by 8 participants" in result.methods
    assert "84 readings by 7 participants" in result.methods
    hard = factorial.filter(pl.col("participant") != 3, condition="hard")["rt"]
    assert re.search(rf"hard +42 +{hard.mean():.0f} +{hard.std():.1f}", str(result))
    summed = pw.fit(factorial, "rt ~ condition", contrasts="sum")
    assert "(easy against hard)" in summed.answer


def test_the_best_candidate_is_tested_against_the_others(readings):
    rows = readings.with_columns(near=pl.col("x") + 0.01 * pl.col("z"))
    clear = pw.compare(rows, "rt ~ 1", candidates={"first": "x", "second": "z"})
    assert "that of first" in clear.answer
    assert "reliably more than any other" in clear.answer
    assert "adding x (“first”)" in clear.methods
    assert "Between candidates" in clear.html()
    assert "not reliably more" in pw.compare(rows, "rt ~ 1", candidates=["x", "near"]).answer


@pytest.mark.parametrize(
    ("reference", "short"),
    [
        ("Smith, N. J., & Levy, R. (2013). Title.", "Smith & Levy, 2013"),
        ("Siegelman, N., et al. (2022). Title.", "Siegelman et al., 2022"),
        ("Jäger, L., Lin, C.-J. C., & Vasishth, S. (2015). Title.", "Jäger et al., 2015"),
        ("van Schijndel, M., & de Varda, A. (2021). Title.", "van Schijndel & de Varda, 2021"),
        ("The Reading Lab (2020). Title.", "The Reading Lab, 2020"),
        ("unpublished", None),
    ],
)
def test_a_corpus_is_cited_by_author_and_year(reference, short):
    assert in_text(reference) == short


def test_numbers_keep_their_significant_digits():
    values = [0.001684, -12345.6, 0, 3e-9, None]
    assert [number(value) for value in values] == ["0.00168", "-12,346", "0", "3.00e-09", "–"]
    assert [p_value(p) for p in (0.0004, 0.0496, 0.31)] == ["< 0.001", "0.0496", "0.31"]
