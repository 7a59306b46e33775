"""Tell image files from others, and open them with Pillow."""

import io
import re
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

from PIL import Image, ImageFile, UnidentifiedImageError

from eigenfaces.errors import InputError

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


class _PillowSettings:
    """Hold Pillow's process-wide settings while any thread reads, then put the caller's back.

    `warnings.catch_warnings` is not thread-safe, so the first thread in and the last one out
    act for all.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readers = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._readers:
                self._undo.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif")
                self._set(Image, "MAX_IMAGE_PIXELS", MAX_PIXELS // 2)  # it refuses at twice this
                self._set(ImageFile, "LOAD_TRUNCATED_IMAGES", False)
            self._readers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._readers -= 1
            if not self._readers:
                self._undo.close()

    def _set(self, module: object, setting: str, value: object) -> None:
        self._undo.callback(setattr, module, setting, getattr(module, setting))
        setattr(module, setting, value)


pillow_settings = _PillowSettings()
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
