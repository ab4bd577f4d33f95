"""Writing a file whole or not at all, and one process at a time."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from perword.errors import PerwordError
from perword.notes import inform

_UNFINISHED = ".perword-unfinished-"
_inputs: ContextVar[set[object] | None] = ContextVar("inputs", default=None)


def identify_file(path: str | os.PathLike[str]) -> object:
    """The same for every name of one file, even where case is ignored."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


@contextmanager
def protect_inputs() -> Iterator[None]:
    """Refuse, until the block ends, to replace any file that has been read in it."""
    token = _inputs.set(_inputs.get() or set())
    try:
        yield
    finally:
        _inputs.reset(token)


def record_input(path: str | os.PathLike[str]) -> None:
    if (inputs := _inputs.get()) is not None:
        inputs.add(identify_file(path))


@contextmanager
def writing(path: str | os.PathLike[str], advice: str) -> Iterator[None]:
    """Explain the system's refusal of a write to `path`."""
    try:
        yield
    except OSError as error:
        raise PerwordError(f"Cannot write {path}: {error.strerror or error}. {advice}") from error


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a destination that cannot be written, before any work is spent on it."""
    path = Path(path)
    if path.is_dir():
        raise PerwordError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise PerwordError(f"Cannot write {path}: there is no folder {path.parent}. Create it.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PerwordError(f"Cannot write {path}: permission denied. Choose another place.")
    if path.is_file():
        if identify_file(path) in (_inputs.get() or ()):
            raise PerwordError(f"{path} is already read or written here. Choose another name.")
        # Windows shows that a spreadsheet is open in Excel only by refusing to open it again.
        with writing(path, "Close it in any other program, or choose another name."):
            path.open("r+b").close()


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PerwordError(f"Cannot make the folder {folder}: {error.strerror}.") from error


@contextmanager
def replacing(path: str | os.PathLike[str], *, sync: bool = True) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block succeeds.

    Without `sync`, which waits for the disk, a machine that crashes may leave the file damaged.
    """
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or device is written to, not replaced.
        return
    target = Path(path).resolve()
    temporary = target.with_name(f"{_UNFINISHED}{secrets.token_hex(8)}{target.suffix}")
    with writing(path, "An existing file is unchanged."):
        try:
            yield temporary
            if sync:
                with temporary.open("r+b") as written:
                    os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def unfinished(folder: Path) -> list[Path]:
    """The temporary files in a folder: those being written, and those of killed processes."""
    return sorted(folder.glob(f"{_UNFINISHED}*"))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process is working on a file or folder, and keep others waiting.

    The lock is a hidden file beside it, which is removed afterwards. The system releases
    it if the process is killed.
    """
    path = path.resolve()
    lock_path = path.with_name(f".{path.name}.lock")
    with ExitStack() as stack:
        with writing(path, "Choose another place."):
            path.parent.mkdir(parents=True, exist_ok=True)
            while not _acquire_lock(lock_path, path, stack):
                stack.close()
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and removes the file on release.
                lock_path.unlink()


def _acquire_lock(lock_path: Path, path: Path, stack: ExitStack) -> bool:
    """Return False if the last holder removed the file meanwhile, so that the lock is void."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_path)
    stack.callback(lock.release)
    opened = os.fstat(stack.enter_context(lock_path.open("ab")).fileno())
    try:
        lock.acquire(timeout=2)
    except Timeout:
        inform(f"waiting for another process, which is writing {path}.")
        lock.acquire(poll_interval=1)
    return identify_file(lock_path) == (opened.st_dev, opened.st_ino)
