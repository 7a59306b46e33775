"""Where a face lies in a picture, and cutting it out."""

from cmath import rect
from math import ceil, cos, dist, floor, radians, sin
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.arrays import Floats, Pixels, Shape
from eigenfaces.detection.sampling import grid, interpolate

Box = tuple[int, int, int, int]  # x, y, width, height

# Interpolation sees every pixel while the points that it reads are no farther apart than this.
_WIDEST_SPACING = 1.4


class Pose(NamedTuple):
    """A crop's centre and size in a picture's pixels, and its turn clockwise in degrees."""

    x: float
    y: float
    size: float  # the root of its area, whatever its proportions
    angle: float = 0.0

    def moved(self, right: float = 0, down: float = 0, zoom: float = 1, turn: float = 0) -> "Pose":
        """Moved along the face's own axes, by shares of its size."""
        c, s = self.size * cos(radians(self.angle)), self.size * sin(radians(self.angle))
        x, y = self.x + c * right - s * down, self.y + s * right + c * down
        return Pose(x, y, self.size * zoom, self.angle + turn)

    def overlaps(self, other: "Pose") -> bool:
        return dist(self[:2], other[:2]) < 0.5 * max(self.size, other.size)

    def resembles(self, other: "Pose") -> bool:
        """Whether the two are near enough in place and size to be one face."""
        small, large = sorted((self.size, other.size))
        return large < 1.8 * small and dist(self[:2], other[:2]) < 0.3 * small


def whole(picture: Shape, shape: Shape) -> Pose:
    """The largest centred crop of a picture with the proportions of `shape`."""
    scale = min(picture[0] / shape[0], picture[1] / shape[1])
    return Pose(picture[1] / 2, picture[0] / 2, scale * (shape[0] * shape[1]) ** 0.5)


def cover(pixels: Pixels, shape: Shape) -> Pixels:
    """Scale to cover `shape` and cut off what is over, equally on both sides."""
    if pixels.shape == shape:
        return pixels
    from PIL import ImageOps

    return np.asarray(ImageOps.fit(Image.fromarray(pixels), shape[::-1], Image.Resampling.BICUBIC))


class Surroundings:
    """The part of a picture around a pose, at the scale of the crops to be cut from it.

    Scaling first, by averaging, keeps the later turns from aliasing.
    """

    def __init__(self, pixels: Pixels, pose: Pose, shape: Shape, reach: float) -> None:
        self.shape, self.side = shape, (shape[0] * shape[1]) ** 0.5
        radius = reach * pose.size * max(shape) / self.side
        self.left, self.top = round(pose.x - radius), round(pose.y - radius)
        length = max(round(2 * radius), 1)
        # Past the border, the picture's outermost pixels repeat.
        rows = np.arange(self.top, self.top + length).clip(0, pixels.shape[0] - 1)
        columns = np.arange(self.left, self.left + length).clip(0, pixels.shape[1] - 1)
        scaled = max(1, min(length, round(1.3 * length * self.side / pose.size)))
        self.scale = scaled / length
        region = Image.fromarray(pixels.take(rows, axis=0).take(columns, axis=1))
        self.image = region.resize((scaled, scaled), Image.Resampling.BICUBIC)

    def cut(self, pose: Pose, margin: int = 0) -> Pixels:
        """The upright crop at a nearby pose, with `margin` more pixels on every side."""
        height, width = self.shape[0] + 2 * margin, self.shape[1] + 2 * margin
        corner = pose.moved(-width / 2 / self.side, -height / 2 / self.side)
        step = self.scale * pose.size / self.side
        c, s = step * cos(radians(pose.angle)), step * sin(radians(pose.angle))
        x, y = self.scale * (corner.x - self.left), self.scale * (corner.y - self.top)
        transform, smooth = Image.Transform.AFFINE, Image.Resampling.BILINEAR
        return np.asarray(
            self.image.transform((width, height), transform, (c, -s, x, s, c, y), smooth)
        )


def cut(pixels: Pixels, pose: Pose, shape: Shape) -> Pixels:
    """The upright crop of this shape at a pose. Past the border, the outermost pixels repeat."""
    spacing = pose.size / (shape[0] * shape[1]) ** 0.5
    points = grid(*shape) * rect(spacing, radians(pose.angle)) + complex(pose.x, pose.y)
    if spacing > _WIDEST_SPACING:
        # Detail between the points would turn into noise, so that part is scaled down first.
        corners = points[[0, 0, -1, -1], [0, -1, 0, -1]]
        left, right = _span(corners.real, 2 * spacing, pixels.shape[1])
        top, bottom = _span(corners.imag, 2 * spacing, pixels.shape[0])
        part = Image.fromarray(pixels[top:bottom, left:right])
        width, height = (ceil(length * _WIDEST_SPACING / spacing) for length in part.size)
        pixels = np.asarray(part.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2))
        points -= complex(left, top)
        points.real *= width / part.width
        points.imag *= height / part.height
    crop = interpolate(pixels[None], np.zeros(1, np.intp), points[None])[0]
    return np.asarray(np.rint(crop), np.uint8)


def _span(positions: Floats, margin: float, length: int) -> tuple[int, int]:
    """The range of one or more pixels that covers these positions, as far as the picture goes."""
    first = min(max(floor(positions.min() - margin), 0), length - 1)
    return first, min(max(ceil(positions.max() + margin), first + 1), length)


def bounding_box(pose: Pose, shape: Shape, picture: Shape, original: Shape) -> Box:
    """The crop, not turned, in the pixels of the original from which `picture` was scaled."""
    half = pose.size * np.array(shape[::-1]) / (shape[0] * shape[1]) ** 0.5 / 2
    centre, limit = np.array([pose.x, pose.y]), np.array(original[::-1])
    corners = np.array([centre - half, centre + half]) * limit / picture[::-1]
    (left, top), (right, bottom) = np.rint(corners).clip(0, limit).astype(int).tolist()
    return left, top, right - left, bottom - top
