"""A data set, loaded."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from eigenfaces.arrays import Pixels, Shape
from eigenfaces.detection.cropping import Cropping
from eigenfaces.io.entries import Entry, Listing, Skipped, StoredImage, problem
from eigenfaces.text import counted


@dataclass(frozen=True, eq=False, repr=False)
class Faces:
    """Face crops of one size, with the people's names if the data had any."""

    images: Pixels  # (n, h, w)
    entries: list[Entry]  # where each came from
    digests: list[int]  # equal for copies of one image
    cropping: Cropping
    notes: list[str] = field(default_factory=list)  # the choices made in reading the data
    skipped: list[Skipped] = field(default_factory=list)
    test: Listing | None = None  # the other half of data that came as train/ and test/

    @property
    def labels(self) -> list[str] | None:
        labels = [entry.label for entry in self.entries if entry.label is not None]
        return labels or None

    @property
    def paths(self) -> list[str]:
        """Each image's place within the data set, such as "s7/3.png"."""
        return [entry.name for entry in self.entries]

    def __len__(self) -> int:
        return len(self.images)

    def take(self, indices: Iterable[int]) -> "Faces":
        """The faces at these positions."""
        chosen = [int(index) for index in indices]
        entries, digests = [self.entries[i] for i in chosen], [self.digests[i] for i in chosen]
        return replace(self, images=self.images[chosen], entries=entries, digests=digests)

    def listing(self, crop_shape: Shape | None) -> Listing:
        """These crops as images to be read. They serve as they are if they have `crop_shape`."""
        ready = crop_shape == self.cropping.shape
        entries = [
            replace(e, source=StoredImage(e.location, crop.view), digest=key if ready else None)
            for e, crop, key in zip(self.entries, self.images, self.digests, strict=True)
        ]
        return Listing(entries, [], self.skipped, self.test)

    def summary(self) -> list[str]:
        """How many faces were used, how they were read, and what was skipped and why."""
        lines = [f"Using {self}.", *self.notes]
        passed_over = [skip for skip in self.skipped if not skip.damaged]
        for reason, count in Counter(skip.reason for skip in passed_over).items():
            first = next(skip.location for skip in passed_over if skip.reason == reason)
            example = first if count == 1 else f"such as {first}"
            lines.append(f"Skipped {counted(count, 'file')} ({reason}): {example}")
        return lines + [f"Skipped: {problem(skip)}" for skip in self.skipped if skip.damaged]

    def __str__(self) -> str:
        height, width = self.cropping.shape
        people = len(set(self.labels or ()))
        whose = f"of {counted(people, 'person', 'people')}" if people else "without names"
        return f"{counted(len(self), 'face')} {whose}, at {width}x{height}"

    def __repr__(self) -> str:
        return f"<Faces: {self}>"
