"""Copies between the host and a device. Each one that blocks leaves a GPU idle."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


def upload_indices(device: torch.device, *arrays: ArrayLike) -> list[Tensor]:
    """Copy integer arrays to `device` as int64, in one transfer."""
    contiguous = [np.ascontiguousarray(array, np.int64) for array in arrays]
    if device.type == "cpu":
        return [torch.from_numpy(array) for array in contiguous]
    uploaded = torch.from_numpy(np.concatenate([array.ravel() for array in contiguous])).to(device)
    parts = uploaded.split([array.size for array in contiguous])
    return [part.view(array.shape) for part, array in zip(parts, contiguous, strict=True)]


def get_float64_device(device: torch.device) -> torch.device:
    """Return where float64 results of `device` are kept. Apple's GPU has no float64."""
    return torch.device("cpu") if device.type == "mps" else device
