"""Put one split's probes to a fitted method, and keep the few numbers that the metrics need."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import Floats, Indices, Pixels, blocks, evenly
from eigenfaces.evaluation.matchers import NEAREST, find_matcher
from eigenfaces.evaluation.metrics import true_ranks
from eigenfaces.evaluation.pool import Pool, Sides
from eigenfaces.recognition.choose_k import counts_to_try, hits_by_k
from eigenfaces.recognition.gallery import DISTANCES, Gallery
from eigenfaces.recognition.method import Recogniser
from eigenfaces.recognition.splits import Split
from eigenfaces.subspaces.pca import DEFAULT_MOST

PICTURED = 24  # mistakes whose faces are kept
IMPOSTORS = 200_000  # distances a split; of more, a seeded sample is kept
_PROBES_BY_K = 2500
_FEATURES = 8192  # about the most that a face has, where they outnumber its pixels


class Mixup(NamedTuple):
    """A misnamed probe, and the nearest training face of the person it was taken for."""

    named: str
    probe: Pixels
    lookalike: Pixels


@dataclass(eq=False)
class Trial:
    probes: Indices  # those of known people, as places in the pool
    named: Indices  # the person each was taken for; -1 where no face was found
    ranks: Floats  # of the right person; infinite where there is no face
    genuine: Floats  # the distance to the right person
    impostor: Floats  # distances to the other people
    strangers: Floats  # from each probe of an unknown person to the nearest known one
    by_k: dict[int, float] = field(default_factory=dict)  # rank-1 on the first k components
    mixups: dict[int, Mixup] = field(default_factory=dict)  # by probe


def try_split(
    pool: Pool,
    split: Split,
    sides: Sides,
    fitted: Recogniser,
    matchers: Sequence[str],
    closed: bool,
) -> dict[str, Trial]:
    """A trial for each matcher. Only a `closed` split needs more than distances and ranks."""
    gallery = fitted.gallery
    places = {name: place for place, name in enumerate(pool.names)}
    enrolled = np.array([places[name] for name in sides.training.names])
    columns = np.full(len(pool.names), -1)
    columns[enrolled] = np.arange(len(enrolled))
    truth = columns[pool.people[split.test]]
    # Not `truth >= 0`: someone whose training photos showed no face is still to be named.
    known = np.isin(pool.people[split.test], pool.people[split.train])

    tallies = {name: _Tally(gallery, name, truth) for name in matchers}
    points = np.zeros((len(truth), gallery.points.shape[1]), gallery.points.dtype)
    found, width = (
        np.flatnonzero(sides.found),
        max(sides.training.images[0].size, _FEATURES, len(enrolled)),
    )
    for block in blocks(len(found), width, 2**23):
        codes = fitted.encode(sides.probes[block])
        points[found[block]] = gallery.place(codes)
        for tally in tallies.values():
            tally.add(found[block], codes)

    trials = {}
    for name, tally in tallies.items():
        trial = trials[name] = Trial(
            probes=split.test[known],
            named=np.where(sides.found, enrolled[tally.named], -1)[known],
            ranks=tally.ranks[known],
            genuine=tally.genuine[known],
            impostor=tally.impostor[known].ravel(),
            strangers=tally.nearest[~known],
        )
        wrong = np.flatnonzero((known & (tally.ranks > 1))[found] & closed)
        for crop in wrong[evenly(len(wrong), PICTURED)]:
            probe = found[crop]
            photo = _nearest_of(gallery, tally.named[probe], points[probe])
            label = sides.training.names[tally.named[probe]]
            pair = sides.probes[crop].copy(), sides.training.images[photo].copy()
            trial.mixups[int(split.test[probe])] = Mixup(label, *pair)
    if closed and NEAREST in trials:
        nameable = np.where(sides.found, truth, -1)
        trials[NEAREST].by_k = _accuracy_by_k(gallery, points[known], nameable[known])
    return trials


class _Tally:
    """What is left of a matcher's (probes, people) distances, which come a block at a time."""

    def __init__(self, gallery: Gallery, matcher: str, truth: Indices) -> None:
        self._classify, self._truth = find_matcher(matcher)(gallery), truth
        self._random = np.random.default_rng(0)
        others = min(gallery.person_count - 1, max(1, IMPOSTORS // len(truth)))
        self.named = np.zeros(len(truth), np.intp)
        self.ranks, self.genuine, self.nearest = np.full((3, len(truth)), np.inf)
        self.impostor = np.full((len(truth), others * (matcher == NEAREST)), np.inf, np.float32)

    def add(self, probes: Indices, codes: Floats) -> None:
        distances = self._classify(codes)
        self.named[probes], self.nearest[probes] = distances.argmin(axis=1), distances.min(axis=1)
        enrolled = self._truth[probes] >= 0
        probes, distances = probes[enrolled], distances[enrolled]
        truth, people = self._truth[probes], distances.shape[1]
        self.ranks[probes] = true_ranks(distances, truth)
        self.genuine[probes] = distances[np.arange(len(truth)), truth]
        # Counting on from the right person, round the end, reaches each of the others once.
        steps = 1 + self._random.permutation(people - 1)[: self.impostor.shape[1]]
        self.impostor[probes] = np.take_along_axis(distances, (truth[:, None] + steps) % people, 1)


def _nearest_of(gallery: Gallery, person: int, point: Floats) -> int:
    start, end = gallery.starts[person : person + 2]
    return int(start + DISTANCES[gallery.distance](gallery.points[start:end], point).argmin())


def _accuracy_by_k(gallery: Gallery, points: Floats, truth: Indices) -> dict[int, float]:
    """Rank-1 on the first k components. The points lack the skipped ones, but k counts them."""
    skip, sample = gallery.skip, evenly(len(points), _PROBES_BY_K)
    most = skip + points.shape[1]
    counts = [k for k in counts_to_try(DEFAULT_MOST) if skip < k < most] + [most]
    widths, test = [k - skip for k in counts], points[sample]
    hits = hits_by_k(gallery.points, gallery.people, test, truth[sample], widths, gallery.distance)
    return {k: right / len(sample) for k, right in zip(counts, hits, strict=True)}
