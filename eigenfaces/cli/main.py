"""The program: its commands, and how it ends.

A command imports the library inside its function, so that `--help` need not load numpy.
"""

import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from eigenfaces.cli import (
    demo,
    evaluate,
    figures,
    outliers,
    people,
    project,
    recognize,
    report,
    train,
)
from eigenfaces.cli.output import say, tell
from eigenfaces.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo.demo,
    train.train,
    recognize.recognize,
    recognize.verify,
    people.enroll,
    people.remove,
    people.info,
    figures.reconstruct,
    project.project,
    figures.plot,
    figures.sample,
    outliers.outliers,
    evaluate.evaluate,
    report.report,
    train.methods,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"eigenfaces {version('eigenfaces')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Learn eigenfaces, look at face space and recognise faces. Start with `eigenfaces demo`."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name in a script the terminal lacks
    # As an exception, it lets a half-written file be cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="eigenfaces")
    except InputError as error:
        tell(f"Error: {error}")
    except MemoryError:
        tell("Error: The memory ran out. Use a smaller --size, or fewer faces.")
    except OSError as error:
        where = os.fsdecode(error.filename) if error.filename else "A file"
        tell(f"Error: {where} cannot be used ({error.strerror or error}). Check it and try again.")
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(1)
