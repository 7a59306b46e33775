"""Project faces onto a basis and rebuild them: the pixel eigenfaces, or the method's own."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from eigenfaces.arrays import Floats, LazyRows, Pixels, Planes
from eigenfaces.errors import InputError
from eigenfaces.model.fit import Parts
from eigenfaces.model.results import Reconstruction
from eigenfaces.recognition.matcher import encode
from eigenfaces.recognition.methods import METHODS
from eigenfaces.subspaces.examples import Reconstructing, Subspace
from eigenfaces.subspaces.pca import PCA, check_k

BASES = ("eigenfaces", "method")
Count = int | float | None  # of components, or a share of the variance, or all


def subspace_of(parts: Parts, basis: str) -> Subspace:
    if basis not in BASES:
        raise InputError(f"There is no basis {basis!r}. Choose from {', '.join(BASES)}.")
    method = METHODS[parts["options"].method]
    if basis == "eigenfaces" or method.is_eigenfaces:
        return parts["eigenfaces"]
    if (matcher := parts["matcher"]) is None:
        raise InputError(
            f"The model was trained on faces without names, so it has no basis of {method.name}. "
            "Use the eigenfaces as the basis, or train with a --method such as nmf or ica."
        )
    return matcher.subspace


def scores_of(parts: Parts, crops: Pixels, k: Count, basis: str) -> Floats:
    subspace, pixels = subspace_of(parts, basis), parts["normaliser"].rows
    method = METHODS[parts["options"].method]
    if basis == "method" and (matcher := parts["matcher"]):
        rows = LazyRows(crops, lambda batch: method.describe(batch, pixels))
        scores = encode(subspace, rows, matcher.gallery.basis)
    else:
        scores = encode(subspace, LazyRows(crops, pixels))
    return scores[:, : _count(subspace, k)]


def _count(subspace: Subspace, k: Count) -> int | None:
    check_k(k)
    if isinstance(subspace, PCA):
        return subspace.first(k).k
    if k is not None and not isinstance(k, Integral):
        raise InputError("This basis has no shares of the variance. Give k as a count.")
    return None if k is None else int(k)


def project(parts: Parts, crops: Pixels, k: Count, whiten: bool, basis: str) -> Floats:
    scores, subspace = scores_of(parts, crops, k, basis), subspace_of(parts, basis)
    if not whiten:
        return scores
    if basis == "eigenfaces" and isinstance(subspace, PCA):
        variances = subspace.eigenvalues[: scores.shape[1]]
    else:
        variances = scores_of(parts, parts["crops"], k, basis).var(axis=0, ddof=1)
    return scores / np.sqrt(np.maximum(variances, 1e-30)).astype(scores.dtype)


def picture(parts: Parts, rows: Floats) -> Planes:
    return parts["normaliser"].pictures(rows, parts["framing"].shape)


def reconstruct(
    parts: Parts, crop: Pixels, counts: Sequence[Count], basis: str, hidden: Pixels | None
) -> list[Reconstruction]:
    """One face at each count of components. `hidden` pixels are filled in from the others."""
    subspace = subspace_of(parts, basis)
    if not isinstance(subspace, Reconstructing):
        raise InputError(
            f"{parts['options'].method} cannot turn its codes back into pixels. "
            "Use the eigenfaces as the basis."
        )
    row = parts["normaliser"].rows(crop[None])
    original, scores = picture(parts, row[0]), subspace.encode(row)
    black, white = parts["normaliser"].value_range

    def at(k: Count) -> Reconstruction:
        kept = scores[:, : _count(subspace, k)]
        count = kept.shape[1]
        if hidden is None:
            image = picture(parts, subspace.decode(kept)[0])
        else:
            image = _filled_in(parts, crop, hidden, subspace, count)
        rmse = float(np.sqrt(np.square(image - original).mean()))
        psnr = float(20 * np.log10((white - black) / rmse)) if rmse else None
        share = None
        if isinstance(subspace, PCA) and count:
            share = float(subspace.variance_kept[count - 1])
        return Reconstruction(count, image, rmse, psnr, share)

    return [at(k) for k in counts]


def _filled_in(parts: Parts, crop: Pixels, hidden: Pixels, subspace: object, k: int) -> Planes:
    from eigenfaces.subspaces.gaussian import fill_in

    if not isinstance(subspace, PCA):
        raise InputError("Only the eigenfaces can fill in a mask. Use them as the basis.")
    mask = hidden > 127
    if mask.all():
        raise InputError("The mask hides every pixel. Make the visible ones black in it.")
    # What is hidden must not sway the normalisation of what is not.
    row = parts["normaliser"].rows(np.where(mask, parts["template"].face, crop)[None])[0]
    return picture(parts, fill_in(subspace.first(k or None), row, ~mask.ravel()))
