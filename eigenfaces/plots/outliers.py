"""The contact sheet of a model's suspect training images."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from eigenfaces.evaluation.outliers import Outlier
from eigenfaces.model.model import Model
from eigenfaces.plots.sheets import contact_sheet

_MOST_SHOWN = 60


def outlier_sheet(model: Model, outliers: Sequence[Outlier]) -> Figure:
    shown = outliers[:_MOST_SHOWN]
    note = f"The first {len(shown)} of {len(outliers):,}" if len(shown) < len(outliers) else None
    return contact_sheet(
        [model.images[each.index] for each in shown],
        [f"{rank}. {each.image}\n{_finding(each)}" for rank, each in enumerate(shown, 1)],
        title="Training images to look at again" if shown else "No training image stands out",
        note=note,
    )


def _finding(outlier: Outlier) -> str:
    if outlier.duplicate_of:
        return f"a copy of\n{outlier.duplicate_of}"
    if outlier.likelier:
        return f"looks like\n{outlier.likelier}"
    return "not a face" if outlier.kind == "not_a_face" else f"does not look like\n{outlier.label}"
