"""What a row in the table of methods says."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from eigenfaces.arrays import Floats, Indices, LazyRows, Pixels, evenly
from eigenfaces.recognition.splits import several_each
from eigenfaces.recognition.thresholds import Fixed, Tail
from eigenfaces.subspaces.examples import Examples, Subspace

Describe = Callable[[Pixels], Floats]

_KEPT_PIXELS = 2**27  # rows for more pixels than this are computed anew when needed
_KEPT_FACES = 10_000
_NUISANCE_FACES = 64


class Features(NamedTuple):
    describe: Describe
    nuisances: Describe


class Prior(NamedTuple):
    """What a method knows of its own distances, whatever the data."""

    tail: Tail
    # To name a face and to verify a pair: with one person known, and with more.
    alone: tuple[Fixed, Fixed]
    several: tuple[Fixed, Fixed]


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    # From examples and the count of components asked for, if any.
    fit: Callable[[Examples, int | None], Subspace]
    stores: type  # what `fit` returns
    metric: str = "euclidean"
    features: Features | None = None  # None: the normalised pixels
    is_eigenfaces: bool = False  # its subspace is the one that every model has
    isotropic: bool = False  # it sees only lengths and angles, so rows may be rotated
    supervised: bool = False  # it cannot do without names, and two photos of someone
    most_faces: int | None = None  # more are refused
    most_k: int | None = None  # more would take minutes
    fit_sample: int | None = None  # it is fitted on this many faces at most
    held_out_people: int = 40  # calibration stops refitting once it has seen so many
    pull: float = 0  # how far each known photo is drawn towards its person's mean
    long_codes: bool = False  # the gallery keeps only their principal components
    prior: Prior | None = None  # for the default metric

    def describe(self, crops: Pixels, pixels: Describe) -> Floats:
        """Crops as this method's rows; `pixels` is the model's normalisation."""
        return (self.features.describe if self.features else pixels)(crops)

    def examples(self, crops: Pixels, people: Indices, pixels: Describe) -> Examples:
        lazy = LazyRows(crops, lambda batch: self.describe(batch, pixels))
        rows = lazy[:] if crops.size <= _KEPT_PIXELS and len(crops) <= _KEPT_FACES else lazy
        shape = crops.shape[1], crops.shape[2]
        if self.features is None:
            return Examples(rows, people, shape)
        fitted = self.fitted_on(people)
        chosen = fitted[evenly(len(fitted), _NUISANCE_FACES)]
        return Examples(rows, people, shape, self.features.nuisances(crops[chosen]), people[chosen])

    def fitted_on(self, people: Indices) -> Indices:
        """The rows that the method is fitted on."""
        return several_each(people, self.fit_sample or len(people))
