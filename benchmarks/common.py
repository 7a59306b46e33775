"""Printing results, and saying what they were measured on."""

import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import psutil
from threadpoolctl import threadpool_info

_PACKAGES = ("numpy", "scipy", "pillow", "scikit-learn", "opencv-contrib-python-headless")


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_machine(more_packages: Iterable[str] = ()) -> None:
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    kernels = {
        pool.get("architecture", "?") for pool in threadpool_info() if "blas" in pool["user_api"]
    }
    print(
        f"{named[1] if named else platform.processor()}, {psutil.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"BLAS kernels {'/'.join(sorted(kernels))}; Python {platform.python_version()},",
        ", ".join(f"{name} {version(name)}" for name in (*_PACKAGES, *more_packages)),
    )
