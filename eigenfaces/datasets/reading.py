"""Read many images through one cropping, on all cores, carrying on past the bad ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from eigenfaces.arrays import batches
from eigenfaces.datasets.choosing import Shot, choose_faces
from eigenfaces.datasets.faces import Faces
from eigenfaces.detection.cropping import LARGEST_FACE, MAIN_FACES, Cropping, Face
from eigenfaces.detection.template import Template
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, Listing, Skipped, problem
from eigenfaces.io.formats import pillow_settings
from eigenfaces.io.images import inspect_image
from eigenfaces.io.levels import ImageInfo
from eigenfaces.parallel import in_parallel, in_processes, with_progress
from eigenfaces.text import counted

Result = TypeVar("Result")
ImageInfos = Sequence[ImageInfo | InputError]

_HEAVY = 30_000  # pixels; for smaller images, threads only queue for the interpreter
_MANY = 20_000  # files; enough small ones to repay starting processes


def _for_each(
    work: Callable[..., Result], images: Sequence[tuple[Any, ...]], task: str, heavy: bool
) -> Iterator[Result | InputError]:
    """`work(source, ...)` for each image, or what is wrong with it."""
    run, groups = partial(_attempt_all, work), batches(images, 1 + len(images) // 200)
    if heavy:
        results = in_parallel(run, groups, task)
    elif len(images) >= _MANY and all(
        isinstance(getattr(image[0], "source", image[0]), str | Path) for image in images
    ):
        results = in_processes(run, groups, task)
    else:
        groups = batches(images, 64)
        results = with_progress(map(run, groups), task, len(groups))
    return chain.from_iterable(results)


def _attempt_all(
    work: Callable[..., Result], images: Sequence[tuple[Any, ...]]
) -> list[Result | InputError]:
    results: list[Result | InputError] = []
    with pillow_settings:  # once for all: for a small image they are a tenth of the work
        for image in images:
            try:
                results.append(work(*image))
            except InputError as error:
                results.append(error.with_traceback(None))
    return results


def inspect_all(entries: Sequence[Entry]) -> ImageInfos:
    sources = [(entry.source,) for entry in entries]
    return list(_for_each(inspect_image, sources, "Looking at images", heavy=False))


def readable(infos: ImageInfos) -> list[ImageInfo]:
    return [each for each in infos if isinstance(each, ImageInfo)]


def faces_in(
    entries: Sequence[Entry],
    infos: ImageInfos,
    cropping: Cropping,
    template: Template | None,
    down_to: float = LARGEST_FACE,
    mixed: bool = False,
) -> Iterator[list[Face] | InputError]:
    """For each image in turn, its faces or what is wrong with it.

    The images share one value range. If they may be `mixed`, one that would be black keeps its own.
    """
    shared = replace(cropping, levels=cropping.levels_for(readable(infos)))

    def find(entry: Entry, info: ImageInfo | InputError) -> list[Face]:
        if isinstance(info, InputError):
            raise info
        levels = shared.levels_for([info]) if mixed else shared.levels
        return cropping.faces(entry, levels, template, down_to)

    images = list(zip(entries, infos, strict=True))
    shapes = {each.shape for each in readable(infos)}
    heavy = any(cropping.searches(shape) or shape[0] * shape[1] > _HEAVY for shape in shapes)
    return _for_each(find, images, "Reading faces", heavy)


def one_face_each(
    listing: Listing,
    infos: ImageInfos,
    cropping: Cropping,
    template: Template | None,
    strict: bool,
    known: Sequence[Shot] | None = None,
) -> Faces:
    """A face from each usable image.

    Faces that are to be learnt come with those `known` already, if any. An image that is no crop
    must then show a face.
    """
    images = np.empty((len(listing.entries), *cropping.shape), np.uint8)
    found: list[tuple[Entry, list[Face]]] = []
    skipped, notes = list(listing.skipped), list(listing.notes)

    def skip(entry: Entry, reason: object) -> None:
        skipped.append(Skipped(entry.location, str(reason), damaged=True))

    if strict:
        _refuse_damage(skipped, infos)
    results = faces_in(listing.entries, infos, cropping, template, MAIN_FACES)
    for entry, faces in zip(listing.entries, results, strict=True):
        if isinstance(faces, InputError):
            if strict:
                raise faces
            skip(entry, faces)
        elif not faces or (known is not None and faces[0].doubtful):
            skip(entry, f"No face was found in {entry.location}.")
        else:  # into one array at once, as many small ones would double the memory
            images[len(found)] = faces[0].crop
            found.append((entry, [replace(faces[0], crop=images[len(found)]), *faces[1:]]))

    chosen: list[Face | None] = [faces[0] for _, faces in found]
    if crowded := [entry for entry, faces in found if len(faces) > 1 and entry.label]:
        chosen = choose_faces([Shot(str(e.label), faces) for e, faces in found], known or ())
        notes.append(
            f"{counted(len(crowded), 'photo shows', 'photos show')} several faces, such as "
            f"{crowded[0].location}. The one that fits the person's other photos is used, "
            "which works best where some show that person alone."
        )
    entries: list[Entry] = []
    digests: list[int] = []
    for (entry, _), face in zip(found, chosen, strict=True):
        if face is None:
            skip(entry, f"No face in {entry.location} is clearly {entry.label}'s. Crop the photo.")
            continue
        images[len(entries)] = face.crop
        entries.append(entry)
        digests.append(face.digest)
    if not entries:
        raise nothing_usable(len(listing.entries), problem(skipped[len(listing.skipped)]))
    return Faces(images[: len(entries)], entries, digests, cropping, notes, skipped)


def nothing_usable(count: int, first_problem: object) -> InputError:
    lead = f"None of the {count:,} images can be used. " if count > 1 else ""
    return InputError(f"{lead}{first_problem}")


def _refuse_damage(skipped: Sequence[Skipped], infos: ImageInfos) -> None:
    problems = [problem(skip) for skip in skipped if skip.damaged]
    problems += [str(each) for each in infos if isinstance(each, InputError)]
    if problems:
        raise InputError(problems[0])
