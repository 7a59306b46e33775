"""Learn how near strangers come: leave some people out, refit, and present them as strangers."""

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
from eigenfaces.recognition.method import Method, Recogniser, encode
from eigenfaces.recognition.splits import Split, photo_folds
from eigenfaces.subspaces.examples import Examples
from eigenfaces.subspaces.pca import snapshot_coordinates

_FOLDS, _ONE_BY_ONE, _FOLD_PEOPLE = 5, 9, 200
_PROBES, _PAIRED = 1500, 120  # photos a fold
_SMALL = 2**23  # values in all rows


@dataclass
class HeldOut:
    """The distances seen in a fold, or in all."""

    strangers: list[float] = field(default_factory=list)  # to the nearest known person
    stranger_people: int = 0
    growth: float = 1  # how many times more photos the real gallery has than the refitted ones
    known: list[float] = field(default_factory=list)  # infinite where the wrong person was nearest
    pairs: list[float] = field(default_factory=list)  # between two different strangers
    paired: set[int] = field(default_factory=set)  # the people in those pairs


class _Fold(NamedTuple):
    absent: Indices  # people
    as_strangers: bool  # whether they are compared with the known people, or only with each other
    split: Split  # of the photos of everyone


def hold_out(method: Method, examples: Examples, fit: Callable[[Examples], Recogniser]) -> HeldOut:
    if method.isotropic and isinstance(examples.rows, np.ndarray):
        # One Gram matrix then serves every fold.
        examples = replace(examples, rows=snapshot_coordinates(examples.rows))
    absences = list(_absentees(np.unique(examples.people), method.limits.held_out_people))
    splits = photo_folds(examples.people, max(_FOLDS + 1, len(absences)))
    folds = [_Fold(*absence, split) for absence, split in zip(absences, splits, strict=False)]
    work, task = partial(_run, examples, fit), "Choosing the threshold"
    # A trial fit's warnings do not concern the model, and threads cannot silence their own.
    with warnings.catch_warnings(action="ignore"):
        if np.prod(examples.rows.shape) < _SMALL:  # too small to keep several cores busy alone
            seen = list(in_parallel(work, folds, task))
        else:
            seen = list(with_progress(map(work, folds), task, len(folds)))
    return HeldOut(
        [distance for each in seen for distance in each.strangers],
        sum(each.stranger_people for each in seen),
        max(each.growth for each in seen),
        [distance for each in seen for distance in each.known],
        [distance for each in seen for distance in each.pairs],
        {person for each in seen for person in each.paired},
    )


def _run(examples: Examples, fit: Callable[[Examples], Recogniser], fold: _Fold) -> HeldOut:
    people, seen = examples.people, HeldOut()
    away = np.isin(people, fold.absent)
    train, test = (part[~away[part]] for part in fold.split)
    try:
        recogniser = fit(examples.take(train))
    except InputError:  # too little is left for this method
        return seen
    gallery = recogniser.gallery
    if len(fold.absent):
        visitors = np.flatnonzero(away)[evenly(int(away.sum()), _PROBES)]
        codes = encode(recogniser.subspace, examples.rows[visitors])
        if len(fold.absent) > 1:
            seen.pairs = pair_distances(gallery, codes, people[visitors]).tolist()
            seen.paired = set(fold.absent.tolist())
        if not fold.as_strangers:
            return seen
        seen.strangers = gallery.nearest(codes).distances.ravel().tolist()
        seen.stranger_people, seen.growth = len(fold.absent), len(people) / len(train)
    if len(test := test[evenly(len(test), _PROBES)]):
        photos, distances = gallery.nearest(encode(recogniser.subspace, examples.rows[test]))
        right = gallery.people[photos[:, 0]] == people[test]
        seen.known = np.where(right, distances[:, 0], np.inf).tolist()
    return seen


def _absentees(people: Indices, enough: int) -> Iterator[tuple[Indices, bool]]:
    """For each fold, the people whom it leaves out, and whether they count as strangers.

    Those who do not are only compared with each other, for the threshold of `verify`.
    """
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
