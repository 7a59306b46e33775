"""Small pieces of HTML by which a notebook shows a model, an answer and an evaluation."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eigenfaces.model import summary
from eigenfaces.model.model import Model
from eigenfaces.model.projection import picture
from eigenfaces.model.results import Recognition
from eigenfaces.text import printable

_EIGENFACES, _HEIGHT = 7, 96


class Tabled(Protocol):
    def table(self) -> Sequence[Sequence[str]]:
        """Rows of text, the first being the header."""
        ...


def model_html(model: Model) -> str:
    """What the model was trained on, its mean face and its first eigenfaces."""
    pca, levels = model.eigenfaces, model.parts["normaliser"].value_range
    pictures = [_image(picture(model.parts, pca.mean), "mean face", *levels)]
    for number, row in enumerate(pca.components[:_EIGENFACES], 1):
        reach = float(np.abs(row).max())
        pictures.append(_image(row.reshape(model.shape), f"eigenface {number}", -reach, reach))
    learnt = _text(" ".join(summary.what_was_learnt(model.parts)))
    heading = _text(summary.headline(model.parts))
    return f"<div><p><b>{heading}</b></p><p>{' '.join(pictures)}</p><p>{learnt}</p></div>"


def recognition_html(answer: Recognition) -> str:
    """The face, the verdict and the nearest people."""
    facts = [answer.error or answer.image]
    if answer.candidates and answer.threshold is not None:
        facts.append(f"threshold {answer.threshold:.4g}")
    parts = [f"<p><b>{_text(answer.label or answer.status)}</b> ({_text(', '.join(facts))})</p>"]
    if answer.crop is not None:
        parts.append(_image(answer.crop, "the face", 0, 255))
    if answer.candidates:
        rows = [(each.label, f"{each.distance:.4g}", each.image) for each in answer.candidates]
        parts.append(_table([("person", "distance", "nearest photo"), *rows]))
    return f"<div>{''.join(parts)}</div>"


def evaluation_html(evaluation: Tabled) -> str:
    return _table(evaluation.table())


def _text(text: str) -> str:
    # A notebook would typeset what lies between two dollar signs in one element.
    return escape(printable(text)).replace("$", "<span>$</span>")


def _table(rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows[1:])
    return f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"


def _image(values: NDArray[Any], title: str, black: float, white: float) -> str:
    image = Image.fromarray(np.interp(values, (black, white), (0, 255)).round().astype(np.uint8))
    image.thumbnail((2 * _HEIGHT, _HEIGHT))
    image.save(png := io.BytesIO(), "png")
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img src="{source}" alt="{title}" title="{title}" style="display:inline-block">'
