import math

import polars as pl
import pytest

import perword as pw
from perword.errors import PerwordError
from perword.stats import evaluate

ROWS = pl.DataFrame(
    {
        "x": [1, 3, None],
        "word": ["the", "NA", "2"],
        "id": ["007", "10", "pilot"],
        "ratio": [0.5, math.nan, 2.0],
        "final": [False, True, True],
        "lag(x, 1)": [None, 1, 3],
    }
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x > 1 & word != 'the'", [False, True, None]),
        ("x > 1 | final", [False, True, True]),
        ("not final or x == 3", [True, True, None]),
        ("!x %in% c(1, 2)", [False, True, True]),
        ("x %in% 2:5", [False, True, False]),
        ('word %in% c("NA", 2)', [False, True, True]),
        ("word == 2", [False, False, True]),
        ("id != 007", [False, True, True]),
        ("id %in% c(7, 10.0)", [True, True, False]),
        ("id == '7'", [False, False, False]),
        ("ratio > 1", [False, None, True]),
        ("is.na(ratio)", [False, True, False]),
        ("final == 0", [True, False, False]),
        ("-x^2 + 2^-1 - 1 - 1", [-2.5, -10.5, None]),
        ("x / 2 + x %% 2", [1.5, 2.5, None]),
        ("pmax(0, x - 2)", [0, 1, None]),
        ("log(x + 1, base = 2)", [1, 2, None]),
        ("ifelse(x > 1, word, 'short')", ["short", "NA", None]),
        ("scale(x, scale = FALSE)", [-1, 1, None]),
        ("lag(2 * x, 1)", [None, 2, 6]),
        ("TRUE", [True, True, True]),
        ("350 * x / 1000 <= 0.35", [True, False, None]),
        ("(49 * x) %% 49", [0, 0, None]),
        ("log10(1000 * x) == 3", [True, False, None]),
        ("pmin(sqrt(x - 2), 5) > 0", [None, True, None]),
        ("2 * lag(x + 1, 0)", [4, 8, None]),
        ("x−1", [0, 2, None]),
        (r"""'it\'s' == "it's" """, [True, True, True]),
        ("123456789012345678 == 123456789012345679", [False, False, False]),
    ],
)
def test_values_are_rs(text, expected):
    assert evaluate(text, ROWS).to_list() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X > 1", 'Unknown column "X". Did you mean "x"'),
        ("x = 1", "expected == to compare"),
        ("1 < x < 3", "Join two comparisons with &"),
        ("word > 3", 'word holds text such as "the"'),
        ("log(word)", 'word holds text such as "the"'),
        ("open('file')", 'Unknown function "open"'),
        ("sqrt(x, 2)", r"Cannot compute sqrt\(x, 2\)"),
        ("factor(word, labels = 1)", "Write relevel"),
        ("factor(word, levels = c('the', 'NA'))", 'leaves out the level "2"'),
        ("relevel(word, ref = 'The')", 'Unknown level "The".*Did you mean "the"'),
        (r"word == 'a\tb'", "type the character itself"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(PerwordError, match=message):
        evaluate(text, ROWS)


@pytest.mark.parametrize(
    ("term", "steps"),
    [
        ('relevel(f, ref = "B")', {"a": -10, "c": 20}),
        ('relevel(factor(f), "c")', {"a": -30, "B": -20}),
        ('factor(f, levels = c("c", "unused", "B", "a"))', {"B": -20, "a": -30}),
    ],
)
def test_the_reference_level_can_be_chosen(term, steps):
    rows = pl.DataFrame({"f": list("aaBBcc"), "y": [9, 11, 19, 21, 39, 41]})
    coefficients = pw.fit(rows, f"y ~ {term}").coefficients[1:]
    assert coefficients["term"].to_list() == [term + level for level in steps]
    assert coefficients["estimate"].to_list() == pytest.approx(list(steps.values()))
