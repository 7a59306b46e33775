"""Go through photos and videos once, so that several outputs can share the answers."""

from collections.abc import Iterable, Iterator

from eigenfaces.album.folders import without_outputs
from eigenfaces.arrays import Shape
from eigenfaces.datasets.listing import Data, list_data
from eigenfaces.files import PathLike
from eigenfaces.io.entries import Entry, Listing
from eigenfaces.model.model import Model
from eigenfaces.model.results import Recognition


def list_photos(
    model: Model, photos: Data, outputs: Iterable[PathLike], shape: Shape | None = None
) -> Listing:
    """The photos and whole videos to answer, without any that lie in an output folder."""
    listing = list_data(photos, shape=shape, crop_shape=model.shape, probes=True)
    return without_outputs(listing, photos, outputs)


def answer_each(
    model: Model,
    listing: Listing,
    top: int,
    threshold: float | None,
    closed_set: bool,
    smallest_face: int | None,
) -> Iterator[tuple[Entry, list[Recognition]]]:
    """Each photo with an answer for each face."""
    answers = model.recognize_each(listing, top, threshold, closed_set, smallest_face)
    return zip(listing.entries, answers, strict=True)
