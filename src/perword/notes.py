"""What perword tells the user on standard error: notes and progress."""

import html
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("perword")
_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())


def note(message: str) -> None:
    """Mention a decision that affects the result. Silence with the `perword` logger's level."""
    collectors = _collectors.get()
    if not any(message in notes for notes in collectors):
        inform(message)
    for notes in collectors:
        if message not in notes:
            notes.append(message)


def inform(message: str) -> None:
    """Mention something that does not affect the result, such as a download."""
    logger.warning("Note: %s", message)


@contextmanager
def collect_notes() -> Iterator[list[str]]:
    """Yield the list of the block's distinct notes, to be kept with its result."""
    notes: list[str] = []
    token = _collectors.set((*_collectors.get(), notes))
    try:
        yield notes
    finally:
        _collectors.reset(token)


def status(message: str) -> None:
    """Say how long work is going, in a line that a log file keeps."""
    logger.warning(message)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar in a terminal or notebook. Yields the function that advances it."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    wanted = logger.isEnabledFor(logging.WARNING)
    if wanted and console.is_jupyter:
        yield from _notebook_progress(description, total)
        return
    hidden = not (wanted and console.is_terminal)
    with Progress(console=console, transient=True, disable=hidden, refresh_per_second=4) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.advance(task, done)


def _notebook_progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Rich's own bar needs ipywidgets, which a notebook may lack."""
    from IPython.display import HTML, display

    label = html.escape(description)
    place, done, shown_at = display(HTML(label), display_id=True), 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, shown_at
        done += steps
        if time.monotonic() - shown_at > 0.25:
            place.update(HTML(f'{label} <progress value="{done}" max="{total}"></progress>'))
            shown_at = time.monotonic()

    try:
        yield advance
    finally:
        place.update(HTML(""))
