"""Write a figure as PNG, SVG or PDF."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from eigenfaces.errors import InputError
from eigenfaces.files import PathLike, written_whole

# Without a date, the same figure gives the same bytes.
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def save_figure(figure: Figure, path: PathLike) -> None:
    """The file's ending chooses the format."""
    kind = Path(path).suffix[1:].lower()
    if kind not in _FORMATS:
        raise InputError(f"{path} is no name for a figure. End it in .png, .svg or .pdf.")
    with written_whole(path) as file, rc_context({"svg.hashsalt": "eigenfaces"}):
        figure.savefig(file, format=kind, dpi=150, **_FORMATS[kind])
