"""Write an evaluation to a folder: its table, its JSON and its figures."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from eigenfaces.evaluation.classifiers import MATCHERS
from eigenfaces.evaluation.results import Evaluation, result_name
from eigenfaces.files import OutputKind, PathLike, starts_with
from eigenfaces.plots import evaluation as curves
from eigenfaces.plots.evaluation_mistakes import confusions, misnamed
from eigenfaces.plots.saving import FIGURE, save_figure
from eigenfaces.plots.style import default_settings
from eigenfaces.recognition.methods import METHODS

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
_OF_EACH = {"confusions-{}.png": confusions, "misnamed-{}.png": misnamed}


def check_folder(
    folder: PathLike,
    methods: Iterable[str],
    matchers: Iterable[str],
    force: bool = False,
    inputs: Sequence[object] = (),
) -> None:
    """Refuse a folder in which the results of these methods would replace what they must not."""
    _TABLE.check(Path(folder, "table.txt"), force, inputs)
    _JSON.check(Path(folder, "evaluation.json"), force, inputs)
    for name in [*_OF_ALL, *_files_of_each(methods, matchers)]:
        FIGURE.check(Path(folder, name), force, inputs)


def _files_of_each(methods: Iterable[str], matchers: Iterable[str]) -> list[str]:
    results = [result_name(method, matcher) for method in methods for matcher in matchers]
    return [file.format(name) for name in results for file in _OF_EACH]


@default_settings
def save_evaluation(evaluation: Evaluation, folder: PathLike, force: bool = False) -> None:
    """No figure of an earlier run stays to mislead: each is replaced or deleted."""
    methods = {result.method for result in evaluation.results}
    check_folder(folder, methods, {result.matcher for result in evaluation.results}, force)
    _TABLE.write(Path(folder, "table.txt"), f"{evaluation.headline}\n{evaluation}\n", force)
    as_json = json.dumps(evaluation.as_json(), allow_nan=False, indent=1)
    _JSON.write(Path(folder, "evaluation.json"), f"{as_json}\n", force)
    for name, draw_all in _OF_ALL.items():
        save_figure(draw_all(evaluation), Path(folder, name), force)
    for name in _files_of_each(METHODS, MATCHERS):
        FIGURE.remove(Path(folder, name))
    for result in evaluation.results:
        for name, draw in _OF_EACH.items():
            save_figure(draw(result), Path(folder, name.format(result.name)), force)
