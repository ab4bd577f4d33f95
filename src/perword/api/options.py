"""Checking the keyword arguments that one function hands on to others."""

import inspect
from collections.abc import Callable, Iterable

from perword.errors import require_choice


def check_options(names: Iterable[str], *functions: Callable) -> None:
    """Refuse a keyword argument that none of the functions takes."""
    parameters = (p for each in functions for p in inspect.signature(each).parameters.values())
    known = dict.fromkeys(p.name for p in parameters if p.kind is p.KEYWORD_ONLY)
    for name in names:
        require_choice("option", name, known)
