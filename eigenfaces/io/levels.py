"""Which value means white, in data that is not 8-bit and whose header does not say.

A 16-bit file may hold 12-bit values, and floats may run to 1 or to 255. One dark face cannot
tell these apart, so white is chosen once, from the brightest value of a whole data set.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.errors import InputError

_USUAL_WHITES = (255, 1023, 4095, 16383, 65535)
_OVERSHOOT = 1.25  # resampled floats ring a little past white...
_UNDERSHOOT = 0.1  # ...and past black
_FAINT = 1 / 8  # floats that stay under this share of white are on a scale of their own
_BLACK = 1 / 128


@dataclass(frozen=True)
class ImageInfo:
    """An image's upright (height, width) and, if its range is open, the least that white can be."""

    shape: tuple[int, int]
    integer_peak: int | None = None
    float_peak: float | None = None


@dataclass(frozen=True)
class Levels:
    """The values that mean white; None where the data set has no such images."""

    integer_white: int | None = None
    float_white: float | None = None


def choose_levels(
    infos: Iterable[ImageInfo],
    trained_white: int | None = None,
    trained_float_white: float | None = None,
) -> Levels:
    """Choose white for a data set, or for a batch of probes given the whites of training.

    >>> choose_levels([ImageInfo((112, 92), 200), ImageInfo((112, 92), 3900)])
    Levels(integer_white=4095, float_white=None)
    """
    infos = list(infos)
    integer_peaks = [s.integer_peak for s in infos if s.integer_peak is not None]
    float_peaks = [s.float_peak for s in infos if s.float_peak is not None]
    return Levels(
        _integer_white(max(integer_peaks), trained_white) if integer_peaks else None,
        _float_white(max(float_peaks), trained_float_white) if float_peaks else None,
    )


def _integer_white(peak: int, trained: int | None) -> int:
    if trained and trained * _BLACK < peak <= trained:
        return trained
    return next((white for white in _USUAL_WHITES if peak <= white), 2 ** peak.bit_length() - 1)


def _float_white(peak: float, trained: float | None) -> float:
    if trained and trained * _BLACK < peak <= trained * _OVERSHOOT:
        return trained
    white = next((white for white in (1, *_USUAL_WHITES) if peak <= white * _OVERSHOOT), peak)
    # Faces scaled to unit length, say, would otherwise keep only a few grey levels.
    return peak if 0 < peak < white * _FAINT else float(white)


def inspect_values(values: NDArray[Any], shape: tuple[int, int], name: str) -> ImageInfo:
    """Find the peak of one image's values, and refuse those that are no brightness."""
    low, peak = float(values.min()), float(values.max())
    if not np.isfinite([low, peak]).all():
        raise InputError(f"{name} holds NaN or infinite values. Replace them with grey levels.")
    if low < -_UNDERSHOOT * max(peak, 0):
        raise InputError(
            f"{name} holds negative values (down to {low:g}). Scale it to 0..1 or 0..255."
        )
    # Data widened from 8 bits gives its range away by its steps, however dark it is.
    sample = values[:: len(values) // 32 + 1, :: values.shape[1] // 32 + 1].astype(np.float64)
    if values.dtype.kind != "f":
        widened = _in_steps_of(257, sample, peak)
        return ImageInfo(shape, integer_peak=int(max(peak, 65535) if widened else peak))
    if peak > 1:
        return ImageInfo(
            shape, float_peak=max(peak, 255.0) if _in_steps_of(1, sample, peak) else peak
        )
    return ImageInfo(shape, float_peak=1.0 if _in_steps_of(1 / 255, sample, peak) else peak)


def _in_steps_of(step: float, sample: NDArray[np.float64], peak: float) -> bool:
    steps = np.append(sample, peak) / step
    return peak > step / 2 and bool(np.abs(steps - np.rint(steps)).max() < 1e-3)


def white_of(info: ImageInfo, levels: Levels | None) -> float:
    """The data set's white for this kind of image, or else the image's own."""
    own = choose_levels([info])
    levels = levels or own
    if info.integer_peak is not None:
        return levels.integer_white or own.integer_white or 255
    return levels.float_white or own.float_white or 1.0


def to_bytes(values: NDArray[Any], white: float) -> NDArray[np.uint8]:
    """Scale 0..white to 0..255."""
    scaled = np.empty(values.shape, np.uint8)
    for top in range(0, len(values), 256):  # in strips, as a huge image in floats may not fit
        strip = values[top : top + 256].astype(np.float64)
        scaled[top : top + 256] = np.rint(strip.clip(0, white) / white * 255)
    return scaled
