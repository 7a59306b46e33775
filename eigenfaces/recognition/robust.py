"""The default method: Gabor features, with the variation within each person shrunk.

All of its tuned numbers stand here. A model stores the `Descriptor` and the whitening's power, so
that changing them here cannot change the answers of a model that has been saved.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from eigenfaces.arrays import Floats, Indices, Pixels, evenly, group_means
from eigenfaces.features.descriptor import Descriptor
from eigenfaces.features.normalise import Normaliser
from eigenfaces.recognition.gallery import Gallery, fit_gallery
from eigenfaces.recognition.method import Features, Limits, Method, encode
from eigenfaces.recognition.thresholds import Defaults, Fixed, Tail
from eigenfaces.subspaces.examples import Examples, Subspace
from eigenfaces.subspaces.pca import fit_pca
from eigenfaces.subspaces.whitening import Whitening, WhiteningSettings, fit_whitening

DESCRIPTOR = Descriptor(
    side=64,
    wavelengths=(3, 5, 8.5),
    fine_cell=4,
    coarse_cell=12,
    falloff=0.2,
    outline_weights=(0.2, 0.1, 0.17, 0.17),
    tone_weight=0.1,
    harsh_light=0.5,
    lopsided_weight=1,
    shift=3.5,
    shift_weight=0.25,
    zoom=0.1,
    zoom_weight=0.1,
)
# A lopsided look is often pose or light, so more of it counts as variation.
WHITENING = WhiteningSettings(rank=384, floor=1.5e-4, mean_shares=(0.1, 0.4), power=0.65)
THRESHOLDS = Defaults(
    Tail(length=0.021, weight=10),
    alone=(Fixed(0.034, 0.15), Fixed(0.04, 0.15)),
    several=(Fixed(0.9, 0.025), Fixed(0.38, 0.1)),
)
LEARNS_FROM = 1500  # faces
NUISANCE_FACES = 64  # those that are also shifted and zoomed, to see what that changes
PULL = 0.75  # how far each known photo is drawn towards its person's mean
GALLERY_RANKS = (256, 512)  # the fewest and the most principal components that the gallery keeps


class Robust(Method):
    features_type = Descriptor
    default_thresholds = THRESHOLDS

    def features(self, normaliser: Normaliser) -> Features:
        return DESCRIPTOR

    def examples(self, features: Features, crops: Pixels, people: Indices) -> Examples:
        sample = self.sample(people)
        moved = sample[evenly(len(sample), NUISANCE_FACES)]
        nuisances = cast(Descriptor, features).nuisances(crops[moved])
        examples = super().examples(features, crops, people)
        return replace(examples, nuisances=nuisances, nuisance_people=people[moved])

    def gallery(
        self, subspace: Subspace, examples: Examples, metric: str, skip: int = 0
    ) -> Gallery:
        """A code has thousands of numbers, so the gallery keeps only their principal components."""
        rows, people = examples.rows, examples.people
        sample = evenly(len(rows), LEARNS_FROM)
        codes = encode(subspace, rows[sample])
        rank = int(np.clip(2 * len(rows) // 3, *GALLERY_RANKS))
        basis = fit_pca(_pulled(codes, people[sample]), rank, centre=False).components
        scores = codes @ basis.T if len(sample) == len(rows) else encode(subspace, rows, basis)
        return fit_gallery(metric, _pulled(scores, people), people, basis)


def _pulled(points: Floats, people: Indices) -> Floats:
    """Move each point most of the way to its person's mean, which is steadier than any photo."""
    pulled = group_means(points, people)
    pulled -= points  # in place, since there may be 100,000 of them
    pulled *= PULL
    pulled += points
    return pulled


ROBUST = Robust(
    "robust",
    "Gabor features, with the variation within each person shrunk",
    lambda examples, _: fit_whitening(examples, WHITENING),
    Whitening,
    metric="cosine",
    limits=Limits(learns_from=LEARNS_FROM),
)
