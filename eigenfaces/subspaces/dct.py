"""The discrete cosine transform: a fixed basis that learns nothing from the faces.

Ahmed, Natarajan and Rao (1974), Discrete cosine transform.
"""

from dataclasses import dataclass

import numpy as np

from eigenfaces.arrays import Floats, Indices
from eigenfaces.subspaces.examples import Examples, Pictures, numbered

_DEFAULT_K = 64


@dataclass(frozen=True, eq=False)
class DCT:
    shape: tuple[int, int]
    # (k,) each: the half periods of each basis image from top to bottom, and from left to right.
    down: Indices
    across: Indices

    def encode(self, rows: Floats) -> Floats:
        vertical, horizontal = self._cosines()
        table = vertical @ rows.reshape(-1, *self.shape) @ horizontal.T
        return table[:, self.down, self.across]

    def decode(self, scores: Floats) -> Floats:
        vertical, horizontal = self._cosines()
        count, k = scores.shape
        table = np.zeros((count, len(vertical), len(horizontal)), scores.dtype)
        table[:, self.down[:k], self.across[:k]] = scores
        return (vertical.T @ table @ horizontal).reshape(count, -1)

    def pictures(self, count: int) -> Pictures:
        return numbered("cosine", self.decode(np.eye(min(count, len(self.down)))))

    def _cosines(self) -> tuple[Floats, Floats]:
        height, width = self.shape
        return _waves(self.down.max() + 1, height), _waves(self.across.max() + 1, width)


def fit_dct(examples: Examples, k: int | None = None) -> DCT:
    """The k lowest frequencies, in JPEG's zig-zag order. Only the faces' shape is used."""
    down, across = np.indices(examples.shape).reshape(2, -1)
    diagonal = down + across
    order = np.lexsort((np.where(diagonal % 2, down, across), diagonal))[: k or _DEFAULT_K]
    return DCT(examples.shape, down[order], across[order])


def _waves(count: int, length: int) -> Floats:
    """The first rows of the orthonormal DCT-II matrix. For few rows this beats a full transform."""
    waves = np.cos(np.outer(np.arange(count), np.arange(length) + 0.5) * np.pi / length)
    waves[1:] *= np.sqrt(2)
    scaled: Floats = (waves / np.sqrt(length)).astype(np.float32)
    return scaled
