"""Digests of settings, files and perword's own code, which together name a result."""

import functools
import hashlib
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import polars as pl

from perword.files import record_input

_PACKAGE = Path(__file__).parents[1]


def key(*parts: object) -> str:
    """A digest of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def table_digest(table: pl.DataFrame) -> str:
    """Of its columns and its rows in order. Another version of polars may give another."""
    rows = hashlib.sha256(table.hash_rows().to_numpy().tobytes()).hexdigest() if len(table) else ""
    return key(str(table.schema), rows)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    record_input(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digests(paths: Iterable[Path]) -> dict[str, str]:
    """By name. Files of one name in several folders are numbered, so that none hides another."""
    digests, seen = {}, Counter[str]()
    for path in dict.fromkeys(paths):
        seen[path.name] += 1
        digests[path.name + f" ({seen[path.name]})" * (seen[path.name] > 1)] = file_digest(path)
    return digests


def result_key(*inputs: object) -> str:
    """The key of a result: its inputs, all of perword's source, and its libraries' versions."""
    return key(_digest_software(), *inputs)


@functools.cache
def _digest_software() -> str:
    digest = hashlib.sha256()
    for directory, subdirectories, names in os.walk(_PACKAGE):
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__"})
        for name in sorted(names):
            digest.update(hashlib.sha256(Path(directory, name).read_bytes()).digest())
    return key(digest.hexdigest(), sys.version, _list_library_versions())


def _list_library_versions() -> list[str]:
    """The names of the dependencies' metadata directories, which are much faster than `version`."""
    required = {
        re.split(r"[^\w.-]", requirement)[0].lower().replace("-", "_")
        for requirement in metadata.requires("perword") or ()
        if "extra ==" not in requirement
    }
    names = (path.name.lower() for root in sys.path for path in Path(root).glob("*.dist-info"))
    return sorted({name for name in names if name.partition("-")[0] in required})
