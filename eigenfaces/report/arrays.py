"""Arrays as short text for the page. `script/data.js` reads it back."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Floats

# Rounding errors of k components add up like a random walk. At this setting their standard
# deviation in a pixel is under 0.2 grey levels for every face of the page, and mostly far less.
_TOLERANCE = 0.7
_FEWEST_LEVELS, _MOST_LEVELS = 64, 32767


def as_text(array: NDArray[Any]) -> dict[str, Any]:
    """A matrix of uint8, int16 or float32, deflated and in base64."""
    values = array.ravel()
    if array.dtype.kind != "f":
        # Neighbouring pixels differ little. The offset keeps a small step out of the high byte.
        values = np.diff(values, prepend=values[:1] * 0) + np.uint8(128)
    little_endian = values.astype(array.dtype.newbyteorder("<"))
    planes = little_endian.view(np.uint8).reshape(-1, array.itemsize).T  # all low bytes first
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)  # photos have no longer repeats to look for
    text = b64encode(deflater.compress(planes.tobytes()) + deflater.flush()).decode()
    return {"type": array.dtype.name, "shape": array.shape, "text": text}


def quantise(basis: Floats, scores: Floats) -> tuple[NDArray[np.int16], Floats]:
    """Whole numbers for (k, d) components, and the step that each one's numbers count.

    A component's rounding error is multiplied by its score. So the leading components get fine
    steps, and the many late ones coarse steps that take few bits.
    """
    peaks = np.maximum(np.abs(basis).max(axis=1), 1e-20)
    needed = peaks * np.abs(scores).max(axis=0) * np.sqrt(len(basis)) / _TOLERANCE
    steps: Floats = peaks / needed.clip(_FEWEST_LEVELS, _MOST_LEVELS)
    return np.rint(basis / steps[:, None]).astype(np.int16), steps
