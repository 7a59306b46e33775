"""Where scikit-image's LBP cascade sees a face of exactly 24 pixels.

Trying every window is slow. The cascade's early stages also pass the windows next to a face, so
they are tried on one window in four, and the whole cascade only around those that pass.
"""

import io
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from eigenfaces.arrays import Pixels

WINDOW = 24
_STRIDE = 2
_EARLY_STAGES = 9  # of 20


def face_windows(pixels: Pixels) -> list[tuple[int, int]]:
    """The (left, top) corners of the windows, in order."""
    from scipy import ndimage

    promising = np.zeros([length // _STRIDE + 1 for length in pixels.shape], bool)
    for x, y in passing(pixels, _EARLY_STAGES, _STRIDE):
        promising[y // _STRIDE, x // _STRIDE] = True
    corners = set()
    for patch in ndimage.find_objects(ndimage.label(promising, np.ones((3, 3)))[0]):
        top, left = (max(0, _STRIDE * (side.start - 1)) for side in patch)
        bottom, right = (_STRIDE * side.stop + WINDOW + 1 for side in patch)
        corners |= {(left + x, top + y) for x, y in passing(pixels[top:bottom, left:right])}
    return sorted(corners)


def passing(pixels: Pixels, stages: int | None = None, stride: int = 1) -> list[tuple[int, int]]:
    """The corners of the windows that pass so many stages, or all."""
    # One size, and no merging of windows, since no overlap reaches 2.
    found = _cascade(stages).detect_multi_scale(
        pixels, 2, stride, (WINDOW,) * 2, (WINDOW + 1,) * 2, 1, intersection_score_threshold=2
    )
    return [(window["c"], window["r"]) for window in found]


@cache
def _cascade(stages: int | None) -> Any:
    from xml.etree import ElementTree

    from skimage.feature import Cascade

    trained = files("skimage") / "data" / "lbpcascade_frontalface_opencv.xml"
    root = ElementTree.fromstring(trained.read_bytes())
    (kept,), (count,) = root.iter("stages"), root.iter("stageNum")
    kept[:] = kept[:stages]
    count.text = str(len(kept))
    return Cascade(io.BytesIO(ElementTree.tostring(root)))
