"""Find the images in a zip or tar archive, without unpacking it beside the user's files."""

import posixpath
import shutil
import tarfile
import tempfile
import threading
import weakref
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, Skipped, StoredImage, encodable
from eigenfaces.io.formats import HEAD_BYTES, seems_image
from eigenfaces.io.limits import GIB, MAX_ARCHIVE_BYTES, MAX_MEMBER_BYTES, check_unpacked_size
from eigenfaces.io.names import composed
from eigenfaces.io.paths import Ignored


@dataclass(frozen=True)
class _Member:
    size: int
    read: Callable[[int], bytes]  # its first so many bytes; safe to call from any thread


def scan_archive(path: str, ignored: Ignored) -> Iterator[Entry | Skipped]:
    """Everything in an archive, unlabelled and in no order."""
    passed_over = set()
    for name, member in _members(path).items():
        location = encodable(f"{path}/{name}")
        if outermost := ignored.first_in(name):
            passed_over.add(outermost)
        elif member is None:
            yield Skipped(location, "a link to no file in the archive", damaged=True)
        elif not seems_image(name, partial(member.read, min(member.size, HEAD_BYTES))):
            yield Skipped(location, "not an image", damaged=False)
        else:
            source = StoredImage(location, partial(_read_whole, member, location))
            yield Entry(composed(name), location, None, source)
    for name in passed_over:
        yield Skipped(encodable(f"{path}/{name}"), "ignored name", damaged=False)


def _read_whole(member: _Member, location: str) -> bytes:
    if member.size > MAX_MEMBER_BYTES:
        raise InputError(
            f"{location} is over the limit of {MAX_MEMBER_BYTES // GIB} GiB for a file in an "
            "archive. Unpack the archive."
        )
    return member.read(member.size)


def _members(path: str) -> dict[str, _Member | None]:
    try:
        return _zip_members(path) if path.lower().endswith(".zip") else _tar_members(path)
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(
            f"The file names in {path} are not UTF-8. Unpack it and give the folder."
        ) from None
    except Exception as error:  # each decompressor has errors of its own
        cause = str(error).partition("\n")[0].rstrip(":") or type(error).__name__
        raise InputError(
            f"{path} cannot be read as an archive ({cause}). "
            "Get a fresh copy, or unpack it and give the folder."
        ) from error


def _tidy(name: str) -> str:
    """A member's path without Windows' backslashes, `./` or anything that leads outside."""
    return posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")


def _zip_members(path: str) -> dict[str, _Member | None]:
    # macOS and Linux write UTF-8 names without setting the flag that says so.
    archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    files = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
    check_unpacked_size(path, sum(info.file_size for info in files), MAX_ARCHIVE_BYTES)
    if any(info.flag_bits & 1 for info in files):
        raise InputError(f"{path} is protected by a password. Unpack it and give the folder.")
    lock = threading.Lock()

    def read(info: zipfile.ZipInfo, count: int) -> bytes:
        with lock, archive.open(info) as stream:
            return stream.read(count)

    return {_tidy(info.filename): _Member(info.file_size, partial(read, info)) for info in files}


class _Spool:
    """A nameless temporary file, which goes when the last member that needs it does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=GIB // 16)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, stream: IO[bytes]) -> _Member:
        start = self._file.tell()
        shutil.copyfileobj(stream, self._file)
        return _Member(self._file.tell() - start, partial(self._read, start))

    def _read(self, start: int, count: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(count)


def _tar_members(path: str) -> dict[str, _Member | None]:
    # A compressed tar can only be read from its start, so its files are copied out in one pass.
    spool, members, links, size = _Spool(), dict[str, _Member | None](), {}, 0
    with tarfile.open(path, encoding="utf-8") as archive:
        for info in archive:
            size += tarfile.BLOCKSIZE + info.size
            check_unpacked_size(path, size, MAX_ARCHIVE_BYTES)
            name = _tidy(info.name)
            if info.islnk() or info.issym():
                start = posixpath.dirname(name) if info.issym() else ""
                links[name] = _tidy(posixpath.join(start, info.linkname))
            elif info.isfile() and (stream := archive.extractfile(info)):
                members[name] = spool.add(stream)
        if archive.fileobj:
            archive.fileobj.read(2**20)  # gzip tests its checksum only on reaching its end
    return members | {name: members.get(target) for name, target in links.items()}
