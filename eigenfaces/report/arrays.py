"""Arrays as short text for the page. `script/data.js` reads it back."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Floats

# The rounding errors of k components are independent, so their sum grows as the square root of k.
# With this tolerance, that sum has a standard deviation of under 0.2 grey levels in any pixel.
_TOLERANCE = 0.7
_FEWEST_LEVELS, _MOST_LEVELS = 64, 32767


def as_text(array: NDArray[Any]) -> dict[str, Any]:
    """A matrix of uint8, int16 or float32, deflated and in base64."""
    values = array.ravel()
    if array.dtype.kind != "f":
        # Differences between neighbouring pixels are small, and compress well. Adding 128 makes
        # the small negative ones positive, so that their high byte is zero too.
        values = np.diff(values, prepend=values[:1] * 0) + np.uint8(128)
    little_endian = values.astype(array.dtype.newbyteorder("<"))
    planes = little_endian.view(np.uint8).reshape(-1, array.itemsize).T  # all low bytes first
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)  # quick, and photos have few long repeats
    text = b64encode(deflater.compress(planes.tobytes()) + deflater.flush()).decode()
    return {"type": array.dtype.name, "shape": array.shape, "text": text}


def quantise(basis: Floats, scores: Floats) -> tuple[NDArray[np.int16], Floats]:
    """Round (k, d) components to whole multiples of a step: the multiples, and the k steps.

    A component's rounding error is multiplied by its score. So the leading components get fine
    steps, and the many late ones coarse steps that take few bits.
    """
    peaks = np.maximum(np.abs(basis).max(axis=1), 1e-20)
    needed = peaks * np.abs(scores).max(axis=0) * np.sqrt(len(basis)) / _TOLERANCE
    steps: Floats = peaks / needed.clip(_FEWEST_LEVELS, _MOST_LEVELS)
    return np.rint(basis / steps[:, None]).astype(np.int16), steps
