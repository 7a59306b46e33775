"""Models as earlier releases wrote them. Never write these files anew; add a folder instead.

They hold sample faces (AT&T Laboratories Cambridge) at 20 x 24: two each of s1, s2 and s3.
"""

import json
from pathlib import Path

import pytest

import eigenfaces as ef
from eigenfaces.recognition.methods import METHODS

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda path: path.stem)
def test_it_opens_whole_and_answers_as_it_did(path, orl):
    expected = json.loads((path.parent / "answers.json").read_text())[path.stem]
    model = ef.load_model(path)
    assert model.info()["people"] == {"s1": 2, "s2": 2, "s3": 2}
    assert model.threshold == expected["threshold"]
    distances = {
        c.label: c.distance for c in model.recognize(orl[1, 5], closed_set=True).candidates
    }
    assert distances == pytest.approx(expected["distances"], rel=2e-3, abs=1e-3)
    assert model.enroll("s4", orl[3, :2]) == 2


def test_every_method_has_one():
    assert {path.stem for path in STORED.glob("*/*.npz")} >= set(METHODS)
