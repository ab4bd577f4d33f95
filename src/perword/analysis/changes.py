"""How the targets of a comparison differ from its baseline."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from perword.errors import PerwordError

Terms = str | Iterable[str] | None
Candidates = Terms | Mapping[str, Terms]

_NAMED = re.compile(r"([\w./@-]+)\s*=(?!=)\s*(.+)", re.DOTALL)


@dataclass(frozen=True)
class Change:
    add: str | None
    drop: str | None
    name: str
    smoothed: tuple[str, ...] = ()
    """The linear terms that become smooths, if the change is nothing more."""


def changes_of(add: Terms, drop: Terms, smooth: Terms, candidates: Candidates) -> list[Change]:
    """One for each candidate, or else just one."""
    smoothed = _listed(smooth)
    gained = [*_listed(add), *(f"s({term})" for term in smoothed)]
    dropped = " + ".join([*_listed(drop), *smoothed]) or None
    if named := _named(candidates):
        return [Change(" + ".join([*gained, each]), dropped, name) for name, each in named.items()]
    if not gained and not dropped:
        raise PerwordError(
            "There is nothing to compare the formula with. Say how the target differs from it,"
            " with --add, --drop, --smooth or --candidate."
        )
    added = " + ".join(gained) or None
    only_smoothed = () if _listed(add) or _listed(drop) else tuple(smoothed)
    return [Change(added, dropped, added or f"without {dropped}", only_smoothed)]


def _named(candidates: Candidates) -> dict[str, str]:
    """Each candidate's terms, under its key, the name before its `=`, or else the terms."""
    if isinstance(candidates, Mapping):
        pairs = [(str(name), " + ".join(_listed(terms))) for name, terms in candidates.items()]
    else:
        matches = ((each, _NAMED.fullmatch(each)) for each in _listed(candidates))
        pairs = [(match[1], match[2]) if match else (each, each) for each, match in matches]
    named: dict[str, str] = {}
    for name, terms in pairs:
        if not terms or named.setdefault(name, terms) != terms:
            raise PerwordError(f'Give the candidate "{name}" one set of terms, as in a=x + y.')
    return named


def _listed(given: Terms) -> list[str]:
    listed = [given] if isinstance(given, str) else given or []
    return list(dict.fromkeys(term.strip() for term in listed if term.strip()))
