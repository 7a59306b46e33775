"""Load a data set: decide how its images are to be framed, then frame them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Shape
from eigenfaces.datasets import cropping
from eigenfaces.datasets.faces import Faces
from eigenfaces.datasets.listing import list_arrays, list_faces
from eigenfaces.datasets.recipe import choose_framing
from eigenfaces.errors import InputError
from eigenfaces.io.entries import ImageSource, Listing
from eigenfaces.memory import Need

# A folder, archive, list or matrix file; faces already loaded; or images in memory.
Data = str | os.PathLike[str] | Faces | Listing | NDArray[Any] | Iterable[ImageSource]

DETECT = ("auto", "always", "never")
SIDES = (8, 1024)  # the limits of the working size


def list_data(
    data: Data,
    labels: Iterable[object] | None = None,
    *,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    shape: Shape | None = None,
) -> Listing:
    """The images of any kind of data, not yet read. `labels` replace the data's own."""
    shape = None if shape is None else (int(shape[0]), int(shape[1]))
    if isinstance(data, str | os.PathLike):
        listing = list_faces(data, label_pattern=label_pattern, exclude=exclude, shape=shape)
    elif isinstance(data, Faces):
        listing = Listing(data.entries, [], data.skipped, data.test)
    elif isinstance(data, Listing):
        listing = data
    else:
        return list_arrays(data, labels, shape=shape)
    if labels is None:
        return listing
    named = list_arrays([entry.source for entry in listing.entries], labels).entries
    pairs = zip(listing.entries, named, strict=True)
    return replace(listing, entries=[replace(entry, label=new.label) for entry, new in pairs])


def load_faces(
    data: Data,
    labels: Iterable[object] | None = None,
    *,
    size: Shape | None = None,
    detect: str = "auto",
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    shape: Shape | None = None,
    strict: bool = False,
    need: Need = lambda count, pixels: count * pixels,
) -> Faces:
    """Read a data set as grey face crops of one `size`, (height, width).

    `detect` says whether the images are photos in which the faces must be found. `label_pattern`
    takes names from file names, `exclude` adds to the ignored names, and `shape` unflattens rows.
    A damaged image is skipped, or with `strict` is an error. `need` is the memory that the job
    will take, so that one too large is refused before the images are read.
    """
    check_size(size)
    if detect not in DETECT:
        raise InputError(f"detect is {detect!r}. Choose from {', '.join(DETECT)}.")
    if isinstance(data, Faces) and (exclude or label_pattern):
        raise InputError(
            "These faces are loaded already. Give exclude and label_pattern with a path."
        )
    if isinstance(data, Faces) and labels is None and detect == "auto":
        if size is None or tuple(size) == data.framing.shape:
            return data
        detect = {"photos": "always", "unsearched": "never"}.get(data.framing.kind, detect)
    listing = list_data(data, labels, label_pattern=label_pattern, exclude=exclude, shape=shape)
    infos = cropping.inspect_all(listing.entries)
    framing, template = choose_framing(listing.entries, infos, size, detect, need)
    note = "The images are taken as cropped faces."
    if framing.kind == "photos":
        note = "The images are taken as whole photos: each face is found, aligned and cropped."
    elif template:
        note += " The far larger ones among them are searched for their faces."
    noted = replace(listing, notes=[*listing.notes, note])
    faces = cropping.one_face_each(noted, infos, framing, template, strict, known=())
    return replace(faces, test=listing.test)


def check_size(size: Shape | None) -> None:
    least, most = SIDES
    if size is not None and not (
        np.shape(size) == (2,) and least <= min(size) <= max(size) <= most
    ):
        raise InputError(f"The working size needs two sides of {least} to {most} pixels.")
