import json

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef


@pytest.fixture(scope="module")
def untidy(few, tmp_path_factory):
    labels = [label.replace("s1", "$\\frac{\x1b[2J$") for label in few[1]]
    labels[0] = "s2"
    path = tmp_path_factory.mktemp("outliers") / "model.npz"
    images = [*few[0], np.zeros((112, 92), np.uint8)]
    ef.train(images, [*labels, "s3"], method="dct", detect="never").save(path)
    return path


def test_a_ranked_list_and_a_sheet(run, untidy, tmp_path):
    done = run("outliers", untidy, "-o", tmp_path / "sheet.png")
    _, first, second = done.out.splitlines()
    assert first.split()[:5] == ["1", "1.00", "image", "49", "not_a_face"]
    assert second.endswith(r"looks like $\frac{\x1b[2J$")
    assert Image.open(tmp_path / "sheet.png").width > 500


def test_json_and_top(run, untidy):
    (only,) = json.loads(run("outliers", untidy, "--top", 1, "--json").out)
    assert (only["image"], only["label"], only["kind"]) == ("image 49", "s3", "not_a_face")


def test_a_tidy_model(run, model_file, tmp_path):
    done = run("outliers", model_file, "-o", tmp_path / "sheet.svg")
    assert (done.status, done.out) == (0, "No outliers in 48 training images.\n")
    assert (tmp_path / "sheet.svg").exists()
    assert run("outliers", model_file, "-o", tmp_path / "sheet.txt").status == 2
