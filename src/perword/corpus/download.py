"""Fetching a corpus's files. What is cut short or fails its checksum is never kept."""

import errno
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from urllib.parse import urlsplit

from perword import cache
from perword.corpus.card import Card, Part
from perword.corpus.patterns import wildcard
from perword.errors import Unavailable
from perword.files import locked, replacing
from perword.notes import inform
from perword.tables.sizes import require_size

TIMEOUT_SECONDS = 30
_deferring = ContextVar("deferring", default=False)


class Deferred(Exception):
    """Stands in for downloading from the addresses that are its arguments."""


@contextmanager
def deferred() -> Iterator[None]:
    """Raise `Deferred` where a download would start."""
    token = _deferring.set(True)
    try:
        yield
    finally:
        _deferring.reset(token)


def fetch_all(card: Card, parts: dict[str, Part]) -> dict[str, list[Path]]:
    """The local copies of several parts' files."""
    files, waiting = {}, list[str]()
    for name, part in parts.items():
        try:
            files[name] = fetch(card, part)
        except Deferred as download:
            waiting += download.args
    if waiting:
        raise Deferred(*dict.fromkeys(waiting))
    return files


def fetch(card: Card, part: Part) -> list[Path]:
    """The local copies of a part's files, downloaded if they are absent or damaged."""
    url, checksum, zipped = part["url"], part.get("checksum"), part.get("zipped", False)
    folder = cache.folder() / "corpora" / cache.key(url, checksum)[:16]
    path = folder / ("archive" if zipped else Path(part["file"]).name)
    # Taken on arrival, this guards the copy even where the card has no checksum.
    receipt = folder / ".sha256"

    def intact() -> bool:
        arrived = path.exists() and receipt.exists()
        return arrived and cache.file_digest(path).encode() == receipt.read_bytes()

    try:
        if not intact():
            if _deferring.get():
                raise Deferred(url)
            with locked(folder):
                if not intact():  # Another run may have fetched it meanwhile.
                    _download(url, checksum, path)
                    receipt.write_bytes(cache.file_digest(path).encode())
        return _extract(path, wildcard(Path(part["file"]).name)) if zipped else [path]
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        if getattr(error.__cause__ or error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise cache.unwritable(error) from error  # No reason to leave the corpus out.
        path.unlink(missing_ok=True)
        cause = str(error).split(". ")[0].rstrip(".")[:300]
        if "Max retries exceeded" in cause:  # The rest is of no use to a reader.
            cause = f"there is no connection to {urlsplit(url).hostname}"
        keep = f"unpack it so that there is FOLDER/{wildcard(part['file'])}"
        keep = keep if zipped else f"save it as FOLDER/{part['file']}"
        raise Unavailable(
            f"Could not download {part['file']}: {cause}. To fetch it by hand, open {url}, {keep}, "
            "do likewise for the other files that `perword corpora "
            f"{card['name']}` lists, and give --data FOLDER."
        ) from error


def _download(url: str, checksum: str | None, path: Path) -> None:
    if os.environ.get("PERWORD_OFFLINE", "0") not in ("", "0"):
        raise ValueError("PERWORD_OFFLINE is set")
    import pooch

    if urlsplit(url).scheme not in ("http", "https"):
        raise ValueError("its address must start with http or https")
    inform(f"downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    path.unlink(missing_ok=True)
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    pooch.retrieve(url, checksum, fname=path.name, path=path.parent, downloader=downloader)
    with path.open("rb") as file:
        start = file.read(200).lstrip().lower()
    if not start or start.startswith((b"<!doctype html", b"<html")):
        raise ValueError("the server sent a web page, or nothing, in its place")


def _extract(archive: Path, pattern: str) -> list[Path]:
    """The members of that name, from any folder of the archive, unpacked beside it."""
    members: dict[Path, zipfile.ZipInfo] = {}
    with zipfile.ZipFile(archive) as packed:
        for member in packed.infolist():
            name = Path(member.filename)
            # macOS packs a hidden companion, ._NAME, with each file.
            if not name.match(pattern) or name.match("._*"):
                continue
            if members.setdefault(archive.with_name(name.name), member).CRC != member.CRC:
                raise ValueError(f"the archive has different files named {name.name}")
        if not members:
            raise ValueError(f"the archive has no {pattern}")
        require_size(sum(member.file_size for member in members.values()), archive)
        for path, member in members.items():
            with replacing(path) as temporary:
                temporary.write_bytes(packed.read(member))
    return sorted(members)
