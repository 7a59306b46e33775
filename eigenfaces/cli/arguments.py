"""The arguments that several commands take, and their parsing."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from eigenfaces.errors import InputError

FIGURE_TYPES = (".png", ".svg", ".pdf")


class Detection(StrEnum):
    auto = "auto"
    always = "always"
    never = "never"


class BasisName(StrEnum):
    eigenfaces = "eigenfaces"
    method = "method"


ModelFile = Annotated[str, Argument(metavar="MODEL", help="A file that `train` wrote.")]
Data = Annotated[
    str, Argument(metavar="DATA", help="A folder, .zip, .tar.gz, .csv list, .mat, .npy or .npz.")
]
Images = Annotated[list[str], Argument(metavar="IMAGE_OR_FOLDER...")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Basis = Annotated[BasisName, Option(help="The pixel eigenfaces, or the method's own basis.")]
Threshold = Annotated[
    float | None, Option(min=0, metavar="D", help="A distance to use in place of the model's own.")
]

K = Annotated[
    str | None,
    Option(
        "-k",
        metavar="COUNT|SHARE",
        help="Eigenfaces to keep: 50, 0.95 of the variance, knee or cv. Default: all, up to 500.",
    ),
]
Normalize = Annotated[
    str, Option(metavar="NAME", help="none, standardize, zscore, equalize, clahe or tan-triggs.")
]
Metric = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="euclidean, cosine, mahalanobis or manhattan. Default: the method's own.",
    ),
]

Size = Annotated[str | None, Option(metavar="WxH", help="The size that faces are brought to.")]
Detect = Annotated[Detection, Option(help="Whether faces must be found in whole photos.")]
LabelPattern = Annotated[
    str | None, Option(metavar="REGEX", help="Its first group is the name in a file's name.")
]
Exclude = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Files to ignore; may be given many times.")
]
Shape = Annotated[str | None, Option(metavar="WxH", help="The size of the faces in a matrix.")]
Strict = Annotated[bool, Option("--strict", help="Stop at a damaged image; do not skip it.")]


def parse_size(text: str | None, option: str) -> tuple[int, int] | None:
    """Width x height as typed, to the library's (height, width)."""
    if text is None:
        return None
    sides = re.fullmatch(r"\s*0*([1-9]\d{0,8})\s*[xX\u00d7]\s*0*([1-9]\d{0,8})\s*", text)
    if not sides:
        raise BadParameter(f"{text!r} is not WIDTHxHEIGHT, such as 92x112.", param_hint=option)
    return int(sides[2]), int(sides[1])


def parse_count(text: str) -> int | float:
    """A whole number is a count, and one with a decimal point a share of the variance."""
    text = text.strip()
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if re.fullmatch(r"\d*\.\d+|\d+\.", text) and 0 < float(text) <= 1:
        return float(text)
    raise BadParameter(
        f"{text!r} is no count, such as 50, or share, such as 0.95.", param_hint="-k"
    )


def parse_k(text: str | None) -> int | float | str | None:
    return text if text is None or text in ("knee", "cv") else parse_count(text)


@contextmanager
def usage_errors() -> Iterator[None]:
    """Let the library check an option's value, and report a bad one as wrong usage."""
    try:
        yield
    except InputError as error:
        raise BadParameter(str(error)) from None


def check_output(output: str, suffixes: Iterable[str], inputs: Iterable[object]) -> None:
    """Refuse an output of another type, or one that would replace an input.

    `inputs` are the files read, the sources of a data set's entries included.
    """
    if (suffixes := list(suffixes)) and Path(output).suffix.lower() not in suffixes:
        raise BadParameter(f"{output!r} must end in {' or '.join(suffixes)}.")
    if not Path(output).is_file():
        return
    for each in inputs:
        if isinstance(each, str | Path) and Path(each).is_file() and Path(each).samefile(output):
            raise InputError(f"{output} is one of the inputs. Choose another name to write to.")
