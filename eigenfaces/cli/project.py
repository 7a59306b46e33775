"""`project`."""

from typing import Annotated

from typer import Option

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, tell
from eigenfaces.text import counted


def project(
    model_file: arg.ModelFile,
    data: arg.Data,
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="A .csv or .npy file.")],
    k: Annotated[
        str | None, Option("-k", metavar="COUNT", help="How many components. Default: all.")
    ] = None,
    whiten: Annotated[bool, Option("--whiten", help="Scale each score to variance 1.")] = False,
    basis: arg.Basis = arg.BasisName.eigenfaces,
    shape: arg.Shape = None,
    strict: arg.Strict = False,
) -> None:
    """Write each face's scores on the components."""
    from eigenfaces.model.inputs import labelled
    from eigenfaces.model.model import load_model
    from eigenfaces.model.tables import save_scores

    count = None if k is None else arg.parse_count(k)
    model = load_model(model_file)
    listing = labelled(data, arg.parse_size(shape, "--shape") or model.shape)
    inputs = [model_file, data, *(entry.source for entry in listing.entries)]
    arg.check_output(output, [".csv", ".npy"], inputs)
    faces = model.load_faces(listing, strict)
    scores = model.project(faces, count, whiten, basis.value)
    save_scores(scores, faces, output)
    tell(*faces.summary())
    if isinstance(count, int) and count > scores.shape[1]:
        tell(f"{count} components were asked for, but the model has only {scores.shape[1]}.")
    say(f"Wrote {counted(scores.shape[1], 'score')} for {counted(len(faces), 'face')} to {output}")
