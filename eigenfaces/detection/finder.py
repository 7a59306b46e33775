"""Finding the faces in a photo.

A very small network, the proposer, scans the photo at several scales for anything like a face.
The aligner then checks each proposal and makes it precise. Such cascades of small networks are
due to Li et al. (2015) and Zhang et al. (2016).
"""

from collections.abc import Iterator, Sequence
from math import cos, radians, sin

import numpy as np
from PIL import Image

from eigenfaces.arrays import Floats, Indices, Pixels
from eigenfaces.detection.aligner import as_poses, corrected, refine
from eigenfaces.detection.frame import FACE_HEIGHT, FACE_WIDTH
from eigenfaces.detection.network import Network, local_contrast, run, shipped
from eigenfaces.detection.pose import Pose
from eigenfaces.detection.sampling import Points, Pyramid

# The proposer answers once for each square cell of this many pixels, about this point in it.
CELL, CELL_CENTRE = 8, 1
# It knows faces whose pose has this size, give or take a factor of 1.5.
USUAL_SIZE = 28
_NARROWEST = 15  # pixels from cheek to cheek

# The scores that a proposal, an upright face and a face on its side must reach.
_PROPOSED, _FOUND, _FOUND_TURNED = -1.5, 2.0, 4.0
# A large picture is scanned in strips of about this many pixels, which bounds the memory.
_STRIP = 1 << 19


def find_faces(pixels: Pixels, smallest: float | None = None, sideways: bool = True) -> list[Pose]:
    """The pose of the frame on each face of a grey photo, largest first.

    `smallest` is the width in pixels of the smallest face to look for. By default it is a
    sixteenth of the shorter side, and at least 24. The time falls with its square.

    A photo with no upright face is searched on its sides and upside down, and the angles of the
    poses then say which way it lies. That takes four times as long, unless `sideways` is false.
    """
    if smallest is None:
        smallest = max(24, min(pixels.shape) / 16)
    picture = Pyramid(pixels[None])
    found = []
    tried = range(4 if sideways else 1)
    for turns, proposals in enumerate(propose(shipped("proposer"), pixels, smallest, tried)):
        places, scores, _ = refine(picture, np.zeros(len(proposals), np.intp), proposals)
        faces = scores > (_FOUND_TURNED if turns else _FOUND)
        faces &= abs(places[:, 1]) * FACE_WIDTH > 0.7 * smallest
        kept = _distinct(places[faces], scores[faces], apart=0.5, zoom=np.inf)
        found.append((places[faces][kept], scores[faces][kept]))
        # A weak upright face may be a stray pattern in a photo that lies on its side.
        upright = abs(np.angle(places[:, 1], deg=True)) < 55
        if turns == 0 and (faces & upright & (scores > _FOUND_TURNED)).any():
            break
    places, _ = max(found, key=lambda faces: faces[1].sum())
    return sorted(as_poses(places), key=lambda pose: -pose.size)


def face_box(pose: Pose) -> tuple[float, float, float, float]:
    """The upright (x, y, width, height) around the oval of a face. It may pass the border."""
    across, along = pose.size * FACE_WIDTH, pose.size * FACE_HEIGHT
    c, s = cos(radians(pose.angle)), sin(radians(pose.angle))
    width, height = abs(complex(c * across, s * along)), abs(complex(s * across, c * along))
    centre = pose.moved(down=0.017)
    return centre.x - width / 2, centre.y - height / 2, width, height


def propose(
    proposer: Network, pixels: Pixels, smallest: float, turns: Sequence[int]
) -> Iterator[Points]:
    """For each number of clockwise quarter turns, the places that may show a face so turned."""
    height, width = pixels.shape
    levels = [local_contrast(level[None])[0] for level in _scaled_copies(pixels, smallest)]
    for turn in turns:
        places, scores = [np.empty((0, 2), np.complex64)], [np.empty(0, np.float32)]
        for level in levels:
            turned = np.rot90(level, turn)
            answers = _scan(proposer, turned)
            rows, columns = np.nonzero(answers[..., 0] > _PROPOSED)
            cells = CELL * (columns + 1j * rows) + CELL_CENTRE * (1 + 1j)
            cells -= complex(*turned.shape[::-1]) / 2
            guesses = np.stack([cells, np.full(len(cells), USUAL_SIZE)], axis=1)
            found = corrected(guesses, answers[rows, columns]) * 1j**turn
            found = found.real * width / level.shape[1] + 1j * found.imag * height / len(level)
            found[:, 0] += complex(width, height) / 2
            places.append(found.astype(np.complex64))
            scores.append(answers[rows, columns, 0])
        every = np.concatenate(places)
        yield every[_distinct(every, np.concatenate(scores), apart=0.25, zoom=1.5)]


def _scaled_copies(pixels: Pixels, smallest: float) -> Iterator[Floats]:
    """Ever smaller copies, so that every face has about the usual size in one of them."""
    height, width = pixels.shape
    image = Image.fromarray(pixels)
    scale = min(_NARROWEST / smallest, 1.5)
    while scale * min(height, width) >= 12:
        size = round(scale * width), round(scale * height)
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1)
        yield np.asarray(image, np.float32)
        # Small copies cost little, so they lie closer together and give a face two chances.
        scale /= 2 if scale * min(height, width) > 160 else 1.5


def _scan(proposer: Network, level: Floats) -> Floats:
    """The proposer's answers for every cell: score, right, down, log of zoom, and turn."""
    rows = max(16, _STRIP // (CELL * level.shape[1]))
    overlap = 3  # A cell's answer depends on no pixel more than this many cells away.
    strips = []
    for row in range(0, (len(level) // 2 + 3) // 4, rows):
        first = max(0, row - overlap)
        strip = level[None, CELL * first : CELL * (row + rows + overlap)]
        strips.append(run(proposer, strip)[0, row - first :][:rows])
    return np.concatenate(strips)


def _distinct(places: Points, scores: Floats, apart: float, zoom: float) -> Indices:
    """The best of each group of places that are within `apart` sizes and a factor `zoom`."""
    centres, sizes = places[:, 0], abs(places[:, 1])
    left, kept = np.argsort(-scores), []
    while len(left):
        best, left = left[0], left[1:]
        kept.append(best)
        larger, smaller = np.maximum(sizes[left], sizes[best]), np.minimum(sizes[left], sizes[best])
        same = (abs(centres[left] - centres[best]) < apart * larger) & (larger / zoom < smaller)
        left = left[~same]
    return np.array(kept, np.intp)
