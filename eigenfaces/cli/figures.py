"""`plot`, `reconstruct` and `sample`."""

from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, say_json, say_table, tell
from eigenfaces.text import counted

FigureFile = Annotated[
    str, Option("-o", "--output", metavar="FILE", help="A .png, .svg or .pdf file.")
]


def plot(
    model_file: arg.ModelFile,
    kind: Annotated[
        str,
        Argument(metavar="KIND", help="eigenfaces, scree, space, error, component or compression."),
    ],
    output: FigureFile,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="Unseen faces (space, error, compression)."),
    ] = None,
    components: Annotated[
        list[str] | None,
        Option(metavar="1,2", help="Which ones (space, component). Repeat it for more panels."),
    ] = None,
    count: Annotated[
        int | None,
        Option("-n", "--count", min=1, metavar="COUNT", help="How many to show (eigenfaces)."),
    ] = None,
    thumbnails: Annotated[
        bool, Option("--thumbnails", help="Draw faces in place of markers (space).")
    ] = False,
    zoom: Annotated[bool, Option("--zoom", help="Fit the axes to the points (space).")] = False,
    embedding: Annotated[str | None, Option(metavar="NAME", help="isomap or lle (space).")] = None,
    basis: arg.Basis = arg.BasisName.eigenfaces,
    shape: arg.Shape = None,
    strict: arg.Strict = False,
) -> None:
    """Draw a model's eigenfaces, their variance, face space, and more."""
    from eigenfaces.model.inputs import labelled
    from eigenfaces.model.model import load_model
    from eigenfaces.plots import figures
    from eigenfaces.plots.saving import save_figure

    sets = [_parse_components(text) for text in components or []]
    given = {
        "data": data,
        "components": sets[0] if len(sets) == 1 else sets,
        "count": count,
        "thumbnails": thumbnails,
        "zoom": zoom,
        "embedding": embedding,
        "basis": basis is arg.BasisName.method and basis.value,
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value}
    with arg.usage_errors():
        figures.check_options(kind, options)
    if not data and (shape or strict):
        raise BadParameter("--shape and --strict say how to read --data, which is not given.")
    arg.check_output(output, arg.FIGURE_TYPES, [model_file, data])
    model = load_model(model_file)
    if data:
        listing = labelled(data, arg.parse_size(shape, "--shape") or model.shape)
        arg.check_output(output, [], (entry.source for entry in listing.entries))
        options["data"] = model.load_faces(listing, strict)
        tell(*options["data"].summary())
    figure = figures.plot(model, kind, **options)
    save_figure(figure, output)
    if data:
        tell(figure.get_supxlabel().splitlines()[0])  # which faces were drawn
    say(f"Wrote {output}")


def _parse_components(text: str) -> list[int]:
    numbers = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and len(part) < 10 and int(part) for part in numbers):
        raise BadParameter(
            f"{text!r} is no list of components, such as 1,2. They count from 1.",
            param_hint="--components",
        )
    return [int(part) for part in numbers]


def reconstruct(
    model_file: arg.ModelFile,
    image: Annotated[str, Argument(metavar="IMAGE", help="Any face, seen in training or not.")],
    output: FigureFile,
    k: Annotated[
        str | None,
        Option("-k", metavar="5,25,100", help="Counts of components, or shares such as 0.9."),
    ] = None,
    mask: Annotated[
        str | None, Option(metavar="FILE", help="An image that is white on the pixels to fill in.")
    ] = None,
    basis: arg.Basis = arg.BasisName.eigenfaces,
    as_json: arg.Json = False,
) -> None:
    """Rebuild a face from more and more components."""
    from eigenfaces.model.model import load_model
    from eigenfaces.plots.reconstruction import rebuild
    from eigenfaces.plots.saving import save_figure

    counts = None if k is None else [arg.parse_count(part) for part in k.split(",")]
    arg.check_output(output, arg.FIGURE_TYPES, [model_file, image, mask])
    strip = rebuild(load_model(model_file), image, counts, mask, basis.value)
    save_figure(strip.figure(), output)
    if as_json:
        say_json(strip.as_json())
    else:
        say_table(strip.measures(step) for step in strip.steps)
    tell(*strip.notes, f"Wrote {output}")


def sample(
    model_file: arg.ModelFile,
    output: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="A .png, .svg, .pdf or .npy file.")
    ],
    count: Annotated[
        int, Option("-n", "--count", min=1, metavar="COUNT", help="How many faces.")
    ] = 18,
    seed: Annotated[int, Option(min=0, metavar="N", help="Another seed gives other faces.")] = 0,
) -> None:
    """Draw new faces from the Gaussian that the eigenfaces describe."""
    import numpy as np

    from eigenfaces.files import written_whole
    from eigenfaces.model.model import load_model

    arg.check_output(output, [*arg.FIGURE_TYPES, ".npy"], [model_file])
    model = load_model(model_file)
    if output.lower().endswith(".npy"):
        with written_whole(output) as file:
            np.save(file, model.sample(count, seed))
    else:
        from eigenfaces.plots.basis import samples
        from eigenfaces.plots.saving import save_figure

        save_figure(samples(model, count, seed), output)
    say(f"Wrote {counted(count, 'face')} to {output}")
