"""The known faces as points in a subspace, and the exact search for the nearest of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import Floats, Indices, blocks, squared_lengths, unit_length

# Between the rows of two arrays, once `Gallery.place` has scaled them.
DISTANCES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "euclidean": lambda a, b: np.sqrt(squared_lengths(a - b)),
    "cosine": lambda a, b: np.maximum(1 - np.einsum("...i,...i->...", a, b), 0),
    "mahalanobis": lambda a, b: np.sqrt(squared_lengths(a - b)),
    "manhattan": lambda a, b: np.abs(a - b).sum(axis=-1),
}


class Neighbours(NamedTuple):
    """For each probe, the nearest photo of each of the nearest people: (probes, top) each."""

    photos: Indices
    distances: Floats


@dataclass(frozen=True, eq=False)
class Gallery:
    metric: str
    points: Floats  # (n, k)
    people: Indices  # (n,), ascending
    basis: Floats | None = None  # (k, code width), where the codes are too long to keep whole
    scale: Floats | None = None  # (k,), for Mahalanobis

    def place(self, codes: Floats) -> Floats:
        """A method's codes in the form of `points`."""
        codes = unit_length(codes) if self.metric == "cosine" else codes
        # Not scaled back to length 1: what lies outside the basis must count against a probe.
        codes = codes if self.basis is None else codes @ self.basis.T
        return codes if self.scale is None else codes * self.scale

    def between(self, codes: Floats, others: Floats) -> Floats:
        """(codes, others): distances between faces that need not be known, so with no basis."""
        visitors = replace(self, basis=None, scale=self.scale if self.basis is None else None)
        visitors = replace(visitors, points=visitors.place(others), people=np.arange(len(others)))
        return visitors.distances_to_people(codes)

    @cached_property
    def starts(self) -> Indices:
        """Where each person's photos begin, and where the last person's end."""
        return np.flatnonzero(np.diff(self.people, prepend=-1, append=-1))

    @property
    def person_count(self) -> int:
        return len(self.starts) - 1

    def nearest(self, codes: Floats, top: int = 1) -> Neighbours:
        probes = self.place(codes)
        photos = np.empty((len(probes), min(top, self.person_count)), np.intp)
        for block, ranks in self._rankings(probes):
            for place in range(photos.shape[1]):
                if place:  # the person just found is out of the running
                    ends = np.searchsorted(self.starts, photos[block, place - 1], side="right")
                    for row, end in zip(ranks, ends, strict=True):
                        row[self.starts[end - 1] : self.starts[end]] = np.inf
                photos[block, place] = ranks.argmin(axis=1)
        # The ranking's shortcut loses digits between close points, so measure the winners afresh.
        return Neighbours(photos, DISTANCES[self.metric](probes[:, None], self.points[photos]))

    def distances_to_people(self, codes: Floats) -> Floats:
        """(probes, people): the distance to each person's nearest photo."""
        probes = self.place(codes)
        least = [np.minimum.reduceat(r, self.starts[:-1], 1) for _, r in self._rankings(probes)]
        ranks: Floats = np.concatenate(least)
        if self.metric == "manhattan":
            return ranks
        if self.metric == "cosine":
            return (1 + ranks).clip(0)
        distances: Floats = np.sqrt((2 * ranks + squared_lengths(probes)[:, None]).clip(0))
        return distances

    def _rankings(self, probes: Floats) -> Iterator[tuple[slice, Floats]]:
        """Blocks of numbers, (probes, photos), that rise and fall with the distance."""
        scratch = None
        for block in blocks(len(probes), len(self.points), 2**25):
            if self.metric == "manhattan":
                from scipy.spatial.distance import cdist

                yield block, cdist(probes[block], self.points, "cityblock")
                continue
            left = -probes[block]
            if self.metric != "cosine":
                left = np.column_stack([left, np.ones(len(left), left.dtype)])
            out = None if scratch is None else scratch[: len(left)]
            scratch = np.matmul(left, self._right.T, out=out)
            yield block, scratch

    @cached_property
    def _right(self) -> Floats:
        """|p - g|^2 / 2 is |g|^2 / 2 - p.g plus a constant: one product, given one more column."""
        if self.metric == "cosine":
            return self.points
        return np.column_stack([self.points, squared_lengths(self.points) / 2])


def fit_gallery(
    metric: str, codes: Floats, people: Indices, basis: Floats | None = None
) -> Gallery:
    """A gallery of codes. With a `basis`, they are given as their scores on it."""
    points = unit_length(codes) if metric == "cosine" else codes
    scale = mahalanobis_scale(points) if metric == "mahalanobis" else None
    return Gallery(metric, points if scale is None else points * scale, people, basis, scale)


def mahalanobis_scale(points: Floats) -> Floats:
    """One over each axis' standard deviation, regularised.

    The last components hold little but noise, which plain whitening would make as loud as the
    first. So every variance is raised by the one that is typical of where the variance lies.
    """
    variances = np.sort(points.var(axis=0))[::-1]
    typical = variances[np.searchsorted(np.cumsum(variances), variances.sum() / 2)]
    scale: Floats = 1 / np.sqrt(points.var(axis=0) + typical + np.finfo(points.dtype).tiny)
    return scale
