"""What Pillow leaves to its caller: orientation, value range, and damage that it lets pass."""

import io
import struct
from typing import IO

from PIL import Image, ImageFile

from eigenfaces.errors import InputError

_ORIENTATION, _BITS_PER_SAMPLE, _PHOTOMETRIC = 274, 258, 262  # EXIF and TIFF tags
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def upright_shape(image: Image.Image) -> tuple[int, int]:
    sideways = orientation(image) >= 5
    return (image.width, image.height) if sideways else (image.height, image.width)


def turn_upright(image: Image.Image, exif_orientation: int) -> Image.Image:
    return image.transpose(_TURNS[exif_orientation]) if exif_orientation in _TURNS else image


def orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied, 1 to 8."""
    if image.format == "TIFF":
        return 1  # Pillow turns these itself
    file = _unread_file(image)
    if image.format == "PNG" and file and _ends_with_exif(file):
        image.load()
    try:
        # Not the PNG plugin's own method, which decodes every image to look behind its pixels.
        value = Image.Image.getexif(image).get(_ORIENTATION, 1)
    except (SyntaxError, ValueError, struct.error):
        return 1  # viewers also show a photo with broken EXIF as it is stored
    return int(value) if value in _TURNS else 1


def _ends_with_exif(file: IO[bytes]) -> bool:
    file.seek(max(0, file.seek(0, io.SEEK_END) - 65536))
    tail = file.read()
    return b"eXIf" in tail or b"Raw profile type exif" in tail


def stated_white(image: Image.Image) -> int | None:
    """White in an image of more than 8 bits, if its header says."""
    if image.format == "PPM" and image.mode == "I":
        return 65535  # Pillow scales the file's maxval to this
    if getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE) == (12,):
        return 4095
    return None


def is_negative(image: Image.Image) -> bool:
    """Whether 0 is white. Pillow undoes that only in TIFFs of up to 8 bits."""
    return bool(getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == 0)


def decode(image: Image.Image, name: str) -> None:
    """Load the pixels, refusing files that would load wrongly with no error."""
    file = _unread_file(image)
    if not (file and isinstance(image, ImageFile.ImageFile)):
        image.load()
        return
    if image.format == "PPM" and _line_ends_converted(image, file):
        raise InputError(
            f"{name} is damaged by a line-ending conversion (LF became CR LF, as git can do). "
            "Get a fresh copy, transferred as binary."
        )
    if image.format == "PNG":
        type(image)(_rewound(file)).verify()  # decoding alone skips the checksums
    # Given a file name, Pillow maps a raw TIFF into memory with its turned width, and garbles it.
    filename, image.filename = image.filename, ""
    try:
        image.load()
    finally:
        image.filename = filename


def _unread_file(image: Image.Image) -> IO[bytes] | None:
    return image.fp if isinstance(image, ImageFile.ImageFile) and image.tile else None


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return file


def _line_ends_converted(image: ImageFile.ImageFile, file: IO[bytes]) -> bool:
    codec, _, offset, arguments = image.tile[0]
    if codec == "ppm_plain" or image.mode not in ("L", "I", "RGB"):
        return False
    maxval = arguments[-1] if codec == "ppm" and arguments else 255
    sample_bytes = 2 if image.mode == "I" or int(maxval) > 255 else 1
    size = image.width * image.height * len(image.getbands()) * sample_bytes
    if file.seek(0, io.SEEK_END) <= offset + size:
        return False
    file.seek(offset - 1)
    header_end, raster = file.read(1), file.read(2 * size + 1)
    if header_end + raster[:1] == b"\r\n":
        return True  # that LF would be read as the first pixel
    trailing_newline = raster[size:] in (b"\n", b"\r\n")
    return not trailing_newline and 0 < raster[:size].count(b"\n") == raster[:size].count(b"\r\n")
