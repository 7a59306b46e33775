"""The images handed to a trained model, whatever form they come in."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from eigenfaces.datasets.cropping import faces_in, one_face_each, survey_all
from eigenfaces.datasets.entries import Entry, Listing
from eigenfaces.datasets.faces import Faces
from eigenfaces.datasets.listing import list_images
from eigenfaces.datasets.load import Data, list_data
from eigenfaces.errors import InputError
from eigenfaces.images.filters import Pixels, Shape
from eigenfaces.images.framing import LARGEST_FACE, Face
from eigenfaces.images.read import ImageSource, StoredImage, describe
from eigenfaces.images.sources import Crop
from eigenfaces.model.fit import Parts

Images = Data | ImageSource


def one(image: ImageSource, shape: Shape) -> Entry:
    if isinstance(image, np.ndarray) and image.shape == (shape[0] * shape[1],):
        image = image.reshape(shape)
    name = describe(image)
    return Entry(Path(name).name, name, None, image)


def is_one(images: Images, shape: Shape) -> bool:
    """Whether this is a single image, as against a collection that may hold just one."""
    if isinstance(images, str | os.PathLike):
        return [entry.source for entry in many(images, shape).entries] == [os.fspath(images)]
    if isinstance(images, np.ndarray):
        rows = images.ndim == 2 and images.shape[1] == shape[0] * shape[1]
        colour = images.ndim == 3 and images.shape[2] <= 4
        return colour or (images.ndim <= 2 and not rows)
    return isinstance(images, Image.Image | StoredImage)


def many(images: Images, shape: Shape) -> Listing:
    """Every image given. Names are not looked for."""
    if isinstance(images, str | os.PathLike):
        return _trying(shape, lambda each: list_images(images, shape=each))
    if isinstance(images, list | tuple) and not any(isinstance(i, np.ndarray) for i in images):
        return joined([many(image, shape) for image in images])
    return labelled(images, shape)


def joined(listings: Sequence[Listing]) -> Listing:
    return Listing(
        [entry for listing in listings for entry in listing.entries],
        [note for listing in listings for note in listing.notes],
        [skip for listing in listings for skip in listing.skipped],
    )


def labelled(data: Images, shape: Shape, exclude: Sequence[str] = ()) -> Listing:
    """A data set's images with its names, if it has any."""
    if isinstance(data, Faces) and data.framing.shape == shape:
        pairs = zip(data.entries, data.images, strict=True)
        entries = [replace(entry, source=Crop(entry.location, crop.view)) for entry, crop in pairs]
        return Listing(entries, [], data.skipped)
    if isinstance(data, Image.Image | StoredImage) or (
        isinstance(data, np.ndarray) and is_one(data, shape)
    ):
        return Listing([one(data, shape)])
    source = list(data) if isinstance(data, Iterator) else data
    return _trying(shape, lambda each: list_data(source, exclude=exclude, shape=each))


def _trying(shape: Shape, listing: Callable[[Shape | None], Listing]) -> Listing:
    """Take flattened faces to have the model's shape, if they can."""
    try:
        return listing(shape)
    except InputError:
        return listing(None)


def faces_found(
    parts: Parts, entries: Sequence[Entry], down_to: float = LARGEST_FACE
) -> Iterator[list[Face] | InputError]:
    return faces_in(entries, survey_all(entries), parts["framing"], parts["template"], down_to)


def crops(parts: Parts, entries: Sequence[Entry]) -> Pixels:
    """The largest face of every image; an image without one is an error."""
    result = np.empty((len(entries), *parts["framing"].shape), np.uint8)
    for index, faces in enumerate(faces_found(parts, entries)):
        if isinstance(faces, InputError):
            raise faces
        if not faces:
            raise InputError(f"No face was found in {entries[index].location}. Give another image.")
        result[index] = faces[0].crop
    return result


def framed(parts: Parts, listing: Listing, strict: bool, known: Sequence[Pixels] = ()) -> Faces:
    """A face from each usable image; the others are skipped."""
    surveys = survey_all(listing.entries)
    return one_face_each(listing, surveys, parts["framing"], parts["template"], strict, known)
