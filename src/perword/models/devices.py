"""Where a network runs, and how much it takes on at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from perword.errors import PerwordError
from perword.models import heap

Item = TypeVar("Item")
Result = TypeVar("Result")


def allowed(name: str | None) -> list[torch.device]:
    """The devices that a model may take up: those named, or else every CUDA GPU, if there is one.

    Apple's GPU has kernels of its own, which nothing here has checked, so it must be asked for.
    """
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        named = [torch.zeros(1, device=part.strip()).device for part in name.split(",")]
        if len(named) > 1 and any(device.type != "cuda" for device in named):
            raise RuntimeError("Only CUDA GPUs can share a model.")
    except (RuntimeError, AssertionError, ImportError) as error:
        raise PerwordError(
            f'Device "{name}" cannot be used here. Choose cpu, cuda, cuda:N, a list such as '
            "cuda:0,cuda:1, or mps, or leave it out to use a CUDA GPU if there is one."
        ) from error
    if name == "cuda":
        return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    return sorted(set(named), key=str)


def choose(name: str | None) -> torch.device:
    """The one device of a network that is never divided."""
    return allowed(name)[0]


def batch_budget(device: torch.device, width: int = 1) -> int:
    """Positions to a batch of a network whose hidden states have `width` features.

    A CPU does best when a batch stays in its caches. On a GPU, a wider network reaches full speed
    with fewer positions, and each of them takes more memory.
    """
    return 1024 if device.type == "cpu" else min(16_384, 2**25 // width)


def padded_batches(
    items: Iterable[Item], length: Callable[[Item], int], device: torch.device
) -> list[list[Item]]:
    """Batches of items that are alike in length, for a network that needs padding."""
    batches: list[list[Item]] = []
    for item in sorted(items, key=length, reverse=True):
        if not batches or (len(batches[-1]) + 1) * length(batches[-1][0]) > batch_budget(device):
            batches.append([])
        batches[-1].append(item)
    return batches


def _out_of_memory(error: RuntimeError) -> bool:
    # Only CUDA has an exception type for it.
    return any(sign in str(error).lower() for sign in ("out of memory", "can't allocate memory"))


@contextmanager
def room_for(name: str) -> Iterator[None]:
    """Explain a model that does not fit in memory."""
    try:
        yield
    except RuntimeError as error:
        if not _out_of_memory(error):
            raise
        raise PerwordError(
            f"{name} does not fit in memory. "
            "Try --dtype bfloat16, more GPUs, --device cpu or a smaller model."
        ) from error


def run(
    score: Callable[[Sequence[Item]], None],
    batches: Sequence[Sequence[Item]],
    device: torch.device,
    in_parallel: bool,
    least_to_share: int = 4,
) -> None:
    """Score every batch, in smaller pieces from the moment that one does not fit in memory.

    Fewer than `least_to_share` batches are too uneven to keep two threads busy.
    """
    pieces = 1
    heap.reuse_pages()

    def score_in_pieces(batch: Sequence[Item]) -> None:
        nonlocal pieces
        done = 0
        while done < len(batch):
            size = -(-len(batch) // pieces)
            try:
                score(batch[done : done + size])
                done += size
            except RuntimeError as error:
                if not _out_of_memory(error):
                    raise
                if size == 1:
                    raise PerwordError(
                        "There is not enough memory to read one window of text. "
                        "Try --window 1024, --dtype bfloat16 or --device cpu."
                    ) from error
                pieces *= 2
        heap.release()

    shared = in_parallel and device.type == "cpu" and len(batches) >= least_to_share
    list(two_at_once(score_in_pieces, batches) if shared else map(score_in_pieces, batches))


def two_at_once(work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
    """Like `map`. Two items on half the cores each wait less than one on all of them."""
    if (threads := torch.get_num_threads()) % 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(threads // 2,))
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
