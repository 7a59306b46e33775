"""What faces look like in general: the mean of a data set's crops, in edges and in texture.

A crop's *likeness* is its correlation with that mean: about 0.5 for a face and 0 for a blank or
for noise. Distance from the pixel face space cannot do this job, since a blank lies nearer to that
space than a real face does.
"""

from dataclasses import dataclass

import numpy as np

from eigenfaces.arrays import Pixels, Planes, batches
from eigenfaces.features import filters
from eigenfaces.features.gabor import even_out, gabor_magnitudes

_SIDE = 36  # enough for eyes, nose and mouth, and too coarse for who it is
_SAMPLE = 200
_FLOOR = 0.27


@dataclass(frozen=True, eq=False)
class Template:
    face: Pixels  # (h, w)
    edges: Planes  # (4, h', w'), of length 1
    texture: Planes  # (8, 12, 10), of length 1
    floor: float  # a crop with less likeness is not a face

    def likeness(self, crops: Pixels) -> Planes:
        scores = [_likeness(*_traits(batch), self) for batch in batches(crops, 64)]
        return np.concatenate(scores)


def fit_template(crops: Pixels) -> Template:
    sample = crops[:: 1 + (len(crops) - 1) // _SAMPLE]
    # Mirror images keep the mean upright and centred.
    both = np.concatenate([sample, sample[:, :, ::-1]])
    edges, texture = _traits(both)
    # The middle counts most, since the rim is hair and background.
    mean_edges = filters.blur(edges.mean(axis=0), 0.7) * filters.window(edges.shape[2:], 1)
    means = [filters.contrast(mean[None])[0] for mean in (mean_edges, texture.mean(axis=0))]
    face = np.rint(both.mean(axis=0)).astype(np.uint8)
    usual = float(np.median(_likeness(edges, texture, Template(face, means[0], means[1], 0))))
    # Loosely framed faces are less alike, and the floor sinks with them.
    return Template(face, means[0], means[1], min(_FLOOR, 0.6 * usual))


def edges_of(logs: Planes) -> Planes:
    return filters.edge_directions(filters.blur(logs, 0.7), harmonics=2)


def _traits(crops: Pixels) -> tuple[Planes, Planes]:
    small = filters.resize(crops, filters.shape_of_area(crops.shape[1:], _SIDE))
    logs = filters.log_intensity(small)
    texture = even_out(filters.blur(gabor_magnitudes(logs, 3.5), 0.8, (12, 10)))
    return edges_of(logs), filters.contrast(texture)


def _likeness(edges: Planes, texture: Planes, template: Template) -> Planes:
    # Edges are held against the length they would have with one at every pixel: a blank scores 0.
    full = (template.edges.size / 2) ** 0.5
    by_edges = np.tensordot(edges, template.edges, 3) / full
    likeness: Planes = (by_edges + np.tensordot(texture, template.texture, 3)) / 2
    return likeness
