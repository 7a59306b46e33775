"""Within-person whitening: shrink the directions in which one person's photos differ.

Fisher's method keeps only the few directions that separate the known people. This keeps all,
because what lies outside their span is how a stranger shows.

A row has two halves: one that a mirror leaves alone, and one that it negates. If every photo's
mirror image joined the examples, the halves would be uncorrelated. So each is whitened by itself,
which learns as much as twice the photos would.
"""

from dataclasses import dataclass

import numpy as np

from eigenfaces.arrays import Floats, group_means, unit_length
from eigenfaces.subspaces.eigensolver import top_eigenpairs
from eigenfaces.subspaces.examples import Examples

_RANK = 384
_FLOOR = 1.5e-4  # the share of all variation that is assumed in every direction
# How much of a person's own mean counts as variation. A little keeps any one trait from
# dominating; more in the second half, since lopsidedness is often pose or light.
_MEAN_SHARES = (0.1, 0.4)
_POWER = 0.65  # below 1, a few large differences, such as sunglasses make, cannot outvote the rest


@dataclass(frozen=True, eq=False)
class Whitening:
    centre: Floats  # (d,)
    # (r, d / 2) each: directions, times the root of the share by which they shrink.
    symmetric: Floats
    lopsided: Floats

    def encode(self, rows: Floats) -> Floats:
        codes = rows - self.centre
        for half, shrink in zip(np.hsplit(codes, 2), (self.symmetric, self.lopsided), strict=True):
            half -= (half @ shrink.T) @ shrink
        return unit_length(np.copysign(np.abs(codes) ** _POWER, codes))


def fit_whitening(examples: Examples) -> Whitening:
    rows = examples.rows[:]
    width = rows.shape[1]
    own_means, centre = group_means(rows, examples.people), rows.mean(axis=0)
    shares = np.repeat(_MEAN_SHARES, width // 2).astype(rows.dtype)
    changes = rows - own_means + shares * (own_means - centre)
    if examples.nuisances is not None and len(examples.nuisances):
        # They come from a sample of the faces, and are weighted to stand for all.
        weight = (len(rows) / len(examples.nuisances)) ** 0.5
        changes = np.vstack([changes, weight * examples.nuisances.reshape(-1, width)])
    floor = _FLOOR * float(np.square(changes).sum()) + 1e-12
    symmetric, lopsided = (_shrinker(half, floor) for half in np.hsplit(changes, 2))
    # Taking a lone person's mean away would take away the person.
    alone = examples.people[0] == examples.people[-1]
    return Whitening(0 * centre if alone else centre, symmetric, lopsided)


def _shrinker(changes: Floats, floor: float) -> Floats:
    """Snapshot PCA of the changes. float32 will do, as directions under `floor` hardly count."""
    values, vectors = top_eigenpairs((changes @ changes.T).astype(float), _RANK)
    # A direction is divided by its standard deviation, relative to the first one left out.
    least = floor + (max(values[-1], 0) if len(changes) > _RANK else 0)
    useful = values + floor > 1.01 * least
    values, vectors = values[useful], vectors[useful]
    lost = 1 - np.sqrt(least / (values + floor))
    shrinker: Floats = (vectors * np.sqrt(lost / values)[:, None]).astype(changes.dtype) @ changes
    return shrinker
