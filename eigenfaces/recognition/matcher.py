"""A method fitted to known faces: its subspace, and their gallery in it."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from eigenfaces.arrays import Floats, Indices, Rows, blocks, evenly, group_means
from eigenfaces.errors import InputError
from eigenfaces.parallel import with_progress
from eigenfaces.recognition.gallery import Gallery, fit_gallery
from eigenfaces.recognition.method import Method
from eigenfaces.subspaces.examples import Examples, Subspace
from eigenfaces.subspaces.pca import fit_pca

_GALLERY_RANKS = (256, 512)


@dataclass(frozen=True, eq=False)
class Matcher:
    subspace: Subspace
    gallery: Gallery


def check_count(method: Method, count: int, k: object = None) -> None:
    """Refuse more faces, or more components, than the method can fit in good time."""
    if method.most_k is not None and isinstance(k, Integral) and int(k) > method.most_k:
        raise InputError(
            f"{method.name} takes a k of up to {method.most_k}, and {k} was asked for. "
            "Use a smaller -k, or the method eigenfaces."
        )
    if method.most_faces is not None and count > method.most_faces:
        raise InputError(
            f"{method.name} takes up to {method.most_faces:,} faces, and there are {count:,}. "
            "Use fewer, or the method robust or eigenfaces."
        )


def fit_matcher(
    method: Method,
    examples: Examples,
    k: int | None = None,
    metric: str | None = None,
    subspace: Subspace | None = None,
) -> Matcher:
    """Fit the method, unless its `subspace` is given, and place every example in it."""
    rows, people = examples.rows, examples.people
    check_count(method, len(rows), k)
    if subspace is None:
        fitted = method.fitted_on(people)
        subspace = method.fit(examples if len(fitted) == len(rows) else examples.take(fitted), k)

    basis = None
    if not method.long_codes:
        codes = encode(subspace, rows)
    else:
        sample = evenly(len(rows), method.fit_sample or len(rows))
        codes = encode(subspace, rows[sample])
        rank = int(np.clip(2 * len(rows) // 3, *_GALLERY_RANKS))
        basis = fit_pca(_pulled(codes, people[sample], method.pull), rank, centre=False).components
        codes = codes @ basis.T if len(sample) == len(rows) else encode(subspace, rows, basis)
    codes = _pulled(codes, people, method.pull)
    return Matcher(subspace, fit_gallery(metric or method.metric, codes, people, basis))


def encode(subspace: Subspace, rows: Rows, basis: Floats | None = None) -> Floats:
    """The codes of any number of rows, or their scores on a `basis`, a block at a time."""
    pieces = list(blocks(*rows.shape))
    codes = (subspace.encode(rows[b]) for b in with_progress(pieces, "Projecting", len(pieces)))
    return np.concatenate([each if basis is None else each @ basis.T for each in codes])


def _pulled(points: Floats, people: Indices, pull: float) -> Floats:
    """A person's mean is steadier than any photo, yet the nearest photo still tells something."""
    if not pull:
        return points
    pulled = group_means(points, people)
    pulled -= points
    pulled *= pull
    pulled += points
    return pulled
