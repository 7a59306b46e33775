"""Who was taken for whom."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eigenfaces.evaluation.results import Result
from eigenfaces.evaluation.trials import PICTURED
from eigenfaces.io.paths import natural_key
from eigenfaces.plots import style
from eigenfaces.plots.sheets import contact_sheet
from eigenfaces.text import counted

_MOST_PEOPLE = 40


def confusions(result: Result) -> Figure:
    """The confusion matrix without its diagonal, for the people who are in the most errors."""
    pairs = [(label, named, times) for label, named, times in result.confusions if named]
    if not pairs:
        return contact_sheet([], [], title=f"{result.name} confused nobody", note=_tally(result))
    involved: Counter[str] = Counter()
    for label, named, times in pairs:
        involved.update({label: times, named: times})
    people = sorted((name for name, _ in involved.most_common(_MOST_PEOPLE)), key=natural_key)
    counts = np.zeros((len(people), len(people)))
    for label, named, times in pairs:
        if label in people and named in people:
            counts[people.index(label), people.index(named)] = times

    side = 4.5 + 0.13 * len(people)
    figure = style.new_figure(side + 1, side)
    axes = style.chart(figure, xlabel="taken for", ylabel="person")
    shown = np.ma.masked_equal(counts, 0)
    image = axes.imshow(shown, "Blues", vmin=-0.3 * counts.max(), vmax=max(1, counts.max()))
    image.set_zorder(1)  # above the grid
    names = [style.plain(name, 20) for name in people]
    axes.set_xticks(range(len(people)), names, rotation=90, fontsize=style.SMALL_SIZE)
    axes.set_yticks(range(len(people)), names, fontsize=style.SMALL_SIZE)
    bar = figure.colorbar(image, label="times", shrink=0.6, ticks=MaxNLocator(integer=True))
    bar.ax.set_ylim(bottom=0)
    note = _tally(result)
    if len(involved) > len(people):
        note += f"; the {len(people)} most confused of {len(involved):,} people"
    style.headline(figure, f"Confusions of {result.name}", note)
    return figure


def misnamed(result: Result) -> Figure:
    """The most often misnamed probes, each beside the training face that it was taken for."""
    shown = [(each, each.mixup) for each in result.mistakes if each.mixup][:PICTURED]
    if not shown:
        return contact_sheet([], [], title=f"{result.name} misnamed no face", note=_tally(result))
    gap = np.full((len(shown[0][1].probe), 2), 255, np.uint8)
    return contact_sheet(
        [np.hstack([mixup.probe, gap, mixup.lookalike]) for _, mixup in shown],
        [
            f"{each.image}\ntaken for {each.named}" + (each.times > 1) * f"\n{each.times} times"
            for each, _ in shown
        ],
        title=f"Faces that {result.name} misnamed",
        note=f"{_tally(result)}. Left: the probe. Right: the named person's nearest photo.",
        columns=6,
    )


def _tally(result: Result) -> str:
    return f"{counted(result.errors, 'error')} in {counted(result.probes, 'probe')}"
