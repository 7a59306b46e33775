"""Rehearse with the training faces: hold some people out to play strangers, and refit."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import Floats, Indices, evenly
from eigenfaces.errors import InputError
from eigenfaces.parallel import in_parallel, with_progress
from eigenfaces.recognition.gallery import Gallery
from eigenfaces.recognition.matcher import Matcher, encode
from eigenfaces.recognition.method import Method
from eigenfaces.recognition.splits import Split, photo_folds
from eigenfaces.subspaces.examples import Examples
from eigenfaces.subspaces.pca import snapshot_coordinates

_FOLDS, _ONE_BY_ONE, _FOLD_PEOPLE = 5, 9, 200
_PROBES, _PAIRED = 1500, 120  # photos a fold
_SMALL = 2**23  # values in all rows


@dataclass
class Rehearsal:
    """The distances seen in a fold, or in all."""

    strangers: list[float] = field(default_factory=list)  # to the nearest known person
    stranger_people: int = 0
    growth: float = 1  # how many times more photos the real gallery has than the rehearsed ones
    known: list[float] = field(default_factory=list)  # infinite where the wrong person was nearest
    pairs: list[float] = field(default_factory=list)  # between two different strangers
    paired: set[int] = field(default_factory=set)  # the people in those pairs


class _Fold(NamedTuple):
    absent: Indices  # people
    as_strangers: bool  # whether they face the gallery, or only each other
    split: Split  # of the photos of everyone


def rehearse(method: Method, examples: Examples, fit: Callable[[Examples], Matcher]) -> Rehearsal:
    if method.isotropic and isinstance(examples.rows, np.ndarray):
        # One Gram matrix then serves every fold.
        examples = replace(examples, rows=snapshot_coordinates(examples.rows))
    absences = list(_absentees(np.unique(examples.people), method.held_out_people))
    splits = photo_folds(examples.people, max(_FOLDS + 1, len(absences)))
    folds = [_Fold(*absence, split) for absence, split in zip(absences, splits, strict=False)]
    work, task = partial(_run, examples, fit), "Choosing the threshold"
    # A trial fit's warnings do not concern the model, and threads cannot silence their own.
    with warnings.catch_warnings(action="ignore"):
        if np.prod(examples.rows.shape) < _SMALL:  # too small to keep several cores busy alone
            seen = list(in_parallel(work, folds, task))
        else:
            seen = list(with_progress(map(work, folds), task, len(folds)))
    return Rehearsal(
        [distance for each in seen for distance in each.strangers],
        sum(each.stranger_people for each in seen),
        max(each.growth for each in seen),
        [distance for each in seen for distance in each.known],
        [distance for each in seen for distance in each.pairs],
        {person for each in seen for person in each.paired},
    )


def _run(examples: Examples, fit: Callable[[Examples], Matcher], fold: _Fold) -> Rehearsal:
    people, seen = examples.people, Rehearsal()
    away = np.isin(people, fold.absent)
    train, test = (part[~away[part]] for part in fold.split)
    try:
        matcher = fit(examples.take(train))
    except InputError:  # too little is left for this method
        return seen
    gallery = matcher.gallery
    if len(fold.absent):
        visitors = np.flatnonzero(away)[evenly(int(away.sum()), _PROBES)]
        codes = encode(matcher.subspace, examples.rows[visitors])
        if len(fold.absent) > 1:
            seen.pairs = pair_distances(gallery, codes, people[visitors]).tolist()
            seen.paired = set(fold.absent.tolist())
        if not fold.as_strangers:
            return seen
        seen.strangers = gallery.nearest(codes).distances.ravel().tolist()
        seen.stranger_people, seen.growth = len(fold.absent), len(people) / len(train)
    if len(test := test[evenly(len(test), _PROBES)]):
        photos, distances = gallery.nearest(encode(matcher.subspace, examples.rows[test]))
        right = gallery.people[photos[:, 0]] == people[test]
        seen.known = np.where(right, distances[:, 0], np.inf).tolist()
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
    return gallery.between(codes, codes)[people[:, None] < people]
