"""Find the faces and their names among the variables of a matrix file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Shape
from eigenfaces.errors import InputError
from eigenfaces.io import stacks
from eigenfaces.io.entries import Entry, Listing, StoredImage
from eigenfaces.io.formats import IMAGE_SUFFIX
from eigenfaces.io.matrix_files import Variables, is_matlab, load_variables
from eigenfaces.io.names import clean_labels
from eigenfaces.io.pixel_tables import load_pixel_table
from eigenfaces.text import counted

MATRIX_SUFFIX = re.compile(r"\.(mat|npy|npz)$", re.IGNORECASE)

_FACE_WORDS = ("images", "faces", "fea", "x", "data")
_LABEL_WORDS = ("gnd", "label", "y", "target", "name", "person", "subject", "class", "id")


@dataclass(frozen=True)
class Hints:
    """What is known about the faces from outside their file."""

    shape: Shape | None = None  # the user's
    crop_shape: Shape | None = None  # a model's, which the faces have if it fits them
    labels: Sequence[object] | int | None = None  # the user's names, or faces a person
    variable: str | None = None  # the user's choice of the variable that holds the names


@dataclass(frozen=True)
class _Found:
    faces: list[NDArray[Any]]
    people: list[int] | None  # each face's person, from 1, where the arrangement tells
    unit: str
    description: str


def read_matrix(path: str, hints: Hints) -> Listing:
    """The faces in a file. Variables such as `x_train` and `x_test` make two halves."""
    if MATRIX_SUFFIX.search(path):
        variables, headed = load_variables(path), None
    else:
        variables, headed = load_pixel_table(path, hints.shape or hints.crop_shape)
    if hints.variable and hints.variable not in variables:
        raise InputError(
            f"The labels '{hints.variable}' are no file, and no variable or column of {path}, "
            f"which has {', '.join(variables)}. Check the name."
        )
    train, test = (
        {name: value for name, value in variables.items() if half in name.lower()}
        for half in ("train", "test")
    )
    if not (_matrices(train) and _matrices(test)):
        return _read(variables, path, hints, is_matlab(path), headed)
    both = {name: value for name, value in variables.items() if value.size == 1}  # such as sizes
    first = _read(both | train, f"{path} (train)", hints, is_matlab(path))
    second = _read(both | test, f"{path} (test)", replace(hints, labels=None), is_matlab(path))
    renamed = [replace(entry, name=f"test {entry.name}") for entry in second.entries]
    return replace(first, test=replace(second, entries=renamed))


def read_array(array: NDArray[Any], hints: Hints) -> Listing:
    """The faces of an array in memory, which are (n, height, width) unless they clearly are not."""
    likely = [hints.crop_shape] if hints.crop_shape else []
    if array.ndim > 2:
        one_in_colour = array.ndim == 3 and array.shape[2] in (3, 4)
        height, width = array.shape[:2] if one_in_colour else array.shape[1:3]
        likely.append((height, width))
    elif array.ndim == 2 and (side := math.isqrt(array.shape[1])) >= 10:
        likely.append((side, side))
    found = _in_array(_finder("the array", hints, likely, [], column_major=False)(array))
    return Listing(_entries(found, found.people, "the array"))


def read_label_vector(path: str) -> NDArray[Any]:
    """The labels in a matrix file that is given for its labels alone."""
    vectors = {
        name: value.ravel()
        for name, value in load_variables(path).items()
        if value.size and value.dtype.kind in "buifUS" and _is_vector(value)
    }
    named = sorted(_named_as_labels(vectors), key=lambda name: _rank(name, _LABEL_WORDS))
    if not named and len(vectors) != 1:
        found = f"several vectors ({', '.join(vectors)})" if vectors else "no vector"
        raise InputError(f"{path} has {found}. Save one label a face, in a vector called 'labels'.")
    return vectors[(named or list(vectors))[0]]


def _read(
    variables: Variables,
    origin: str,
    hints: Hints,
    column_major: bool,
    headed: list[str] | None = None,
) -> Listing:
    """`headed` are the columns that a table's header gives as names; no others are considered."""
    face_name = _face_variable(variables)
    if face_name is None:
        held = ", ".join(f"{name} {value.shape}" for name, value in variables.items()) or "nothing"
        raise InputError(
            f"{origin} has no matrix of faces; it holds {held}. "
            "Save the faces as one numeric array, in rows or stacked."
        )
    array = variables[face_name]
    vectors = {
        name: value.ravel()
        for name, value in variables.items()
        if name != face_name and value.size and _is_vector(value) and value.dtype.kind in "buifUS"
    }
    sizes = _stated_sizes(vectors, array)
    vectors = {name: vector for name, vector in vectors.items() if len(vector) > 1}
    if hints.variable in vectors or headed is not None:
        named = [
            name
            for name in ([hints.variable] if hints.variable else headed or [])
            if name in vectors
        ]
        vectors = {name: vectors[name] for name in named}
    else:
        named = _named_as_labels(vectors)
    likely = list(sizes) or ([hints.crop_shape] if hints.crop_shape else [])
    counts = [len(vectors[name]) for name in named]
    find = _finder(origin, hints, likely, counts, column_major)
    if array.dtype == object:
        found, used, file_range = _in_cells(array, find), [], None
    else:
        reading = find(array)
        found, used = _in_array(reading), sizes.get(reading.shape, [])
        file_range = (float(array.min()), float(array.max())) if array.dtype.kind in "if" else None

    labels: Sequence[object] | None
    try:
        labels, sources = _find_labels(vectors, named, found, origin)
    except InputError:
        if hints.labels is None:
            raise
        labels, sources = None, []  # the user's own labels take their place
    note = f"{origin}: '{face_name}' holds {found.description}"
    if sources and hints.labels is None:
        note += ", named by " + " and ".join(f"'{name}'" for name in sources)
    note += ", without names." if labels is None and hints.labels is None else "."
    if unused := [name for name in variables if name not in (face_name, *used, *sources)]:
        note += f" Not used: {', '.join(unused[:12])}{' and more' if unused[12:] else ''}."
    return Listing(_entries(found, labels, origin, file_range), [note])


