"""From crops and names to all that a model learns. Training, enrolling and removing end here."""

from collections.abc import Sequence
from numbers import Integral
from typing import TypedDict

import numpy as np

from eigenfaces.arrays import Floats, Indices, LazyRows, Pixels, evenly
from eigenfaces.detection.framing import Framing
from eigenfaces.detection.template import Template, fit_template
from eigenfaces.errors import InputError
from eigenfaces.features.normalise import Normaliser, fit_normaliser
from eigenfaces.memory import check_fits
from eigenfaces.model.options import Options
from eigenfaces.model.roster import Photo, Roster, arrange
from eigenfaces.recognition.calibration import Calibration, calibrate
from eigenfaces.recognition.choose_k import cross_validated, knee
from eigenfaces.recognition.matcher import Matcher, check_count, fit_matcher
from eigenfaces.recognition.method import Method
from eigenfaces.recognition.methods import METHODS
from eigenfaces.subspaces.examples import Examples
from eigenfaces.subspaces.pca import DEFAULT_MOST, PCA, fit_pca
from eigenfaces.text import counted

_STRANGER_FACES = 3000


class Parts(TypedDict):
    """A model, in the pieces that are read from its file one by one."""

    options: Options
    framing: Framing
    roster: Roster
    crops: Pixels
    strangers: tuple[Roster, Pixels] | None
    template: Template
    normaliser: Normaliser
    eigenfaces: PCA
    spectrum: Floats  # eigenvalues, past the last one kept where k was chosen from them
    matcher: Matcher | None  # without names, only where the method adds a basis of pixels
    calibration: Calibration | None  # None without names


def memory_needed(count: int, pixels: int) -> float:
    """Bytes at the peak of `fit`, roughly: crops, PCA's matrices, and rows in the making."""
    side = min(count, pixels)
    centred = 8 * count * pixels if count < pixels else 0
    components = 8 * min(side, DEFAULT_MOST) * pixels
    each = 3 * pixels + 6000  # copies of the crop, and of its point in the gallery
    return count * each + centred + 20 * side**2 + components + 4e4 * min(count, 10_000)


def fit(
    photos: Sequence[Photo], strangers: Sequence[Photo], framing: Framing, options: Options
) -> Parts:
    method = METHODS[options.method]
    check_count(method, len(photos), options.k)
    check_fits(len(photos), framing.shape, memory_needed)
    roster, crops = arrange(photos)
    if method.supervised and not roster.names:
        raise InputError(
            f"{method.name} learns what tells people apart, and the faces have no names. "
            "Give each person a folder, or use another method."
        )
    has_matcher = bool(roster.names) or not (method.features or method.is_eigenfaces)
    normaliser = fit_normaliser(options.normalize, crops)
    pixels = Examples(LazyRows(crops, normaliser.rows), roster.people, framing.shape)
    # Pixel methods need the rows again, and some normalisations are slow.
    examples = method.examples(crops, roster.people, normaliser.rows) if has_matcher else pixels
    eigenfaces, spectrum = fit_eigenfaces(pixels if method.features else examples, options)
    outsiders = arrange(known_to_be_strangers(strangers, photos)) if strangers else None

    k = count_for_methods(method, options, eigenfaces)
    matcher = calibration = None
    if has_matcher:
        if not eigenfaces.k and not method.features:
            raise InputError(
                f"{method.name} needs two or more different faces, but the "
                f"{counted(len(crops), 'face')} cannot be told apart. Add photos, or use robust."
            )
        shared = eigenfaces if method.is_eigenfaces else None
        matcher = fit_matcher(method, examples, k, options.metric, shared)
    if matcher and roster.names:
        distinct = roster.without_copies()
        examples = examples if len(distinct) == len(crops) else examples.take(distinct)
        others = None
        if outsiders and len(outsiders[1]):
            chosen, people = _stranger_sample(outsiders[0])
            others = method.describe(outsiders[1][chosen], normaliser.rows), people
        calibration = calibrate(method, matcher, examples, k, options.false_accept, others)
    return Parts(
        options=options,
        framing=framing,
        roster=roster,
        crops=crops,
        strangers=outsiders,
        template=fit_template(crops),
        normaliser=normaliser,
        eigenfaces=eigenfaces,
        spectrum=spectrum,
        matcher=matcher,
        calibration=calibration,
    )


def fit_eigenfaces(pixels: Examples, options: Options) -> tuple[PCA, Floats]:
    """The eigenfaces that `options.k` asks for, and the eigenvalues it chose among."""
    if not isinstance(options.k, str):
        pca = fit_pca(pixels.rows, options.k)
        return pca, pca.eigenvalues
    pca = fit_pca(pixels.rows)
    if not pca.k:
        return pca, pca.eigenvalues
    if options.k_for(pixels.people) == "knee":
        return pca.first(knee(pca.eigenvalues)), pca.eigenvalues
    return pca.first(cross_validated(pixels, pca.k, options.metric or "euclidean")), pca.eigenvalues


def count_for_methods(method: Method, options: Options, eigenfaces: PCA) -> int | None:
    """`options.k` as a count; None leaves it to the method."""
    if options.k is None:
        return None
    if isinstance(options.k, Integral):  # a method may have more components than the eigenfaces
        return int(options.k)
    # Not refused past the limit, since this count moves as people come and go.
    return max(1, min(eigenfaces.k, method.most_k or eigenfaces.k))


def known_to_be_strangers(strangers: Sequence[Photo], known: Sequence[Photo]) -> list[Photo]:
    """Leave out whoever has a known person's name or picture."""
    names = {photo.label for photo in known} - {None}
    digests = {photo.digest for photo in known}
    return [p for p in strangers if p.label not in names and p.digest not in digests]


def _stranger_sample(roster: Roster) -> tuple[Indices, Indices]:
    distinct = roster.without_copies()
    chosen = distinct[evenly(len(distinct), _STRANGER_FACES)]
    # Without names, each photo is taken for another person.
    return chosen, roster.people[chosen] if roster.names else np.arange(len(chosen))
