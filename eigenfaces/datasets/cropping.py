"""Read many images through one framing, on all cores, carrying on past the bad ones."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from eigenfaces.datasets.entries import Entry, Listing, Skipped
from eigenfaces.datasets.faces import Faces, problem
from eigenfaces.errors import InputError
from eigenfaces.images.filters import Pixels
from eigenfaces.images.formats import pillow_settings
from eigenfaces.images.framing import LARGEST_FACE, MAIN_FACES, Face, Framing
from eigenfaces.images.levels import Survey
from eigenfaces.images.read import survey
from eigenfaces.images.template import Template
from eigenfaces.parallel import batches, in_parallel, with_progress

Result = TypeVar("Result")
Surveys = Sequence[Survey | InputError]

_HEAVY = 30_000  # pixels; for smaller images, threads only queue for the interpreter
_REFERENCES = 20


def _attempt(work: Callable[[], Result]) -> Result | InputError:
    try:
        return work()
    except InputError as error:
        return error.with_traceback(None)


def survey_all(entries: Sequence[Entry]) -> Surveys:
    each = with_progress(entries, "Looking at images", len(entries))
    with pillow_settings:  # once for all: for a small image, setting them is a tenth of the work
        return [_attempt(partial(survey, entry.source)) for entry in each]


def readable(surveys: Surveys) -> list[Survey]:
    return [each for each in surveys if isinstance(each, Survey)]


def faces_in(
    entries: Sequence[Entry],
    surveys: Surveys,
    framing: Framing,
    template: Template | None,
    down_to: float = LARGEST_FACE,
    mixed: bool = False,
) -> Iterator[list[Face] | InputError]:
    """For each image in turn, its faces or what is wrong with it.

    The images share one value range. If they may be `mixed`, one that would be black keeps its own.
    """
    shared = replace(framing, levels=framing.levels_for(readable(surveys)))

    def find(entry: Entry, survey: Survey | InputError) -> list[Face] | InputError:
        if isinstance(survey, InputError):
            return survey
        levels = shared.levels_for([survey]) if mixed else shared.levels
        return _attempt(lambda: framing.faces(entry.source, levels, template, down_to))

    def read(batch: Sequence[tuple[Entry, Survey | InputError]]) -> list[list[Face] | InputError]:
        with pillow_settings:
            return [find(*image) for image in batch]

    images = list(zip(entries, surveys, strict=True))
    shapes = {each.shape for each in readable(surveys)}
    if any(framing.searches(shape) or shape[0] * shape[1] > _HEAVY for shape in shapes):
        results = in_parallel(read, batches(images, 1 + len(entries) // 200), "Reading faces")
    else:
        work = batches(images, 64)
        results = with_progress(map(read, work), "Reading faces", len(work))
    return (result for batch in results for result in batch)


def one_face_each(
    listing: Listing,
    surveys: Surveys,
    framing: Framing,
    template: Template | None,
    strict: bool,
    known: Sequence[Pixels] = (),
) -> Faces:
    """A face from each usable image. `known` are earlier crops of the one person they show."""
    images = np.empty((len(listing.entries), *framing.shape), np.uint8)
    entries: list[Entry] = []
    digests: list[int] = []
    skipped = list(listing.skipped)
    several: dict[int, list[Face]] = {}
    if strict:
        _refuse_damage(skipped, surveys)
    results = faces_in(listing.entries, surveys, framing, template, MAIN_FACES)
    for entry, faces in zip(listing.entries, results, strict=True):
        if isinstance(faces, InputError) and strict:
            raise faces
        if isinstance(faces, InputError) or not faces:
            reason = str(faces or f"No face was found in {entry.location}.")
            skipped.append(Skipped(entry.location, reason, damaged=True))
            continue
        if len(faces) > 1:
            several[len(entries)] = faces
        images[len(entries)] = faces[0].crop
        entries.append(entry)
        digests.append(faces[0].digest)
    if not entries:
        raise nothing_usable(len(listing.entries), problem(skipped[len(listing.skipped)]))
    crops = {index: [face.crop for face in faces] for index, faces in several.items()}
    for index, place in _fitting(images, entries, crops, known):
        images[index], digests[index] = several[index][place].crop, several[index][place].digest
    return Faces(images[: len(entries)], entries, digests, framing, listing.notes, skipped)


def nothing_usable(count: int, first_problem: object) -> InputError:
    lead = f"None of the {count:,} images can be used. " if count > 1 else ""
    return InputError(f"{lead}{first_problem}")


def _refuse_damage(skipped: Sequence[Skipped], surveys: Surveys) -> None:
    problems = [problem(skip) for skip in skipped if skip.damaged]
    problems += [str(each) for each in surveys if isinstance(each, InputError)]
    if problems:
        raise InputError(problems[0])


def _fitting(
    images: Pixels,
    entries: Sequence[Entry],
    several: dict[int, list[Pixels]],
    known: Sequence[Pixels],
) -> Iterator[tuple[int, int]]:
    """For each photo with several faces, which one recurs in the person's other photos."""
    from eigenfaces.images.features import describe_faces

    photos_of = defaultdict(list)
    for index, entry in enumerate(entries):
        photos_of[entry.label].append(index)
    for index, crops in several.items():
        if entries[index].label is None:
            continue
        photos = [i for i in photos_of[entries[index].label][: _REFERENCES + 1] if i != index]
        others = [several.get(i, [images[i]]) for i in photos]
        others += [[crop] for crop in known[:_REFERENCES]]
        candidates = describe_faces(np.array(crops))[:, None]
        distances = np.zeros(len(crops))
        for faces in others:
            gaps = candidates - describe_faces(np.array(faces))
            distances += np.linalg.norm(gaps, axis=2).min(axis=1)
        yield index, int(distances.argmin())
