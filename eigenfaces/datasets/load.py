"""Load a data set: decide how its images are to be framed, then frame them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from eigenfaces.arrays import Shape
from eigenfaces.datasets import reading
from eigenfaces.datasets.faces import Faces
from eigenfaces.datasets.listing import Data, list_data
from eigenfaces.datasets.recipe import choose_cropping
from eigenfaces.detection.pose import cover
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Listing
from eigenfaces.memory import Need

DETECT = ("auto", "always", "never")
SIDES = (8, 1024)  # the limits of the working size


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
    if isinstance(data, Faces) and detect == "auto":
        return _adapted(data, labels, size)
    listing = list_data(data, labels, label_pattern=label_pattern, exclude=exclude, shape=shape)
    infos = reading.inspect_all(listing.entries)
    cropping, template = choose_cropping(listing.entries, infos, size, detect, need)
    note = "The images are taken as cropped faces."
    if cropping.kind == "photos":
        note = "The images are taken as whole photos: each face is found, aligned and cropped."
    elif template:
        note += " The far larger ones among them are searched for their faces."
    noted = replace(listing, notes=[*listing.notes, note])
    faces = reading.one_face_each(noted, infos, cropping, template, strict, known=())
    return replace(faces, test=listing.test)


def _adapted(faces: Faces, labels: Iterable[object] | None, size: Shape | None) -> Faces:
    """Faces that are loaded already, with other names or at another size. No file is read again."""
    if labels is not None:
        faces = replace(faces, entries=list_data(Listing(faces.entries), labels).entries)
    if size is None or (size := (int(size[0]), int(size[1]))) == faces.cropping.shape:
        return faces
    cropping = replace(faces.cropping, shape=size, crop_shapes=(*faces.cropping.crop_shapes, size))
    images = np.array([cover(image, size) for image in faces.images])
    return replace(faces, images=images, cropping=cropping)


def check_size(size: Shape | None) -> None:
    least, most = SIDES
    if size is not None and not (
        np.shape(size) == (2,) and least <= min(size) <= max(size) <= most
    ):
        raise InputError(f"The working size needs two sides of {least} to {most} pixels.")