def _entries(
    found: _Found,
    labels: Sequence[object] | None,
    origin: str,
    file_range: tuple[float, float] | None = None,
) -> list[Entry]:
    entries = []
    for index, label in enumerate(clean_labels(labels, len(found.faces), origin)):
        name = f"{found.unit} {index + 1}"
        location = f"{name} of {origin}"
        source = StoredImage(location, found.faces[index].view, file_range=file_range)
        entries.append(Entry(name, location, label, source))
    return entries


# Which variable is which


def _face_variable(variables: Variables) -> str | None:
    # A single flattened face is a vector, but so are labels, so it is the last resort.
    names = _matrices(variables) or [name for name in variables if _pixels_in(variables[name])]
    return min(
        names, key=lambda n: (_rank(n, _FACE_WORDS), -_pixels_in(variables[n])), default=None
    )


def _matrices(variables: Variables) -> list[str]:
    return [
        name
        for name, value in variables.items()
        if _pixels_in(value) and (value.dtype == object or not _is_vector(value))
    ]


def _named_as_labels(vectors: Variables) -> list[str]:
    named = [name for name in vectors if _rank(name, _LABEL_WORDS) < len(_LABEL_WORDS)]
    return [name for name in named if not IMAGE_SUFFIX.search(str(vectors[name][0]).strip())]


def _pixels_in(value: NDArray[Any]) -> int:
    """How many pixels a variable holds, or 0 if it cannot be faces."""
    if value.dtype == object:
        sizes = [_pixels_in(item) for item in value.flat if item.size]
        return sum(sizes) if all(sizes) else 0
    return value.size if value.dtype.kind in "buif" and value.size >= stacks.FEWEST_PIXELS else 0


def _is_vector(value: NDArray[Any]) -> bool:
    return value.size == max(value.shape, default=1)


def _rank(name: str, words: tuple[str, ...]) -> int:
    """The place in `words` of what a variable is called; last if it is none of them."""
    core = re.sub(r"train(ing)?|test(ing)?|[\W_]", "", name.lower().rpartition(".")[2])
    ranks = (i for i, word in enumerate(words) if core in (word, f"{word}s", f"{word}es"))
    return next(ranks, len(words))


def _stated_sizes(vectors: Variables, faces: NDArray[Any]) -> dict[Shape, list[str]]:
    """Pairs of numbers, such as `m` and `n`, whose product is the length of an axis.

    Their names do not say which is the height, so each pair comes both ways round.
    """
    numbers = [
        (name, int(number))
        for name, vector in vectors.items()
        if len(vector) <= 2 and _are_whole(vector)
        for number in vector
    ]
    return {
        (height, width): [first, second]
        for (first, height), (second, width) in permutations(numbers[:100], 2)
        if height * width == max(faces.shape) and stacks.could_be_face((height, width))
    }


def _are_whole(vector: NDArray[Any]) -> bool:
    return vector.dtype.kind in "uif" and bool(
        (np.isfinite(vector) & (vector == np.rint(vector))).all()
    )


# The faces


