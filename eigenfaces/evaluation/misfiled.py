"""Find the faces that do not look like the person they are filed under."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Floats, Indices, Pixels, blocks
from eigenfaces.evaluation.cache import FeatureCache
from eigenfaces.parallel import with_progress
from eigenfaces.recognition.options import Options

Mask = NDArray[np.bool_]

_FOLDS, _BLOCK = 5, 1024
# In units of the usual gap between the distances to a face's own person and to the nearest other.
_NEARER = 0.25  # another person is nearer than the own one by this much
_FAMILIAR = 0.6  # a person's only photo is this much nearer to someone than others usually are
# The own person is farther than usual by so many standard deviations, kept within these gaps.
_DEVIATIONS, _REMOTE = 3.5, (0.9, 1.1)


class Verdicts(NamedTuple):
    """For each face."""

    suspicion: Floats  # above 0 where the name is probably wrong; about 1 where it surely is
    likelier: Indices  # -1 where it is like nobody
    own: Floats  # the distance to its person's other photos; infinite if there are none


def judge_names(crops: Pixels, people: Indices, trusted: Mask, disputed: Mask) -> Verdicts:
    """Judge the `trusted` faces by each other, and the `disputed` ones by them.

    The default method does this for every model, being the least often wrong.
    """
    count, cache = len(crops), FeatureCache()
    own, other, nearest = np.full(count, np.inf), np.full(count, np.inf), np.full(count, -1)

    def hold_out(train: Indices, probes: Indices) -> None:
        if not len(probes) or len(enrolled := np.unique(people[train])) < 2:
            return
        fitted = cache.fit(crops[train], people[train], Options())
        for block in blocks(len(probes), 1, _BLOCK):
            faces = probes[block]
            distances = fitted.gallery.distances_to_people(fitted.encode(crops[faces]))
            is_own = enrolled == people[faces, None]
            own[faces] = distances.min(axis=1, where=is_own, initial=np.inf)
            distances[is_own] = np.inf
            other[faces], nearest[faces] = distances.min(axis=1), enrolled[distances.argmin(axis=1)]

    chosen = np.flatnonzero(trusted)
    for fold in with_progress(range(_FOLDS), "Checking the names", _FOLDS):
        held = chosen[fold::_FOLDS]  # faces are in order of person, so each person is dealt round
        hold_out(np.setdiff1d(chosen, held), held)
    measured = np.isfinite(own)
    usual = float(np.median(other[measured])) if measured.any() else 0
    typical = float(np.median(own[measured])) if measured.any() else 0
    if (gap := usual - typical) <= 0:
        return Verdicts(np.zeros(count), nearest, own)  # the names tell nothing
    # From the median deviation, which the misfiled faces cannot inflate.
    deviation = 1.48 * float(np.median(np.abs(own[measured] - typical)))
    too_far = np.clip(_DEVIATIONS * deviation / gap, *_REMOTE)

    def verdicts() -> Verdicts:
        alone = np.isinf(own)
        lead = (np.where(alone, usual, own) - other) / gap - np.where(alone, _FAMILIAR, _NEARER)
        remote = np.where(alone, 0, (own - typical) / gap - too_far)
        # A stranger is nearer to somebody by chance, but hardly nearer than usual.
        likelier = np.where((lead > 0) & (other < usual - _NEARER * gap), nearest, -1)
        return Verdicts(np.maximum(lead, remote), likelier, own)

    # A misfiled face casts doubt on the faces beside it. So try the suspects again without any.
    suspect = (verdicts().suspicion > 0) | disputed
    hold_out(np.flatnonzero(trusted & ~suspect), np.flatnonzero(suspect))
    return verdicts()
