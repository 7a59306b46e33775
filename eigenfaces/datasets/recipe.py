"""Decide how a data set's images are to be framed: as crops or photos, and at what size."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from eigenfaces.arrays import Pixels, Shape, evenly
from eigenfaces.datasets.reading import ImageInfos, nothing_usable, readable
from eigenfaces.detection.cropping import LARGEST_CROP, PHOTO_DETAIL, Cropping
from eigenfaces.detection.pose import cover
from eigenfaces.detection.template import Template, fit_template
from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry
from eigenfaces.io.images import read_grey
from eigenfaces.io.levels import ImageInfo, Levels, choose_levels
from eigenfaces.memory import Need, check_fits
from eigenfaces.parallel import in_parallel

_PHOTO_SHAPE = (100, 80)
_SURELY_CROPS = 128  # pixels a side
_OUTSIZED = 4  # an image of over this many times the usual area is not taken for a crop unseen
_VOTERS, _TEMPLATE_IMAGES = 20, 60
_PLAIN_SIGNS = 9  # a false find in a crop hardly ever has so many


def choose_cropping(
    entries: Sequence[Entry], infos: ImageInfos, size: Shape | None, detect: str, need: Need
) -> tuple[Cropping, Template | None]:
    """The cropping, and a template if some of these images are to be searched."""
    shapes = [each.shape for each in readable(infos)]
    if not shapes:
        raise nothing_usable(len(infos), infos[0])
    levels = choose_levels(readable(infos))
    height, width = np.median(shapes, axis=0).tolist()

    sample, photos = _sampler(entries, levels), detect == "always"
    if detect == "auto" and max(height, width) > _SURELY_CROPS:
        photos = _vote_for_photos(sample(_VOTERS), large=max(height, width) > LARGEST_CROP)
    default = _PHOTO_SHAPE if photos else _working_shape(height, width)
    working = default if size is None else (int(size[0]), int(size[1]))
    check_fits(len(shapes), working, need)

    if photos:
        from eigenfaces.detection.search import learn_template

        template = learn_template(sample(_TEMPLATE_IMAGES), working)
        if template is None:
            raise InputError(
                f"No face was found in {entries[0].location} or the images beside it. "
                "If they are cropped faces, use --detect never."
            )
        # An image of the working size can then only be a crop that this cropping has made.
        return Cropping(
            working, "photos", () if working in shapes else (working,), levels
        ), template
    if detect == "never":
        return Cropping(working, "unsearched", tuple(sorted({*shapes, working})), levels), None

    most = max(_OUTSIZED * height * width, _SURELY_CROPS**2)
    usual = {shape for shape in set(shapes) if shape[0] * shape[1] <= most}
    cropping = Cropping(working, "crops", tuple(sorted({*usual, working})), levels)
    if usual.issuperset(shapes):
        return cropping, None
    pairs = zip(entries, infos, strict=True)
    crops = [entry for entry, seen in pairs if isinstance(seen, ImageInfo) and seen.shape in usual]
    faces = [cover(image, working) for image in _sampler(crops, levels)(_TEMPLATE_IMAGES)]
    return cropping, fit_template(np.array(faces)) if faces else None


def _working_shape(height: float, width: float) -> Shape:
    scale = min(1, LARGEST_CROP / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale))


def _sampler(entries: Sequence[Entry], levels: Levels) -> Callable[[int], list[Pixels]]:
    """Gives so many images from all over the data set. The damaged ones are reported later."""

    @cache
    def read(index: int) -> list[Pixels]:
        with suppress(InputError):
            return [read_grey(entries[index].source, levels, PHOTO_DETAIL // 2).pixels]
        return []

    def sample(count: int) -> list[Pixels]:
        chosen = evenly(len(entries), count).tolist()
        return [image for each in in_parallel(read, chosen) for image in each]

    return sample


def _vote_for_photos(images: Sequence[Pixels], large: bool) -> bool:
    from eigenfaces.detection.search import signs_of_a_photo

    signs = np.array(list(in_parallel(signs_of_a_photo, images)))
    # Less than half will do, since the detector misses some of the faces in real photos. Large
    # images beside a few plain photos are close-ups, which lose nothing by being searched.
    most, plain = np.count_nonzero(signs) > 0.4 * len(images), np.sum(signs >= _PLAIN_SIGNS)
    return bool(most or (large and plain >= 2))
