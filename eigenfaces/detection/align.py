"""Refine a face's shift, size and turn until its edges agree best with a template's."""

from itertools import product

import numpy as np

from eigenfaces.arrays import Pixels, Planes
from eigenfaces.detection.pose import Pose, Surroundings
from eigenfaces.detection.template import Template, edges_of
from eigenfaces.features import filters

# Coarse to fine: steps each way, a step in log size, a step in degrees, and the shift in pixels.
_ROUNDS = ((2, 0.12, 10, 6), (1, 0.06, 5, 2), (1, 0.03, 2.5, 2))


def align(pixels: Pixels, pose: Pose, template: Template) -> Pose:
    """The best pose near `pose`."""
    _, height, width = template.edges.shape
    around = Surroundings(pixels, pose, (height, width), reach=1.3)
    for steps, zoom, turn, margin in _ROUNDS:
        grid = product(range(-steps, steps + 1), repeat=2)
        tried = [pose.moved(zoom=float(np.exp(zoom * i)), turn=turn * j) for i, j in grid]
        patches = np.array([around.cut(each, margin) for each in tried], np.float32)
        scores = _correlate(edges_of(filters.log_intensity(patches)), template.edges)
        which, row, column = np.unravel_index(scores.argmax(), scores.shape)
        right = _peak(scores[which, row], int(column)) - margin
        down = _peak(scores[which, :, column], int(row)) - margin
        pose = tried[which].moved(right / around.side, down / around.side)
    return pose


def _correlate(edges: Planes, template: Planes) -> Planes:
    """The template's dot product with each patch at every shift, by the convolution theorem."""
    from scipy import fft

    shape = edges.shape[2:]
    padded = [fft.next_fast_len(length, real=True) for length in shape]
    spectra = (fft.rfft2(edges, padded) * fft.rfft2(template, padded).conj()).sum(axis=1)
    scores: Planes = fft.irfft2(spectra, padded)
    return scores[:, : shape[0] - template.shape[1] + 1, : shape[1] - template.shape[2] + 1]


def _peak(scores: Planes, at: int) -> float:
    """The top of the parabola through a maximum and its neighbours."""
    if not 0 < at < len(scores) - 1:
        return at
    before, here, after = scores[at - 1 : at + 2].tolist()
    return float(at + (after - before) / (4 * here - 2 * before - 2 * after + 1e-9))
