"""Turn an array of faces, in rows, in columns or stacked, into one image per face."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, StoredImage
from eigenfaces.io.names import clean_name

_SMALLEST_SIDE = 10  # a square smaller than this is a coincidence, not a face


@dataclass(frozen=True)
class Stack:
    faces: NDArray[Any]  # (n, height, width[, channels]), a view of the original
    unit: str  # what one face was there: "row", "column" or "image"

    def entries(self, labels: Iterable[object] | None, origin: str) -> list[Entry]:
        entries = []
        for index, label in enumerate(clean_labels(labels, len(self.faces), origin)):
            name = f"{self.unit} {index + 1}"
            location = f"{name} of {origin}"
            source = StoredImage(location, partial(self.faces.__getitem__, index))
            entries.append(Entry(name, location, label, source))
        return entries


def clean_labels(labels: Iterable[object] | None, count: int, origin: str) -> Sequence[str | None]:
    if labels is None:
        return [None] * count
    given = [labels] if isinstance(labels, str) else list(labels)
    if len(given) != count:
        raise InputError(
            f"There are {count} faces in {origin} but {len(given)} labels. Give one label a face."
        )
    names = []
    for number, label in enumerate(given, 1):
        try:
            names.append(clean_name(label))
        except InputError:
            raise InputError(f"Label {number} of {origin} is empty. Give it a name.") from None
    return names


def find_faces(
    array: NDArray[Any],
    origin: str,
    *,
    count: int | None,
    shape: tuple[int, int] | None,
    column_major: bool,
) -> Stack:
    """Choose the axis that runs over the faces, by the label count, the shape, or by custom."""
    if is_one_image(array, shape) and count in (None, 1):
        return Stack(array[None], "image")
    if array.ndim == 2:
        rows, columns = array.shape
        options = [(array, "row"), (array.T, "column")]
        if rows > columns:  # the longer axis is the pixels, unless something says otherwise
            options.reverse()
        options.sort(key=lambda o: (len(o[0]) != count, o[0].shape[1] != math.prod(shape or ())))
        if rows == columns and count is None and shape is None:
            raise InputError(
                f"{origin} is square ({rows} by {rows}), so it may be one face or many. "
                "Give the size of a face with --shape WxH (shape=(h, w) in Python)."
            )
        flat, unit = options[0]
        return Stack(unflatten(flat, shape, origin, column_major=column_major), unit)
    stacks = [array, np.moveaxis(array, -1, 0)]
    if column_major:  # MATLAB stacks along the last axis
        stacks.reverse()
    faces = min(stacks, key=lambda stack: _objections(stack, count, shape))
    check_stack(faces, shape, origin)
    return Stack(faces, "image")


def if_it_fits(shape: tuple[int, int] | None, array: NDArray[Any]) -> tuple[int, int] | None:
    """The shape, if the array can be read as faces of that shape, flattened or not."""
    flattened = array.ndim <= 2 and math.prod(shape or [0]) in array.shape
    return shape if flattened or shape in (array.shape[:2], array.shape[1:3]) else None


def is_one_image(array: NDArray[Any], shape: tuple[int, int] | None) -> bool:
    return array.shape == shape or (array.ndim == 3 and array.shape[2] in (3, 4) and not shape)


def _objections(
    stack: NDArray[Any], count: int | None, shape: tuple[int, int] | None
) -> tuple[bool, ...]:
    """What speaks against this being (n, height, width[, channels]), the weightiest first."""
    height, width = stack.shape[1:3]
    return (
        stack.ndim == 4 and stack.shape[3] > 4,
        len(stack) != count,
        (height, width) != shape,
        max(height, width) > 2 * min(height, width),
        height != width,
    )


def check_stack(faces: NDArray[Any], shape: tuple[int, int] | None, origin: str) -> None:
    if faces.ndim not in (3, 4) or (faces.ndim == 4 and faces.shape[3] > 4):
        raise InputError(
            f"{origin} has shape {faces.shape}. Give faces as (n, pixels), (n, height, width) "
            "or (n, height, width, 3 or 4)."
        )
    if shape and faces.shape[1:3] != shape:
        raise InputError(
            f"The faces in {origin} are {faces.shape[2]}x{faces.shape[1]}, not "
            f"{shape[1]}x{shape[0]}. Leave out the shape, which only flattened faces need."
        )


def unflatten(
    rows: NDArray[Any], shape: tuple[int, int] | None, origin: str, *, column_major: bool = False
) -> NDArray[Any]:
    """(n, pixels) as (n, height, width)."""
    pixels = rows.shape[1]
    side = math.isqrt(pixels)
    if shape is None and (side * side != pixels or side < _SMALLEST_SIDE):
        raise InputError(
            f"The faces in {origin} have {pixels} values each, which is no square face. "
            "Give their size with --shape WxH (shape=(h, w) in Python)."
        )
    height, width = shape or (side, side)
    if height * width != pixels or height < 1:
        raise InputError(
            f"The faces in {origin} have {pixels} values each, but {width}x{height} is "
            f"{height * width}. Correct --shape WxH (shape=(h, w) in Python)."
        )
    run, runs = (height, width) if column_major else (width, height)
    if min(run, runs) > 1 and _roughness(rows, runs) < _roughness(rows, run) / 2:
        raise InputError(
            f"The faces in {origin} come out sheared at {width}x{height}, but not at "
            f"{height}x{width}. Swap the two numbers: --shape is WxH, and shape= is (h, w)."
        )
    faces = rows.reshape(len(rows), runs, run)
    return faces.transpose(0, 2, 1) if column_major else faces


def holds_rows(array: NDArray[Any], shape: tuple[int, int]) -> bool:
    """Whether it is flattened faces, and not a photo that happens to be as wide as one is long."""
    if array.ndim != 2 or array.shape[1] != shape[0] * shape[1]:
        return False
    # Along a photo's row, pixels differ ever more. Along a face's, they come round again.
    photo = shape[1] > 3 and _roughness(array, shape[1]) > 1.1 * _roughness(array, shape[1] // 2)
    return not photo


def _roughness(rows: NDArray[Any], run: int) -> float:
    """How much values differ from those `run` further on: little, if they are neighbours."""
    sample = rows[:: len(rows) // 20 + 1].astype(np.float64)
    with np.errstate(all="ignore"):  # NaN and infinity are refused when the face is read
        return float(np.abs(sample[:, run:] - sample[:, :-run]).mean())
