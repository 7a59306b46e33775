"""Choose the faces that the page holds, and page_data the data that its script works on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenfaces.detection.cropping import digest
from eigenfaces.io.paths import natural_key
from eigenfaces.model.model import Model
from eigenfaces.recognition.splits import several_each
from eigenfaces.report.arrays import as_text, quantise
from eigenfaces.report.pictures import PageSpace
from eigenfaces.report.probes import NEAREST, Probe
from eigenfaces.text import printable

_LONGEST_TEXT = 200


def room_for_probes(model: Model, room: int) -> int:
    """What the training faces leave free, but no less than a share.

    With their nearest faces, that share of probes takes two thirds of the room.
    """
    return max(1, room - len(model.images), 2 * room // (3 * (1 + NEAREST)))


def faces_to_show(model: Model, probes: Sequence[Probe], room: int) -> list[int]:
    """Places in `model.images`: all if they fit, and else several each of some of the people.

    The faces nearest to the probes are always among them.
    """
    training = model.training
    nearest = {each.index for probe in probes if probe.answer for each in probe.answer.candidates}
    room -= len(probes)
    if len(training.people) > room:
        room -= len(nearest)
    chosen = nearest.union(several_each(training.people, room).tolist())
    return sorted(chosen, key=lambda i: (training.people[i], natural_key(training.paths[i]), i))


def page_data(
    model: Model, space: PageSpace, chosen: Sequence[int], probes: Sequence[Probe]
) -> dict[str, Any]:
    """The arrays have a row for each training face chosen, then one for each face of the probes."""
    training, pca = model.training, space.pca
    crops = [model.images[i] for i in chosen] + [probe.face.crop for probe in probes if probe.face]
    pictures, scores, errors = space.project(np.array(crops))
    distinct: dict[bytes, int] = {}  # a probe that is also a training face is stored once
    places = [distinct.setdefault(picture.tobytes(), len(distinct)) for picture in pictures]
    basis, steps = quantise(space.basis, scores)
    shown = np.unique(training.people[chosen]).tolist() if training.names else []
    people = {person: place for place, person in enumerate(shown)}
    shares = model.spectrum / (pca.total_variance or 1)
    return {
        "height": space.shape[0],
        "width": space.shape[1],
        "span": space.span,
        "threshold": model.threshold,
        "people": [_text(training.names[person]) for person in shown],
        "faces": [
            {"image": _short(training.paths[i]), "person": people.get(int(training.people[i]))}
            for i in chosen
        ],
        "probes": _describe(model, probes, chosen, people),
        "deviations": np.sqrt(pca.eigenvalues).tolist(),
        "shares": shares.tolist(),
        "kept": np.cumsum(shares).clip(max=1).tolist(),
        "modelComponents": model.eigenfaces.k,
        "steps": steps.tolist(),
        "pictureRows": places,
        "arrays": {
            "mean": as_text(space.mean[None]),
            "basis": as_text(basis),
            "pictures": as_text(pictures[np.unique(places, return_index=True)[1]]),
            "scores": as_text(scores.astype(np.float32)),
            "errors": as_text(errors.astype(np.float32)),
        },
    }


def _describe(
    model: Model, probes: Sequence[Probe], chosen: Sequence[int], people: dict[int, int]
) -> list[dict[str, Any]]:
    training = model.training
    rows = {index: row for row, index in enumerate(chosen)}
    known = {name: person for person, name in enumerate(training.names)}
    trained_on = set(training.digests.tolist())
    # Folders that bear no known person's name may not be named after people at all.
    judged = model.threshold is not None and any(probe.label in known for probe in probes)

    def describe(probe: Probe) -> dict[str, Any]:
        answer = probe.answer
        candidates = answer.candidates if answer else []
        status: str = answer.status if answer else "unnamed"
        right = None
        if judged and answer and candidates and probe.label is not None:
            right = answer.label == (probe.label if probe.label in known else None)
        return {
            "image": _short(probe.image),
            "hasFace": probe.face is not None,
            "seen": probe.face is not None and digest(probe.face.crop) in trained_on,
            "label": probe.label and _text(probe.label),
            "stranger": probe.label is not None and probe.label not in known,
            "person": people.get(known.get(probe.label or "", -1)),
            "status": "nearest" if candidates and model.threshold is None else status,
            "right": right,
            "nearest": [{"row": rows[c.index], "distance": c.distance} for c in candidates],
        }

    return [describe(probe) for probe in probes]


def _short(path: str) -> str:
    """The file and its folder. Those further up are the sender's own business."""
    return _text("/".join(path.split("/")[-2:]))


def _text(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "\u2026")
