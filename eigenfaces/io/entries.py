"""The table of contents of a data set: which images it has, before any of them is read."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image


@dataclass(frozen=True)
class StoredImage:
    """An image that is not a plain file, such as a member of an archive or a row of a matrix."""

    name: str
    fetch: Callable[[], bytes | NDArray[Any]]  # a file's bytes, or pixels; called from any thread


@dataclass(frozen=True)
class Crop(StoredImage):
    """A face that has been cut out already, and is not to be searched for again."""

    digest: int  # of the picture that it was cut from


ImageSource: TypeAlias = str | os.PathLike[str] | Image.Image | NDArray[Any] | StoredImage


def describe(source: ImageSource) -> str:
    """What a message calls this image."""
    if isinstance(source, StoredImage):
        return source.name
    if isinstance(source, np.ndarray):
        return "the array"
    if isinstance(source, Image.Image):
        return encodable(os.fsdecode(getattr(source, "filename", "") or "the image"))
    if isinstance(source, str | os.PathLike):
        return encodable(os.fsdecode(source))
    return f"the {type(source).__name__}"


def encodable(text: str) -> str:
    """Spell out the undecodable bytes that a file name may hold, so that it can be written."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


@dataclass(frozen=True)
class Entry:
    name: str  # "s7/3.png" or "row 12"; models store it, so it is never an absolute path
    location: str  # where the user finds it: "faces.zip/orl/s7/3.png"
    label: str | None
    source: ImageSource


@dataclass(frozen=True)
class Skipped:
    location: str
    reason: str  # a short phrase, the same for all files skipped for one cause
    damaged: bool  # False for what was never meant as a face: ignored names, other files


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]  # either all have a label, or none has
    notes: list[str] = field(default_factory=list)  # sentences on how the data was understood
    skipped: list[Skipped] = field(default_factory=list)
    test: "Listing | None" = None  # the test half, where the data comes split
