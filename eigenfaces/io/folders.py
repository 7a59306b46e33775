"""Find the images under a folder."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from eigenfaces.io.entries import Entry, Skipped, encodable
from eigenfaces.io.formats import HEAD_BYTES, seems_image
from eigenfaces.io.names import composed
from eigenfaces.io.paths import Ignored


def scan_folder(folder: str, ignored: Ignored) -> Iterator[Entry | Skipped]:
    """Everything under a folder, unlabelled and in no order. Links are followed."""
    return _scan(folder, "", ignored, frozenset())


def _scan(
    folder: str, prefix: str, ignored: Ignored, ancestors: frozenset[Path]
) -> Iterator[Entry | Skipped]:
    real = Path(folder).resolve()
    if real in ancestors:
        yield Skipped(encodable(folder), "a link to a folder that holds it", damaged=False)
        return
    try:
        with os.scandir(folder) as scan:
            children = [(child, child.is_dir(), child.is_file()) for child in scan]
    except OSError as error:
        yield Skipped(encodable(folder), f"cannot be opened ({error.strerror})", damaged=True)
        return
    for child, is_folder, is_file in children:
        name, location = prefix + child.name, encodable(child.path)
        if ignored(name):
            yield Skipped(location, "ignored name", damaged=False)
        elif is_folder:
            yield from _scan(child.path, f"{name}/", ignored, ancestors | {real})
        elif not is_file and child.is_symlink():
            yield Skipped(location, "a broken link", damaged=True)
        elif is_file and file_seems_image(child.path):
            yield Entry(composed(name), location, None, child.path)
        else:
            yield Skipped(location, "not an image", damaged=False)


def file_seems_image(path: str) -> bool:
    return seems_image(path, partial(_head, path))


def _head(path: str) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(HEAD_BYTES)
