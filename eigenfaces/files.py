"""Write a file whole or not at all."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from eigenfaces.errors import InputError

PathLike = str | os.PathLike[str]


def beside(target: Path, ending: str) -> Path:
    """A hidden companion of a file, with a name that is not too long for the file system."""
    return target.with_name(f".{target.name[:56]}.{ending}")


def remove_drafts(target: Path) -> None:
    """Delete what a killed process left of a file. No other may be writing it now."""
    for draft in target.parent.glob(glob.escape(beside(target, "").name) + "????????.part"):
        draft.unlink(missing_ok=True)


@contextmanager
def written_whole(path: PathLike, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete and on the disk."""
    target = Path(path).resolve()  # through a link, so that the link stays
    draft = beside(target, f"{os.urandom(4).hex()}.part")
    mode = 0o600 if private else 0o666
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} could not be written ({error.strerror or error}), and is as it was. "
            "Make room or choose another place."
        ) from error
