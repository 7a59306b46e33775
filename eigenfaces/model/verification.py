"""Say whether two photos show one person."""

from collections.abc import Sequence

import numpy as np

from eigenfaces.io.entries import Entry
from eigenfaces.model.answers import largest_or_raise, recogniser_of, recognize, required_threshold
from eigenfaces.model.fit import Trained
from eigenfaces.model.results import Verification


def verify(model: Trained, entries: Sequence[Entry], given: float | None) -> Verification:
    recogniser, calibration = recogniser_of(model)
    threshold = required_threshold(
        given, calibration.verify_threshold, "--strangers or --threshold"
    )
    pair = [
        largest_or_raise(each)
        for each in recognize(model, entries, 1, calibration.threshold or 0, 1)
    ]
    if any(answer.status == "no_face" for answer in pair):
        return Verification("no_face", None, threshold)
    codes = recogniser.encode(np.array([answer.crop for answer in pair]))
    distance = float(recogniser.gallery.between(codes[:1], codes[1:])[0, 0])
    if distance <= threshold:
        return Verification("same", distance, threshold)
    # A small model is centred on its own people, which makes their photos look less alike than
    # strangers' do. But those it can name.
    first, second = pair
    if given is None and first.label is not None and first.label == second.label:
        farther = max(answer.candidates[0].distance for answer in pair)
        return Verification("same", farther, first.threshold or 0, first.label)
    return Verification("different", distance, threshold)
