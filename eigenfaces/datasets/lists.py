"""Read a list of image files and names: OpenCV's `path;label`, or a spreadsheet's CSV."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from eigenfaces.datasets.entries import Entry, Listing, Skipped
from eigenfaces.datasets.limits import MAX_LIST_BYTES, check_unpacked_size
from eigenfaces.datasets.names import clean_name, composed
from eigenfaces.datasets.paths import Ignored, below, shared_folders
from eigenfaces.errors import InputError
from eigenfaces.images.formats import IMAGE_SUFFIX
from eigenfaces.images.sources import encodable

_SEPARATORS = ";,\t|"
_SAMPLE_ROWS = 200
_NAME_HEADINGS = (
    r"labels?",
    r"(person|subject|identity)([ _-]?name)?",
    r"(full[ _-]?)?name",
    r"(person|subject|identity|class)([ _-]?id)?",
)


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]


def read_list(path: str, ignored: Ignored, *, labelled: bool = True) -> Listing:
    """The files that a list names. They have no labels if it has no column for them."""
    text, folder = _read_text(path), Path(path).parent
    try:
        separator, file_column = _find_file_column(text, folder, path)
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise InputError(f"{path} is no readable list ({error}). Check its quotes.") from None

    start = next(i for i, row in enumerate(rows) if _names_file(row[file_column], folder))
    above = [row for row in rows[:start] if row[file_column] and len(row.cells) > 1]
    header = above[-1] if above else _Row(0, [])
    rows = [row for row in rows[start:] if row.cells != header.cells]
    # A footer or comment must not sway the choice of column.
    files = [row for row in rows if _names_file(row[file_column], folder)]
    name_column = _find_name_column(files, header, file_column, path) if labelled else None

    notes = [f"In {path}, the lines before line {rows[0].line} are a heading."] if start else []
    if name_column is not None:
        notes.append(
            f"Names come from column {name_column + 1} of {path}: "
            f"{files[0][file_column]} is {files[0][name_column]}."
        )
    elif labelled:
        notes.append(f"{path} has no column of names, so they come from the paths, if at all.")
    entries, skipped = _entries(rows, file_column, name_column, path)
    entries = below(entries, len(shared_folders(entries)))
    kept = []
    for entry in entries:
        if ignored.first_in(entry.name):
            skipped.append(Skipped(entry.location, "ignored name", damaged=False))
        else:
            kept.append(entry)
    return Listing(kept, notes, skipped)


def _read_text(path: str) -> str:
    try:
        check_unpacked_size(path, Path(path).stat().st_size, MAX_LIST_BYTES)
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save the list as 'CSV UTF-8'.")
    return text


def _rows(text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return (row for row in rows if row.filled())


def _locate(cell: str, folder: Path) -> Path | None:
    """The file that a cell names, with its accents stored either way."""
    written = cell.replace("\\", "/")
    spellings = (written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD")))
    # Unlike Path.is_file, this does not raise on a cell that is too long for a file name.
    return next((folder / s for s in spellings if os.path.isfile(folder / s)), None)  # noqa: PTH113


def _names_file(cell: str, folder: Path) -> bool:
    return bool(IMAGE_SUFFIX.search(cell) or _locate(cell, folder))


def _find_file_column(text: str, folder: Path, path: str) -> tuple[str, int]:
    """The separator and column under which the most cells are files that exist."""
    scores: dict[tuple[str, int], tuple[int, int, int]] = {}
    for separator in _SEPARATORS:
        for row in islice(_rows(text, separator), _SAMPLE_ROWS):
            for column in row.filled():
                if _names_file(row[column], folder):
                    found, seeming, cells = scores.get((separator, column), (0, 0, 0))
                    found += _locate(row[column], folder) is not None
                    scores[separator, column] = found, seeming + 1, cells + len(row.cells)
    if not scores:
        raise InputError(
            f"{path} names no image files. Write one 'path,name' a line, separated by a comma, "
            "semicolon or tab, with paths relative to the list."
        )
    return max(scores, key=scores.__getitem__)


def _find_name_column(rows: list[_Row], header: _Row, file_column: int, path: str) -> int | None:
    for row in rows:
        if header.cells and row.filled()[-1] >= len(header.cells):
            raise InputError(
                f"Line {row.line} of {path} has more cells than the header. "
                "Put quotes around a name that contains the separator."
            )
    used = sorted({column for row in rows for column in row.filled()} - {file_column})
    # A column that is called "name" may hold the files' names.
    columns = [c for c in used if not all(IMAGE_SUFFIX.search(row[c]) for row in rows)]
    for heading in _NAME_HEADINGS:
        headed = [c for c in columns if re.fullmatch(heading, header[c], re.IGNORECASE)]
        if len(headed) == 1:
            return headed[0]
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
    return columns[0] if columns else None


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def _entries(
    rows: list[_Row], file_column: int, name_column: int | None, path: str
) -> tuple[list[Entry], list[Skipped]]:
    folder = Path(path).parent
    entries: dict[str, Entry] = {}
    skipped = []
    for row in rows:
        cell, name = row[file_column], None if name_column is None else row[name_column]
        if "\n" in cell + (name or ""):
            raise InputError(
                f"A cell of {path} runs over several lines, up to line {row.line}. "
                "Close its quote, or remove the line break."
            )
        file = _locate(cell, folder)
        if file is None:
            if not row[0].startswith("#"):
                skipped.append(_not_found(cell, row.line, path))
            continue
        location = encodable(str(file))
        if name == "":
            skipped.append(Skipped(location, "listed without a name", damaged=True))
            continue
        # Not resolved: links keep the names that the list gave them.
        whole = composed(Path(os.path.normpath(file.absolute())).as_posix()).lstrip("/")
        entry = Entry(whole, location, None if name is None else clean_name(name), file)
        earlier = entries.setdefault(whole, entry)
        if earlier.label != entry.label:
            raise InputError(
                f"Line {row.line} of {path} calls {cell} '{entry.label}', but an earlier line "
                f"calls it '{earlier.label}'. Remove one of them."
            )
        if earlier is not entry:
            skipped.append(Skipped(location, "listed twice", damaged=False))
    return list(entries.values()), skipped


def _not_found(cell: str, line: int, path: str) -> Skipped:
    if not re.search(r"[./\\]", cell):  # such as a total under the table
        return Skipped(encodable(f"line {line} of {path}"), "names no file", damaged=False)
    file = Path(path).parent / cell.replace("\\", "/")
    return Skipped(encodable(str(file)), "listed but missing", damaged=True)
