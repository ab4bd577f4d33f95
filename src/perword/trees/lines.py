"""The lines of a file that may be too large to hold, gzipped or not."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path

from perword.errors import PerwordError
from perword.notes import note
from perword.tables.content import opened

LONGEST_LINE = 10_000_000  # characters
_SAMPLE = 2**18  # bytes that show the encoding
Lines = Iterator[tuple[int, str]]


def malformed(path: Path, line: int, problem: str) -> PerwordError:
    return PerwordError(f"{path}, line {line}: {problem}")


def numbered_lines(path: Path, piece: int = LONGEST_LINE + 1, *, quiet: bool = False) -> Lines:
    """Each line, with its number from 1 and its line feed. A shorter `piece` cuts up long ones."""
    import chardet

    try:
        with opened(path) as content:
            buffered = io.BufferedReader(content, _SAMPLE)
            sample = buffered.peek(_SAMPLE)
            encoding = chardet.detect(sample, prefer_superset=True, max_bytes=_SAMPLE)["encoding"]
            if encoding is None:
                raise PerwordError(f"{path} is neither plain text nor gzipped text. Unpack it.")
            if not (quiet or sample.isascii() or encoding.lower().startswith("utf")):
                note(f"{path} was read as {encoding}. If that is wrong, save it as UTF-8.")
            # Whatever follows an ASCII opening is taken to be UTF-8.
            text = io.TextIOWrapper(buffered, "utf-8" if sample.isascii() else encoding)
            for number in itertools.count(1):
                if not (line := text.readline(piece)):
                    return
                if len(line) > LONGEST_LINE and line[-1] != "\n":
                    problem = f"longer than {LONGEST_LINE:,} characters. Put one tree on a line."
                    raise malformed(path, number, problem)
                yield number, line.lstrip("\ufeff")
    except UnicodeError as error:
        raise PerwordError(f"Cannot read {path}: {error}. Save it as UTF-8.") from error
