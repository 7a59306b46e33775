"""Name faces, and compare two."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from eigenfaces.arrays import Floats, Pixels, batches
from eigenfaces.detection.framing import LARGEST_FACE
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry
from eigenfaces.model.fit import Parts
from eigenfaces.model.inputs import faces_found
from eigenfaces.model.results import Candidate, Recognition, Status, Verification
from eigenfaces.parallel import in_parallel
from eigenfaces.recognition.calibration import Calibration
from eigenfaces.recognition.matcher import Matcher
from eigenfaces.recognition.methods import METHODS

_READ_AHEAD, _BATCH = 2048, 128


def recogniser_of(parts: Parts) -> tuple[Matcher, Calibration]:
    matcher, calibration = parts["matcher"], parts["calibration"]
    if matcher is None or calibration is None:
        raise InputError(
            "The model was trained on faces without names, so it cannot tell people apart. "
            "Train it on a folder for each person."
        )
    return matcher, calibration


def choose_threshold(parts: Parts, given: float | None, closed_set: bool) -> float | None:
    """The threshold to answer with; None names everyone."""
    own = recogniser_of(parts)[1].threshold
    if closed_set and given is not None:
        raise InputError("A closed set has no threshold. Give one of the two.")
    return None if closed_set else _required(given, own, "--strangers, --threshold or --closed-set")


def _required(given: float | None, own: float | None, remedies: str) -> float:
    if given is not None and not 0 <= given < np.inf:
        raise InputError(f"The threshold is {given}. Give a distance of 0 or more.")
    if (threshold := own if given is None else float(given)) is None:
        raise InputError(
            "The model has too few people, photos or components to know a stranger. "
            f"Add more, or use {remedies}."
        )
    return threshold


def recognize(
    parts: Parts,
    entries: Sequence[Entry],
    top: int,
    threshold: float | None,
    down_to: float = LARGEST_FACE,
) -> Iterator[list[Recognition]]:
    """For each image, an answer for each face, or one that says why there is none."""
    if not isinstance(top, int | np.integer) or top < 1:
        raise InputError(f"top is {top}. Ask for 1 or more candidates.")
    found = faces_found(parts, entries, down_to)
    for group in batches(entries, _READ_AHEAD):
        images = [(entry.location, next(found)) for entry in group]
        crops = [face.crop for _, faces in images if isinstance(faces, list) for face in faces]
        work = batches(crops, _BATCH)
        named = in_parallel(lambda batch: name_crops(parts, np.array(batch), top, threshold), work)
        answers = iter([answer for batch in named for answer in batch])
        for location, faces in images:
            if isinstance(faces, InputError):
                yield [Recognition(location, "error", threshold, error=str(faces))]
            else:
                each = [replace(next(answers), image=location, box=face.box) for face in faces]
                yield each or [Recognition(location, "no_face", threshold)]


def encode_crops(parts: Parts, crops: Pixels) -> Floats:
    rows = METHODS[parts["options"].method].describe(crops, parts["normaliser"].rows)
    return recogniser_of(parts)[0].subspace.encode(rows)


def name_crops(parts: Parts, crops: Pixels, top: int, threshold: float | None) -> list[Recognition]:
    roster, template, codes = parts["roster"], parts["template"], encode_crops(parts, crops)
    photos, distances = recogniser_of(parts)[0].gallery.nearest(codes, top)
    scores = codes if METHODS[parts["options"].method].is_eigenfaces else None
    residuals = parts["eigenfaces"].distance_from_space(parts["normaliser"].rows(crops), scores)
    is_face = np.ones(len(crops), bool)
    if threshold is not None:
        is_face = template.likeness(crops) >= template.floor

    def answer(i: int) -> Recognition:
        candidates = [
            Candidate(roster.names[roster.people[photo]], distance, roster.paths[photo], photo)
            for distance, photo in sorted(
                zip(distances[i].tolist(), photos[i].tolist(), strict=True)
            )
        ]
        near = threshold is None or candidates[0].distance <= threshold
        status: Status = "no_face" if not is_face[i] else "match" if near else "unknown"
        shown = candidates if is_face[i] else []
        return Recognition("", status, threshold, shown, None, float(residuals[i]), crop=crops[i])

    return [answer(i) for i in range(len(crops))]


def verify(parts: Parts, entries: Sequence[Entry], given: float | None) -> Verification:
    matcher, calibration = recogniser_of(parts)
    threshold = _required(given, calibration.verify_threshold, "--strangers or --threshold")
    pair = [
        largest_or_raise(each) for each in recognize(parts, entries, 1, calibration.threshold or 0)
    ]
    if any(answer.status == "no_face" for answer in pair):
        return Verification("no_face", None, threshold)
    codes = encode_crops(parts, np.array([answer.crop for answer in pair]))
    distance = float(matcher.gallery.between(codes[:1], codes[1:])[0, 0])
    if distance <= threshold:
        return Verification("same", distance, threshold)
    # A small model is centred on its own people, which makes their photos look less alike than
    # strangers' do. But those it can name.
    first, second = pair
    if given is None and first.label is not None and first.label == second.label:
        farther = max(answer.candidates[0].distance for answer in pair)
        return Verification("same", farther, first.threshold or 0, first.label)
    return Verification("different", distance, threshold)


def largest_or_raise(answers: list[Recognition]) -> Recognition:
    if answers[0].error:
        raise InputError(answers[0].error)
    return answers[0]
