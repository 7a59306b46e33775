"""Results go to standard output and messages to standard error, with users' text kept as text."""

import json
import sys
from collections.abc import Iterable

from eigenfaces.text import printable


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


def tell(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def say_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def say_table(rows: Iterable[Iterable[object]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    say(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))
