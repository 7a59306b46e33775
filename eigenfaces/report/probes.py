"""Read the probes, and ask the model about each face in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.arrays import Shape, evenly
from eigenfaces.datasets.listing import Data, list_data
from eigenfaces.datasets.reading import nothing_usable, read_faces
from eigenfaces.detection.cropping import Face
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, Listing, problem
from eigenfaces.io.labels import Labels
from eigenfaces.model.answers import name_faces
from eigenfaces.model.model import Model
from eigenfaces.model.results import Recognition

NEAREST = 3  # people shown beside a probe


@dataclass(frozen=True)
class Probe:
    """A face in an image, or an image without one."""

    image: str  # its name within the data set
    label: str | None  # the name that it came filed under
    answer: Recognition | None  # None from a model without names
    face: Face | None = None


@dataclass(frozen=True)
class Probes:
    found: list[Probe]
    images_read: int
    images_given: int
    notes: list[str]  # for the user alone, as they give paths on this machine


def list_probes(
    data: Data, crop_shape: Shape, shape: Shape | None = None, labels: Labels | None = None
) -> Listing:
    """The images, with their names if they have any. Of split data, the half for testing."""
    listing = list_data(data, shape=shape, crop_shape=crop_shape, probes=True)
    if labels is None:
        return listing.test or listing
    return list_data(listing.test or data, labels, shape=shape, crop_shape=crop_shape, probes=True)


def read_probes(model: Model, listing: Listing, most: int, strict: bool) -> Probes:
    """Up to `most` probes from all over the listing. The images left out are not read."""
    if not listing.entries:
        raise InputError("No probes were given. Give at least one image, or leave them out.")
    entries = [listing.entries[i] for i in evenly(len(listing.entries), most)]
    results = list(read_faces(entries, model.cropping))
    unreadable = [str(each) for each in results if isinstance(each, InputError)]
    if len(unreadable) == len(entries):
        raise nothing_usable(len(entries), unreadable[0])
    problems = [problem(skip) for skip in listing.skipped if skip.damaged] + unreadable
    if strict and problems:
        raise InputError(problems[0])

    images = [_in_image(*pair) for pair in zip(entries, results, strict=True)]
    # Group photos can bring more faces than there is room for. Their smallest go first.
    ranks = [rank for image in images for rank in range(len(image))]
    every = [probe for image in images for probe in image]
    found = [every[i] for i in sorted(np.argsort(ranks, kind="stable")[:most])]
    notes = [f"Skipped: {each}" for each in problems]
    if len(found) < len(every):
        notes.append(f"The page has room for {len(found)} of the probes' {len(every)} faces.")
    return Probes(_answered(model, found), len(entries), len(listing.entries), notes)


def _in_image(entry: Entry, faces: list[Face] | InputError) -> list[Probe]:
    if isinstance(faces, InputError) or not faces:
        nothing = Recognition(entry.name, "error" if faces else "no_face")
        return [Probe(entry.name, entry.label, nothing)]
    if len(faces) == 1:
        return [Probe(entry.name, entry.label, None, faces[0])]
    # Nothing says whose face the photo's name belongs to.
    return [Probe(f"{entry.name}, face {n}", None, None, face) for n, face in enumerate(faces, 1)]


def _answered(model: Model, probes: Sequence[Probe]) -> list[Probe]:
    faces = [probe.face for probe in probes if probe.face]
    if not model.people or not faces:
        return list(probes)
    answers = iter(name_faces(model, faces, NEAREST, model.threshold))
    return [replace(probe, answer=next(answers)) if probe.face else probe for probe in probes]
