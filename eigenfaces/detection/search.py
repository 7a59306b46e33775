"""Find the faces in a photo: detect roughly, align to the template, and drop what is no face."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log2

import numpy as np

from eigenfaces.arrays import Pixels, Shape
from eigenfaces.detection.align import align
from eigenfaces.detection.detect import Scan
from eigenfaces.detection.pose import Pose, cut, whole
from eigenfaces.detection.template import Template, fit_template
from eigenfaces.parallel import in_parallel

# A crop as seen from the detector's square: right, down and zoom, as `Pose.moved` takes them.
Frame = tuple[float, float, float]
PHOTO_FRAME: Frame = (0, 0.05, 0.95)

_LARGE = 1 / 7  # of a picture's side
_TILTS = (18, -18)  # degrees; the detector itself copes with about 10
_CLEAR_HITS = 4
# Certainty. Aligning lifts a false find's likeness too, so these lie above a template's floor.
_POSSIBLE, _LIKELY, _SURE = 0.43, 0.47, 0.52


@dataclass(eq=False)
class Sighting:
    square: Pose  # as detected
    hits: int
    pose: Pose  # as aligned
    crop: Pixels
    likeness: float

    @property
    def certainty(self) -> float:
        """A true face is both like the template and seen by many of the detector's windows."""
        return self.likeness + 0.05 * log2(min(self.hits, 16))


def search(pixels: Pixels, template: Template, frame: Frame, down_to: float) -> list[Sighting]:
    """The faces in a picture, largest first.

    Those under `down_to` times the size of the largest may be left out, which is far quicker.
    """
    found: list[Sighting] = []

    def look(squares: dict[Pose, int]) -> float:
        """Align the new squares, and give the size of the largest sure face so far."""
        for square, hits in squares.items():
            same = (
                s for s in found if s.square.angle == square.angle and s.square.resembles(square)
            )
            if seen := next(same, None):
                seen.hits = max(seen.hits, hits)
                continue
            pose = align(pixels, square.moved(*frame), template)
            crop = cut(pixels, pose, template.face.shape)
            found.append(
                Sighting(square, hits, pose, crop, float(template.likeness(crop[None])[0]))
            )
        return max((each.square.size for each in found if each.certainty >= _SURE), default=0)

    upright, large = Scan(pixels), _LARGE * pixels.size**0.5
    largest = look(upright.squares(large, hits=1))
    for angle in _TILTS:
        largest = largest or look(Scan(pixels, angle).squares(large / 1.5, hits=1))
    look(upright.squares(down_to * largest, hits=1))

    faces: list[Sighting] = []
    for sighting in sorted(found, key=lambda each: -each.certainty):
        new = not any(sighting.pose.overlaps(face.pose) for face in faces)
        if new and sighting.certainty >= (_LIKELY if faces else _POSSIBLE):
            faces.append(sighting)
    return sorted(faces, key=lambda each: -each.pose.size)


@lru_cache(4)
def frame_of(template: Template) -> Frame:
    """How a data set's crops are framed, going by where the detector finds their mean face."""
    margin = min(template.face.shape) // 3
    padded = np.pad(template.face, margin, mode="edge")
    crop = whole(padded.shape, template.face.shape)
    size = template.face.size**0.5
    for square in Scan(padded).squares(size / 3):
        right, down = (crop.x - square.x) / square.size, (crop.y - square.y) / square.size
        return right, down, size / square.size
    return PHOTO_FRAME


def _clear_squares(pixels: Pixels) -> dict[Pose, int]:
    scan = Scan(pixels)
    return scan.squares(_LARGE * pixels.size**0.5, _CLEAR_HITS) or scan.squares(0, _CLEAR_HITS)


def signs_of_a_photo(pixels: Pixels) -> int:
    """The windows that see the largest clear face, if that covers under a third of the picture."""
    for square, hits in _clear_squares(pixels).items():
        return hits if square.size**2 < pixels.size / 3 else 0
    return 0


def learn_template(photos: Sequence[Pixels], shape: Shape) -> Template | None:
    """Align the photos' largest faces to their own mean, twice over. None if there are none."""

    def largest(pixels: Pixels) -> list[tuple[Pixels, Pose]]:
        squares = list(_clear_squares(pixels) or Scan(pixels).squares())
        return [(pixels, square.moved(*PHOTO_FRAME)) for square in squares[:1]]

    def sharpened(template: Template) -> Template:
        crops = in_parallel(lambda face: cut(face[0], align(*face, template), shape), faces)
        return fit_template(np.array(list(crops)))

    faces = [face for each in in_parallel(largest, photos, "Finding faces") for face in each]
    if not faces:
        return None
    return sharpened(sharpened(fit_template(np.array([cut(*face, shape) for face in faces]))))
