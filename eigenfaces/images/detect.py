"""Rough places of faces, from the LBP cascade that scikit-image ships.

The cascade knows faces of 24 pixels, so the picture is shrunk to ever less small copies, and a
face shows in the one where it has that size. Each copy costs as much as all before it, so a
caller who is content with the large faces stops early.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image

from eigenfaces.images.filters import Pixels
from eigenfaces.images.pose import Pose

_WINDOW = 24
_STEP = 1.3  # from one size of face to the next
_MARGIN = 4  # lets the window reach past the border, for a face that fills the picture


class Scan:
    """A search of one picture for faces turned by about `angle`."""

    def __init__(self, pixels: Pixels, angle: float = 0) -> None:
        height, width = pixels.shape
        self._frame = Pose(width / 2, height / 2, (height * width) ** 0.5, angle)
        self.smallest = max(_WINDOW, self._frame.size / 22)
        image = Image.fromarray(pixels)
        self._image = image.reduce(int(self.smallest / _WINDOW))
        self._next_size = float(min(height, width))
        self._windows: list[Pose] = []

    def squares(self, smallest: float = 0, hits: int = 2) -> dict[Pose, int]:
        """What may be faces, largest first, from all sizes down to `smallest`.

        Each comes with its count of overlapping windows, which is `hits` or more.
        """
        while self._next_size >= max(smallest, self.smallest):
            self._windows += self._windows_of(self._next_size)
            self._next_size /= _STEP
        groups: list[list[Pose]] = []
        for window in self._windows:
            group = next((each for each in groups if window.resembles(each[0])), None)
            if group is None:
                groups.append(group := [])
            group.append(window)
        squares = [(Pose(*np.mean(group, axis=0).tolist()), len(group)) for group in groups]
        return dict(sorted((s for s in squares if s[1] >= hits), key=lambda s: -s[0].size))

    def _windows_of(self, size: float) -> list[Pose]:
        frame, scale = self._frame, _WINDOW / size
        copy = self._image.resize(
            (round(2 * frame.x * scale), round(2 * frame.y * scale)), Image.Resampling.BILINEAR
        )
        padded = Image.fromarray(np.pad(np.asarray(copy), _MARGIN, mode="edge"))
        searched = np.asarray(padded.rotate(frame.angle, Image.Resampling.BILINEAR))
        # One size, every position, and no merging of windows, since no overlap reaches 2.
        found = _cascade().detect_multi_scale(
            searched, 2, 1, (_WINDOW,) * 2, (_WINDOW + 1,) * 2, 1, intersection_score_threshold=2
        )
        top, left = (np.array(searched.shape) - _WINDOW) / 2
        unit = frame.size * scale
        places = sorted((window["c"] - left, window["r"] - top) for window in found)
        return [frame.moved(x / unit, y / unit, size / frame.size) for x, y in places]


@cache
def _cascade() -> Any:
    from skimage.feature import Cascade

    return Cascade(str(files("skimage") / "data" / "lbpcascade_frontalface_opencv.xml"))
