"""Reading `renyi=entropy(alpha=0.5)`. The text is parsed, never run."""

import ast
import contextlib
import dataclasses
import re
import warnings

from perword.errors import PerwordError, unknown
from perword.predictors import PREDICTORS, Predictor

LONGEST = 1000  # characters
_CONSTANTS = {"true": True, "false": False, "inf": float("inf"), "none": None}
_FORM = re.compile(r"\s*(?:(?P<column>[^\W\d][\w.]*)\s*=)?\s*(?P<call>.*?)\s*", re.DOTALL)
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")


def parse(text: str) -> tuple[str, Predictor]:
    """The column's name and the predictor that fills it."""
    if len(text) > LONGEST:
        raise PerwordError(f"A predictor may be at most {LONGEST:,} characters long. Shorten it.")
    malformed = PerwordError(
        f'Cannot read the predictor "{text}". Write a name, with any options as in '
        f"renyi=entropy(alpha=0.5). The names are: {', '.join(PREDICTORS)}."
    )
    form = _FORM.fullmatch(text)
    assert form
    try:
        with warnings.catch_warnings(action="ignore"):
            # A backslash is itself, as in a Windows path.
            tree = ast.parse(form["call"].replace("\\", "\\\\"), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise malformed from None
    call = tree if isinstance(tree, ast.Call) else ast.Call(tree, [], [])
    if not isinstance(call.func, ast.Name) or "#" in _QUOTED.sub("", text):
        raise malformed
    if call.func.id not in PREDICTORS:
        raise unknown("predictor", call.func.id, PREDICTORS)
    kind = PREDICTORS[call.func.id]
    known = [field.name for field in dataclasses.fields(kind)]
    if call.args:
        raise PerwordError(
            f'Name each option in "{text}", as in entropy(alpha=0.5). '
            f"Those of {kind.name} are: {', '.join(known) or '(none)'}."
        )
    options = {}
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg in options:
            raise malformed
        if keyword.arg not in known:
            raise unknown("option", keyword.arg, known, kind.name)
        options[keyword.arg] = _value(keyword.value, keyword.arg, text)
    return form["column"] or kind.name, kind(**options)


def _value(node: ast.expr, option: str, text: str) -> object:
    if isinstance(node, ast.Name):  # A shell may have eaten the quotes.
        return _CONSTANTS.get(node.id.lower(), node.id)
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        value = ast.literal_eval(node)
        if isinstance(value, int):
            float(value)  # Too many digits overflow here, rather than in a predictor.
        if isinstance(value, int | float | str | list | tuple | None):
            return value
    raise PerwordError(
        f'In "{text}", {option} must be a number, True, False, a list or text in quotes.'
    )
