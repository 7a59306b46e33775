"""Add and remove people: edit the stored crops, and fit afresh."""

import os
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

import numpy as np

from eigenfaces.arrays import Shape
from eigenfaces.datasets.choosing import Shot
from eigenfaces.datasets.faces import Faces
from eigenfaces.detection.framing import Face
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Listing
from eigenfaces.io.names import clean_name, composed
from eigenfaces.model import inputs
from eigenfaces.model.answers import recogniser_of
from eigenfaces.model.fit import Parts, fit
from eigenfaces.model.roster import Photo, photos_of
from eigenfaces.text import counted


def enroll(
    parts: Parts, name: str, images: inputs.Images, strict: bool
) -> tuple[Parts, int, list[str]]:
    """The new parts, how many photos were new, and notes on the rest."""
    recogniser_of(parts)
    name, stored = clean_name(name), parts["roster"].photos(parts["crops"])
    listing = of_one_person(name, images, parts["framing"].shape)
    entries = [
        replace(entry, label=name, name=f"{name}/{PurePosixPath(entry.name).name}")
        for entry in listing.entries
    ]
    own = {photo.digest for photo in stored if photo.label == name}
    known = [Shot(str(photo.label), [Face(photo.crop, None, photo.digest)]) for photo in stored]
    faces = inputs.framed(parts, replace(listing, entries=entries), strict, known)
    new = {p.digest: p for p in photos_of(faces, enrolled=True) if p.digest not in own}

    notes = faces.summary()[1:]
    if copies := len(faces) - len(new):
        notes.append(f"Left out {counted(copies, 'photo')} that {name} already has.")
    for other in sorted({str(photo.label) for photo in stored if photo.digest in new}):
        notes.append(f"A photo of {name} is also stored as {other}; one of the names is wrong.")
    if not new:
        return parts, 0, notes
    return _refit(parts, [*stored, *new.values()]), len(new), notes + _doubts(parts, faces, name)


def of_one_person(name: str, images: inputs.Images, shape: Shape) -> Listing:
    """The images to enrol, unless a path is wrong or the data itself names several people."""
    listing = inputs.many(images, shape)
    _refuse_several(name, "the images", listing)
    for path in images if isinstance(images, list | tuple) else [images]:
        if isinstance(path, str | os.PathLike):
            _refuse_several(name, os.fspath(path), _as_named(path, name, shape))
    if not listing.entries:
        raise InputError("No images were given. Give at least one.")
    return listing


def _as_named(path: str | os.PathLike[str], name: str, shape: Shape) -> Listing:
    """The images with their own names; none for what is called after the person."""
    whole = Path(path).resolve()
    if whole.exists() and composed(whole.name).casefold().partition(".")[0] == name.casefold():
        return Listing([])
    try:
        return inputs.labelled(path, shape)
    except InputError:
        if not whole.is_dir():
            raise
        return Listing([])  # its layout names nobody


def _refuse_several(name: str, origin: str, listing: Listing) -> None:
    names = sorted({entry.label for entry in listing.entries if entry.label})
    if len(names) > 1:
        raise InputError(
            f"There seem to be {len(names)} people's names in {origin}, such as {names[0]} and "
            f"{names[1]}. Enrol one person at a time. If all show {name}, give the image files "
            f"themselves, or a folder called {name}."
        )


def _doubts(parts: Parts, faces: Faces, name: str) -> list[str]:
    """What may be a mistake, and only the user can tell."""
    template, strangers = parts["template"], parts["strangers"]
    odd = faces.take(np.flatnonzero(template.likeness(faces.images) < template.floor))
    doubts = [f"{entry.location} does not look like a face." for entry in odd.entries]
    folders = {PurePosixPath(entry.location).parent for entry in faces.entries}
    if len(folders) > 1:
        doubts.append(f"Photos from {len(folders)} folders are all taken to show {name}.")
    if strangers and not strangers[0].names:
        doubts.append(f"If {name} is among the model's strangers, train again without them there.")
    return doubts


def remove(parts: Parts, names: Sequence[str]) -> tuple[Parts, list[int]]:
    """The new parts, and the digests of the photos that went."""
    known, leaving = parts["roster"].names, {clean_name(name) for name in names}
    for name in sorted(leaving.difference(known)):
        near = "".join(f" Did you mean {each}?" for each in get_close_matches(name, known, 1))
        raise InputError(f"The model has nobody called {name}.{near or ' `info` lists the names.'}")
    stored = parts["roster"].photos(parts["crops"])
    kept = [photo for photo in stored if photo.label not in leaving]
    if not kept:
        raise InputError("That would leave the model with nobody. Delete its file instead.")
    return _refit(parts, kept), [photo.digest for photo in stored if photo.label in leaving]


def _refit(parts: Parts, photos: Sequence[Photo]) -> Parts:
    strangers = parts["strangers"]
    outsiders = strangers[0].photos(strangers[1]) if strangers else []
    return fit(photos, outsiders, parts["framing"], parts["options"])
