"""`enroll`, `remove` and `info`."""

from typing import Annotated

from typer import Argument

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, say_json, say_table, tell
from eigenfaces.text import counted


def enroll(
    model_file: arg.ModelFile,
    name: Annotated[str, Argument(metavar="NAME")],
    images: arg.Images,
    shape: arg.Shape = None,
    strict: arg.Strict = False,
) -> None:
    """Add a person to a model, or more photos of one."""
    from eigenfaces.model.inputs import many
    from eigenfaces.model.model import edit_model
    from eigenfaces.model.summary import what_was_learnt

    with edit_model(model_file) as model:
        listing = many(images, arg.parse_size(shape, "--shape") or model.shape)
        added = model.enroll(name, listing, strict)
    tell(*model.notes)
    say(f"Added {counted(added, 'photo')} of {name}.", *what_was_learnt(model.parts))


def remove(
    model_file: arg.ModelFile, names: Annotated[list[str], Argument(metavar="NAME...")]
) -> None:
    """Take people out of a model, leaving nothing of them."""
    from eigenfaces.model.model import edit_model
    from eigenfaces.model.summary import what_was_learnt

    with edit_model(model_file) as model:
        removed = model.remove(*names)
    say(f"Removed {counted(removed, 'photo')}.", *what_was_learnt(model.parts))


def info(model_file: arg.ModelFile, as_json: arg.Json = False) -> None:
    """Check a model file, and list its recipe and its people."""
    from eigenfaces.model.model import load_model
    from eigenfaces.model.summary import headline, what_was_learnt

    model = load_model(model_file)
    facts = model.info()
    if as_json:
        say_json(facts)
        return
    recipe = f"Trained on {facts['trained_on']}; normalisation {facts['normalize']}"
    recipe += f"; metric {facts['metric']}." if facts["metric"] else "."
    say(f"{model_file}: {headline(model.parts)}", recipe, *what_was_learnt(model.parts))
    if model.people:
        say("")
        say_table([("name", "photos"), *model.people.items()])
