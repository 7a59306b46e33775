"""`recognize` and `verify`."""

from typing import TYPE_CHECKING

from click import UsageError, argument, command, option

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, say_json, tell

if TYPE_CHECKING:
    from eigenfaces.model.results import Recognition


@command
@arg.model_file
@arg.images
@arg.number("--top", least=1, help="How many of the nearest people to list.")
@arg.flag("--closed-set", "Always name the nearest person.")
@arg.threshold
@arg.shape
@arg.smallest_face
@arg.as_json
@option("--plot", metavar="FILE", help="Draw each probe beside its nearest faces.")
@arg.force
def recognize(
    model_file: str,
    images: list[str],
    top: int | None,
    closed_set: bool,
    threshold: float | None,
    shape: arg.Size | None,
    smallest_face: int | None,
    as_json: bool,
    plot: str | None,
    force: bool,
) -> int:
    """Say who is in each image: a line for each face."""
    from eigenfaces.datasets.listing import list_data
    from eigenfaces.model.model import load_model

    if closed_set and threshold is not None:
        raise UsageError("A closed set has no threshold. Give one of the two.")
    model = load_model(model_file)
    listing = list_data(images, shape=shape, crop_shape=model.shape, probes=True)
    sources = [entry.source for entry in listing.entries]
    tell(*listing.notes)
    if plot:
        from eigenfaces.plots.saving import FIGURE

        FIGURE.check(plot, force, [model_file, *sources])
    answered, failed = [], False
    for answers in model.recognize_each(listing, top or 3, threshold, closed_set, smallest_face):
        for answer in answers:
            if as_json:
                say_json(answer.as_json())
            else:
                say(*_lines(answer, top or 1))
        failed |= answers[0].status == "error"
        answered += [answers] if plot else []
    if plot:
        from eigenfaces.plots.recognition import recognitions
        from eigenfaces.plots.saving import save_figure

        save_figure(recognitions(model, answered, sources), plot, force)
        tell(f"Wrote {plot}")
    return int(failed)


def _lines(answer: "Recognition", top: int) -> list[str]:
    where = answer.image + (" at {},{} {}x{}".format(*answer.box) if answer.box else "")
    if not answer.candidates:
        return [f"{where}: error: {answer.error}" if answer.error else f"{where}: no_face"]
    nearest = answer.candidates[0]
    details = [f"distance {nearest.distance:.4g}"]
    details += [] if answer.threshold is None else [f"threshold {answer.threshold:.4g}"]
    details += [f"nearest {nearest.image}" if answer.label else f"nearest person {nearest.label}"]
    details += [f"from face space {answer.distance_from_face_space:.3g}"]
    ranks = [
        f"  {rank}. {each.label}  {each.distance:.4g}  {each.image}"
        for rank, each in enumerate(answer.candidates, 1)
    ]
    # Someone may be called what a status is.
    verdict = f'"{answer.label}"' if answer.label in ("unknown", "no_face") else answer.label
    return [f"{where}: {verdict or 'unknown'} ({', '.join(details)})", *ranks * (top > 1)]


@command
@arg.model_file
@argument("first", metavar="IMAGE")
@argument("second", metavar="IMAGE")
@arg.threshold
@arg.as_json
def verify(
    model_file: str, first: str, second: str, threshold: float | None, as_json: bool
) -> None:
    """Say whether two photos show one person."""
    from eigenfaces.model.model import load_model

    answer = load_model(model_file).verify(first, second, threshold)
    if as_json:
        say_json(answer.as_json())
    elif answer.distance is None:
        say(answer.status)
    else:
        known = f"both are {answer.label}, " if answer.label else ""
        numbers = f"distance {answer.distance:.4g}, threshold {answer.threshold:.4g}"
        say(f"{answer.status} ({known}{numbers})")
