"""Choose the thresholds of a fitted method, from the best evidence there is."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenfaces.arrays import Indices, LazyRows, Pixels
from eigenfaces.recognition.fitting import Fitting
from eigenfaces.recognition.held_out import HeldOut, hold_out, pair_distances
from eigenfaces.recognition.method import encode
from eigenfaces.recognition.thresholds import (
    Tail,
    predict_threshold,
    with_room_to_spare,
    within_rate,
)

Source = Literal["none", "fixed", "held-out", "strangers"]

FEWEST_STRANGERS = 5  # photos
_TIED = 1e-5


@dataclass(frozen=True)
class Calibration:
    threshold: float | None  # a face this near, or nearer, gets the name
    source: Source
    expected_named: float | None  # the share of new photos of known people that it should name
    verify_threshold: float | None


def calibrate(
    fitting: Fitting, distinct: Indices, strangers: tuple[Pixels, Indices] | None = None
) -> Calibration:
    """`distinct` picks the training faces without copies. `strangers` are crops and people."""
    method, recogniser, rate = fitting.method, fitting.recogniser, fitting.options.false_accept
    gallery, examples = recogniser.gallery, fitting.examples
    if len(distinct) < len(examples.people):  # a held-out photo must not find its own copy
        examples = examples.take(distinct)
    defaults = method.default_thresholds if gallery.metric == method.metric else None
    seen = HeldOut()
    if len(examples.people) > gallery.person_count:  # someone has two photos
        seen = hold_out(method, examples, fitting.refitted)

    # Each kind of evidence overrules the ones before it.
    source: Source = "none"
    threshold = pair_threshold = None
    if defaults:
        count = gallery.person_count
        naming, pairing = defaults.alone if count == 1 else defaults.several
        # Each known person is one more chance for a stranger.
        threshold, source = naming.at(rate / max(1, count / 2)), "fixed"
        pair_threshold = pairing.at(rate)
    if seen.stranger_people >= 3:
        tail, distances = defaults.tail if defaults else Tail(), np.array(seen.strangers)
        threshold = predict_threshold(distances, seen.stranger_people, rate / seen.growth, tail)
        source = "held-out"
        if seen.known:
            threshold = with_room_to_spare(threshold, np.array(seen.known))
    if len(seen.paired) >= 4:
        pair_threshold = predict_threshold(np.array(seen.pairs), len(seen.paired), rate, Tail())
    if strangers is not None and len(strangers[1]) >= FEWEST_STRANGERS:
        codes, people = (
            encode(recogniser.subspace, LazyRows(strangers[0], recogniser.features.rows)),
            strangers[1],
        )
        count, distances = len(np.unique(people)), gallery.nearest(codes).distances.ravel()
        predicted = predict_threshold(distances, count, rate, Tail())
        threshold, source = min(predicted, within_rate(distances, rate)), "strangers"
        if count >= 4:
            pairs = pair_distances(gallery, codes, people)
            pair_threshold = predict_threshold(pairs, count, rate, Tail())

    # If strangers come to a distance of 0, as they do by cosine with k = 1, no threshold will do.
    if threshold is not None and threshold < _TIED:
        threshold, source = None, "none"
    if pair_threshold is not None and pair_threshold < _TIED:
        pair_threshold = None
    named = None
    if threshold is not None and seen.known:
        named = float(np.mean(np.array(seen.known) <= threshold))
    return Calibration(threshold, source, named, pair_threshold)
