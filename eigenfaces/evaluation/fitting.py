"""Fit methods again and again, as `train` would, while describing each face only once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import Floats, Indices, Pixels
from eigenfaces.errors import InputError
from eigenfaces.features.normalise import NORMALISATIONS, Normaliser, fit_normaliser
from eigenfaces.memory import available_bytes
from eigenfaces.model.fit import count_for_methods, fit_eigenfaces
from eigenfaces.model.options import Options
from eigenfaces.recognition.matcher import Matcher, fit_matcher
from eigenfaces.recognition.method import Describe, Features, Method
from eigenfaces.recognition.methods import METHODS
from eigenfaces.subspaces.pca import snapshot_coordinates

_REMEMBERED_BYTES = 3e9
_ROTATED_FACES, _ROTATED_VALUES = 3000, 2**27


class Remembered:
    """A way to describe crops that keeps its answers, as far as memory allows."""

    def __init__(self, describe: Describe) -> None:
        self._describe = describe
        self._rows: dict[bytes, Floats] = {}
        self._room = min(_REMEMBERED_BYTES, available_bytes() / 6)

    def __call__(self, crops: Pixels) -> Floats:
        keys = [crop.tobytes() for crop in crops]
        missing = {key: i for i, key in enumerate(keys) if key not in self._rows}
        fresh: dict[bytes, Floats] = {}
        if missing:
            rows = self._describe(crops[list(missing.values())])
            fresh = dict(zip(missing, rows, strict=True))
            if (size := rows.nbytes + len(rows) * crops[0].nbytes) <= self._room:
                self._room -= size
                self._rows.update(fresh)
        return np.array([fresh[key] if key in fresh else self._rows[key] for key in keys])


class Fitted(NamedTuple):
    method: Method
    matcher: Matcher
    pixels: Describe

    def encode(self, crops: Pixels) -> Floats:
        return self.matcher.subspace.encode(self.method.describe(crops, self.pixels))


class Fitter:
    """Keeps what does not depend on the split: whatever is computed from one face alone.

    `every_crop` are all the crops that will come, where they are known and will come often.
    """

    def __init__(self, recipe: Options, every_crop: Sequence[Pixels] = ()) -> None:
        self._recipe, self._every_crop = recipe, every_crop
        self._pixels = Remembered(Normaliser(recipe.normalize).rows)
        self._features: dict[Features, Features] = {}

    def fit(self, name: str, crops: Pixels, people: Indices) -> Fitted:
        """The matcher that `train` makes of these faces, without the rest of a model."""
        method, recipe = METHODS[name], self._recipe
        if own := method.features:
            if own not in self._features:
                self._features[own] = Features(*map(Remembered, own))
            method = replace(method, features=self._features[own])
        pixels = self._pixels if own else self._pixels_for(method, crops)
        examples = method.examples(crops, people, pixels)
        k = shared = None
        if method.is_eigenfaces or (recipe.k is not None and not own):
            eigenfaces, _ = fit_eigenfaces(examples, recipe)
            if not eigenfaces.k:
                raise InputError(f"{name} needs two or more different faces to train on. Add some.")
            k = count_for_methods(method, recipe, eigenfaces)
            shared = eigenfaces if method.is_eigenfaces else None
        return Fitted(method, fit_matcher(method, examples, k, recipe.metric, shared), pixels)

    def _pixels_for(self, method: Method, crops: Pixels) -> Describe:
        if NORMALISATIONS[self._recipe.normalize].each_pixel:  # learnt, so from this split alone
            return fit_normaliser(self._recipe.normalize, crops).rows
        return (method.isotropic and self._rotated) or self._pixels

    @cached_property
    def _rotated(self) -> Describe | None:
        """The pixels turned into fewer columns, so that one Gram matrix serves every split.

        The probes take part, but a rotation keeps each length and angle and so learns nothing.
        """
        crops = self._every_crop
        count, width = len(crops), crops[0].size if crops else 0
        if not 0 < count < min(width, _ROTATED_FACES) or count * width > _ROTATED_VALUES:
            return None
        rows = Normaliser(self._recipe.normalize).rows(np.array(crops)).astype(float)
        turned = snapshot_coordinates(rows).astype(np.float32)
        table = {crop.tobytes(): row for crop, row in zip(crops, turned, strict=True)}
        return lambda batch: np.array([table[crop.tobytes()] for crop in batch])
