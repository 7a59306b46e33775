"""`train`, and the list of its methods."""

from typing import Annotated

from typer import Option

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, say_table, tell


def train(
    data: arg.Data,
    output: Annotated[str, Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    method: Annotated[
        str, Option(metavar="NAME", help="robust, eigenfaces, or another of `eigenfaces methods`.")
    ] = "robust",
    k: arg.K = None,
    size: arg.Size = None,
    normalize: arg.Normalize = "none",
    metric: arg.Metric = None,
    false_accept: Annotated[
        float, Option(metavar="RATE", help="The share of strangers' photos that may get a name.")
    ] = 0.01,
    strangers: Annotated[
        str | None, Option(metavar="DATA", help="Other people's faces, to set the threshold with.")
    ] = None,
    detect: arg.Detect = arg.Detection.auto,
    label_pattern: arg.LabelPattern = None,
    exclude: arg.Exclude = None,
    shape: arg.Shape = None,
    strict: arg.Strict = False,
    force: Annotated[
        bool, Option("--force", help="Replace another kind of file, or enrolled faces.")
    ] = False,
) -> None:
    """Learn eigenfaces and a recogniser from a data set."""
    from eigenfaces.datasets.load import check_size, list_data
    from eigenfaces.model import training
    from eigenfaces.model.guards import check_replaceable
    from eigenfaces.model.options import Options
    from eigenfaces.model.summary import what_was_learnt

    working, rows = arg.parse_size(size, "--size"), arg.parse_size(shape, "--shape")
    with arg.usage_errors():
        options = Options(method, arg.parse_k(k), normalize, metric, false_accept)
        check_size(working)
    listing = list_data(data, label_pattern=label_pattern, exclude=exclude or (), shape=rows)
    arg.check_output(output, (), [data, strangers, *(entry.source for entry in listing.entries)])
    if not force:
        check_replaceable(output)
    model = training.train(
        listing,
        **vars(options),
        strangers=strangers,
        size=working,
        detect=detect.value,
        exclude=exclude or (),
        shape=rows,
        strict=strict,
    )
    model.save(output, force)
    tell(*model.notes[1:])
    say(model.notes[0], *what_was_learnt(model.parts), f"Wrote {output}")


def methods() -> None:
    """List the methods that `train` and `evaluate` offer."""
    from eigenfaces.recognition.methods import METHODS

    rows = [
        [each.name, f"{each.most_faces:,}" if each.most_faces else "any", each.summary]
        for each in METHODS.values()
    ]
    say_table([["method", "faces", "what it is"], *rows])
