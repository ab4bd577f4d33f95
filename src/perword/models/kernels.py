"""Which CPU kernel multiplies matrices. The last digits depend on it, so no timing chooses."""

import os
import platform

from perword.errors import require_choice

KERNELS = ("onednn", "default")


def get_cpu_kernel() -> str:
    """Return `PERWORD_KERNEL`, or else oneDNN on x86, where it is up to twice as fast."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    kernel = os.environ.get("PERWORD_KERNEL", "").lower() or KERNELS[not is_x86]
    require_choice("value of PERWORD_KERNEL", kernel, KERNELS)
    return kernel
