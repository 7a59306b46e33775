"""The model in grey levels, where a face is the mean face plus a weighted sum and nothing more."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.arrays import Floats, Pixels, Planes, Shape, blocks, squared_lengths
from eigenfaces.model.model import Model

COMPONENTS = 150
_MOST_PIXELS = 256 * 256  # any more, and the components alone could fill the page


class Projection(NamedTuple):
    pictures: Pixels  # (n, d)
    scores: Floats  # (n, k)
    errors: Floats  # (n, k + 1): the library's RMSE with 0, 1, ... k components


class PageSpace:
    """The leading eigenfaces, and faces projected on them, at the size that the page shows."""

    def __init__(self, model: Model) -> None:
        self._model, self._normaliser = model, model.normaliser
        self.pca = model.eigenfaces.first(COMPONENTS)
        self._black, white = self._normaliser.value_range
        self.span = white - self._black
        height, width = model.shape
        scale = min(1, (_MOST_PIXELS / (height * width)) ** 0.5)
        self.shape: Shape = int(height * scale), int(width * scale)
        # A picture is its row, stretched and shifted pixel by pixel. This is the stretch.
        zeros = np.zeros(height * width)
        self._gain = (self._picture(zeros + 1) - self._picture(zeros)).ravel()

    @cached_property
    def mean(self) -> Planes:
        return self._grey(self._picture(self.pca.mean) - self._black)

    @cached_property
    def basis(self) -> Planes:
        """(k, d): the grey levels that a score of 1 on each component adds."""
        rows = [self._grey(component * self._gain) for component in self.pca.components]
        return np.array(rows, np.float32).reshape(-1, len(self.mean))

    def project(self, crops: Pixels) -> Projection:
        pieces = [self._project(crops[b]) for b in blocks(len(crops), len(self._gain))]
        return Projection(*map(np.concatenate, zip(*pieces, strict=True)))

    def _project(self, crops: Pixels) -> Projection:
        rows = self._normaliser.rows(crops)
        grey = np.array([self._grey(each - self._black) for each in self._picture(rows)])
        scores = self.pca.encode(rows)
        # Start from what all k components leave, then put them back into the error one by one,
        # last first. Going that way round loses no digits where the error is small.
        left = (rows - self.pca.decode(scores)) * self._gain
        with_left = (left * self._gain) @ self.pca.components.T
        with_later = scores @ np.tril(self._overlaps, -1)
        added = scores * (scores * np.diag(self._overlaps) + 2 * (with_left + with_later))
        terms = np.column_stack([added, squared_lengths(left)])
        squares = np.cumsum(terms[:, ::-1], axis=1)[:, ::-1]
        errors = np.sqrt(squares.clip(0) / len(self._gain))
        return Projection(np.rint(grey.clip(0, 255)).astype(np.uint8), scores, errors)

    @cached_property
    def _overlaps(self) -> Floats:
        """The components' dot products as pictures: `zscore` leaves them no longer orthogonal."""
        overlaps = np.zeros((self.pca.k, self.pca.k))
        for columns in blocks(len(self._gain), self.pca.k):
            stretched = self.pca.components[:, columns] * self._gain[columns]
            overlaps += stretched @ stretched.T
        return overlaps

    def _picture(self, rows: Floats) -> Planes:
        return self._normaliser.pictures(rows, self._model.shape)

    def _grey(self, picture: Floats) -> Planes:
        """Averaging is linear, so a sum of reduced pictures is the reduced sum."""
        image = Image.fromarray(picture.reshape(self._model.shape).astype(np.float32))
        reduced: Planes = np.asarray(image.resize(self.shape[::-1], Image.Resampling.BOX))
        return reduced.ravel() * np.float32(255 / self.span)
