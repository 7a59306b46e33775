"""The prior: how photos of one person vary, learnt in advance from thousands of people.

A few photos cannot show which differences come from pose, light and expression. Those directions
are much the same for everyone, so `scripts/learn_prior.py` finds them once, as the eigenvectors of
the variation within people. With them shrunk, the cosine of two faces tells people apart even if
neither has been seen before. The prior holds a mean and these directions, and no one's face.

Moghaddam, Jebara and Pentland (2000), Bayesian face recognition.
Chen, Cao, Wang, Wen and Sun (2012), Bayesian face revisited: a joint formulation.
"""

import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Floats, Pixels, batches
from eigenfaces.features.descriptor import Descriptor
from eigenfaces.parallel import in_parallel
from eigenfaces.subspaces.whitening import Whitening

PRIOR_FILE = Path(__file__).with_name("prior.npz")
_BATCH = 64  # faces


@dataclass(frozen=True, eq=False)
class Prior:
    """A descriptor, and a `Whitening` of its features whose directions are rounded to bytes."""

    descriptor: Descriptor
    centre: Floats  # (d,)
    directions: NDArray[np.int8]  # (r, d / 2): those of the symmetric half, then the lopsided
    scales: Floats  # (r,): what a step of one stands for in each direction
    symmetric_rank: int
    power: float

    @classmethod
    def of(cls, descriptor: Descriptor, whitening: Whitening) -> Self:
        directions = np.vstack([whitening.symmetric, whitening.lopsided])
        scales = np.abs(directions).max(axis=1) / 127
        rounded = np.rint(directions / scales[:, None]).astype(np.int8)
        rank = len(whitening.symmetric)
        return cls(descriptor, whitening.centre, rounded, scales, rank, whitening.power)

    @cached_property
    def whitening(self) -> Whitening:
        directions = self.directions * self.scales[:, None]
        symmetric, lopsided = np.vsplit(directions, [self.symmetric_rank])
        return Whitening(self.centre, symmetric, lopsided, self.power)

    def codes(self, faces: Pixels) -> Floats:
        """(n, 100, 80) faces in the frame to (n, d) codes of length 1."""
        return self.whitening.encode(self.descriptor.rows(faces))

    def save(self, path: Path) -> None:
        parts = {name: getattr(self, name) for name in self.__dataclass_fields__}
        parts["descriptor"] = json.dumps(asdict(self.descriptor))
        np.savez(path, **parts)


@cache
def shipped_prior() -> Prior:
    with np.load(PRIOR_FILE) as file:
        numbers = json.loads(file["descriptor"].item())
        numbers = {key: tuple(n) if isinstance(n, list) else n for key, n in numbers.items()}
        arrays = file["centre"], file["directions"], file["scales"]
        rank, power = file["symmetric_rank"].item(), file["power"].item()
        return Prior(Descriptor(**numbers), *arrays, rank, power)


def face_codes(faces: Pixels) -> Floats:
    """(n, 100, 80) faces in the frame to (n, d) codes whose dot products tell people apart.

    The codes have length 1 and are centred on the prior's mean. So the cosine of two strangers is
    near 0, unless their photos share a camera and a room. To centre a collection on its own mean,
    take `unit_length(codes - codes.mean(axis=0))`.
    """
    codes = in_parallel(shipped_prior().codes, batches(faces, _BATCH), "Describing faces")
    return np.concatenate(list(codes))
