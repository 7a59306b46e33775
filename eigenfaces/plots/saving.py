"""Write a figure as PNG, SVG or PDF."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure

from eigenfaces.files import PathLike, written_whole


def save_figure(figure: Figure, path: PathLike) -> None:
    with written_whole(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=150)
