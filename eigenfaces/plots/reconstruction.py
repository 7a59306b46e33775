"""One face, rebuilt from more and more components."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from eigenfaces.arrays import Planes
from eigenfaces.errors import InputError
from eigenfaces.io.entries import ImageSource, describe
from eigenfaces.model.model import Model
from eigenfaces.model.projection import Count, reconstruct
from eigenfaces.model.results import Reconstruction
from eigenfaces.plots.selection import basis_name
from eigenfaces.plots.sheets import Range, check_room, contact_sheet

_DEFAULT_COUNTS = (1, 5, 10, 25, 50, 100, None)
_MOST_IN_A_ROW = 9


@dataclass(frozen=True, eq=False)
class Strip:
    image: str
    basis: str
    original: Planes
    hidden: NDArray[np.bool_] | None
    steps: list[Reconstruction]
    value_range: Range
    notes: list[str]  # on what was asked for and does not exist

    def hidden_rmse(self, step: Reconstruction) -> float | None:
        """The error where the mask hides, which the visible pixels do not water down."""
        if self.hidden is None:
            return None
        return float(np.sqrt(np.square(step.image - self.original)[self.hidden].mean()))

    def as_json(self) -> dict[str, Any]:
        steps = [{**step.as_json(), "hidden_rmse": self.hidden_rmse(step)} for step in self.steps]
        return {"image": self.image, "basis": self.basis, "reconstructions": steps}

    def measures(self, step: Reconstruction) -> list[str]:
        hidden, kept = self.hidden_rmse(step), step.variance_kept
        return [
            f"k = {step.k}",
            f"RMSE {step.rmse:.4f}",
            *([] if hidden is None else [f"hidden part {hidden:.4f}"]),
            "exact" if step.psnr is None else f"PSNR {step.psnr:.1f} dB",
            *([] if kept is None else [f"variance {kept:.1%}"]),
        ]

    def figure(self) -> Figure:
        images, captions = [self.original], ["original"]
        if self.hidden is not None:
            images.append(np.where(self.hidden, self.value_range[0], self.original))
            captions.append("visible part")
        images += [step.image for step in self.steps]
        captions += ["\n".join(self.measures(step)) for step in self.steps]
        verb = "rebuilt" if self.hidden is None else "filled in"
        scale = "RMSE is on a scale from {:g} (black) to {:g} (white).".format(*self.value_range)
        return contact_sheet(
            images,
            captions,
            title=f"A face {verb} from k components ({self.basis})",
            note=" ".join([scale, *self.notes]),
            columns=len(images) if len(images) <= _MOST_IN_A_ROW else None,
            value_range=self.value_range,
        )


def rebuild(
    model: Model,
    image: ImageSource,
    counts: Iterable[Count] | None = None,
    mask: ImageSource | None = None,
    basis: str = "eigenfaces",
) -> Strip:
    """The pictures and numbers of `reconstruction_strip`, before they are drawn."""
    asked = list(_DEFAULT_COUNTS if counts is None else counts)
    check_room(len(asked))
    crop, hidden = model.crop(image), None if mask is None else model.read_mask(mask)
    if mask is not None and hidden is not None and not hidden.any():
        raise InputError(f"{describe(mask)} hides nothing. Make the pixels to fill in white in it.")
    steps = reconstruct(model, crop, asked, basis, hidden)
    notes = []
    if counts is None:
        steps = list({step.k: step for step in steps}.values())
    elif short := [k for k, step in zip(asked, steps, strict=True) if _falls_short(step, k)]:
        most = max(step.k for step in steps)
        notes = [f"k = {short[-1]} was asked for, but the model has only {most} components."]
    return Strip(
        describe(image),
        basis_name(model, basis),
        model.normalized(crop),
        None if hidden is None else hidden > 0,
        steps,
        model.normaliser.value_range,
        notes,
    )


def _falls_short(step: Reconstruction, k: Count) -> bool:
    if k is None:
        return False
    return k > (step.k if isinstance(k, Integral) else (step.variance_kept or 0) + 1e-4)


def reconstruction_strip(
    model: Model,
    image: ImageSource,
    counts: Iterable[Count] | None = None,
    mask: ImageSource | None = None,
    basis: str = "eigenfaces",
) -> Figure:
    """A face beside its reconstruction at each k. Where `mask` is white, it is filled in."""
    return rebuild(model, image, counts, mask, basis).figure()
