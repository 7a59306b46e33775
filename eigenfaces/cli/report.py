"""`report`."""

from typing import Annotated

from typer import Option

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, tell


def report(
    model_file: arg.ModelFile,
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="An .html file.")],
    probes: Annotated[
        str | None, Option(metavar="DATA", help="Faces that the model has not seen, to answer for.")
    ] = None,
    credit: Annotated[
        str | None, Option(metavar="TEXT", help="Whom the faces are from, for the footer.")
    ] = None,
    shape: arg.Shape = None,
    strict: arg.Strict = False,
) -> None:
    """Write an interactive explorer of face space, as one page that contains the faces."""
    from eigenfaces.model.inputs import labelled
    from eigenfaces.model.model import load_model
    from eigenfaces.report.page import write_report

    rows = arg.parse_size(shape, "--shape")
    model = load_model(model_file)
    listing = None if probes is None else labelled(probes, rows or model.shape)
    halves = [half for half in (listing, listing and listing.test) if half]
    sources = [entry.source for half in halves for entry in half.entries]
    arg.check_output(output, [".html", ".htm"], [model_file, probes, *sources])
    page = write_report(model, output, listing, credit, strict)
    tell(*page.notes)
    say(
        f"Wrote {output} ({page.size / 1e6:.1f} MB), with {page}.",
        *page.left_out,
        "The page contains the faces and any names: send it only to those who may see them.",
    )
