"""The table of the figures that show a model."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from matplotlib.figure import Figure

from eigenfaces.datasets.faces import Faces
from eigenfaces.datasets.listing import Data
from eigenfaces.errors import InputError
from eigenfaces.evaluation.embedding import check_embedding
from eigenfaces.model.model import Model
from eigenfaces.plots import basis, crops, curves, space, style

# Each takes a model, then its options.
KINDS: dict[str, Callable[..., Figure]] = {
    "eigenfaces": basis.eigenfaces,
    "scree": curves.scree,
    "space": space.space,
    "error": curves.error,
    "component": basis.component,
    "compression": curves.compression,
    "crops": crops.crops,
}


@style.default_settings
def plot(model: Model, kind: str, data: Data | None = None, **options: Any) -> Figure:
    """One of the `KINDS` of figure. `data` are faces that the model has not seen."""
    check_options(kind, options if data is None else {"data": data, **options})
    if not model.eigenfaces.k and kind not in ("eigenfaces", "crops"):
        raise InputError(
            f"The model's faces do not differ, so there are no components to plot as {kind}. "
            "Add photos."
        )
    if data is not None:
        cropped = isinstance(data, Faces) and data.cropping.shape == model.shape
        options["data"] = data if cropped else model.load_faces(data)
    return KINDS[kind](model, **options)


def check_options(kind: str, options: Mapping[str, Any]) -> None:
    """Refuse what is wrong whatever the model."""
    if kind not in KINDS:
        raise InputError(f"There is no plot {kind!r}. Choose from {', '.join(KINDS)}.")
    taken = list(inspect.signature(KINDS[kind]).parameters)[1:]
    for name in options:
        if name not in taken:
            raise InputError(f"The plot {kind} has no option {name}. It takes {', '.join(taken)}.")
    if options.get("embedding") is not None:
        check_embedding(options["embedding"])
    if kind == "space" and "components" in options:
        space.checked_views(options["components"], options.get("thumbnails", False))
