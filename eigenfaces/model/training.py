"""From a user's data to a model."""

from collections.abc import Iterable, Sequence

import numpy as np

from eigenfaces.arrays import Shape
from eigenfaces.datasets.cropping import inspect_all, one_face_each
from eigenfaces.datasets.load import Data, load_faces
from eigenfaces.detection.template import fit_template
from eigenfaces.errors import InputError
from eigenfaces.model import inputs
from eigenfaces.model.fit import fit, known_to_be_strangers, memory_needed
from eigenfaces.model.model import Model
from eigenfaces.model.options import K, Options
from eigenfaces.model.roster import Photo, photos_of
from eigenfaces.recognition.calibration import FEWEST_STRANGERS
from eigenfaces.recognition.methods import DEFAULT_METHOD
from eigenfaces.recognition.thresholds import DEFAULT_FALSE_ACCEPT
from eigenfaces.text import counted


def train(
    data: Data,
    labels: Iterable[object] | None = None,
    *,
    method: str = DEFAULT_METHOD,
    k: K = None,
    normalize: str = "none",
    metric: str | None = None,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
    strangers: Data | None = None,
    size: Shape | None = None,
    detect: str = "auto",
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    shape: Shape | None = None,
    strict: bool = False,
) -> Model:
    """Learn the eigenfaces of a data set and, if its faces have names, a recogniser.

    `k` is a count of components, a share of the variance, "knee" or "cv". The threshold is set so
    that at most `false_accept` of strangers' photos get a name; `strangers` are faces of other
    people to set it with. The other arguments are those of `load_faces`.
    """
    options = Options(method, k, normalize, metric, false_accept)
    faces = load_faces(
        data,
        labels,
        size=size,
        detect=detect,
        label_pattern=label_pattern,
        exclude=exclude,
        shape=shape,
        strict=strict,
        need=memory_needed,
    )
    photos, notes = photos_of(faces), faces.summary()
    outsiders: list[Photo] = []
    if strangers is not None:
        listing = inputs.labelled(strangers, shape or faces.framing.shape, exclude)
        infos, template = inspect_all(listing.entries), fit_template(faces.images)
        others = one_face_each(listing, infos, faces.framing, template, strict)
        are_faces = np.flatnonzero(template.likeness(others.images) >= template.floor)
        outsiders = known_to_be_strangers(photos_of(others.take(are_faces)), photos)
        notes += [f"Strangers: {counted(len(outsiders), 'face')}.", *others.summary()[1:]]
        if unfit := len(others) - len(outsiders):
            notes.append(f"Left out {unfit} of the strangers, as known or as no face.")
        if len({photo.digest for photo in outsiders}) < FEWEST_STRANGERS:
            raise InputError(
                f"Only {len(outsiders)} of the strangers' {counted(len(others), 'face')} can be "
                f"used. Give {FEWEST_STRANGERS} or more faces, of no known name or photo."
            )
    return Model(fit(photos, outsiders, faces.framing, options), notes)
