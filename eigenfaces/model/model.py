"""The trained whole, as the library offers it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np

from eigenfaces.arrays import Floats, Pixels, Planes, Shape
from eigenfaces.datasets.faces import Faces
from eigenfaces.detection.framing import EVERY_FACE, LARGEST_FACE
from eigenfaces.detection.pose import cover
from eigenfaces.errors import InputError
from eigenfaces.files import PathLike
from eigenfaces.io.entries import Entry, ImageSource
from eigenfaces.io.images import read_grey
from eigenfaces.model import answers, inputs, people, projection, summary
from eigenfaces.model.fit import Parts
from eigenfaces.model.guards import check_replaceable, locked, stamp
from eigenfaces.model.inputs import Images
from eigenfaces.model.projection import Count
from eigenfaces.model.results import Recognition, Reconstruction, Verification
from eigenfaces.model.storage import StoredParts, write_parts
from eigenfaces.subspaces.examples import Subspace
from eigenfaces.subspaces.pca import PCA


class Model:
    """Eigenfaces, the people they were learnt from, and a recogniser for those people.

    An image is a path, a Pillow image or an array. Many images are a sequence or stack of those,
    a folder or other data set, or `Faces`.
    """

    def __init__(self, parts: Parts, notes: Sequence[str] = ()) -> None:
        self.parts = parts
        self.notes = list(notes)  # how the last data was read, and what was skipped
        self._removed: set[int] = set()  # digests, so that `save` can tell removed from lost
        self._stamps: dict[Path, object] = {}  # its files, as it last read or wrote them

    @property
    def method(self) -> str:
        return self.parts["options"].method

    @property
    def shape(self) -> Shape:
        """(height, width) of a face crop."""
        return self.parts["framing"].shape

    @property
    def eigenfaces(self) -> PCA:
        return self.parts["eigenfaces"]

    @property
    def subspace(self) -> Subspace:
        """What the method has learnt, such as a `PPCA` with its `log_likelihood`."""
        return projection.subspace_of(self.parts, "method")

    @property
    def images(self) -> Pixels:
        """The training crops, (n, h, w), in the order of `labels` and `paths`."""
        return self.parts["crops"]

    @property
    def labels(self) -> list[str] | None:
        return self.parts["roster"].labels

    @property
    def paths(self) -> list[str]:
        return list(self.parts["roster"].paths)

    @property
    def people(self) -> dict[str, int]:
        """Each name, with its count of photos."""
        roster = self.parts["roster"]
        return dict(zip(roster.names, np.bincount(roster.people).tolist(), strict=False))

    @property
    def threshold(self) -> float | None:
        calibration = self.parts["calibration"]
        return calibration.threshold if calibration else None

    def recognize(
        self,
        image: ImageSource,
        top: int = 3,
        threshold: float | None = None,
        closed_set: bool = False,
    ) -> Recognition:
        """Name the largest face. `closed_set` names the nearest person however far they are."""
        (found,) = self._recognize([inputs.one(image, self.shape)], top, threshold, closed_set)
        return answers.largest_or_raise(found)

    def recognize_all(
        self,
        image: ImageSource,
        top: int = 3,
        threshold: float | None = None,
        closed_set: bool = False,
    ) -> list[Recognition]:
        """Name every face of one image, the largest first. With none, the answer is `no_face`."""
        entries = [inputs.one(image, self.shape)]
        (found,) = self._recognize(entries, top, threshold, closed_set, EVERY_FACE)
        answers.largest_or_raise(found)
        return found

    def recognize_many(
        self, images: Images, top: int = 3, threshold: float | None = None, closed_set: bool = False
    ) -> list[Recognition]:
        """Name the largest face of each image. One that cannot be read gets the status `error`."""
        entries = inputs.many(images, self.shape).entries
        return [found[0] for found in self._recognize(entries, top, threshold, closed_set)]

    def recognize_each(
        self, images: Images, top: int = 3, threshold: float | None = None, closed_set: bool = False
    ) -> Iterator[list[Recognition]]:
        """Name every face of each image, as the answers become ready."""
        entries = inputs.many(images, self.shape).entries
        return self._recognize(entries, top, threshold, closed_set, EVERY_FACE)

    def _recognize(
        self,
        entries: Sequence[Entry],
        top: int,
        threshold: float | None,
        closed_set: bool,
        down_to: float = LARGEST_FACE,
    ) -> Iterator[list[Recognition]]:
        threshold = answers.choose_threshold(self.parts, threshold, closed_set)
        return answers.recognize(self.parts, entries, top, threshold, down_to)

    def verify(
        self, first: ImageSource, second: ImageSource, threshold: float | None = None
    ) -> Verification:
        """Whether two photos show one person, whom the model need not know."""
        pair = [inputs.one(image, self.shape) for image in (first, second)]
        return answers.verify(self.parts, pair, threshold)

    def enroll(self, name: str, images: Images, strict: bool = False) -> int:
        """Add photos of a new or known person, and refit. Returns how many were new."""
        self.parts, added, self.notes = people.enroll(self.parts, name, images, strict)
        return added

    def remove(self, *names: str) -> int:
        """Take people out, and refit. Returns how many photos went."""
        self.parts, removed = people.remove(self.parts, names)
        self._removed.update(removed)
        return len(removed)

    def load_faces(self, data: Images, strict: bool = False) -> Faces:
        """Any data set, cropped as the training faces were."""
        return inputs.framed(self.parts, inputs.labelled(data, self.shape), strict)

    def crop(self, image: ImageSource) -> Pixels:
        """The largest face of an image, cropped as the training faces were."""
        return inputs.crops(self.parts, [inputs.one(image, self.shape)]).reshape(self.shape)

    def normalized(self, crops: Pixels) -> Planes:
        """Crops, (n, h, w) or (h, w), on the scale of reconstructions."""
        rows = self.parts["normaliser"].rows(crops.reshape(-1, *self.shape))
        return projection.picture(self.parts, rows).reshape(crops.shape)

    def project(
        self, images: Images, k: Count = None, whiten: bool = False, basis: str = "eigenfaces"
    ) -> Floats:
        """Scores on the first k components: (k,) for one image, and (n, k) for many."""
        crops = inputs.crops(self.parts, inputs.many(images, self.shape).entries)
        scores = projection.project(self.parts, crops, k, whiten, basis)
        return scores[0] if inputs.is_one(images, self.shape) else scores

    def reconstruct(
        self,
        image: ImageSource,
        k: Count = None,
        mask: ImageSource | None = None,
        basis: str = "eigenfaces",
    ) -> Planes:
        """The face as k components give it, (h, w). Where `mask` is white, it is filled in."""
        return self.reconstructions(image, [k], mask, basis)[0].image

    def reconstructions(
        self,
        image: ImageSource,
        counts: Iterable[Count],
        mask: ImageSource | None = None,
        basis: str = "eigenfaces",
    ) -> list[Reconstruction]:
        """The face at each of several k, with its error."""
        hidden = None if mask is None else self.read_mask(mask)
        return projection.reconstruct(self.parts, self.crop(image), list(counts), basis, hidden)

    def read_mask(self, mask: ImageSource) -> Pixels:
        """A mask at the size of a crop: 255 where it hides, and 0 elsewhere."""
        pixels = read_grey(mask).pixels
        hidden = cover(np.where(pixels > pixels.max() / 2, 255, 0).astype(np.uint8), self.shape)
        return np.where(hidden > 127, 255, 0).astype(np.uint8)

    def sample(self, count: int = 1, seed: int = 0) -> Planes:
        """New faces, (count, h, w), drawn from the Gaussian that the eigenfaces describe."""
        from eigenfaces.subspaces.gaussian import draw

        if not (isinstance(count, int | np.integer) and 1 <= count <= 10_000):
            raise InputError(f"{count!r} faces were asked for. Ask for 1 to 10,000.")
        if not (isinstance(seed, int | np.integer) and seed >= 0):
            raise InputError(f"seed is {seed!r}. Give a whole number of 0 or more.")
        return projection.picture(self.parts, draw(self.eigenfaces, count, seed))

    def info(self) -> dict[str, Any]:
        """What the model holds, ready for JSON. Every part of its file is read and checked."""
        self._read_all()
        return summary.info(self.parts)

    def save(self, path: PathLike, force: bool = False) -> None:
        """Write the model. Only `force` replaces another kind of file, or undoes changes to it."""
        self._read_all()
        file = Path(path).resolve()
        with locked(path):
            if not force:
                check_replaceable(path, self._removed.union(self.parts["roster"].digests.tolist()))
                if (now := stamp(file)) and now != self._stamps.get(file, now):
                    raise InputError(
                        f"{path} has changed since this model was read, and saving would undo "
                        "that. Load it again, or use force."
                    )
            write_parts(self.parts, path)
            self._stamps[file] = stamp(file)

    def _read_all(self) -> None:
        self.parts = cast(Parts, dict(self.parts))

    def _repr_html_(self) -> str:
        from eigenfaces.plots.notebook import model_html

        return model_html(self)

    def __repr__(self) -> str:
        return f"<Model: {summary.headline(self.parts)}>"


def load_model(path: PathLike) -> Model:
    """Open a model file. Its parts are read when they are first needed."""
    before, model = stamp(path), Model(cast(Parts, StoredParts(path)))
    model._stamps[Path(path).resolve()] = before
    return model


@contextmanager
def edit_model(path: PathLike) -> Iterator[Model]:
    """Open a model and save it again at the end, while other editors wait their turn."""
    load_model(path)  # a wrong path is refused before a lock is made beside it
    with locked(path):
        model = load_model(path)
        yield model
        model._read_all()
        write_parts(model.parts, path)
        model._stamps[Path(path).resolve()] = stamp(path)
