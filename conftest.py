"""What all tests share, and the names that the examples in the docstrings start from."""

from copy import copy

import pytest
from threadpoolctl import threadpool_limits

import eigenfaces as ef


@pytest.fixture(scope="session", autouse=True)
def _one_core_each():
    """Test files run side by side on all cores, so threads within each would only compete."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def _example():
    faces = ef.load_faces(ef.sample_folder()).take(range(60))
    return faces, ef.train(faces.take(range(0, 50, 2)))


@pytest.fixture(autouse=True)
def _docstring_names(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        faces, model = request.getfixturevalue("_example")
        doctest_namespace.update(ef=ef, faces=faces, model=copy(model))
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
