"""Work out a list's table: its separator, its column of files and its column of names."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from eigenfaces.errors import InputError
from eigenfaces.io.formats import IMAGE_SUFFIX

_SEPARATORS = ";,\t|"
_SAMPLE_ROWS = 200
_GIVEN_NAME, _SURNAME = r"(first|given|fore)?[ _-]?name", r"(sur|last|family)[ _-]?name"
_NAME_HEADINGS = (
    r"labels?",
    r"(person|subject|identity|student|pupil|employee|member|who)([ _-]?name)?",
    r"full[ _-]?name",
    _GIVEN_NAME,
    r"(person|subject|identity|student|employee|class)([ _-]?id)?",
)
_NO_NAME = r"split|(sub)?set|fold|partition|date|width|height|size"


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def joined(self, columns: list[int]) -> str:
        return " ".join(self[column] for column in columns).strip()

    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]


def split_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return (row for row in rows if row.filled())


def locate(cell: str, folder: Path) -> Path | None:
    """The file that a cell names, with its accents stored either way."""
    written = cell.replace("\\", "/")
    spellings = (written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD")))
    # Unlike Path.is_file, this does not raise on a cell that is too long for a file name.
    return next((folder / s for s in spellings if os.path.isfile(folder / s)), None)  # noqa: PTH113


def names_file(cell: str, folder: Path) -> bool:
    return bool(IMAGE_SUFFIX.search(cell) or locate(cell, folder))


def find_file_column(text: str, folder: Path, path: str) -> tuple[str, int]:
    """The separator and column under which the most cells are files that exist."""
    scores: dict[tuple[str, int], tuple[int, int, int]] = {}
    for separator in _SEPARATORS:
        for row in islice(split_rows(text, separator), _SAMPLE_ROWS):
            for column in row.filled():
                if names_file(row[column], folder):
                    found, seeming, cells = scores.get((separator, column), (0, 0, 0))
                    found += locate(row[column], folder) is not None
                    scores[separator, column] = found, seeming + 1, cells + len(row.cells)
    if not scores:
        raise InputError(
            f"{path} names no image files. Write one 'path,name' a line, separated by a comma, "
            "semicolon or tab, with paths relative to the list."
        )
    return max(scores, key=scores.__getitem__)


def refuse_second_images(rows: list[Row], file_column: int, folder: Path, path: str) -> None:
    for row in rows[:_SAMPLE_ROWS]:
        images = [cell for cell in row.cells if IMAGE_SUFFIX.search(cell)]
        files = {locate(cell, folder) for cell in [row[file_column], *images]} - {None}
        if len(files) > 1:
            raise InputError(f"Line {row.line} of {path} names several images. Give one a line.")


def find_name_columns(rows: list[Row], header: Row, file_column: int, path: str) -> list[int]:
    """The column of names, or those of given names and surnames, or none."""
    for row in rows:
        if header.cells and row.filled()[-1] >= len(header.cells):
            raise InputError(
                f"Line {row.line} of {path} has more cells than the header. "
                "Put quotes around a name that contains the separator."
            )
    used = sorted({column for row in rows for column in row.filled()} - {file_column})
    # A column that is called "name" may hold the files' names.
    columns = [c for c in used if not all(IMAGE_SUFFIX.search(row[c]) for row in rows)]

    def headed(heading: str) -> list[int]:
        return [c for c in columns if re.fullmatch(heading, header[c], re.IGNORECASE)]

    for heading in _NAME_HEADINGS:
        if len(found := headed(heading)) == 1:
            return found + (headed(_SURNAME)[:1] if heading == _GIVEN_NAME else [])
    columns = [c for c in columns if c not in headed(_NO_NAME)]
    counters = [c for c in columns if _counts_rows([row[c] for row in rows])]
    # With one photo a person, OpenCV's labels count the rows too. pandas' index has no heading.
    if len(columns) > len(counters) or (header.cells and not any(header[c] for c in counters)):
        columns = [c for c in columns if c not in counters]
    if len(columns) > 1:
        raise InputError(
            f"{path} has several columns that could hold the names (line {rows[0].line} has "
            f"{', '.join(repr(rows[0][c]) for c in columns)}). "
            "Add a header row that calls the right one 'label'."
        )
    return columns


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))
