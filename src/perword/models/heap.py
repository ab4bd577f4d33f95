"""Keeping glibc's heap small and quick while tensors come and go. Elsewhere this does nothing.

Left alone, it gives each large tensor fresh pages, which costs 3% of scoring's time, and it
cannot reuse a freed block for an aligned tensor of the same size, so the process keeps growing.
"""

import ctypes
import mmap
import platform
from pathlib import Path

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_MEGABYTE = 2**20
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # From malloc.h.
_SLACK = 150 * _MEGABYTE
_settled = 0


def reuse_pages() -> None:
    """Have freed tensors' pages kept for the next ones."""
    if _GLIBC:
        _GLIBC.mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
        _GLIBC.mallopt(_TRIM_THRESHOLD, 256 * _MEGABYTE)
        _GLIBC.mallopt(_TOP_PAD, 64 * _MEGABYTE)


def release(slack: int = _SLACK) -> None:
    """Hand unused pages back, if the process has grown by `slack` bytes since it last did."""
    global _settled
    if _GLIBC and _resident() > _settled + slack:
        _GLIBC.malloc_trim(0)
        _settled = _resident()


def _resident() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