def _finder(
    origin: str, hints: Hints, likely: list[Shape], counts: list[int], column_major: bool
) -> partial[stacks.Reading]:
    if isinstance(hints.labels, Sequence):
        counts = [len(hints.labels)]
    return partial(
        stacks.find_faces,
        origin=origin,
        shape=hints.shape,
        likely=likely,
        counts=counts,
        per_person=hints.labels if isinstance(hints.labels, int) else None,
        column_major=column_major,
    )


def _in_array(reading: stacks.Reading) -> _Found:
    people = [number for number, photos in enumerate(reading.faces, 1) for _ in photos]
    description = str(reading)
    if reading.lies_sideways and reading.usual_order:
        description += ", which seem to lie on their side, as if saved in the other order"
    faces = [face for photos in reading.faces for face in photos]
    return _Found(faces, people if reading.by_person else None, reading.unit, description)


def _in_cells(cells: NDArray[Any], find: partial[stacks.Reading]) -> _Found:
    """A cell array, or one field of a struct array. A cell holds a face, or a person's faces."""
    arrays = _arrays_in(cells)
    stacked = [array for array in arrays if array.ndim == 3]
    in_colour = bool(stacked) and all(array.shape[2] == 3 for array in stacked)
    if in_colour:
        triples = [np.moveaxis(array, 2, 0) for array in stacked]
        given = find.keywords
        in_colour = stacks.are_colours(
            triples, given["origin"], given["counts"], given["per_person"]
        )

    def faces_of(array: NDArray[Any]) -> list[NDArray[Any]]:
        if array.ndim <= 3 and stacks.could_be_face((array.shape[0], array.shape[1])):
            return [array] if array.ndim == 2 or in_colour else list(np.moveaxis(array, 2, 0))
        return _in_array(find(array, counts=())).faces

    is_table = cells.ndim == 2 and min(cells.shape) > 1
    groups = [
        [face for array in _arrays_in(part) for face in faces_of(array)]
        for part in (cells if is_table else cells.flat)
        if part.size
    ]
    faces = [face for group in groups for face in group]
    description = f"{counted(len(faces), 'face')}, "
    if len(faces) == len(groups):
        return _Found(faces, None, "image", description + "one a cell")
    people = [number for number, group in enumerate(groups, 1) for _ in group]
    return _Found(
        faces, people, "image", description + f"a person a {'row' if is_table else 'cell'}"
    )


def _arrays_in(value: NDArray[Any]) -> list[NDArray[Any]]:
    if value.dtype != object:
        return [value] if value.size else []
    return [array for item in value.flat for array in _arrays_in(item)]


# Their names


def _find_labels(
    vectors: Variables, named: list[str], found: _Found, origin: str
) -> tuple[Sequence[object] | None, list[str]]:
    """A label for each face if the file tells, and the variables that they come from."""
    count, people, sources = len(found.faces), found.people, []
    if people is None:
        for name, vector in vectors.items():
            # Such as `nfaces`: how many faces each person has.
            if (
                len(vector) < count
                and _are_whole(vector)
                and vector.min() > 0
                and vector.sum() == count
            ):
                people, sources = (
                    np.repeat(range(1, len(vector) + 1), vector.astype(int)).tolist(),
                    [name],
                )
    lengths = (count, max(people)) if people else (count,)
    fitting = [name for name in named if len(vectors[name]) in lengths and name not in sources]
    if named and not fitting and named != sources:
        raise InputError(
            f"{origin} has {len(vectors[named[0]])} labels in '{named[0]}', but "
            f"{counted(count, 'face')}. Give one label a face, or others with --labels."
        )
    if not fitting:
        fitting = [
            name
            for name, vector in vectors.items()
            if len(vector) in lengths and _could_be_labels(vector, numbers=people is None)
        ]
        if len(fitting) > 1:
            raise InputError(
                f"In {origin}, any of {', '.join(fitting)} could be the labels. "
                f"Choose one, as in --labels {fitting[0]}."
            )
    if not fitting:
        return people, sources
    name = min(fitting, key=lambda name: _rank(name, _LABEL_WORDS))
    if people and len(vectors[name]) != count:
        return [vectors[name][person - 1] for person in people], [*sources, name]
    return list(vectors[name]), [name]


def _could_be_labels(vector: NDArray[Any], numbers: bool) -> bool:
    """Text other than file names, or whole numbers of which one repeats (an index repeats none)."""
    if vector.dtype.kind in "US":
        return not IMAGE_SUFFIX.search(str(vector[0]).strip())
    return numbers and _are_whole(vector) and len(np.unique(vector)) < len(vector)
