"""Write an evaluation to a folder: its table, its JSON and its figures."""

import json
from pathlib import Path

from eigenfaces.evaluation.classifiers import MATCHERS
from eigenfaces.evaluation.results import Evaluation, result_name
from eigenfaces.files import PathLike, written_whole
from eigenfaces.plots import evaluation as curves
from eigenfaces.plots.evaluation_mistakes import confusions, misnamed
from eigenfaces.plots.saving import save_figure
from eigenfaces.recognition.methods import METHODS

_TABLE, _JSON = "table.txt", "evaluation.json"
_OF_ALL = {
    "cmc.png": curves.cmc,
    "roc.png": curves.roc,
    "det.png": curves.det,
    "open-set.png": curves.open_set,
    "accuracy-by-k.png": curves.accuracy_by_k,
}
_OF_EACH = {"confusions-{}.png": confusions, "misnamed-{}.png": misnamed}


def file_names() -> list[str]:
    """All that `save_evaluation` may replace or delete."""
    return [_TABLE, _JSON, *_OF_ALL, *_files_of_each()]


def _files_of_each() -> list[str]:
    results = [result_name(method, matcher) for method in METHODS for matcher in MATCHERS]
    return [file.format(name) for name in results for file in _OF_EACH]


def save_evaluation(evaluation: Evaluation, folder: PathLike) -> None:
    """No figure of an earlier run stays to mislead: each is replaced or deleted."""
    texts = {
        _TABLE: f"{evaluation.headline}\n{evaluation}",
        _JSON: json.dumps(evaluation.as_json(), allow_nan=False, indent=1),
    }
    for name, text in texts.items():
        with written_whole(Path(folder, name)) as file:
            file.write(f"{text}\n".encode())
    for name, draw_all in _OF_ALL.items():
        save_figure(draw_all(evaluation), Path(folder, name))
    for name in _files_of_each():
        if (earlier := Path(folder, name)).is_file():
            earlier.unlink()
    for result in evaluation.results:
        for name, draw in _OF_EACH.items():
            save_figure(draw(result), Path(folder, name.format(result.name)))
