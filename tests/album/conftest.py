import pytest

import eigenfaces as ef
from tests.photos import alone


@pytest.fixture(scope="session")
def model(orl):
    """A model of whole photos of s1 to s6, in place of the usual one of crops."""
    faces = orl[:6, :4].reshape(-1, 112, 92)
    return ef.train([alone(face) for face in faces], [f"s{n // 4 + 1}" for n in range(24)])


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
