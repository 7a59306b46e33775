"""Write scores to a file."""

import csv
import io
from pathlib import Path

import numpy as np

from eigenfaces.arrays import Floats
from eigenfaces.datasets.faces import Faces
from eigenfaces.files import PathLike, written_whole
from eigenfaces.text import spreadsheet_text


def save_scores(scores: Floats, faces: Faces, path: PathLike) -> None:
    """A row for each face: bare in a .npy file, and else as CSV with its image and name."""
    with written_whole(path) as file:
        if Path(path).suffix.lower() == ".npy":
            np.save(file, scores)
            return
        text = io.TextIOWrapper(file, "utf-8", newline="")
        table = csv.writer(text)
        table.writerow(["image", "label", *(f"pc{i + 1}" for i in range(scores.shape[1]))])
        numbers = ",%.7g" * scores.shape[1]  # far quicker than a cell at a time
        for entry, row in zip(faces.entries, scores, strict=True):
            names = map(spreadsheet_text, (entry.name, entry.label or ""))
            table.writerow([*names, *(numbers % tuple(row.tolist())).split(",")[1:]])
        text.detach()
