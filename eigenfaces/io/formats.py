"""Open image files with Pillow, and see to what it leaves to its caller.

That is telling images from other files, orientation, value range, and damage that it lets pass.
"""

import io
import re
import struct
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from PIL import Image, ImageFile, UnidentifiedImageError

from eigenfaces.errors import InputError
from eigenfaces.parallel import SharedSetting

MAX_PIXELS = 300_000_000
HEAD_BYTES = 65536

IMAGE_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|mpo|a?png|gif|bmp|dib|p[bgpnf]m|tiff?|webp|avif|hei[cf]|hif"
    r"|jp2|j2k|jxl|tga|pcx|psd|qoi|sgi|ras)$",
    re.IGNORECASE,
)
_HEIC = re.compile(rb".{4}ftyp(hei[cxms]|hev[cxms]|m[is]f1(?!.{0,24}avif))", re.DOTALL)
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|P[1-6]\s+[\d#]|BM.{4}\0{4}|RIFF.{4}WEBP"
    rb"|.{4}ftypavi[fs]|" + _HEIC.pattern,
    re.DOTALL,
)
# Pillow knows these but cannot decode them itself. For EPS, which IPTC can wrap, it would run
# Ghostscript on the file.
_NOT_PHOTOS = {"EPS", "IPTC", "WMF", "MPEG", "HDF5", "GRIB", "BUFR"}


@contextmanager
def _strict_pillow() -> Iterator[None]:
    """Apply our limit on size, and refuse truncated files whatever the caller has set."""
    before = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES
    # Pillow refuses an image at twice its limit.
    Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = MAX_PIXELS // 2, False
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif")
            yield
    finally:
        Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = before


pillow_settings = SharedSetting(_strict_pillow)
_opening = threading.Lock()  # Pillow registers its plugins on first use, with no lock of its own


def open_image(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    """Read an image's header, whatever its extension. Call this under `pillow_settings`."""
    head = file.read(64)
    if not head:
        raise InputError(f"{name} is empty (0 bytes). Replace it with a good copy.")
    try:
        with _opening:
            if _HEIC.match(head):
                _enable_heic(name)
            image = Image.open(file)
    except UnidentifiedImageError:
        cause = "is damaged or of a rare kind" if _SIGNATURE.match(head) else "is not an image"
        raise InputError(f"{name} {cause}. Give a picture such as a JPEG or PNG.") from None
    refuse_non_photo(image, name)
    return image


def refuse_non_photo(image: Image.Image, name: str) -> None:
    if image.format in _NOT_PHOTOS:
        raise InputError(f"{name} is {image.format}, which is not read. Save it as JPEG or PNG.")


def too_many_pixels(name: str) -> InputError:
    return InputError(
        f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down."
    )


def _enable_heic(name: str) -> None:
    try:
        import pillow_heif
    except ImportError:
        raise InputError(
            f"{name} is a HEIC photo, which needs the 'heic' extra. "
            "Run `pip install pillow-heif`, or save it as JPEG."
        ) from None
    if "HEIF" not in Image.OPEN:
        pillow_heif.register_heif_opener()


def seems_image(name: str, read_head: Callable[[], bytes]) -> bool:
    """Whether a file claims to be an image, by extension or by its first `HEAD_BYTES`.

    A damaged image still counts, so that it is reported and not passed over.
    """
    if IMAGE_SUFFIX.search(name):
        return True
    try:
        head = read_head()
    except Exception:  # what cannot be read may well be an image
        return True
    if _SIGNATURE.match(head):
        return True
    try:
        with pillow_settings:
            open_image(io.BytesIO(head), name)
    except Exception:  # Pillow's plugins raise all kinds on foreign data
        return False
    return True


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
