"""Rough places of faces, from the LBP cascade that scikit-image ships."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image

from eigenfaces.images.filters import Pixels
from eigenfaces.images.pose import Pose

_SEARCH_SIDES = (200, 720)  # a picture is searched at a scale within these, as the root of its area
_SMALLEST_FACE = 30  # pixels at that scale; the cascade's own window has 24


def detect(pixels: Pixels, angle: float = 0, hits: int = 2) -> list[Pose]:
    """Squares that may hold a face turned by about `angle`, largest first.

    Each takes `hits` overlapping windows: more hits give fewer false finds, and miss more faces.
    """
    height, width = pixels.shape
    side = (height * width) ** 0.5
    scale = float(np.clip(side, *_SEARCH_SIDES)) / side
    shape = max(1, round(height * scale)), max(1, round(width * scale))
    frame = Pose(width / 2, height / 2, side, angle)
    image = Image.fromarray(pixels).resize(shape[::-1], Image.Resampling.BILINEAR)
    # A margin lets the window reach past the border, for a face that fills the picture.
    margin = min(shape) // 10
    padded = np.pad(np.asarray(image), margin, mode="edge")
    searched = np.asarray(Image.fromarray(padded).rotate(angle, Image.Resampling.BILINEAR))
    if min(searched.shape) <= _SMALLEST_FACE:
        return []
    windows = _cascade().detect_multi_scale(
        searched,
        scale_factor=1.15,
        step_ratio=1.4,
        min_size=(_SMALLEST_FACE,) * 2,
        max_size=(min(searched.shape),) * 2,
        min_neighbor_number=hits,
    )
    poses = [
        frame.moved(
            (window["c"] + (window["width"] - searched.shape[1]) / 2) / scale / side,
            (window["r"] + (window["height"] - searched.shape[0]) / 2) / scale / side,
            zoom=window["width"] / scale / side,
        )
        for window in windows
    ]
    return sorted(poses, key=lambda pose: (-pose.size, pose))


@cache
def _cascade() -> Any:
    from skimage.feature import Cascade

    return Cascade(str(files("skimage") / "data" / "lbpcascade_frontalface_opencv.xml"))
