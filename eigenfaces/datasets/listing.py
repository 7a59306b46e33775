"""List the faces in whatever the user has: a folder, archive, list, matrix, image or array."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, ImageSource, Listing, Skipped, StoredImage, describe
from eigenfaces.io.file_names import label_by_pattern
from eigenfaces.io.folders import file_seems_image, scan_folder
from eigenfaces.io.layout import label_by_layout
from eigenfaces.io.lists import read_list
from eigenfaces.io.matrices import read_matrix
from eigenfaces.io.names import composed
from eigenfaces.io.paths import Ignored, below, natural_key, shared_folders
from eigenfaces.io.stacks import Stack, check_stack, clean_labels, is_one_image, unflatten

__all__ = ["Entry", "Listing", "Skipped", "list_arrays", "list_faces", "list_images"]

_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
_MATRIX = re.compile(r"\.(mat|npy|npz)$", re.IGNORECASE)
_LIST = re.compile(r"\.(csv|tsv|txt|lst|ext)$", re.IGNORECASE)


def list_faces(
    data: str | os.PathLike[str],
    *,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    shape: tuple[int, int] | None = None,
) -> Listing:
    """A data set's images in natural order, with the people's names if it has any."""
    path = os.fspath(data)
    if not _exists(path):
        raise InputError(f"{describe(path)} does not exist. Check the path.")
    if _is_file(path, _MATRIX):
        if label_pattern is not None:
            raise InputError(f"{path} has no file names for a label pattern. Leave that out.")
        return read_matrix(path, shape)
    found = _find(path, exclude, labelled=label_pattern is None)
    if found is None and file_seems_image(path):
        found = Listing([_file_entry(path)])
    if found is None:
        raise InputError(
            f"{describe(path)} is no kind of data set that can be read. Give a folder of images, "
            "a .zip or .tar.gz of one, a .csv list, or a .mat, .npy or .npz matrix."
        )
    if found.entries[0].label is not None:
        return found
    if label_pattern is not None and _is_file(path, _LIST):
        labelled = label_by_pattern(found.entries, label_pattern)
    else:
        labelled = label_by_layout(found.entries, label_pattern)
    notes = found.notes + labelled.notes
    lists = [skip.location for skip in found.skipped if skip.location.lower().endswith(".csv")]
    if lists and labelled.entries[0].label is None:
        notes.append(f"If {lists[0]} names these faces, give that file as the data.")
    return replace(labelled, notes=notes, skipped=found.skipped + labelled.skipped)


def list_images(
    path: str | os.PathLike[str],
    *,
    exclude: Sequence[str] = (),
    shape: tuple[int, int] | None = None,
) -> Listing:
    """Every image at or under a path, without names.

    Any other file, even a missing one, is its own entry, and reading it tells what is wrong.
    """
    path = os.fspath(path)
    if not _is_file(path, _MATRIX):
        return _find(path, exclude, labelled=False) or Listing([_file_entry(path)])
    matrix = read_matrix(path, shape, labelled=False)
    test = matrix.test or Listing([])
    return Listing(matrix.entries + test.entries, matrix.notes + test.notes)


def list_arrays(
    images: NDArray[Any] | Iterable[ImageSource],
    labels: Iterable[object] | None = None,
    *,
    shape: tuple[int, int] | None = None,
) -> Listing:
    """Faces in memory: a stack, flattened rows, or any sequence of images."""
    if isinstance(images, str | os.PathLike | Image.Image | StoredImage):
        images = [images]
    array = np.asarray(images) if hasattr(images, "__array__") else None
    if array is not None and array.size and array.dtype.kind in "buif":
        return Listing(_stack(array, shape).entries(labels, "the array"))
    sources = list(images if array is None else array)
    if not sources:
        raise InputError("No images were given. Give at least one.")
    names = clean_labels(labels, len(sources), "the images")
    return Listing([_item_entry(i + 1, s, names[i], shape) for i, s in enumerate(sources)])


def _exists(path: str) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - to Path, "" is the current folder


def _is_folder(path: str) -> bool:
    return _exists(path) and Path(path).is_dir()


def _is_file(path: str, kind: re.Pattern[str]) -> bool:
    return bool(kind.search(path)) and _exists(path) and not _is_folder(path)


def _file_entry(path: str | os.PathLike[str], label: str | None = None) -> Entry:
    return Entry(composed(Path(path).name), describe(path), label, path)


def _find(path: str, exclude: Sequence[str], *, labelled: bool) -> Listing | None:
    """The images of a folder, archive or list, sorted. None if the path is none of these."""
    ignored = Ignored(exclude)
    if _is_folder(path):
        found = _collect(scan_folder(path, ignored))
    elif _is_file(path, _ARCHIVE):
        from eigenfaces.io.archives import scan_archive  # slow to import

        found = _collect(scan_archive(path, ignored))
        if shared_folders(found.entries):  # that is the folder which was packed, not a person
            found = replace(found, entries=below(found.entries, 1))
    elif _is_file(path, _LIST):
        found = read_list(path, ignored, labelled=labelled)
    else:
        return None
    entries = sorted(found.entries, key=lambda entry: (natural_key(entry.name), entry.location))
    skipped = sorted(found.skipped, key=lambda skip: natural_key(skip.location))
    if not entries:
        reasons = Counter(skip.reason for skip in skipped)
        why = "; ".join(f"{reason}: {count}" for reason, count in reasons.items())
        detail = f" ({why}; the first is {skipped[0].location})" if skipped else ""
        raise InputError(f"{describe(path)} has no usable images{detail}. Check the path.")
    return Listing(entries, found.notes, skipped)


def _collect(scan: Iterable[Entry | Skipped]) -> Listing:
    items = list(scan)
    return Listing(
        [item for item in items if isinstance(item, Entry)],
        skipped=[item for item in items if isinstance(item, Skipped)],
    )


def _stack(array: NDArray[Any], shape: tuple[int, int] | None) -> Stack:
    if is_one_image(array, shape):
        return Stack(array[None], "image")
    if array.ndim == 2:
        return Stack(unflatten(array, shape, "the array"), "row")
    check_stack(array, shape, "the array")
    return Stack(array, "image")


def _item_entry(
    number: int, source: ImageSource, label: str | None, shape: tuple[int, int] | None
) -> Entry:
    if isinstance(source, str | os.PathLike):
        return _file_entry(source, label)
    name = f"image {number}"
    if not isinstance(source, np.ndarray):
        named = isinstance(source, StoredImage) or bool(getattr(source, "filename", ""))
        return Entry(name, describe(source) if named else name, label, source)
    pixels = unflatten(source[None], shape, name)[0] if source.ndim == 1 else source
    return Entry(name, name, label, StoredImage(name, lambda: pixels))
