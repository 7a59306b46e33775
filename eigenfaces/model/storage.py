"""The model file: an uncompressed .npz with a JSON manifest, read on demand."""

import json
import math
import threading
import weakref
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.errors import InputError
from eigenfaces.files import PathLike, written_whole
from eigenfaces.model.fit import Parts
from eigenfaces.model.packing import pack, unpack

FORMAT = "eigenfaces-model"
VERSION = 1
MAX_BYTES = 64 * 2**30
_MAX_MANIFEST_BYTES = 2**28
_MANIFEST = "manifest.json"


def write_parts(parts: Mapping[str, object], path: PathLike) -> None:
    arrays: dict[str, NDArray[Any]] = {}
    packed = {name: pack(parts[name], name, arrays) for name in Parts.__annotations__}
    manifest = json.dumps({"format": FORMAT, "format_version": VERSION, "parts": packed})
    if sum(array.nbytes for array in arrays.values()) + len(manifest) > 0.99 * MAX_BYTES:
        raise InputError(f"{path} would pass the limit of 64 GiB. Use a smaller --size.")
    with written_whole(path, private=True) as file, zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo has no date, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


class StoredParts(Mapping[str, Any]):
    """A model file's parts, each read when first asked for.

    The file stays open, so a model that replaces it meanwhile cannot get mixed in.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self._parts: dict[str, Any] = {}
        self._arrays: dict[str, NDArray[Any]] = {}
        self._reading = threading.Lock()
        try:
            self._archive = zipfile.ZipFile(path)
        except OSError as error:
            cause = error.strerror or error
            raise InputError(f"{path} cannot be opened ({cause}). Check the path.") from None
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise self._foreign() from None
        weakref.finalize(self, self._archive.close)
        self._manifest = self._read_manifest()

    def __getitem__(self, name: str) -> Any:
        with self._reading, self._reporting_damage():
            if name not in self._parts:
                self._parts[name] = unpack(self._manifest["parts"][name], self._array)
            return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(Parts.__annotations__)

    def __len__(self) -> int:
        return len(Parts.__annotations__)

    def _read_manifest(self) -> Any:
        members = self._archive.infolist()
        if _MANIFEST not in self._archive.namelist():
            raise self._foreign()
        # A model is not compressed, so it is never much more than its file.
        limit = min(MAX_BYTES, 20 * Path(self.path).stat().st_size + 2**24)
        too_long = self._archive.getinfo(_MANIFEST).file_size > _MAX_MANIFEST_BYTES
        if too_long or sum(member.file_size for member in members) > limit:
            raise InputError(f"{self.path} unpacks to more than a model may. Train it again.")
        with self._reporting_damage():
            manifest = json.loads(self._archive.read(_MANIFEST))
            if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                raise self._foreign()
            if manifest["format_version"] > VERSION:
                raise InputError(
                    f"{self.path} has the newer format version {manifest['format_version']}, and "
                    f"this program reads up to {VERSION}. Upgrade eigenfaces."
                )
        return manifest

    def _array(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            info = self._archive.getinfo(f"{name}.npy")
            with self._archive.open(info) as member:
                np.lib.format.read_magic(member)
                shape, _, dtype = np.lib.format.read_array_header_1_0(member)
                # Otherwise a damaged header could claim any memory, or stop short of the checksum.
                if member.tell() + math.prod(shape) * dtype.itemsize != info.file_size:
                    raise ValueError(f"{info.filename} has the wrong length")
                member.seek(0)
                self._arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
        return self._arrays[name]

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, json and numpy raise all kinds on damaged data
            raise InputError(
                f"{self.path} is damaged ({error}). Restore it from a copy, or train it again."
            ) from error

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.path} is not an eigenfaces model, or is cut short or damaged. "
            "Give a whole file that `eigenfaces train` wrote."
        )
