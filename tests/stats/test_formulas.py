import pytest

from perword.errors import PerwordError
from perword.stats import Formula, Shift


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a*b + c", ["a", "b", "c", "a:b"]),
        ("b + a:b + b:a", ["b", "b:a"]),
        ("(a + b + c)^2 - a:c", ["a", "b", "c", "a:b", "b:c"]),
        ("a/b", ["a", "a:b"]),
        ("a + (b - a)", ["a", "b"]),
        ("(1 + a):b", ["a:b"]),
        ("lag(a + b, 0:1)", ["I(a + b)", "lag(a + b, 1)"]),
        ("`TRUE` + `and` + `.5`", ["`TRUE`", "`and`", "`.5`"]),
        ("I(a^2) + I( a*b/2 ) + log(a+1)", ["I(a^2)", "I(a * b/2)", "log(a + 1)"]),
        ("lag(x, 0:2) + lead(x)", ["x", "lag(x, 1)", "lag(x, 2)", "lead(x, 1)"]),
        ("scale(lag(x, c(1, 3)))", ["scale(lag(x, 1))", "scale(lag(x, 3))"]),
        ("s(lag(x, 0:1), k=6) + te(a, b)", ["s(x)", "s(lag(x, 1))", "te(a,b)"]),
        ("(x || g) + (0 + x | g:h)", ["(1 | g)", "(0 + x | g)", "(0 + x | g:h)"]),
        ("(1 | g/h) + s(i, bs='re')", ["(1 | g)", "(1 | g:h)", "(1 | i)"]),
        ("`word length` + log.freq + 頻度 + लंबाई", ["`word length`", "log.freq", "頻度", "लंबाई"]),
    ],
)
def test_terms_expand_as_in_r(right, terms):
    formula = Formula.parse(f"y ~ {right}")
    assert formula.terms == terms
    assert Formula.parse(str(formula)) == formula


@pytest.mark.parametrize(
    ("right", "kept"),
    [("(0 + a) * b", False), ("a + (b - 1)", False), ("0 + a - 0", True), ("-1 + a + 1", True)],
)
def test_the_last_0_or_1_decides_the_intercept_as_in_r(right, kept):
    assert ("1" in map(str, Formula.parse(f"y ~ {right}").fixed)) == kept


def test_a_formula_lists_what_it_reads():
    formula = Formula.parse("log(rt) ~ lag(log(x), 1) + lead(lag(x, 3), 1) + (z | reader)")
    assert (formula.response, formula.response_columns) == ("log(rt)", ["rt"])
    assert formula.columns == ["rt", "x", "z", "reader"]
    assert formula.shifts == [Shift("x", 1), Shift("x", 2)]
    assert formula.inputs == ["rt", "lag(x, 1)", "lag(x, 2)", "z", "reader"]
    assert formula.groups == ["reader"]


@pytest.mark.parametrize(
    ("right", "add", "drop", "expected"),
    [
        ("a * b", "c + (0 + c | g)", None, "a * b + c + (0 + c | g)"),
        ("a * b", None, "b:a", "a + b"),
        ("lag(x, 0:1)", "z", "lag(x, 0)", "lag(x, 1) + z"),
        ("0 + a + s(x, k=6) + te(x, z, k=c(3, 4))", None, "s(x)", "0 + a + te(x, z, k = c(3, 4))"),
        ("x + (1 + x | g)", None, "x + (0 + x | g)", "(1 | g)"),
        ("x", None, "x", "1"),
        ("x + s(z)", "s(x)", "x", "s(z) + s(x)"),
        ("(1 | g) + (1 | h)", "x + (1 + x | g)", None, "(1 | h) + x + (1 + x | g)"),
        ("(x || g)", "(x | g)", None, "1 + (x | g)"),
    ],
)
def test_terms_are_added_and_dropped(right, add, drop, expected):
    assert str(Formula.parse(f"y ~ {right}").update(add, drop)) == f"y ~ {expected}"


def test_dropping_an_absent_term_lists_the_terms():
    with pytest.raises(PerwordError, match=r'Unknown term "c".*Choose from: a, b, a:b'):
        Formula.parse("y ~ a * b").update(drop="c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ __import__('os').getcwd()", 'Unknown function "__import__".*log, log2'),
        ("y ~ I(np.log(x))", 'Unknown function "np.log"'),
        ("y ~ x[0]", r'found "\[" at character 6'),
        ("y ~ (x", r'expected "\)"'),
        ("y ~ x +", "found the end"),
        ("", "found the end"),
        ("x + z", "not a formula"),
        ("y ~ x^2", r"Write I\(x\^2\)"),
        ("y ~ x + 2", "2 is not a term"),
        ("y ~ y + x", "its response, y"),
        ("y ~ lag(x, 0.5)", "whole numbers"),
        ("y ~ lag(x, 0:1e12)", "up to 100"),
        ("lag(y, 0:1) ~ x", "several columns"),
        ("y ~ s(x, bs='tp')", "cubic regression splines"),
        ("y ~ s(x, k=2)", "from 3 to 200"),
        ("y ~ s(x):f", "must stand alone"),
        ("y ~ (1 | 1)", "needs effects and a group"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "nested 100 deep"),
        ("y ~ I(" + "x-" * 5000 + "x)", "nested 100 deep"),
        ("y ~ " + "x + " * 9000 + "x", "20,000 characters"),
        ("y ~ " + "*".join(f"x{i}" for i in range(40)), "more than 2,000 terms"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(PerwordError, match=message):
        Formula.parse(text)


def test_a_long_sum_is_not_deep():
    assert len(Formula.parse("y ~ " + " + ".join(f"x{i}" for i in range(800))).terms) == 800
