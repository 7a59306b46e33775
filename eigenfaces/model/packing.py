"""Dataclasses of arrays as JSON plus named arrays, and back. Nothing in a file can run code."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.detection.framing import Framing
from eigenfaces.detection.template import Template
from eigenfaces.features.normalise import Normaliser
from eigenfaces.io.levels import Levels
from eigenfaces.model.options import Options
from eigenfaces.model.roster import Roster
from eigenfaces.recognition.calibration import Calibration
from eigenfaces.recognition.gallery import Gallery
from eigenfaces.recognition.matcher import Matcher
from eigenfaces.recognition.methods import METHODS

# These names and their fields' names are the file format: a change needs a new format version.
_CORE = [Calibration, Framing, Gallery, Levels, Matcher, Normaliser, Options, Roster, Template]
_TYPES = {kind.__name__: kind for kind in [*_CORE, *(each.stores for each in METHODS.values())]}


def pack(value: object, name: str, arrays: dict[str, NDArray[Any]]) -> Any:
    """A value as JSON, with its arrays put into `arrays`. An array used twice is stored once."""
    if isinstance(value, np.ndarray):
        name = next((known for known, array in arrays.items() if array is value), name)
        arrays[name] = value
        return {"array": name}
    if is_dataclass(value):
        packed = {
            f.name: pack(getattr(value, f.name), f"{name}/{f.name}", arrays) for f in fields(value)
        }
        return {"type": type(value).__name__, "fields": packed}
    if isinstance(value, tuple):
        return [
            item if isinstance(item, str) else pack(item, f"{name}/{place}", arrays)
            for place, item in enumerate(value)
        ]
    return value.item() if isinstance(value, np.generic) else value


def unpack(packed: Any, read: Callable[[str], NDArray[Any]]) -> Any:
    if isinstance(packed, list):
        return tuple([item if isinstance(item, str) else unpack(item, read) for item in packed])
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return read(packed["array"])
    values = {name: unpack(value, read) for name, value in packed["fields"].items()}
    return _TYPES[packed["type"]](**values)
