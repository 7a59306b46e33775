"""All the faces of an evaluation, and the two sides of a split as a model would get them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Indices, Pixels
from eigenfaces.datasets.faces import Faces
from eigenfaces.datasets.load import load_faces
from eigenfaces.datasets.reading import faces_in, inspect_all, nothing_usable
from eigenfaces.datasets.training_set import TrainingSet
from eigenfaces.detection.cropping import Cropping, Face
from eigenfaces.detection.template import fit_template
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, Listing, problem
from eigenfaces.io.paths import natural_key
from eigenfaces.recognition.splits import Split


class Sides(NamedTuple):
    training: TrainingSet
    probes: Pixels  # only those in which a face was found
    found: NDArray[np.bool_]  # for each of the split's probes


@dataclass(frozen=True, eq=False)
class Pool:
    entries: list[Entry]
    faces: list[Face | None]  # None where no face was found
    is_test: NDArray[np.bool_]
    names: list[str]
    people: Indices  # places in `names`
    cropping: Cropping
    notes: list[str]

    @property
    def is_fixed(self) -> bool:
        """Whether a face's crop is the same in every split."""
        return self.cropping.kind != "photos"

    def sides(self, split: Split) -> Sides:
        found = {i: face for i in split.train if (face := self.faces[i])}
        images = np.array([face.crop for face in found.values()])
        known = Faces(
            images,
            [self.entries[i] for i in found],
            [f.digest for f in found.values()],
            self.cropping,
        )
        probes = [photo.crop if (photo := self.faces[i]) else None for i in split.test]
        if not (self.is_fixed or np.array_equal(split.train, np.flatnonzero(~self.is_test))):
            # Photos are aligned to a mean face, which must not have seen this split's probes.
            listing = Listing([self.entries[i] for i in split.train])
            faces = load_faces(listing, size=self.cropping.shape, detect="always")
            largest = _largest_faces([self.entries[i] for i in split.test], faces)
            probes = [face.crop if isinstance(face, Face) else None for face in largest]
            known = faces
        crops = np.array([crop for crop in probes if crop is not None], np.uint8)
        has_face = np.array([crop is not None for crop in probes])
        return Sides(TrainingSet.of(known), crops.reshape(-1, *self.cropping.shape), has_face)

    def copies(self, splits: Sequence[Split]) -> list[tuple[str, str]]:
        """Each probe that has an identical image on the training side, with that image."""
        pairs: dict[int, int] = {}
        for train, test in splits:
            seen = {photo.digest: i for i in train if (photo := self.faces[i])}
            for probe in test:
                if (photo := self.faces[probe]) and photo.digest in seen:
                    pairs.setdefault(probe, seen[photo.digest])
        return [(self.entries[a].location, self.entries[b].location) for a, b in pairs.items()]


def load_pool(listing: Listing, faces: Faces, test: Listing | None, strict: bool) -> Pool:
    """The `faces` that were loaded from `listing`, and any test images framed as they were."""
    entries, notes = list(faces.entries), []
    photos: list[Face | None] = [
        Face(c, None, d) for c, d in zip(faces.images, faces.digests, strict=True)
    ]
    if faces.cropping.kind == "photos" and not test:
        # Loading skips a photo in which it finds no face. As a probe, that must count as an error.
        loaded = set(map(id, entries))
        skipped = [entry for entry in listing.entries if id(entry) not in loaded]
        results = zip(skipped, _largest_faces(skipped, faces), strict=True)
        faceless = [entry for entry, face in results if not isinstance(face, InputError)]
        entries, photos = entries + faceless, photos + [None] * len(faceless)
        back = {entry.location for entry in faceless}
        faces = replace(faces, skipped=[s for s in faces.skipped if s.location not in back])
    first_test = len(entries)
    if test:
        problems = [problem(skip) for skip in test.skipped if skip.damaged]
        for entry, face in zip(test.entries, _largest_faces(test.entries, faces), strict=True):
            if isinstance(face, InputError):
                problems.append(str(face))
                continue
            entries.append(entry)
            photos.append(face)
        if len(entries) == first_test:
            raise nothing_usable(len(test.entries), problems[0])
        if strict and problems:
            raise InputError(problems[0])
        notes = [*test.notes, *(f"Skipped: {each}" for each in problems)]
    names = sorted({str(entry.label) for entry in entries}, key=natural_key)
    places = {name: place for place, name in enumerate(names)}
    people = np.array([places[str(entry.label)] for entry in entries], np.intp)
    is_test = np.arange(len(entries)) >= first_test
    return Pool(entries, photos, is_test, names, people, faces.cropping, faces.summary() + notes)


def _largest_faces(entries: Sequence[Entry], known: Faces) -> list[Face | InputError | None]:
    """Frame images as a model trained on the `known` faces does."""
    template = fit_template(TrainingSet.of(known).images)
    found = faces_in(entries, inspect_all(entries), known.cropping, template)
    return [each if isinstance(each, InputError) else next(iter(each), None) for each in found]
