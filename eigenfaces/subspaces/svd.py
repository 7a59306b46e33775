"""The singular value decomposition of the faces as they are: PCA without the centring.

Its first vector is spent on pointing at the mean face, and the others are close to eigenfaces.

Eckart and Young (1936), The approximation of one matrix by another of lower rank.
"""

from dataclasses import dataclass

import numpy as np

from eigenfaces.arrays import Floats
from eigenfaces.subspaces.examples import Examples, Pictures, numbered, varied_pca


@dataclass(frozen=True, eq=False)
class SVD:
    vectors: Floats  # (k, d), orthonormal rows
    singular_values: Floats  # (k,)

    def encode(self, rows: Floats) -> Floats:
        return rows @ self.vectors.T

    def decode(self, scores: Floats) -> Floats:
        return scores @ self.vectors[: scores.shape[-1]]

    def pictures(self, count: int) -> Pictures:
        return numbered("vector", self.vectors[:count])


def fit_svd(examples: Examples, k: int | None = None) -> SVD:
    pca = varied_pca(examples.rows, k, centre=False)
    return SVD(pca.components, np.sqrt(pca.eigenvalues * max(len(examples.rows) - 1, 1)))
