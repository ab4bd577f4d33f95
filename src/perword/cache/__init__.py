"""Results keyed by the content they were computed from. Deleting the cache loses only time."""

import hashlib
import io
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import platformdirs
import polars as pl

from perword.cache.keys import file_digest as file_digest
from perword.cache.keys import file_digests as file_digests
from perword.cache.keys import key as key
from perword.cache.keys import result_key as result_key
from perword.cache.keys import table_digest as table_digest
from perword.errors import PerwordError
from perword.files import replacing
from perword.notes import collect_notes, inform, note

_required = ContextVar("required", default=False)
_temporary: list[Path] = []


def folder() -> Path:
    """Where the cache lives: `PERWORD_CACHE`, or the system's place for caches."""
    named = os.environ.get("PERWORD_CACHE")
    return Path(named or platformdirs.user_cache_dir("perword", appauthor=False)).expanduser()


@contextmanager
def required() -> Iterator[None]:
    """Make it an error that a result cannot be stored, for work that has nowhere else to go."""
    token = _required.set(True)
    try:
        yield
    finally:
        _required.reset(token)


@contextmanager
def bypassed() -> Iterator[None]:
    """Start from no results, and keep new ones only until the block ends."""
    with tempfile.TemporaryDirectory(prefix="perword-") as scratch:
        _temporary.append(Path(scratch))
        try:
            yield
        finally:
            _temporary.pop()


def _path(name: str) -> Path:
    return (_temporary[-1] if _temporary else folder()) / "tables" / f"{name}.table"


def model_folder(name: str) -> Path:
    """Where a study trains the model with this key."""
    return folder() / "models" / name


def _intact(name: str) -> bytes | None:
    try:
        stored = _path(name).read_bytes()
    except OSError:
        return None
    table, digest = stored[:-32], stored[-32:]
    return table if hashlib.sha256(table).digest() == digest else None


def holds(name: str) -> bool:
    """Whether an undamaged table is stored under a key."""
    return _intact(name) is not None


def fetch(name: str) -> pl.DataFrame | None:
    """The table stored under a key, or None if it is absent or damaged. Its notes are repeated."""
    if (table := _intact(name)) is None:
        return None
    for message in json.loads(pl.read_parquet_metadata(table).get("notes", "[]")):
        note(message)
    return pl.read_parquet(table)


def store(name: str, table: pl.DataFrame, notes: Sequence[str] = ()) -> None:
    """Keep a table, followed by its checksum. Unless it is `required`, a failure is only noted."""
    buffer = io.BytesIO()
    table.write_parquet(buffer, metadata={"notes": json.dumps(notes)})
    try:
        _path(name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_path(name), sync=False) as temporary:
            temporary.write_bytes(buffer.getvalue() + hashlib.sha256(buffer.getvalue()).digest())
    except (OSError, PerwordError) as error:
        if _required.get():
            raise unwritable(error) from error
        inform(f"the result was not cached. {unwritable(error)}")


def unwritable(error: Exception) -> PerwordError:
    """The error for a write to the cache that failed with `error`."""
    cause = error.__cause__ or error
    return PerwordError(
        f"Cannot write to the cache, {folder()} ({getattr(cause, 'strerror', None) or cause}). "
        "Make room, or set PERWORD_CACHE to another folder."
    )


def remembered(name: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """The table stored under a key, computed and stored first if it is not there."""
    if (table := fetch(name)) is None:
        with collect_notes() as notes:
            table = compute()
        store(name, table, notes)
    return table
