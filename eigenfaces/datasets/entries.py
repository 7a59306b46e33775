"""The table of contents of a data set."""

from dataclasses import dataclass, field

from eigenfaces.images.sources import ImageSource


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
