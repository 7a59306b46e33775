"""Add and remove people: edit the stored crops, and fit afresh."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import PurePosixPath

from eigenfaces.datasets.names import clean_name
from eigenfaces.errors import InputError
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
    listing = inputs.many(images, parts["framing"].shape)
    if not listing.entries:
        raise InputError(f"No images were given for {name}. Give at least one.")
    entries = [
        replace(entry, label=name, name=f"{name}/{PurePosixPath(entry.name).name}")
        for entry in listing.entries
    ]
    own = {photo.digest: photo.crop for photo in stored if photo.label == name}
    faces = inputs.framed(parts, replace(listing, entries=entries), strict, list(own.values()))
    new = {p.digest: p for p in photos_of(faces, enrolled=True) if p.digest not in own}

    notes = faces.summary()[1:]
    if copies := len(faces) - len(new):
        notes.append(f"Left out {counted(copies, 'photo')} that {name} already has.")
    for other in sorted({str(photo.label) for photo in stored if photo.digest in new}):
        notes.append(f"A photo of {name} is also stored as {other}; one of the names is wrong.")
    return _refit(parts, [*stored, *new.values()]) if new else parts, len(new), notes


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
