"""The robust method's description of a face, in place of its pixels.

Three things are averaged over small cells, so that a slight move changes little:

- texture: Gabor magnitudes, which hardly depend on the light;
- outline: the directions of edges;
- tone: how light or dark each cell is.

Outline and tone tell people apart in even light and mislead in harsh light, so they are faded
out for a face that is lit from one side.

The features come in two halves: left plus right, which a mirror leaves alone, and left minus
right, which it negates.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import Pixels, Planes, Shape, batches
from eigenfaces.features import filters
from eigenfaces.features.gabor import MIRRORED, even_out, gabor_magnitudes
from eigenfaces.parallel import in_parallel

_SIDE = 64  # faces are described at about this many pixels a side, the unit of all lengths here
_WAVELENGTHS = (3, 5, 8.5)
_FINE_CELL, _COARSE_CELL = 4, 12
_OUTLINE_WEIGHTS = np.repeat(np.array([0.2, 0.1, 0.17, 0.17], np.float32), 2)[:, None, None]
_OUTLINE_MIRRORED = np.array([-1, 1, 1, -1, -1, 1, 1, -1], np.float32)[:, None, None]
_TONE_WEIGHT = 0.1
_HARSH = 0.5  # the difference in log intensity between left and right that halves both
_BATCH = 16  # faces whose filter responses fit in the processor's cache


class _View(NamedTuple):
    """Where the cells lie. Moving them stands in for moving the face, and needs no filtering."""

    down: float = 0
    across: float = 0
    zoom: float = 1


_STRAIGHT = _View()
_MOVES = (  # a weight, and two views whose difference is no difference between people
    (0.25, _View(across=3.5), _View(across=-3.5)),
    (0.25, _View(down=3.5), _View(down=-3.5)),
    (0.1, _View(zoom=1.1), _View(zoom=0.9)),
)


def describe_faces(crops: Pixels) -> Planes:
    """(n, h, w) crops to (n, d) features; d is about 6,600."""
    return _in_batches(lambda batch: _Responses(batch).pooled(), crops)


def describe_nuisances(crops: Pixels) -> Planes:
    """(n, 3, d): how each face's features change when it is shifted or zoomed."""

    def changes(batch: Pixels) -> Planes:
        faces = _Responses(batch)
        return np.stack([w * (faces.pooled(a) - faces.pooled(b)) for w, a, b in _MOVES], axis=1)

    return _in_batches(changes, crops)


def _in_batches(work: Callable[[Pixels], Planes], crops: Pixels) -> Planes:
    return np.concatenate(list(in_parallel(work, batches(crops, _BATCH), "Describing faces")))


class _Responses:
    """A batch of faces, filtered but not yet averaged over cells."""

    def __init__(self, crops: Pixels) -> None:
        self.shape = filters.shape_of_area((crops.shape[1], crops.shape[2]), _SIDE)
        self.logs = filters.log_intensity(filters.resize(crops, self.shape))
        self.textures = [gabor_magnitudes(self.logs, length) for length in _WAVELENGTHS]
        self.edges = filters.edge_directions(filters.blur(self.logs, 1.2), harmonics=4)
        light = filters.blur(self.logs, 4, _cells(self.shape, 8))
        lopsided = np.sqrt(np.square(light - light[..., ::-1]).mean(axis=(1, 2)))
        self.evenness = (1 / (1 + (lopsided / _HARSH) ** 3))[:, None, None, None]

    def pooled(self, view: _View = _STRAIGHT) -> Planes:
        texture = np.stack([self._pool(scale, _FINE_CELL, view) for scale in self.textures], 1)
        texture = even_out(texture)
        # The corners count less, since they are mostly background.
        texture *= filters.window(texture.shape[-2:], 0.2) / texture[0, :, 0].size ** 0.5
        outline = self._pool(self.edges, _COARSE_CELL, view)
        outline *= _OUTLINE_WEIGHTS * self.evenness / outline[0, 0].size ** 0.5
        tone = self._pool(self.logs, _FINE_CELL, view)[:, None]
        tone = filters.contrast(tone) * (_TONE_WEIGHT * self.evenness)
        left = _left_half(texture, outline, tone)
        mirrored = texture[:, :, MIRRORED], outline * _OUTLINE_MIRRORED, tone
        right = _left_half(*(part[..., ::-1] for part in mirrored))
        return np.hstack([left + right, left - right])

    def _pool(self, planes: Planes, cell: int, view: _View) -> Planes:
        def along(axis: int, shift: float) -> Planes:
            length, count = planes.shape[axis], _cells(self.shape, cell)[axis]
            step = self.shape[axis] / length
            return filters.gaussian(length, count, 0.42 * cell / step, shift / step, view.zoom)

        return filters.separable(along(-2, view.down), planes, along(-1, view.across))


def _cells(shape: Shape, cell: int) -> Shape:
    return round(shape[0] / cell), 2 * round(shape[1] / cell / 2)


def _left_half(*parts: Planes) -> Planes:
    return np.hstack([part[..., : part.shape[-1] // 2].reshape(len(part), -1) for part in parts])
