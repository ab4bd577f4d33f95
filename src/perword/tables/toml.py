"""Reading the TOML of a study or a corpus card."""

import re
import tomllib
from pathlib import Path
from typing import Any

from perword.errors import PerwordError
from perword.tables.content import decode, read_bytes

LARGEST_TOML = 2**20  # bytes
DEEPEST_TOML = 50
# tomllib's memory grows with the square of the number of dots in a key.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST_TOML}}}"""
)


def read_toml(path: Path, encoding: str | None = None) -> tuple[str, dict[str, Any]]:
    """The file's text, and its tables."""
    advice = "Keep data in tables of its own, and name their files here."
    text = decode(read_bytes(path, LARGEST_TOML, advice), path, encoding)
    too_deep = PerwordError(
        f"{path} nests tables or lists past the limit of {DEEPEST_TOML} deep. "
        "Look for brackets that do not close."
    )
    if _LONG_KEY.search(text):
        raise too_deep
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        hint = " Write a Windows path with /, or in 'single quotes'." * ("\\" in text)
        raise PerwordError(f"{path} is not valid TOML: {error}.{hint}") from error
    level: list[Any] = [tables]
    for _ in range(DEEPEST_TOML):
        inside = (it for each in level for it in (each.values() if type(each) is dict else each))
        level = [it for it in inside if isinstance(it, dict | list)]
    if level:
        raise too_deep
    return text, tables
