"""`outliers`."""

from typing import Annotated

from typer import Option

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, say_json, say_table, tell
from eigenfaces.text import counted


def outliers(
    model_file: arg.ModelFile,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="Draw them as a contact sheet.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="List only the N surest. Default: all.")
    ] = None,
    as_json: arg.Json = False,
) -> None:
    """List training images that are no faces, are copies, or seem to have the wrong name."""
    from eigenfaces.evaluation.outliers import find_outliers
    from eigenfaces.model.model import load_model

    if output is not None:
        arg.check_output(output, arg.FIGURE_TYPES, [model_file])
    model = load_model(model_file)
    found = find_outliers(model)
    shown, faces = found[:top], counted(len(model.paths), "training image")
    if as_json:
        say_json([each.as_json() for each in shown])
    elif found:
        rows = [[n, f"{o.score:.2f}", o.image, o.kind, o.reason] for n, o in enumerate(shown, 1)]
        say_table([["rank", "score", "image", "kind", "reason"], *rows])
        tell(f"{counted(len(found), 'outlier')} in {faces}.")
    else:
        say(f"No outliers in {faces}.")
    if output is not None:
        from eigenfaces.plots.outliers import outlier_sheet
        from eigenfaces.plots.saving import save_figure

        save_figure(outlier_sheet(model, shown), output)
        tell(f"Wrote {output}")
