"""Grids of captioned pictures."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from eigenfaces.errors import InputError
from eigenfaces.plots import style

Range = tuple[float, float]  # the values shown as black and as white

MOST_PICTURES = 400
# In inches.
_GAP, _LINE, _LETTER, _TITLE_LETTER = 0.14, 0.19, 0.083, 0.125
_LEAST_WIDTH = 6.0


@style.default_settings
def contact_sheet(
    images: Sequence[NDArray[Any]] | NDArray[Any],
    captions: Sequence[str],
    *,
    title: str | None = None,
    note: str | None = None,
    columns: int | None = None,
    value_range: Range | Sequence[Range] = (0, 255),
) -> Figure:
    """Grey pictures of one shape in rows, each above its caption.

    A caption may have several lines, and each is made plain and shortened to fit. `value_range`
    is one for all pictures, or one for each. `note` is small print at the foot.
    """
    count = len(images)
    ranges: Any = value_range if isinstance(value_range[0], tuple) else [value_range] * count
    aspect = images[0].shape[0] / images[0].shape[1] if count else 1
    columns = max(1, min(count, columns or _slide_columns(count, aspect)))
    rows = max(1, math.ceil(count / columns))
    lines = [caption.replace(r"\$", "$").split("\n") if caption else [] for caption in captions]
    longest = max((style.inches(line) for caption in lines for line in caption), default=0)

    cell = max(min(11 / columns, 2.0), min(longest + _GAP, 1.8), 0.6)
    width = min(cell - _GAP, 2.6 / aspect)
    step = width * aspect + _LINE * max(map(len, lines), default=0) + _GAP
    figure, axes = canvas(columns * cell, rows * step, title, note)
    for place, (image, caption, levels) in enumerate(zip(images, lines, ranges, strict=True)):
        middle, top = (place % columns + 0.5) * cell, place // columns * step + _GAP / 2
        draw_picture(axes, image, middle - width / 2, top, width, levels)
        write(axes, caption, middle, top + width * aspect, cell)
    return figure


def check_room(count: int) -> None:
    if not 1 <= count <= MOST_PICTURES:
        raise InputError(
            f"{count:,} pictures were asked for. A figure has room for 1 to {MOST_PICTURES}."
        )


def _slide_columns(count: int, aspect: float) -> int:
    """A grid about twice as wide as it is high, with the fullest last row."""
    if count <= 6:
        return count
    ideal = math.ceil(math.sqrt(2 * count * aspect))
    return min(range(max(1, ideal - 1), ideal + 2), key=lambda n: (-count % n, abs(n - ideal)))


def canvas(
    width: float, height: float, title: str | None, note: str | None = None
) -> tuple[Figure, Axes]:
    """A figure with one bare axes that measures inches from its top left.

    Many pictures in one axes draw far faster than an axes for each.
    """
    whole = max(width, _LEAST_WIDTH)
    heading = textwrap.fill(title or "", int(whole / _TITLE_LETTER))
    foot = textwrap.fill(note or "", int(whole / _LETTER))
    margins = 0.2 + 0.42 * len(heading.splitlines()) + 0.32 * len(foot.splitlines())
    figure = style.new_figure(whole + 0.25, height + margins)
    style.headline(figure, heading, foot)
    axes = figure.add_subplot(xlim=(0, width), ylim=(height, 0), aspect="equal")
    axes.set_axis_off()
    return figure, axes


def draw_picture(
    axes: Axes, image: NDArray[Any], left: float, top: float, width: float, value_range: Range
) -> None:
    black, white = value_range
    extent = left, left + width, top + width * image.shape[0] / image.shape[1], top
    axes.imshow(image, "gray", vmin=black, vmax=white, extent=extent, origin="upper")


def write(
    axes: Axes, lines: Sequence[str], middle: float, top: float, room: float, color: str = style.INK
) -> None:
    """Centred lines of users' text, shortened to `room` inches. The first stands out."""
    for number, line in enumerate(lines):
        axes.text(
            middle,
            top + _LINE * (number + 0.9),
            style.fitted(line, room - _GAP / 2),
            color=style.MUTED if number else color,
            fontsize=style.SMALL_SIZE,
            horizontalalignment="center",
            in_layout=False,
        )
