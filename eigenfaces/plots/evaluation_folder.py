"""Write an evaluation to a folder: its table, its JSON and its figures."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from eigenfaces.evaluation.matchers import MATCHERS
from eigenfaces.evaluation.results import NO_FACE, Evaluation, Result, result_name
from eigenfaces.files import OutputKind, PathLike, starts_with
from eigenfaces.plots import evaluation as curves
from eigenfaces.plots.evaluation_mistakes import confusion_matrix, confusions, misnamed
from eigenfaces.plots.saving import FIGURE, save_figure
from eigenfaces.plots.style import default_settings
from eigenfaces.recognition.methods import METHODS
from eigenfaces.text import spreadsheet_text

_SQUARE_TABLE = 2000  # people; for more, a square table would be many megabytes of zeros

_TABLE = OutputKind(
    "table", recognise=starts_with(rb"[\d,]+ faces of .*\nmethod +matcher +rank-1 ")
)
_JSON = OutputKind(
    "evaluation", recognise=starts_with(rb'{\n "protocol": .*\n "description": .*\n "splits": ')
)
_OF_ALL = {
    "cmc.png": curves.cmc,
    "roc.png": curves.roc,
    "det.png": curves.det,
    "open-set.png": curves.open_set,
    "accuracy-by-k.png": curves.accuracy_by_k,
}
_OF_EACH = {
    "confusion-matrix-{}.png": confusion_matrix,
    "confusions-{}.png": confusions,
    "misnamed-{}.png": misnamed,
}
_MATRIX = OutputKind(
    "confusion matrix", recognise=starts_with(rb"person / taken for,|person,taken for,times\r")
)
_MATRIX_FILE = "confusion-matrix-{}.csv"
_KINDS_OF_EACH = {_MATRIX_FILE: _MATRIX} | dict.fromkeys(_OF_EACH, FIGURE)


def check_folder(
    folder: PathLike,
    methods: Iterable[str],
    matchers: Iterable[str],
    force: bool = False,
    inputs: Sequence[object] = (),
) -> None:
    """Refuse a folder in which the results of these methods would replace what they must not."""
    kinds = {"table.txt": _TABLE, "evaluation.json": _JSON} | dict.fromkeys(_OF_ALL, FIGURE)
    for name in [result_name(method, matcher) for method in methods for matcher in matchers]:
        kinds |= {file.format(name): kind for file, kind in _KINDS_OF_EACH.items()}
    for file, kind in kinds.items():
        kind.check(Path(folder, file), force, inputs)


@default_settings
def save_evaluation(evaluation: Evaluation, folder: PathLike, force: bool = False) -> None:
    """Write the files of `eigenfaces evaluate -o`: the table, the JSON, figures and CSVs.

    The files of an earlier run are replaced or deleted, so that none stays to mislead.

    Parameters
    ----------
    evaluation : Evaluation
    folder : path
        It is made if it is not there.
    force : bool
        Also replace files of the same names that this program did not write.

    Examples
    --------
    >>> ef.save_evaluation(ef.evaluate(faces, methods="dct", folds=2), "results")  # doctest: +SKIP
    """
    methods = {result.method for result in evaluation.results}
    check_folder(folder, methods, {result.matcher for result in evaluation.results}, force)
    _TABLE.write(Path(folder, "table.txt"), f"{evaluation.headline}\n{evaluation}\n", force)
    as_json = json.dumps(evaluation.as_json(), allow_nan=False, indent=1)
    _JSON.write(Path(folder, "evaluation.json"), f"{as_json}\n", force)
    _remove_earlier_results(Path(folder))
    for name, draw_all in _OF_ALL.items():
        save_figure(draw_all(evaluation), Path(folder, name), force)
    for result in evaluation.results:
        _MATRIX.write(Path(folder, _MATRIX_FILE.format(result.name)), matrix_as_csv(result), force)
        for name, draw in _OF_EACH.items():
            save_figure(draw(result), Path(folder, name.format(result.name)), force)


def _remove_earlier_results(folder: Path) -> None:
    """Delete by exact name, so that a figure that the user has renamed to keep it stays."""
    names = [result_name(method, matcher) for method in METHODS for matcher in MATCHERS]
    present = {path.name for path in folder.iterdir()}
    for file, kind in _KINDS_OF_EACH.items():
        for earlier in present.intersection(map(file.format, names)):
            kind.remove(folder / earlier)


def matrix_as_csv(result: Result) -> str:
    """The confusion matrix, with a row for each person or, for very many, for each cell in use."""
    names = [*map(spreadsheet_text, result.people), NO_FACE]
    table = csv.writer(text := io.StringIO())
    if len(result.people) > _SQUARE_TABLE:
        table.writerow(["person", "taken for", "times"])
        table.writerows([names[a], names[b], n] for (a, b), n in result.confusion_cells().items())
    else:
        matrix = result.confusion_matrix
        table.writerow(["person / taken for", *names[: matrix.shape[1]]])
        table.writerows([name, *row] for name, row in zip(names, matrix.tolist(), strict=False))
    return text.getvalue()
