"""The bytes or text of a file, compressed or not."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from perword.errors import PerwordError
from perword.files import record_input
from perword.notes import note
from perword.tables.sizes import LARGEST_FILE, SPLIT_IT, require_size

GZIP = b"\x1f\x8b"
_HELD_UNMEASURED = 2**27  # bytes


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    record_input(path)
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise PerwordError(f"Cannot read {path}: {reason}.") from error


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A stream of the file's content, unpacked if it is gzipped."""
    with _reading(path), path.open("rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP) else file


def bytes_left(stream: Any, most: int) -> int:
    """Count without keeping, and no further than just past `most`."""
    size = 0
    while size <= most and (part := stream.read(2**20)):
        size += len(part)
    return size


def read_bytes(path: Path, most: int = LARGEST_FILE, advice: str = SPLIT_IT) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    with _reading(path):
        require_size(path.stat().st_size, path, most, advice)
        content = path.read_bytes()
    return unpacked(content, gzip.open, path, most, advice) if content[:2] == GZIP else content


def unpacked(
    content: bytes,
    opener: Callable[[Any], Any],
    path: Path,
    most: int = LARGEST_FILE,
    advice: str = SPLIT_IT,
) -> bytes:
    """What is large is unpacked twice, first to measure it, so that a refusal needs no memory."""
    with _reading(path), opener(io.BytesIO(content)) as stream:
        start = stream.read(min(most, _HELD_UNMEASURED))
        size = len(start) + bytes_left(stream, most - len(start))
        require_size(size, path, most, advice)
        if size == len(start):
            return bytes(start)
        del start
        stream.seek(0)
        return bytes(stream.read(size))


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    """Text with every line ending in a line feed."""
    if encoding is None:
        import chardet

        encoding = chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=True)[
            "encoding"
        ]
        if encoding is None:
            raise PerwordError(f"{path} is not text, xlsx, Parquet or R data. Save it as CSV.")
        if not encoding.lower().startswith("utf") and not content.isascii():
            note(f"{path} was read as {encoding}. If its letters look wrong, give --encoding.")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise PerwordError(f"Cannot read {path}: {error}. Give the right --encoding.") from error
    for mark, meaning in (("\r\n", "\n"), ("\r", "\n"), ("\0", "")):
        if mark[0] in text:  # Much faster than a replacement that finds nothing.
            text = text.replace(mark, meaning)
    return text
