"""Find the copies among face crops, though they were saved again or made brighter."""

import numpy as np

from eigenfaces.arrays import Floats, Indices, Pixels, batches
from eigenfaces.features import filters
from eigenfaces.recognition.gallery import fit_gallery

# Correlations. The next frame of a burst has the shading but not the detail, and the same pose
# under another lamp has the detail but not the shading. A copy has both.
_SAME_SHADING, _SAME_DETAIL = 0.988, 0.95
_CANDIDATES = 4  # an image itself, and the three most like it


def copy_groups(crops: Pixels) -> Indices:
    """A number for each crop, which it shares with its copies and no others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    shading = np.concatenate([_shading(batch) for batch in batches(crops, 1024)])
    # Exact copies are set aside, since many of them would crowd the near ones out of the search.
    _, distinct, exact = np.unique(shading, axis=0, return_index=True, return_inverse=True)
    shading, count = shading[distinct], len(distinct)
    nearest = fit_gallery("cosine", shading, np.arange(count)).nearest(shading, _CANDIDATES)
    close = (nearest.distances <= 1 - _SAME_SHADING) & (nearest.photos != np.arange(count)[:, None])
    pairs = np.column_stack([np.nonzero(close)[0], nearest.photos[close]])
    same = np.zeros(len(pairs), bool)
    for batch in batches(np.arange(len(pairs)), 1024):
        first, second = (_detail(crops[side]) for side in distinct[pairs[batch]].T)
        same[batch] = (first * second).sum(axis=(1, 2)) >= _SAME_DETAIL
    links = coo_array((same[same], tuple(pairs[same].T)), (count, count))
    groups: Indices = connected_components(links, directed=False)[1][exact.ravel()]
    return groups


def _shading(crops: Pixels) -> Floats:
    return filters.contrast(filters.resize(crops, (10, 10))).reshape(len(crops), -1)


def _detail(crops: Pixels) -> Floats:
    """Coarse enough that JPEG's blocks hardly show."""
    small = filters.resize(crops, filters.shape_of_area(crops.shape[1:], 48))
    return filters.contrast(small - filters.blur(small, 2))
