"""Of several faces in a photo, choose the one of the person it is filed under.

That is the face most like the person's other photos and least like everyone else's, as the robust
method sees them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import Floats, Indices, batches, unit_length
from eigenfaces.detection.cropping import Face
from eigenfaces.recognition.robust import DESCRIPTOR, WHITENING
from eigenfaces.subspaces.examples import Examples
from eigenfaces.subspaces.whitening import fit_whitening

_REFERENCES = 10  # photos of a person, to compare with
_PEOPLE = 50  # compared at a time, which bounds the time and the memory
_NUISANCES = 32  # faces
_CHANCE = 0.04  # the spread of the cosine between different people
_DOUBLE_SIZE = 0.03  # what being twice as wide as another face is worth, as a cosine


class Shot(NamedTuple):
    label: str
    faces: Sequence[Face]  # the largest first


def choose_faces(shots: Sequence[Shot], known: Sequence[Shot] = ()) -> list[Face | None]:
    """A face for each shot, or None where all seem to be other people's."""
    every, chosen = [*shots, *known], [0] * (len(shots) + len(known))
    shots_of = defaultdict(list)
    for index, shot in enumerate(every):
        shots_of[shot.label].append(index)
    unsettled = {shot.label for shot in shots if len(shot.faces) > 1}
    for people in batches(sorted(shots_of, key=lambda name: name not in unsettled), _PEOPLE):
        if people[0] in unsettled:
            group = [i for name in people for i in _worth_comparing(every, shots_of[name])]
            for index, place in zip(group, _choose([every[i] for i in group]), strict=True):
                chosen[index] = place
    faces = [s.faces[at] if at >= 0 else None for s, at in zip(every, chosen, strict=True)]
    # One face cannot have two names, and nothing says which is right.
    claims = {(face.digest, shot.label) for face, shot in zip(faces, every, strict=True) if face}
    names = Counter(digest for digest, _ in claims)
    return [
        None if face and len(shot.faces) > 1 and names[face.digest] > 1 else face
        for shot, face in zip(shots, faces, strict=False)
    ]


def _worth_comparing(shots: Sequence[Shot], indices: list[int]) -> list[int]:
    alone = [i for i in indices if len(shots[i].faces) == 1]
    return alone[:_REFERENCES] + [i for i in indices if len(shots[i].faces) > 1]


def _choose(shots: Sequence[Shot]) -> list[int]:
    """The place of each shot's face, or -1."""
    people = np.unique([shot.label for shot in shots], return_inverse=True)[1]
    codes = _codes(shots, people)
    sizes = [np.log2([face.box[2] if face.box else 1 for face in shot.faces]) for shot in shots]
    pictures = np.array([shot.faces[0].digest for shot in shots])
    alone = np.array([len(each) == 1 for each in codes])

    # A person is known by the photos that show nobody else, or failing those, by who recurs.
    witness = alone | ~np.isin(people, people[alone])
    for person in np.unique(people):
        witness[np.flatnonzero(witness & (people == person))[_REFERENCES:]] = False
    taken = np.array([each[0] for each in codes])
    for i in np.flatnonzero(witness & ~alone):
        others = np.flatnonzero(witness & (people == people[i]) & (pictures != pictures[i]))
        recurring = sum((codes[i] @ codes[j].T).max(axis=1) for j in others)
        taken[i] = codes[i][np.argmax(recurring + _DOUBLE_SIZE * sizes[i])]

    def place(i: int) -> int:
        heard = witness & (pictures != pictures[i])  # not the photo itself, under any name
        names = np.unique(people[heard])
        likeness = codes[i] @ unit_length((people[heard] == names[:, None]) @ taken[heard]).T
        own, rivals = likeness[:, names == people[i]], likeness[:, names != people[i]]
        lead = own.sum(axis=1) - (rivals.max(axis=1) if rivals.size else 0)
        best = int(np.argmax(lead + _DOUBLE_SIZE * sizes[i]))
        luck = _CHANCE * np.sqrt(2 * np.log(1 + rivals.shape[1]))  # the best of so many, by chance
        return -1 if own.size and rivals.size and lead[best] < -luck else best

    return [0 if alone[i] else place(i) for i in range(len(shots))]


def _codes(shots: Sequence[Shot], people: Indices) -> list[Floats]:
    crops = np.array([face.crop for shot in shots for face in shot.faces])
    counts, rows = np.array([len(shot.faces) for shot in shots]), DESCRIPTOR.rows(crops)
    # Only a face that is alone is known to be its person's. The first ensures that there is one.
    alone = np.repeat(counts == 1, counts) if (counts == 1).any() else np.arange(len(rows)) == 0
    nuisances = DESCRIPTOR.nuisances(crops[:: 1 + len(crops) // _NUISANCES])
    examples = Examples(rows[alone], np.repeat(people, counts)[alone], crops.shape[1:], nuisances)
    whitening = replace(fit_whitening(examples, WHITENING), centre=rows.mean(axis=0))
    return np.split(whitening.encode(rows), np.cumsum(counts)[:-1])
