"""Ways to pick a person in a method's subspace: the `--matcher`s."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eigenfaces.arrays import Floats, unit_length
from eigenfaces.errors import InputError
from eigenfaces.recognition.gallery import Gallery

# From codes to (probes, people) numbers, the lowest for the likeliest person.
Classifier = Callable[[Floats], Floats]

NEAREST = "nearest"  # the one that models use
SMOOTHING = 0.01


def centroid(gallery: Gallery) -> Classifier:
    """The mean-difference classifier: the distance to each person's mean."""
    means = _per_person(gallery, gallery.points)
    means = unit_length(means) if gallery.distance == "cosine" else means
    return replace(gallery, points=means, people=np.arange(len(means))).distances_to_people


def naive_bayes(gallery: Gallery) -> Classifier:
    """A Gaussian for each person and axis, and equal priors: twice the negative log-likelihood.

    A few photos give variances that are far too small on some axes, and one photo gives none.
    So every variance is raised by a share of the largest in the gallery.
    """
    points = gallery.points.astype(float)
    means = _per_person(gallery, points)
    variances = _per_person(gallery, np.square(points - means[gallery.people]))
    variances += SMOOTHING * points.var(axis=0).max() or 1
    # The square (x - mean)^2 / variance, multiplied out so that it runs as matrix products.
    squared, linear = (1 / variances).T, (-2 * means / variances).T
    constant = (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1)

    def surprise(codes: Floats) -> Floats:
        probes = gallery.place(codes).astype(float)
        scores: Floats = probes**2 @ squared + probes @ linear + constant
        return scores

    return surprise


def _per_person(gallery: Gallery, rows: Floats) -> Floats:
    counts = np.diff(gallery.starts).astype(rows.dtype)
    means: Floats = np.add.reduceat(rows, gallery.starts[:-1]) / counts[:, None]
    return means


MATCHERS: dict[str, Callable[[Gallery], Classifier]] = {
    NEAREST: lambda gallery: gallery.distances_to_people,
    "centroid": centroid,
    "naive-bayes": naive_bayes,
}


def check_matcher(name: str) -> None:
    if name not in MATCHERS:
        raise InputError(f"There is no matcher {name!r}. Choose from {', '.join(MATCHERS)}.")
