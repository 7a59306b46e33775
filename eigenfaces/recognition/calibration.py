"""Choose the thresholds of a fitted method, from the best evidence there is."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenfaces.arrays import Indices, Rows
from eigenfaces.recognition.matcher import Matcher, encode, fit_matcher
from eigenfaces.recognition.method import Method
from eigenfaces.recognition.rehearsal import Rehearsal, pair_distances, rehearse
from eigenfaces.recognition.thresholds import (
    Tail,
    predict_threshold,
    with_room_to_spare,
    within_rate,
)
from eigenfaces.subspaces.examples import Examples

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
    method: Method,
    matcher: Matcher,
    examples: Examples,
    k: int | None,
    rate: float,
    strangers: tuple[Rows, Indices] | None = None,
) -> Calibration:
    """`examples` are the training faces without copies, and `strangers` rows and their people."""
    gallery = matcher.gallery
    prior = method.prior if gallery.metric == method.metric else None
    seen = Rehearsal()
    if len(examples.people) > gallery.person_count:  # someone has two photos
        seen = rehearse(method, examples, lambda part: fit_matcher(method, part, k, gallery.metric))

    # Each kind of evidence overrules the ones before it.
    source: Source = "none"
    threshold = pair_threshold = None
    if prior:
        count = gallery.person_count
        naming, pairing = prior.alone if count == 1 else prior.several
        # Each known person is one more chance for a stranger.
        threshold, source = naming.at(rate / max(1, count / 2)), "fixed"
        pair_threshold = pairing.at(rate)
    if seen.stranger_people >= 3:
        tail, distances = prior.tail if prior else Tail(), np.array(seen.strangers)
        threshold = predict_threshold(distances, seen.stranger_people, rate / seen.growth, tail)
        source = "held-out"
        if seen.known:
            threshold = with_room_to_spare(threshold, np.array(seen.known))
    if len(seen.paired) >= 4:
        pair_threshold = predict_threshold(np.array(seen.pairs), len(seen.paired), rate, Tail())
    if strangers is not None and len(strangers[1]) >= FEWEST_STRANGERS:
        codes, people = encode(matcher.subspace, strangers[0]), strangers[1]
        count, distances = len(np.unique(people)), gallery.nearest(codes).distances.ravel()
        predicted = predict_threshold(distances, count, rate, Tail())
        threshold, source = min(predicted, within_rate(distances, rate)), "strangers"
        if count >= 4:
            pairs = pair_distances(gallery, codes, people)
            pair_threshold = predict_threshold(pairs, count, rate, Tail())

    # Where strangers come as near as can be, as on one axis by cosine, no threshold will do.
    if threshold is not None and threshold < _TIED:
        threshold, source = None, "none"
    if pair_threshold is not None and pair_threshold < _TIED:
        pair_threshold = None
    named = None
    if threshold is not None and seen.known:
        named = float(np.mean(np.array(seen.known) <= threshold))
    return Calibration(threshold, source, named, pair_threshold)
