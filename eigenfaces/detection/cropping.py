"""The recipe that turns any image into face crops, the same way for training faces and probes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from eigenfaces.arrays import Pixels, Shape
from eigenfaces.detection.pose import Box, bounding_box, cover
from eigenfaces.detection.template import Template
from eigenfaces.io.entries import Entry
from eigenfaces.io.images import Grey, read_grey
from eigenfaces.io.levels import ImageInfo, Levels, choose_levels

LARGEST_CROP = 256  # pixels a side; larger crops are rare, and are scaled down
PHOTO_DETAIL = 1400  # pixels on a photo's shorter side, enough for the small faces of a group
# Values for `down_to`. A face far smaller than another is not what a training photo is of.
EVERY_FACE, MAIN_FACES, LARGEST_FACE = 0.0, 0.4, 0.9
_NEARLY = 0.75  # of the best face's likeness: a whole image with this much is itself the crop


@dataclass(frozen=True, eq=False)
class Face:
    crop: Pixels
    box: Box | None  # None where nothing was searched for, or nothing found
    digest: int  # of the whole image and the face's place in it: equal when it comes again
    doubtful: bool = False  # the whole image, for want of a face in it, and it looks like none


@dataclass(frozen=True)
class Cropping:
    shape: Shape
    # What the training images were. Where no face is found, only "crops" uses the whole image.
    kind: Literal["photos", "crops", "unsearched"]
    crop_shapes: tuple[Shape, ...] = ()  # images of these sizes are not searched
    levels: Levels = Levels()  # noqa: RUF009 - frozen

    def levels_for(self, infos: Iterable[ImageInfo]) -> Levels:
        return choose_levels(infos, self.levels.integer_white, self.levels.float_white)

    def searches(self, shape: Shape) -> bool:
        return self.kind != "unsearched" and shape not in self.crop_shapes

    def faces(
        self, entry: Entry, levels: Levels, template: Template | None, down_to: float
    ) -> list[Face]:
        """The faces of an image, largest first. Only a cropping for photos can find none.

        Faces under `down_to` times the size of the largest may be left out.
        """
        grey = read_grey(entry.source, levels, PHOTO_DETAIL)
        if entry.digest is not None:
            return [Face(cover(grey.pixels, self.shape), None, entry.digest)]
        if template is not None and self.searches(grey.full_shape):
            return self._search(grey, template, down_to)
        return [self._whole(grey)]

    def _whole(self, grey: Grey) -> Face:
        crop = cover(grey.pixels, self.shape)
        return Face(crop, None, _digest(crop))

    def _search(self, grey: Grey, template: Template, down_to: float) -> list[Face]:
        from eigenfaces.detection.search import PHOTO_FRAME, frame_of, search

        photos = self.kind == "photos"
        found = search(
            grey.pixels, template, PHOTO_FRAME if photos else frame_of(template), down_to
        )
        if not photos:
            whole = self._whole(grey)
            likeness = template.likeness(whole.crop[None])[0]
            if not found:
                # A crop in deep shadow looks like no face either, but crops are small.
                large = max(grey.full_shape) > LARGEST_CROP
                return [replace(whole, doubtful=bool(large and likeness < template.floor))]
            if likeness >= _NEARLY * max(each.likeness for each in found):
                return [whole]
        digest, shapes = _digest(grey.pixels), (self.shape, grey.pixels.shape, grey.full_shape)
        return [
            Face(each.crop, bounding_box(each.pose, *shapes), digest ^ place)
            for place, each in enumerate(found)
        ]


def _digest(pixels: Pixels) -> int:
    from hashlib import sha256

    return int.from_bytes(sha256(pixels.tobytes()).digest()[:8], signed=True)
