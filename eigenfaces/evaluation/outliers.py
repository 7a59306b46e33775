"""The training images that deserve a second look: no faces, copies, and wrong names."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from eigenfaces.errors import InputError
from eigenfaces.evaluation.duplicates import copy_groups
from eigenfaces.evaluation.misfiled import judge_names
from eigenfaces.io.paths import natural_key
from eigenfaces.model.model import Model

Kind = Literal["not_a_face", "duplicate", "wrong_person"]

MOST_FACES = 100_000
_NEAR_COPY = 0.9  # its score; an exact one has 1


@dataclass(frozen=True)
class Outlier:
    index: int  # its place in `Model.images`
    image: str
    label: str | None
    kind: Kind
    score: float  # from 0.5, just enough to be listed, to 1, beyond doubt; not a probability
    reason: str
    duplicate_of: str | None = None  # the copy to keep
    likelier: str | None = None  # the person it probably shows

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def find_outliers(model: Model) -> list[Outlier]:
    """The model's suspect training images, the surest first. Each is judged by the others alone."""
    training = model.training
    if len(training.people) > MOST_FACES:
        raise InputError(
            f"Outliers are looked for among up to {MOST_FACES:,} faces, and the model has "
            f"{len(training.people):,}. Train on a part of the data at a time."
        )
    crops, paths, people = model.images, training.paths, training.people
    found: dict[int, Outlier] = {}

    def note(i: int, kind: Kind, score: float, reason: str, **details: str | None) -> None:
        label = training.names[people[i]] if training.names else None
        outlier = Outlier(i, paths[i], label, kind, round(float(score), 3), reason, **details)
        found.setdefault(i, outlier)

    trusted = model.cropping.are_faces(crops)
    for i in np.flatnonzero(~trusted).tolist():
        may_be_one = model.cropping.are_faces(crops[[i]], in_doubt=True)[0]
        note(i, "not_a_face", 0.5 if may_be_one else 1, "does not look like a face")

    # A copy would vouch for its original, so only one of each is trusted; none, if names differ.
    disputed = np.zeros(len(crops), bool)
    groups = list(_groups(model, np.flatnonzero(trusted).tolist()))
    for group in groups:
        disputed[group] = len(set(people[group])) > 1
        trusted[group] = False
        trusted[group[0]] = not disputed[group[0]]
    suspicion, likelier, own = judge_names(crops, people, trusted, disputed)

    for group in groups:
        best = people[min(group, key=lambda i: own[i])]
        kept = next(i for i in group if people[i] == best)
        for i in set(group) - {kept}:
            exact, renamed = np.array_equal(crops[i], crops[kept]), people[i] != best
            name = training.names[best] if renamed else None
            reason = f"{'the same' if exact else 'nearly the same'} as {paths[kept]}"
            reason += f", which is filed under {name}" if name else ""
            score = 1 if exact or renamed else _NEAR_COPY
            sure = name if np.isfinite(own[kept]) and suspicion[kept] <= 0 else None
            note(i, "duplicate", score, reason, duplicate_of=paths[kept], likelier=sure)
    for i in np.flatnonzero(suspicion > 0).tolist():
        name = training.names[likelier[i]] if likelier[i] >= 0 else None
        reason = f"looks like {name}" if name else "unlike this person's other photos"
        note(i, "wrong_person", _score(suspicion[i]), reason, likelier=name)
    return sorted(found.values(), key=lambda each: (-each.score, natural_key(each.image)))


def _score(excess: float) -> float:
    return 0.5 + 0.5 * float(np.tanh(2 * excess))


def _groups(model: Model, chosen: list[int]) -> Iterator[list[int]]:
    """Sets of copies. The likely original comes first: a copy's name tends to be longer."""
    members, paths = defaultdict(list), model.paths
    for i, group in zip(chosen, copy_groups(model.images[chosen]) if chosen else (), strict=True):
        members[group].append(i)
    for group in members.values():
        if len(group) > 1:
            yield sorted(group, key=lambda i: (len(paths[i]), natural_key(paths[i])))
