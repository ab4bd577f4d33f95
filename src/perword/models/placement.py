"""Dividing a network that is too large for one GPU among several, by whole blocks.

accelerate fills the GPUs in turn, so that no more are used than are needed.
"""

from collections.abc import Collection, Sequence

import torch
from torch import nn

from perword.errors import PerwordError
from perword.notes import inform

# The rest is for a batch's states. A batch that needs more is halved.
_SHARE_FOR_WEIGHTS = 0.9


def room(gpus: Sequence[torch.device]) -> dict[int | str, int | str]:
    """The bytes of weights that each GPU can take, by its number."""
    torch.cuda.empty_cache()  # An earlier model's memory would count as taken.
    return {gpu.index: int(_SHARE_FOR_WEIGHTS * torch.cuda.mem_get_info(gpu)[0]) for gpu in gpus}


def check(name: str, places: Collection[object], gpus: Sequence[torch.device]) -> None:
    """Refuse a division in which accelerate has left some parts on the disk."""
    if "disk" in places:
        raise PerwordError(
            f"{name} does not fit in the free memory of the {len(gpus)} GPUs. "
            "Use more GPUs, --dtype bfloat16 or --device cpu."
        )
    if (used := len(set(places))) > 1:
        inform(f"{name} is spread over {used} GPUs.")


def in_turn(name: str, sizes: Sequence[int], gpus: Sequence[torch.device]) -> list[torch.device]:
    """The GPU of each of a chain of parts, whose sizes are in bytes."""
    from accelerate import infer_auto_device_map

    parts = [torch.empty(size, dtype=torch.uint8, device="meta") for size in sizes]
    chain = nn.ParameterList(nn.Parameter(part, requires_grad=False) for part in parts)
    found = infer_auto_device_map(chain, room(gpus), clean_result=False)
    check(name, found.values(), gpus)
    return [torch.device("cuda", found[str(number)]) for number in range(len(sizes))]
