"""Print the accuracy tables: `python -m benchmarks.accuracy FOLDER`.

FOLDER holds orl.zip, yale.zip, yaleb.zip, lfw.zip and scenes.zip. tasks.json lists the training
files of each split. The probes are those people's other faces, and everyone else is a stranger.
"""

import argparse
import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import eigenfaces as ef
from benchmarks.common import print_header, print_machine, print_row
from benchmarks.peers import PEERS, Array, haar_cascade, haar_crop
from eigenfaces.recognition.methods import METHODS

TASKS = json.loads((Path(__file__).parent / "tasks.json").read_text())


@dataclass
class Split:
    path: Path
    images: Array
    people: Array
    train: Array
    probes: Array
    strangers: Array


@cache
def read(path: Path) -> tuple[Array, Array, list[str]]:
    """Images exactly as stored, their people as numbers, and their paths."""
    size = (480, 640) if path.stem == "scenes" else None
    faces = ef.load_faces(path, detect="never", size=size)
    return faces.images, np.unique(faces.labels, return_inverse=True)[1], faces.paths


@cache
def haar_crops(path: Path) -> dict[int, Array]:
    cascade = haar_cascade()
    crops = enumerate(haar_crop(photo, cascade) for photo in read(path)[0])
    return {index: crop for index, crop in crops if crop is not None}


def splits(folder: Path, task: str, fresh: int = 0) -> Iterator[Split]:
    """The task's own splits, or `fresh` random ones with as many people and photos."""
    path = folder / f"{TASKS[task]['set']}.zip"
    images, people, paths = read(path)
    chosen = [np.flatnonzero(np.isin(paths, names)) for names in TASKS[task]["train"]]
    if fresh:
        random, count = np.random.default_rng(2027), len(set(people[chosen[0]]))
        galleries = [random.choice(people.max() + 1, count, replace=False) for _ in range(fresh)]
        each = len(chosen[0]) // count
        chosen = [
            np.concatenate([random.permutation(np.flatnonzero(people == p))[:each] for p in known])
            for known in galleries
        ]
    for train in chosen:
        known = np.isin(people, people[train])
        probes = np.setdiff1d(np.flatnonzero(known), train)
        yield Split(path, images, people, train, probes, np.flatnonzero(~known))


def ours(method: str, split: Split) -> ef.Model:
    return ef.train(split.images[split.train], split.people[split.train], method=method)


def nearest(name: str, split: Split, asked: Array) -> tuple[Array, Array | None]:
    """The nearest person to each face asked about (-1 if no face is found), and the distance."""
    if name not in PEERS:
        answers = ours(name, split).recognize_many(split.images[asked], 1, closed_set=True)
        people = np.array([int(answer.label or -1) for answer in answers])
        return people, np.array([answer.distance for answer in answers])
    if split.path.stem != "scenes":
        return PEERS[name](
            split.images[split.train], split.people[split.train], split.images[asked]
        )
    crops = haar_crops(split.path)
    train, found = ([i for i in part if i in crops] for part in (split.train, asked))
    images, probes = (np.array([crops[i] for i in part]) for part in (train, found))
    people = np.full(len(asked), -1)
    people[np.isin(asked, found)] = PEERS[name](images, split.people[train], probes)[0]
    return people, None


def error(name: str, split: Split) -> float:
    return float(np.mean(nearest(name, split, split.probes)[0] != split.people[split.probes]))


def named_at_one_percent(name: str, split: Split) -> float:
    people, distances = nearest(name, split, np.concatenate([split.probes, split.strangers]))
    if distances is None:
        return np.nan
    count = len(split.probes)
    accepted = distances[:count] < np.quantile(distances[count:], 0.01)
    return float(np.mean(accepted & (people[:count] == split.people[split.probes])))


def with_own_threshold(method: str, split: Split) -> tuple[float, float, float]:
    """Shares: strangers accepted, probes named, and probes that training expected to name."""
    model = ours(method, split)
    strangers = model.recognize_many(split.images[split.strangers], 1)
    probes = zip(model.recognize_many(split.images[split.probes], 1), split.probes, strict=True)
    return (
        float(np.mean([answer.status == "match" for answer in strangers])),
        float(np.mean([answer.label == str(split.people[i]) for answer, i in probes])),
        model.info()["expected_named"],
    )


def mean_percent(measure: Callable[[str, Split], float], name: str, all_splits: list[Split]) -> str:
    try:
        mean = np.mean([measure(name, split) for split in all_splits])
    except ValueError:  # it refuses this task, as Fisher does with one photo each
        return "-"
    return "-" if np.isnan(mean) else f"{100 * mean:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", default="robust,eigenfaces", help="or `all`")
    parser.add_argument("--tasks", default=",".join(TASKS))
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--fresh", type=int, default=0, help="random galleries for each open task")
    given = parser.parse_args()
    methods = list(METHODS) if given.methods == "all" else given.methods.split(",")
    names = methods + ([] if given.no_peers else list(PEERS))
    open_tasks = [task for task in given.tasks.split(",") if "open" in task]
    closed_tasks = [task for task in given.tasks.split(",") if "open" not in task]
    warnings.filterwarnings("ignore", module="sklearn")
    print_machine()

    for title, measure, tasks in (
        ("rank-1 error, %", error, closed_tasks),
        ("named at 1% strangers, %", named_at_one_percent, [] if given.fresh else open_tasks),
    ):
        if tasks:
            print_header(title, *names)
        for task in tasks:
            all_splits = list(splits(given.folder, task))
            print_row(task, *(mean_percent(measure, name, all_splits) for name in names))

    print_header(
        "own threshold, %",
        "method",
        "strangers named",
        "worst gallery",
        "own people named",
        "expected",
    )
    for task in open_tasks:
        for method in methods:
            all_splits = splits(given.folder, task, given.fresh)
            shares = 100 * np.array([with_own_threshold(method, split) for split in all_splits])
            accepted, named, expected = shares.mean(axis=0)
            cells = accepted, shares[:, 0].max(), named, expected
            print_row(task, method, *(f"{cell:.1f}" for cell in cells))


if __name__ == "__main__":
    main()
