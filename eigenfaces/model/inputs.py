"""The images handed to a trained model, whatever form they come in."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from eigenfaces.arrays import Pixels, Shape
from eigenfaces.datasets.choosing import Shot
from eigenfaces.datasets.cropping import faces_in, inspect_all, one_face_each
from eigenfaces.datasets.faces import Faces, problem
from eigenfaces.datasets.listing import list_images
from eigenfaces.datasets.load import Data, list_data
from eigenfaces.detection.framing import LARGEST_FACE, Face
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Crop, Entry, ImageSource, Listing, StoredImage, describe
from eigenfaces.io.stacks import holds_rows
from eigenfaces.model.fit import Parts

Images = Data | ImageSource


def one(image: ImageSource, shape: Shape) -> Entry:
    pixels = shape[0] * shape[1]
    if isinstance(image, np.ndarray) and image.shape in ((pixels,), (1, pixels)):
        image = image.reshape(shape)
    name = describe(image)
    return Entry(Path(name).name, name, None, image)


def is_one(images: Images, shape: Shape) -> bool:
    """Whether this is a single image, as against a collection that may hold just one."""
    if isinstance(images, str | os.PathLike):
        return [entry.source for entry in many(images, shape).entries] == [os.fspath(images)]
    if isinstance(images, np.ndarray) and images.dtype.kind in "buif":
        colour = images.ndim == 3 and images.shape[2] <= 4
        return colour or (images.ndim <= 2 and not holds_rows(images, shape))
    return isinstance(images, Image.Image | StoredImage)


def many(images: Images, shape: Shape) -> Listing:
    """Every image given. In a list, what cannot be read becomes an image that fails when it is."""
    if isinstance(images, str | os.PathLike):
        return _trying(shape, lambda each: list_images(images, shape=each))
    if not isinstance(images, list | tuple):
        return labelled(images, shape)
    items = [_item(number, image, shape) for number, image in enumerate(images, 1)]
    return Listing(
        [entry for item in items for entry in item.entries],
        [note for item in items for note in item.notes],
        [skip for item in items for skip in item.skipped if not skip.damaged],
    )


def _item(number: int, image: ImageSource, shape: Shape) -> Listing:
    if isinstance(image, np.ndarray):
        name, pixels = f"image {number}", np.asarray(one(image, shape).source)
        return Listing([Entry(name, name, None, StoredImage(name, lambda: pixels))])
    if not isinstance(image, str | os.PathLike):
        return Listing([one(image, shape)])
    try:
        listing = many(image, shape)
    except InputError as error:
        return Listing([_failing(describe(image), str(error))])
    missing = [_failing(skip.location, problem(skip)) for skip in listing.skipped if skip.damaged]
    return replace(listing, entries=listing.entries + missing)


def _failing(location: str, message: str) -> Entry:
    def fetch() -> bytes:
        raise InputError(message)

    return Entry(Path(location).name, location, None, StoredImage(location, fetch))


def labelled(data: Images, shape: Shape, exclude: Sequence[str] = ()) -> Listing:
    """A data set's images with its names, if it has any."""
    if isinstance(data, Faces) and data.framing.shape == shape:
        columns = zip(data.entries, data.images, data.digests, strict=True)
        entries = [replace(e, source=Crop(e.location, crop.view, key)) for e, crop, key in columns]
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
    infos = inspect_all(entries)
    return faces_in(entries, infos, parts["framing"], parts["template"], down_to, mixed=True)


def crops(parts: Parts, entries: Sequence[Entry]) -> Pixels:
    """The largest face of every image; an image without one is an error."""
    if not entries:
        raise InputError("No images were given. Give at least one.")
    result = np.empty((len(entries), *parts["framing"].shape), np.uint8)
    for index, faces in enumerate(faces_found(parts, entries)):
        if isinstance(faces, InputError):
            raise faces
        if not faces:
            raise InputError(f"No face was found in {entries[index].location}. Give another image.")
        result[index] = faces[0].crop
    return result


def framed(
    parts: Parts, listing: Listing, strict: bool, known: Sequence[Shot] | None = None
) -> Faces:
    """A face from each usable image; the others are skipped."""
    infos = inspect_all(listing.entries)
    return one_face_each(listing, infos, parts["framing"], parts["template"], strict, known)
