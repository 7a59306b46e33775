"""Who is in each of a model's crops, and where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Indices, Pixels
from eigenfaces.datasets.faces import Faces
from eigenfaces.io.paths import natural_key


class Photo(NamedTuple):
    label: str | None
    digest: int
    path: str
    enrolled: bool
    crop: Pixels


@dataclass(frozen=True, eq=False)
class Roster:
    names: tuple[str, ...]  # empty for faces without names
    people: Indices  # (n,), ascending places in `names`; all 0 without names
    paths: tuple[str, ...]
    digests: NDArray[np.int64]
    enrolled: NDArray[np.bool_]  # added after training, so perhaps kept nowhere else

    @property
    def labels(self) -> list[str] | None:
        return [self.names[person] for person in self.people] if self.names else None

    def photos(self, crops: Pixels) -> list[Photo]:
        labels: Sequence[str | None] = self.labels or [None] * len(crops)
        columns = labels, self.digests.tolist(), self.paths, self.enrolled.tolist(), crops
        return [Photo(*fields) for fields in zip(*columns, strict=True)]

    def without_copies(self) -> Indices:
        """The first of each picture, even where its copies have other names."""
        return np.sort(np.unique(self.digests, return_index=True)[1])


def photos_of(faces: Faces, enrolled: bool = False) -> list[Photo]:
    columns = zip(faces.entries, faces.digests, faces.images, strict=True)
    return [Photo(e.label, digest, e.name, enrolled, crop) for e, digest, crop in columns]


def arrange(photos: Sequence[Photo]) -> tuple[Roster, Pixels]:
    """Sort by person and content, so that a model does not depend on the order faces came in."""
    names = sorted({photo.label for photo in photos if photo.label is not None}, key=natural_key)
    places: dict[str | None, int] = {name: place for place, name in enumerate(names)}
    photos = sorted(photos, key=lambda p: (places.get(p.label, 0), p.digest, p.path))
    roster = Roster(
        tuple(names),
        np.array([places.get(photo.label, 0) for photo in photos], np.intp),
        tuple(photo.path for photo in photos),
        np.array([photo.digest for photo in photos], np.int64),
        np.array([photo.enrolled for photo in photos], np.bool_),
    )
    return roster, np.array([photo.crop for photo in photos], np.uint8)
