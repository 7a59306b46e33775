"""Find the faces and their labels among the variables of a matrix file."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import Shape
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Listing
from eigenfaces.io.matrix_files import Variables, is_matlab, load_variables
from eigenfaces.io.stacks import find_faces, if_it_fits

_FACE_WORDS = ("images", "faces", "fea", "x", "data")
_LABEL_WORDS = ("gnd", "label", "y", "target", "name", "person", "subject", "class", "id")
_ARRANGEMENTS = {"row": "one a row", "column": "one a column", "image": "stacked"}


def read_matrix(path: str, shape: Shape | None, crop_shape: Shape | None = None) -> Listing:
    """The faces in a file. Variables such as `x_train` and `x_test` make two halves.

    Without a `shape`, the faces are taken to have a model's `crop_shape` if that fits them.
    """
    variables = load_variables(path)
    train, test = (
        {name: value for name, value in variables.items() if half in name.lower()}
        for half in ("train", "test")
    )
    if not (_matrices(train) and _matrices(test)):
        return _read(variables, path, path, shape, crop_shape)
    first = _read(train, path, f"{path} (train)", shape, crop_shape)
    second = _read(test, path, f"{path} (test)", shape, crop_shape)
    renamed = [replace(entry, name=f"test {entry.name}") for entry in second.entries]
    return replace(first, test=replace(second, entries=renamed))


def _read(
    variables: Variables, path: str, origin: str, shape: Shape | None, crop_shape: Shape | None
) -> Listing:
    matrices = _matrices(variables)
    if not matrices:
        held = ", ".join(f"{name} {value.shape}" for name, value in variables.items()) or "nothing"
        raise InputError(
            f"{origin} has no matrix of faces; it holds {held}. "
            "Save the faces as one numeric array, in rows or stacked."
        )
    face_name = min(matrices, key=lambda n: (_rank(n, _FACE_WORDS), -matrices[n].size))
    array = matrices[face_name]
    label_name = _find_labels(variables, array, origin)
    labels = variables[label_name].ravel() if label_name else None

    notes = []
    if (low := float(array.min())) < 0 and np.isfinite(span := float(array.max()) - low) and span:
        # Courses hand out faces with the mean removed.
        array = (array.astype(np.float32) - low) / span
        notes.append(f"Its values, {low:g} to {low + span:g}, are taken as black to white.")
    shape = shape or if_it_fits(crop_shape, array)
    count = None if labels is None else len(labels)
    stack = find_faces(array, origin, count=count, shape=shape, column_major=is_matlab(path))

    total, height, width = stack.faces.shape[:3]
    order = "column-major" if is_matlab(path) else "row-major"
    note = f"{origin}: '{face_name}' holds {total} faces of {width}x{height}, "
    note += _ARRANGEMENTS[stack.unit] + (f" ({order})" if stack.unit != "image" else "")
    note += f", named by '{label_name}'." if label_name else ", without names."
    if unused := [name for name in variables if name not in (face_name, label_name)]:
        note += f" Not used: {', '.join(unused)}."
    return Listing(stack.entries(labels, origin), [note, *notes])


def _matrices(variables: Variables) -> Variables:
    return {
        name: value
        for name, value in variables.items()
        if value.dtype.kind in "buif" and value.size and not _is_vector(value)
    }


def _is_vector(value: NDArray[Any]) -> bool:
    return value.size == max(value.shape, default=1)


def _rank(name: str, words: tuple[str, ...]) -> int:
    """The place in `words` of what a variable is called; last if it is none of them."""
    core = re.sub(r"train(ing)?|test(ing)?|[\W_]", "", name.lower())
    ranks = (i for i, word in enumerate(words) if core in (word, f"{word}s", f"{word}es"))
    return next(ranks, len(words))


def _find_labels(variables: Variables, faces: NDArray[Any], origin: str) -> str | None:
    vectors = {name: v.ravel() for name, v in variables.items() if v.size > 1 and _is_vector(v)}
    ends = faces.shape[0], faces.shape[-1]
    named = [name for name in vectors if _rank(name, _LABEL_WORDS) < len(_LABEL_WORDS)]
    if fitting := [name for name in named if len(vectors[name]) in ends]:
        return min(fitting, key=lambda name: _rank(name, _LABEL_WORDS))
    if named:
        raise InputError(
            f"{origin} has {len(vectors[named[0]])} labels in '{named[0]}', but its faces have "
            f"shape {faces.shape}. Give one label a face."
        )
    # Under any other name, a vector as long as a face is more likely the mean face.
    counts = ends if faces.ndim > 2 else (min(ends),)
    likely = [name for name, v in vectors.items() if len(v) in counts and _could_be_labels(v)]
    if len(likely) > 1:
        raise InputError(
            f"In {origin}, any of {', '.join(likely)} could be the labels. "
            "Call the right one 'labels'."
        )
    return likely[0] if likely else None


def _could_be_labels(vector: NDArray[Any]) -> bool:
    """Text, or whole numbers of which one repeats (an index repeats none)."""
    if vector.dtype.kind not in "uif":
        return vector.dtype.kind in "USO"
    return bool((vector == np.rint(vector)).all()) and len(np.unique(vector)) < len(vector)
