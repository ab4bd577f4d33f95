"""Choosing the precision that a network computes in while it trains."""

import os

import torch

from perword.errors import require_choice
from perword.models.language_model import DTYPES
from perword.training.sizes import Size


def precision_for(size: Size, device: torch.device) -> str:
    if precision := os.environ.get("PERWORD_TRAINING_PRECISION", "").lower():
        require_choice("value of PERWORD_TRAINING_PRECISION", precision, DTYPES)
        return precision
    return "bfloat16" if size.mixed_precision and _has_bfloat16(device) else "float32"


def _has_bfloat16(device: torch.device) -> bool:
    """A processor without instructions for it is slower in bfloat16."""
    if device.type != "cpu":
        return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
