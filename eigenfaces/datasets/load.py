"""Load a data set: decide how its images are to be framed, then frame them."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.datasets import cropping
from eigenfaces.datasets.entries import Entry, Listing
from eigenfaces.datasets.faces import Faces
from eigenfaces.datasets.listing import list_arrays, list_faces
from eigenfaces.errors import InputError
from eigenfaces.images.filters import Pixels, Shape
from eigenfaces.images.framing import PHOTO_DETAIL, Framing
from eigenfaces.images.levels import Levels, choose_levels
from eigenfaces.images.read import ImageSource, read_grey
from eigenfaces.memory import Need, check_fits
from eigenfaces.parallel import in_parallel

# A folder, archive, list or matrix file; faces already loaded; or images in memory.
Data = str | os.PathLike[str] | Faces | Listing | NDArray[Any] | Iterable[ImageSource]

DETECT = ("auto", "always", "never")
SIDES = (8, 1024)  # the limits of the working size
_LONGEST_KEPT = 256
_PHOTO_SHAPE = (100, 80)
_SURELY_CROPS = 128  # pixels a side
_VOTERS, _TEMPLATE_PHOTOS = 20, 60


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
    surveys = cropping.survey_all(listing.entries)
    shapes = [each.shape for each in cropping.readable(surveys)]
    if not shapes:
        raise cropping.nothing_usable(len(surveys), surveys[0])
    levels = choose_levels(cropping.readable(surveys))
    height, width = np.median(shapes, axis=0).tolist()

    sample = _sampler(listing.entries, levels)
    if detect == "auto" and max(height, width) > _SURELY_CROPS:
        photos = _vote_for_photos(sample(_VOTERS))
    else:
        photos = detect == "always"
    default = _PHOTO_SHAPE if photos else _working_shape(height, width)
    working = default if size is None else (int(size[0]), int(size[1]))
    check_fits(len(shapes), working, need)

    if photos:
        from eigenfaces.images.search import learn_template

        # An image of the working size can then only be a crop that this framing has made.
        framing = Framing(working, "photos", () if working in shapes else (working,), levels)
        template = learn_template(sample(_TEMPLATE_PHOTOS), working)
        if template is None:
            raise InputError(
                f"No face was found in {listing.entries[0].location} or the images beside it. "
                "If they are cropped faces, use --detect never."
            )
        note = "The images are taken as whole photos: each face is found, aligned and cropped."
    else:
        crop_shapes = tuple(sorted({*shapes, working}))
        framing = Framing(
            working, "crops" if detect == "auto" else "unsearched", crop_shapes, levels
        )
        template, note = None, "The images are taken as cropped faces."
    faces = cropping.one_face_each(listing, surveys, framing, template, strict)
    return replace(faces, notes=[*faces.notes, note], test=listing.test)


def check_size(size: Shape | None) -> None:
    least, most = SIDES
    if size is not None and not (
        np.shape(size) == (2,) and least <= min(size) <= max(size) <= most
    ):
        raise InputError(f"The working size needs two sides of {least} to {most} pixels.")


def _working_shape(height: float, width: float) -> Shape:
    scale = min(1, _LONGEST_KEPT / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale))


def _sampler(entries: Sequence[Entry], levels: Levels) -> Callable[[int], list[Pixels]]:
    """Gives so many images from all over the data set. The damaged ones are reported later."""

    @cache
    def read(index: int) -> list[Pixels]:
        with suppress(InputError):
            return [read_grey(entries[index].source, levels, PHOTO_DETAIL // 2).pixels]
        return []

    def sample(count: int) -> list[Pixels]:
        chosen = np.linspace(0, len(entries) - 1, min(count, len(entries))).round().astype(int)
        return [image for each in in_parallel(read, chosen.tolist()) for image in each]

    return sample


def _vote_for_photos(images: Sequence[Pixels]) -> bool:
    from eigenfaces.images.search import looks_like_photo

    # Less than half will do, since the detector misses some of the faces in real photos.
    return sum(in_parallel(looks_like_photo, images)) > 0.4 * len(images)
