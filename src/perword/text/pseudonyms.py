"""The form of the labels that replace participants' identifiers."""

import re
from collections.abc import Iterable

PSEUDONYM = re.compile(r"anon\d{3,}")


def build_pseudonyms(identifiers: Iterable[str]) -> dict[str, str]:
    """Number them in order, so that a results file that grows keeps its earlier pseudonyms."""
    return {value: f"anon{number:03}" for number, value in enumerate(identifiers, start=1)}
