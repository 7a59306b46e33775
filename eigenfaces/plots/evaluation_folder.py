"""Write an evaluation to a folder: its table, its JSON and its figures."""

import json
from collections.abc import Iterable
from pathlib import Path

from eigenfaces.evaluation.results import Evaluation
from eigenfaces.files import PathLike, written_whole
from eigenfaces.plots import evaluation as curves
from eigenfaces.plots.evaluation_mistakes import confusions, misnamed
from eigenfaces.plots.saving import save_figure

_TABLE, _JSON = "table.txt", "evaluation.json"
_OF_ALL = {
    "cmc.png": curves.cmc,
    "roc.png": curves.roc,
    "det.png": curves.det,
    "open-set.png": curves.open_set,
    "accuracy-by-k.png": curves.accuracy_by_k,
}
_OF_EACH = {"confusions-{}.png": confusions, "misnamed-{}.png": misnamed}


def file_names(results: Iterable[str]) -> list[str]:
    """What `save_evaluation` writes, given the names of the results."""
    return [_TABLE, _JSON, *_OF_ALL, *(file.format(name) for name in results for file in _OF_EACH)]


def save_evaluation(evaluation: Evaluation, folder: PathLike) -> None:
    """A figure with nothing to show is written too, so that none of an earlier run misleads."""
    texts = {
        _TABLE: f"{evaluation.headline}\n{evaluation}",
        _JSON: json.dumps(evaluation.as_json(), allow_nan=False, indent=1),
    }
    for name, text in texts.items():
        with written_whole(Path(folder, name)) as file:
            file.write(f"{text}\n".encode())
    for name, draw_all in _OF_ALL.items():
        save_figure(draw_all(evaluation), Path(folder, name))
    for result in evaluation.results:
        for name, draw in _OF_EACH.items():
            save_figure(draw(result), Path(folder, name.format(result.name)))
