"""Read any image as upright 8-bit grey."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eigenfaces.errors import InputError
from eigenfaces.io import formats
from eigenfaces.io.entries import ImageSource, StoredImage, describe, rereadable
from eigenfaces.io.levels import ImageInfo, Levels, inspect_values, to_bytes, white_of

_LARGE = 2_000_000  # pixels; a smaller image is never reduced
_callers_image = threading.Lock()  # the same unread Pillow image may be handed over twice


@dataclass(frozen=True)
class Grey:
    pixels: NDArray[np.uint8]  # upright; smaller than the original if `at_least` allowed that
    full_shape: tuple[int, int]  # (height, width) of the upright original


def inspect_image(source: ImageSource) -> ImageInfo:
    """An image's shape and peak. It is decoded only if its header gives no value range."""
    name = describe(source)
    with _opened(source, name) as image:
        if isinstance(image, np.ndarray):
            return _inspect_array(image, name)
        shape = formats.upright_shape(image)
        if not _is_deep(image) or formats.stated_white(image):
            return ImageInfo(shape)
        formats.decode(image, name)
        return inspect_values(np.asarray(image), shape, name)


def read_grey(
    source: ImageSource, levels: Levels | None = None, at_least: int | None = None
) -> Grey:
    """Read an image, with the `levels` of its data set or else its own.

    A caller who needs only `at_least` pixels on the shorter side gets a large image reduced.
    """
    name = describe(source)
    with _opened(source, name) as image:
        if isinstance(image, np.ndarray):
            shape = image.shape[0], image.shape[1]
            grey, orientation = _flatten(_array_to_image(image, levels, name)), 1
        else:
            shape, orientation = formats.upright_shape(image), formats.orientation(image)
            if at_least and shape[0] * shape[1] > _LARGE and image is not source:
                image.draft("L", (at_least, at_least))  # JPEG decodes at down to 1/8 scale
            formats.decode(image, name)
            grey = _deep_to_grey(image, levels, name) if _is_deep(image) else _flatten(image)
        if at_least and grey.width * grey.height > _LARGE:
            grey = grey.reduce(max(1, min(grey.size) // at_least))
        return Grey(np.array(formats.turn_upright(grey, orientation)), shape)


def read_colour(source: ImageSource) -> Image.Image:
    """Read an image to show it: as a new, upright RGB image, on white where it is transparent."""
    name, source = describe(source), rereadable(source)
    with _opened(source, name) as image:
        if isinstance(image, np.ndarray):
            return _on_white(_array_to_image(image, None, name))
        if not (_is_deep(image) or image.mode in ("LAB", "La")):
            orientation = formats.orientation(image)
            formats.decode(image, name)
            return formats.turn_upright(_on_white(image), orientation)
    return Image.fromarray(read_grey(source).pixels).convert("RGB")


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    colour = image.convert("RGB")
    colour.info = {}  # its EXIF would turn it a second time, and may say where it was taken
    return colour


@contextmanager
def _opened(source: ImageSource, name: str) -> Iterator[Image.Image | NDArray[Any]]:
    """Open a source, and turn whatever goes wrong with it into an `InputError`."""
    try:
        with formats.pillow_settings:
            source = rereadable(source)
            content = source.fetch() if isinstance(source, StoredImage) else source
            if isinstance(content, np.ndarray):
                yield _checked_array(content, name)
            elif isinstance(content, Image.Image):
                formats.refuse_non_photo(content, name)
                _check_size(content.height, content.width, name)
                with _callers_image:
                    yield content
            elif isinstance(content, bytes):
                yield formats.open_image(io.BytesIO(content), name)
            elif isinstance(content, str | os.PathLike):
                with Path(content).open("rb") as file:
                    # Pillow seeks, which a pipe cannot.
                    seekable = file if file.seekable() else io.BytesIO(file.read())
                    yield formats.open_image(seekable, name)
            else:
                raise InputError(
                    f"{name} is no image. Give a path, an open file, a Pillow image or an array."
                )
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise formats.too_many_pixels(name) from None
    except MemoryError:
        raise InputError(f"{name} does not fit in memory. Scale it down.") from None
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the path.") from None
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"{name} cannot be opened ({error.strerror}). Check the path.") from None
    except Exception as error:  # decoders raise all kinds on damaged data
        cause = str(error).strip() or type(error).__name__
        raise InputError(f"{name} is damaged ({cause}). Replace it with a good copy.") from error


def _check_size(height: int, width: int, name: str) -> None:
    if not height * width:
        raise InputError(f"{name} has no pixels. Check how it was cropped.")
    if height * width > formats.MAX_PIXELS:
        raise formats.too_many_pixels(name)


def _checked_array(array: NDArray[Any], name: str) -> NDArray[Any]:
    """The array as (height, width, channels)."""
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} holds {array.dtype} values. Give integers or floats.")
    if not (array.ndim == 2 or (array.ndim == 3 and 1 <= array.shape[2] <= 4)):
        raise InputError(
            f"{name} has shape {array.shape}. Give one image as (height, width), "
            "or (height, width, 3 or 4) for colour."
        )
    _check_size(array.shape[0], array.shape[1], name)
    return np.atleast_3d(array.astype(np.uint8) * 255 if array.dtype == bool else np.asarray(array))


def _colour(array: NDArray[Any]) -> NDArray[Any]:
    """The channels other than alpha."""
    return array[..., : 3 if array.shape[2] >= 3 else 1]


def _inspect_array(array: NDArray[Any], name: str) -> ImageInfo:
    shape = array.shape[0], array.shape[1]
    return (
        ImageInfo(shape) if array.dtype == np.uint8 else inspect_values(_colour(array), shape, name)
    )


def _array_to_image(array: NDArray[Any], levels: Levels | None, name: str) -> Image.Image:
    if array.dtype != np.uint8:
        colour = _colour(array)
        channels = [to_bytes(colour, white_of(_inspect_array(colour, name), levels))]
        alpha = array[..., colour.shape[2] :]
        if alpha.size:  # it has a range of its own: 12-bit colour comes with 16-bit alpha
            channels.append(to_bytes(alpha, white_of(_inspect_array(alpha, name), None)))
        array = np.concatenate(channels, axis=2)
    return Image.fromarray(array[..., 0] if array.shape[2] == 1 else array)


def _is_deep(image: Image.Image) -> bool:
    """Whether it has more than 8 bits, which `convert("L")` would clip and not scale."""
    return image.mode.startswith(("I", "F"))


def _deep_to_grey(image: Image.Image, levels: Levels | None, name: str) -> Image.Image:
    values = np.asarray(image)
    white = formats.stated_white(image) or white_of(_inspect_array(values[..., None], name), levels)
    pixels = to_bytes(values, white)
    if "transparency" in image.info:
        pixels[values == image.info["transparency"]] = 255
    return Image.fromarray(255 - pixels if formats.is_negative(image) else pixels)


def _flatten(image: Image.Image) -> Image.Image:
    """An 8-bit image as grey, on white where it is transparent."""
    if image.mode == "LAB":
        return image.getchannel("L")
    if not image.has_transparency_data:
        return image if image.mode == "L" else image.convert("L")
    if image.mode not in ("LA", "RGBA"):
        image = image.convert("LA" if image.mode == "La" else "RGBA")
    grey = Image.new("L", image.size, 255)
    grey.paste(image.convert("L"), mask=image.getchannel("A"))
    return grey
