"""Refuse a job up front if it cannot fit in memory."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from eigenfaces.errors import InputError

Need = Callable[[int, int], float]  # bytes, for so many faces of so many pixels

_SURELY_FITS = 200e6


def available_bytes() -> int:
    """Free memory, within the limits set on this process and on its container."""
    import psutil

    free = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # no container, or "max"
        free.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if sys.platform == "linux":
        limit = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            free.append(limit - psutil.Process().memory_info().vms)
    return int(min(free))


def check_fits(count: int, shape: tuple[int, int], need: Need) -> None:
    height, width = shape
    needed = need(count, height * width)
    if needed < _SURELY_FITS or needed < (free := available_bytes()):
        return
    advice = "Use fewer faces."
    for share in range(95, 0, -5):
        h, w = height * share // 100, width * share // 100
        if min(h, w) >= 8 and need(count, h * w) < 0.8 * free:
            advice = f"--size {w}x{h} would fit."
            break
    raise InputError(
        f"{count:,} faces of {width}x{height} need about {needed / 1e9:.1f} GB of memory, "
        f"and {free / 1e9:.1f} GB is free. {advice}"
    )
