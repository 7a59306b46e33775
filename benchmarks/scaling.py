"""Every command and every method, from the sample to a hundred thousand faces."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import eigenfaces as ef
from benchmarks.common import print_header, print_row
from benchmarks.inputs import Inputs
from benchmarks.timing import program, python, seconds, seconds_and_peak_bytes, shown
from eigenfaces.recognition.methods import METHODS

_SLOW = 10  # seconds; a job that refits is timed through the command alone if training takes this


def floors(inputs: Inputs) -> None:
    """What the libraries underneath take by themselves, for the jobs that have no peer."""
    square, files = np.ones((4096, 4096), np.float32), inputs.made_up_folder(10_000).glob("*/*")
    small, large = list(files), next(inputs.large_photos().glob("*/*"))
    draw = "import io, matplotlib.figure as m; f = m.Figure(); f.gca(); f.savefig(io.BytesIO())"
    print_header("floor", "measured")
    speed = 2 * len(square) ** 3 / seconds(partial(np.matmul, square, square))
    print_row("float32 matrix product", f"{speed / 1e9:.0f} GFLOP/s")
    for job, work in {
        "a process that imports numpy and Pillow": python("-c", "import numpy, PIL.Image"),
        "a process that saves empty axes with matplotlib": python("-c", draw),
        "Pillow decodes 10,000 faces": lambda: [np.asarray(Image.open(each)) for each in small],
        "Pillow decodes a large photo": lambda: Image.open(large).load(),
    }.items():
        print_row(job, shown(seconds(work)))


def commands(inputs: Inputs) -> None:
    """Each cell: the whole process, then the library call on a model that is open already."""
    folders = {
        "ORL": inputs.unpacked("orl"),
        "10,000": inputs.made_up_folder(10_000),
        "20 large photos": inputs.large_photos(),
    }
    columns = [dict(_column(folder, inputs.scratch)) for folder in folders.values()]
    print_header("command / library", *folders)
    for job in columns[0]:
        print_row(job, *(column[job] for column in columns))


def _column(folder: Path, scratch: Path) -> Iterator[tuple[str, str]]:
    file, copy, figure = scratch / "m.npz", scratch / "copy.npz", scratch / "figure.png"
    for method in ("eigenfaces", "robust"):
        took, peak = seconds_and_peak_bytes(
            "train", folder, "-o", file, "--method", method, "--force"
        )
        again = (
            f" / {shown(seconds(partial(ef.train, folder, method=method)))}" if took < _SLOW else ""
        )
        yield f"`train`, {method}", shown(took) + again
        yield f"peak memory, {method}", f"{peak / 1e9:.2f} GB"
    model = ef.load_model(file)
    name, probe = next(iter(model.people)), folder / model.paths[0]
    person = probe.parent

    def both(call: Callable[[], object], *arguments: object) -> str:
        return f"{shown(seconds(program(*arguments)))} / {shown(seconds(call))}"

    def draw(kind: str) -> None:
        ef.save_figure(ef.plot(model, kind), figure)

    yield "`recognize`, one", both(partial(model.recognize, probe), "recognize", file, probe)
    yield "`verify`", both(partial(model.verify, probe, probe), "verify", file, probe, probe)
    yield "`info`", both(lambda: ef.load_model(file).info(), "info", file)
    scores = "project", file, folder, "-k", 50, "-o", scratch / "scores.csv"
    yield "`project`, all", both(partial(model.project, folder, 50), *scores)
    strip = "reconstruct", file, probe, "-o", figure
    yield "`reconstruct`", both(partial(model.reconstructions, probe, [5, 25, 100]), *strip)
    yield "`plot space`", both(partial(draw, "space"), "plot", file, "space", "-o", figure)
    yield "`sample`", both(partial(model.sample, 18), "sample", file, "-o", figure)
    page = scratch / "page.html"
    yield "`report`", both(partial(ef.write_report, model, page), "report", file, "-o", page)

    refits = {
        "`enroll`": (
            lambda: ef.load_model(file).enroll("Ada", person),
            "enroll",
            copy,
            "Ada",
            person,
        ),
        "`remove`": (lambda: ef.load_model(file).remove(name), "remove", copy, name),
        "`cluster`": (partial(ef.cluster, folder), "cluster", folder, "--json"),
        "`outliers`": (partial(ef.find_outliers, model), "outliers", file),
        "`evaluate`, 1 split": (
            partial(ef.evaluate, folder, train_per_person=3, splits=1),
            *("evaluate", folder, "--train-per-person", 3, "--splits", 1),
        ),
    }
    for job, (call, *arguments) in refits.items():
        whole = seconds(program(*arguments), partial(shutil.copy, file, copy))
        yield job, shown(whole) + (f" / {shown(seconds(call))}" if whole < _SLOW else "")


def methods(inputs: Inputs) -> None:
    """Training with the threshold, on ORL and at each method's limit or 20,000 faces."""
    orl, file = inputs.unpacked("orl"), inputs.scratch / "m.npz"
    faces = np.array(list(inputs.made_up(20_000)))
    print_header("method", "`train` on ORL", "faces", "`ef.train` on those", "a probe among those")
    for name, method in METHODS.items():
        small = seconds(program("train", orl, "-o", file, "--method", name, "--force"))
        count = min(method.limits.most_faces or len(faces), len(faces))
        models: list[ef.Model] = []
        train = partial(ef.train, faces[:count], np.arange(count) // 20, method=name)
        large = seconds(lambda train=train, models=models: models.append(train()))
        probing = seconds(partial(models[0].recognize_many, faces[:500, :, ::-1])) / 500
        print_row(name, shown(small), f"{count:,}", shown(large), shown(probing))


def splits(inputs: Inputs) -> None:
    """Features are computed once, so ten splits cost far less than ten evaluations."""
    faces = inputs.faces("yaleb")
    print_header("`ef.evaluate`, robust, Yale B, 5 photos each", "time")
    for count in (1, 10):
        call = partial(ef.evaluate, faces, methods="robust", train_per_person=5, splits=count)
        print_row(f"{count} of the splits", shown(seconds(call)))


def largest(inputs: Inputs) -> None:
    folder, file = inputs.made_up_folder(100_000), inputs.scratch / "m.npz"
    took, peak = seconds_and_peak_bytes("train", folder, "-o", file, "--force")
    probing = seconds(program("recognize", file, folder / "p0" / "0.png"))
    print_header("faces", "`train`", "peak memory", "model file", "`recognize`, one")
    sizes = (f"{size / 1e9:.2f} GB" for size in (peak, file.stat().st_size))
    print_row("100,000", shown(took), *sizes, shown(probing))
