"""Read a list of image files and names: OpenCV's `path;label`, or a spreadsheet's CSV."""

import csv
import os
import re
from pathlib import Path

from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, Listing, Skipped, encodable
from eigenfaces.io.limits import MAX_LIST_BYTES, check_unpacked_size
from eigenfaces.io.list_columns import (
    Row,
    find_file_column,
    find_name_columns,
    locate,
    names_file,
    refuse_second_images,
    split_rows,
)
from eigenfaces.io.names import clean_name, composed
from eigenfaces.io.paths import Ignored, below, shared_folders


def read_list(path: str, ignored: Ignored, *, labelled: bool = True) -> Listing:
    """The files that a list names. They have no labels if it has no column for them."""
    text, folder = read_text(path), Path(path).parent
    try:
        separator, file_column = find_file_column(text, folder, path)
        rows = list(split_rows(text, separator))
    except csv.Error as error:
        raise InputError(f"{path} is no readable list ({error}). Check its quotes.") from None

    start = next(i for i, row in enumerate(rows) if names_file(row[file_column], folder))
    above = [row for row in rows[:start] if row[file_column] and len(row.cells) > 1]
    header = above[-1] if above else Row(0, [])
    rows = [row for row in rows[start:] if row.cells != header.cells]
    # A footer or comment must not sway the choice of column.
    files = [row for row in rows if names_file(row[file_column], folder)]
    refuse_second_images(files, file_column, folder, path)
    name_columns = find_name_columns(files, header, file_column, path) if labelled else []

    notes = [f"In {path}, the lines before line {rows[0].line} are a heading."] if start else []
    if name_columns:
        notes.append(
            f"Names come from column {' and '.join(str(c + 1) for c in name_columns)} of {path}: "
            f"{files[0][file_column]} is {files[0].joined(name_columns)}."
        )
    elif labelled:
        notes.append(f"{path} has no column of names, so they come from the paths, if at all.")
    entries, skipped = _entries(rows, file_column, name_columns, path)
    entries = below(entries, len(shared_folders(entries)))
    kept = []
    for entry in entries:
        if ignored.first_in(entry.name):
            skipped.append(Skipped(entry.location, "ignored name", damaged=False))
        else:
            kept.append(entry)
    return Listing(kept, notes, skipped)


def read_text(path: str) -> str:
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


def _entries(
    rows: list[Row], file_column: int, name_columns: list[int], path: str
) -> tuple[list[Entry], list[Skipped]]:
    folder = Path(path).parent
    entries: dict[str, Entry] = {}
    skipped = []
    for row in rows:
        cell, name = row[file_column], row.joined(name_columns) if name_columns else None
        if "\n" in cell + (name or ""):
            raise InputError(
                f"A cell of {path} runs over several lines, up to line {row.line}. "
                "Close its quote, or remove the line break."
            )
        file = locate(cell, folder)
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
