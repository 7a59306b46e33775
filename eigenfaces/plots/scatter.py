"""Draw faces at given places: as a marker for each person, or as thumbnails."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from eigenfaces.arrays import Floats, evenly
from eigenfaces.plots import style
from eigenfaces.plots.selection import Shown

_MARKERS = "os^D"
MOST_PEOPLE = len(style.PALETTE) * len(_MARKERS)
_GREY, _UNSEEN = "#B4BAC2", style.PALETTE[1]
_THUMBNAILS_ACROSS, _NAME_LETTERS = 15, 18


class Look(NamedTuple):
    colour: str
    marker: str


Looks = dict[str | None, Look]


def looks_for(labels: Sequence[str | None]) -> Looks:
    """A colour and marker for each person, or for as many as can be told apart."""
    names = list(dict.fromkeys(labels))
    colours = len(style.PALETTE)
    return {
        names[index]: Look(style.PALETTE[place % colours], _MARKERS[place // colours])
        for place, index in enumerate(evenly(len(names), MOST_PEOPLE))
    }


def by_person(
    axes: Axes, points: Floats, labels: Sequence[str | None], looks: Looks, unseen: bool = False
) -> None:
    """Training faces are filled, and tied to their person's mean. Unseen faces are hollow."""
    others = points[[label not in looks for label in labels]]
    marks: dict[str, Any] = {"marker": "x", "color": style.MUTED, "zorder": 2.5}
    marks = marks if unseen else {"marker": ".", "color": _GREY, "zorder": 1}
    axes.plot(*others.T, linestyle="", markersize=4, **marks)
    for name, (colour, marker) in looks.items():
        own = points[[label == name for label in labels]]
        if not unseen and name is not None and len(own) <= 20:
            spokes = np.stack([own, np.broadcast_to(own.mean(axis=0), own.shape)], axis=1)
            axes.plot(*np.vstack(spokes.tolist()).T, color=colour, linewidth=0.6, alpha=0.4)
        size, fill = (8 if len(looks) <= 10 and len(own) <= 20 else 5), "none" if unseen else colour
        axes.plot(*own.T, marker, color=colour, markerfacecolor=fill, markersize=size, zorder=3)


def legend_width(looks: Looks) -> float:
    """In inches, with some to spare."""
    letters = max(12, *(min(len(name or ""), _NAME_LETTERS) for name in looks))
    return _legend_columns(looks) * (0.6 + 0.11 * letters)


def _legend_columns(looks: Looks) -> int:
    return 1 if len(looks) <= 20 else 2


def people_legend(figure: Figure, looks: Looks, known: Shown, unseen: Shown) -> None:
    keys: list[tuple[str, dict[str, Any]]] = [
        (style.plain(name or "training faces", _NAME_LETTERS), {"color": colour, "marker": marker})
        for name, (colour, marker) in looks.items()
    ]
    if any(label not in looks for label in known.labels):
        keys.append(("other people", {"color": _GREY, "marker": "."}))
    if any(label in looks for label in unseen.labels):
        keys.append(("unseen", {"color": style.INK, "marker": "o", "markerfacecolor": "none"}))
    if any(label not in looks for label in unseen.labels):
        keys.append(("unseen, others", {"color": style.MUTED, "marker": "x"}))
    figure.legend(
        [Line2D([], [], linestyle="", **look) for _, look in keys],
        [label for label, _ in keys],
        loc="outside right center",
        ncols=_legend_columns(looks),
        fontsize=style.SMALL_SIZE + 1,
        frameon=False,
        handletextpad=0.1,
        columnspacing=0.6,
    )


def as_thumbnails(axes: Axes, points: Floats, known: Shown, unseen: Shown) -> None:
    """A dot for each of the faces, known then unseen, and its picture where there is room."""
    crops, first_unseen = np.concatenate([known.crops, unseen.crops]), len(known.crops)
    axes.plot(*points[:first_unseen].T, ".", color=_GREY, zorder=1)
    axes.plot(*points[first_unseen:].T, ".", color=_UNSEEN, zorder=1)
    side = np.ptp(axes.get_xlim()) / _THUMBNAILS_ACROSS * (1.5 if len(points) <= 40 else 1)
    size = np.array(crops.shape[:0:-1]) * side / max(crops.shape[1:])
    for index in _with_room(points, size):
        (left, bottom), (right, top) = points[index] - size / 2, points[index] + size / 2
        extent = left, right, bottom, top
        axes.imshow(crops[index], "gray", vmin=0, vmax=255, extent=extent, zorder=2)
        if index >= first_unseen:
            frame = Rectangle((left, bottom), *size, fill=False, color=_UNSEEN, linewidth=2)
            axes.add_patch(frame).set_zorder(3)


def _with_room(points: Floats, size: Floats) -> list[int]:
    """Points whose pictures do not overlap. The outermost come first, as they tell the most."""
    free, chosen = np.ones(len(points), bool), []
    for index in np.argsort(-np.linalg.norm(points - points.mean(axis=0), axis=1)).tolist():
        if free[index]:
            chosen.append(index)
            free &= (np.abs(points - points[index]) >= size).any(axis=1)
    return chosen
