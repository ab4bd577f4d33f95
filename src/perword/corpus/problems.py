"""Faults in reading data. They stop an analysis, but a check lists them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from perword.errors import PerwordError
from perword.notes import note

_found: ContextVar[list[str] | None] = ContextVar("problems", default=None)


def complain(message: str) -> None:
    """Refuse the data. Returns only while problems are collected, so the caller must carry on."""
    found = _found.get()
    if found is None:
        raise PerwordError(message)
    found.append(message)


def report_repair(message: str) -> None:
    """Mention a fault that loading has dealt with. A check lists it too."""
    found = _found.get()
    if found is None:
        note(message)
    else:
        found.append(message)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Gather complaints in the list that this yields, instead of raising the first."""
    found: list[str] = []
    token = _found.set(found)
    try:
        yield found
    finally:
        _found.reset(token)
