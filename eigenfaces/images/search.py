"""Find the faces in a photo: detect roughly, align to the template, and drop what is no face."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from eigenfaces.images.align import align
from eigenfaces.images.detect import detect
from eigenfaces.images.filters import Pixels, Shape
from eigenfaces.images.pose import Pose, cut, whole
from eigenfaces.images.template import Template, fit_template
from eigenfaces.parallel import in_parallel

# A crop as seen from the detector's square: right, down and zoom, as `Pose.moved` takes them.
Frame = tuple[float, float, float]
PHOTO_FRAME: Frame = (0, 0.05, 0.95)

_TILT = 18  # degrees; the detector itself copes with about 10
# Likeness. Aligning lifts that of a false detection too, so these lie above a template's floor.
_POSSIBLE, _LIKELY, _SURE = 0.37, 0.4, 0.44


@dataclass(frozen=True, eq=False)
class Sighting:
    pose: Pose
    crop: Pixels
    likeness: float


def search(pixels: Pixels, template: Template, frame: Frame) -> list[Sighting]:
    """The faces in a picture, largest first."""

    def look(angle: float) -> list[Sighting]:
        poses = [align(pixels, pose.moved(*frame), template) for pose in detect(pixels, angle)]
        crops = [cut(pixels, pose, template.face.shape) for pose in poses]
        scores = template.likeness(np.array(crops)).tolist() if crops else []
        return [Sighting(*fields) for fields in zip(poses, crops, scores, strict=True)]

    found = look(0)
    if not any(sighting.likeness >= _SURE for sighting in found):
        found += look(_TILT) + look(-_TILT)
    faces: list[Sighting] = []
    for sighting in sorted(found, key=lambda each: -each.likeness):
        new = not any(sighting.pose.overlaps(face.pose) for face in faces)
        if new and sighting.likeness >= (_LIKELY if faces else _POSSIBLE):
            faces.append(sighting)
    return sorted(faces, key=lambda each: -each.pose.size)


@lru_cache(4)
def frame_of(template: Template) -> Frame:
    """How a data set's crops are framed, going by where the detector finds their mean face."""
    margin = min(template.face.shape) // 3
    padded = np.pad(template.face, margin, mode="edge")
    crop = whole(padded.shape, template.face.shape)
    size = template.face.size**0.5
    for square in detect(padded):
        if square.size > size / 3:
            right, down = (crop.x - square.x) / square.size, (crop.y - square.y) / square.size
            return right, down, size / square.size
    return PHOTO_FRAME


def looks_like_photo(pixels: Pixels) -> bool:
    """Whether a picture has a clear face, and the largest covers under a third of it."""
    squares = detect(pixels, hits=4)
    return bool(squares) and squares[0].size ** 2 < pixels.size / 3


def learn_template(photos: Sequence[Pixels], shape: Shape) -> Template | None:
    """Align the photos' largest faces to their own mean, twice over. None if there are none."""

    def largest(pixels: Pixels) -> list[tuple[Pixels, Pose]]:
        squares = detect(pixels, hits=4) or detect(pixels)
        return [(pixels, square.moved(*PHOTO_FRAME)) for square in squares[:1]]

    def sharpened(template: Template) -> Template:
        crops = in_parallel(lambda face: cut(face[0], align(*face, template), shape), faces)
        return fit_template(np.array(list(crops)))

    faces = [face for each in in_parallel(largest, photos, "Finding faces") for face in each]
    if not faces:
        return None
    return sharpened(sharpened(fit_template(np.array([cut(*face, shape) for face in faces]))))
