"""Rehearse with the training faces: hold some people out to play strangers, and refit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from eigenfaces.errors import InputError
from eigenfaces.parallel import with_progress
from eigenfaces.recognition.gallery import Gallery
from eigenfaces.recognition.matcher import Matcher, encode
from eigenfaces.recognition.method import Method
from eigenfaces.recognition.splits import evenly, photo_folds
from eigenfaces.subspaces.examples import Examples
from eigenfaces.subspaces.pca import snapshot_coordinates
from eigenfaces.subspaces.rows import Floats, Indices

_FOLDS, _ONE_BY_ONE, _FOLD_PEOPLE = 5, 9, 200
_PROBES, _PAIRED = 1500, 120  # photos a fold


@dataclass
class Rehearsal:
    """The distances seen over all folds."""

    strangers: list[float] = field(default_factory=list)  # to the nearest known person
    stranger_people: int = 0
    growth: float = 1  # how many times more photos the real gallery has than the rehearsed ones
    known: list[float] = field(default_factory=list)  # infinite where the wrong person was nearest
    pairs: list[float] = field(default_factory=list)  # between two different strangers
    pair_people: int = 0


def rehearse(method: Method, examples: Examples, fit: Callable[[Examples], Matcher]) -> Rehearsal:
    if method.isotropic and isinstance(examples.rows, np.ndarray):
        # One Gram matrix then serves every fold.
        examples = replace(examples, rows=snapshot_coordinates(examples.rows))
    people, seen, paired = examples.people, Rehearsal(), set[int]()
    folds = list(_absentees(np.unique(people), method.held_out_people))
    splits = photo_folds(people, max(_FOLDS + 1, len(folds)))
    for (absent, as_strangers), split in zip(
        with_progress(folds, "Choosing the threshold", len(folds)), splits, strict=False
    ):
        away = np.isin(people, absent)
        train, test = split.train[~away[split.train]], split.test[~away[split.test]]
        try:
            matcher = fit(examples.take(train))
        except InputError:  # too little is left for this method
            continue
        gallery = matcher.gallery
        if len(absent):
            visitors = np.flatnonzero(away)[evenly(int(away.sum()), _PROBES)]
            codes = encode(matcher.subspace, examples.rows[visitors])
            if len(absent) > 1:
                seen.pairs += pair_distances(gallery, codes, people[visitors]).tolist()
                paired.update(absent.tolist())
            if not as_strangers:
                continue
            seen.strangers += gallery.nearest(codes).distances.ravel().tolist()
            seen.stranger_people += len(absent)
            seen.growth = max(seen.growth, len(people) / len(train))
        if len(test := test[evenly(len(test), _PROBES)]):
            photos, distances = gallery.nearest(encode(matcher.subspace, examples.rows[test]))
            right = gallery.people[photos[:, 0]] == people[test]
            seen.known += np.where(right, distances[:, 0], np.inf).tolist()
    seen.pair_people = len(paired)
    return seen


def _absentees(people: Indices, enough: int) -> Iterator[tuple[Indices, bool]]:
    """Whom each fold holds out, and whether to face the gallery or only each other."""
    count = len(people)
    if count < 3:
        yield from [(people[:0], True)] * 3
    elif count <= _ONE_BY_ONE:
        # With so few, each absence changes the model, so only one stays away at a time.
        yield from ((people[[i]], True) for i in range(min(count, enough)))
        if count > 3:
            yield from ((people[[i - 1, i]], False) for i in range(0, count, 1 + (count > 5)))
    else:
        step = max(_FOLDS, count // _FOLD_PEOPLE)
        for fold in range(min(step, -(-enough * step // count))):
            yield people[fold::step], True


def pair_distances(gallery: Gallery, codes: Floats, people: Indices) -> Floats:
    """Between photos of different people, for a sample of the photos."""
    chosen = evenly(len(codes), _PAIRED)
    codes, people = codes[chosen], people[chosen]
    pairs = [gallery.between(codes[people > who], codes[[i]]) for i, who in enumerate(people)]
    return np.concatenate(pairs)
