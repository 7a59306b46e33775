"""Rough places of faces, of any size and at a given turn.

The cascade knows faces of 24 pixels, so the picture is shrunk to ever less small copies, and a
face shows in the one where it has that size. Each copy costs as much as all before it, so a
caller who is content with the large faces stops early.
"""

import numpy as np
from PIL import Image

from eigenfaces.arrays import Pixels
from eigenfaces.detection.cascade import WINDOW, face_windows
from eigenfaces.detection.pose import Pose

_STEP = 1.3  # from one size of face to the next
_MARGIN = 4  # lets the window reach past the border, for a face that fills the picture


class Scan:
    """A search of one picture for faces turned by about `angle`."""

    def __init__(self, pixels: Pixels, angle: float = 0) -> None:
        height, width = pixels.shape
        self._frame = Pose(width / 2, height / 2, (height * width) ** 0.5, angle)
        self.smallest = max(WINDOW, self._frame.size / 22)
        self._image = Image.fromarray(pixels).reduce(int(self.smallest / WINDOW))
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
        frame, scale = self._frame, WINDOW / size
        copy = self._image.resize(
            (round(2 * frame.x * scale), round(2 * frame.y * scale)), Image.Resampling.BILINEAR
        )
        padded = Image.fromarray(np.pad(np.asarray(copy), _MARGIN, mode="edge"))
        searched = np.asarray(padded.rotate(frame.angle, Image.Resampling.BILINEAR))
        top, left = (np.array(searched.shape) - WINDOW) / 2
        unit, zoom = frame.size * scale, size / frame.size
        return [
            frame.moved((x - left) / unit, (y - top) / unit, zoom)
            for x, y in face_windows(searched)
        ]
