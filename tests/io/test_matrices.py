import sys

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat

from eigenfaces.datasets.listing import list_data
from eigenfaces.errors import InputError
from eigenfaces.io.images import inspect_image, read_grey
from eigenfaces.io.levels import choose_levels

NUMBERS = np.repeat([1.0, 2.0, 3.0], 2)
NAMES = ["1", "1", "2", "2", "3", "3"]


@pytest.fixture
def faces(orl):
    return orl[:3, :2].reshape(6, 112, 92)


@pytest.fixture
def squares(faces):
    return faces[:, 10:102]


def matlab_rows(faces):
    return np.array([face.ravel(order="F") for face in faces])


def assert_holds(listing, faces, names=None):
    levels = choose_levels(inspect_image(entry.source) for entry in listing.entries)
    assert_array_equal([read_grey(e.source, levels).pixels for e in listing.entries], faces)
    assert [entry.label for entry in listing.entries] == (names or [None] * len(faces))


@pytest.mark.parametrize(
    ("arrange", "choice"),
    [
        (matlab_rows, "one a row"),
        (lambda faces: matlab_rows(faces).T / 255, "one a column"),
        (lambda faces: faces.transpose(1, 2, 0), "stacked"),
        (lambda faces: faces.transpose(1, 2, 0)[:, :, None], "stacked"),
        (lambda faces: faces, "stacked"),
    ],
)
@pytest.mark.parametrize("labelled", [True, False])
def test_matlab_files(tmp_path, squares, arrange, choice, labelled):
    extra = {"gnd": NUMBERS[:, None]} if labelled else {}
    savemat(tmp_path / "a.mat", {"fea": arrange(squares), "order": np.arange(6), **extra})
    listing = list_data(tmp_path / "a.mat")
    assert_holds(listing, squares, NAMES if labelled else None)
    assert choice in listing.notes[0]


@pytest.mark.parametrize("dtype", [object, str])
def test_matlab_text_labels(tmp_path, squares, dtype):
    names = ["Ada", "Ada", "007", "007", "Zoë B", "Zoë B"]
    savemat(tmp_path / "a.mat", {"X": matlab_rows(squares), "who": np.array(names, dtype)})
    assert_holds(list_data(tmp_path / "a.mat"), squares, names)


def test_matlab_v73(tmp_path, squares, monkeypatch):
    path, names = tmp_path / "a.mat", ["Ada", "Ada", "Bo", "Bo", "Zoë", "Zoë"]
    with h5py.File(path, "w", userblock_size=512) as file:
        file["fea"] = matlab_rows(squares).T
        cells = file.create_dataset("names", (1, 6), h5py.ref_dtype)
        cells.attrs["MATLAB_class"] = np.bytes_("cell")
        for i, name in enumerate(names):
            text = file.create_dataset(f"#refs#/{i}", data=[[ord(c)] for c in name], dtype="u2")
            text.attrs["MATLAB_class"] = np.bytes_("char")
            cells[0, i] = text.ref
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert_holds(list_data(path), squares, names)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"'mat73' extra.*pip install h5py"):
        list_data(path)


def test_numpy_files(tmp_path, squares):
    rows = squares.reshape(6, -1)
    for number, array in enumerate([rows, rows.T, squares, np.stack([squares] * 3, axis=-1)]):
        np.save(tmp_path / f"{number}.npy", array)
        assert_holds(list_data(tmp_path / f"{number}.npy"), squares)
    np.savez(tmp_path / "a.npz", data=rows, mean=rows.mean(axis=0), target=NUMBERS)
    assert_holds(list_data(tmp_path / "a.npz"), squares, NAMES)


def test_the_label_count_beats_the_longer_axis(tmp_path, orl):
    small = orl.reshape(400, 112, 92)[:, :80:5, :80:5]
    np.savez(tmp_path / "a.npz", x=small.reshape(400, 256), y=["Ada"] * 400)
    assert_holds(list_data(tmp_path / "a.npz"), small, ["Ada"] * 400)


@pytest.mark.parametrize("suffix", ["mat", "npy"])
def test_faces_that_are_not_square_need_their_shape(tmp_path, faces, suffix):
    savemat(tmp_path / "a.mat", {"fea": matlab_rows(faces)})
    np.save(tmp_path / "a.npy", faces.reshape(6, -1))
    path = tmp_path / f"a.{suffix}"
    assert_holds(list_data(path, shape=(112, 92)), faces)
    for shape, cause in [(None, "--shape WxH"), ((92, 112), "Swap"), ((9, 9), "9x9 is 81")]:
        with pytest.raises(InputError, match=cause):
            list_data(path, shape=shape)


def test_train_and_test_variables(tmp_path, faces):
    path = tmp_path / "a.npz"
    np.savez(path, trainX=faces[:2], trainY=NUMBERS[:2], testX=faces[2:], testY=NUMBERS[2:])
    assert_holds(list_data(path), faces[:2], NAMES[:2])
    assert_holds(list_data(path).test, faces[2:], NAMES[2:])
    assert_holds(list_data(path, probes=True), faces, NAMES)


def test_centred_faces_are_shifted_back(tmp_path, faces):
    faces = faces.copy()
    faces[0, 0, :2] = 0, 255
    np.save(tmp_path / "a.npy", faces - 128.0)
    assert_holds(list_data(tmp_path / "a.npy"), faces)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"x": None, "y": np.zeros(5)}, "5 labels in 'y'"),
        ({"x": None, "y": np.array(NAMES, object)}, "pickled"),
        ({"x": None, "age": NUMBERS, "who": NUMBERS}, "any of age, who"),
        ({"x": np.zeros((256, 256))}, "does not look like pictures"),
        ({"y": NUMBERS}, "no matrix of faces"),
    ],
)
def test_unclear_matrices_are_refused(tmp_path, faces, variables, cause):
    np.savez(tmp_path / "a.npz", **{k: faces if v is None else v for k, v in variables.items()})
    with pytest.raises(InputError, match=cause):
        list_data(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["a.mat", "a.npy", "a.npz"])
def test_a_truncated_file_is_refused(tmp_path, faces, name):
    savemat(tmp_path / "a.mat", {"fea": faces})
    np.save(tmp_path / "a.npy", faces)
    np.savez(tmp_path / "a.npz", faces)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:5000])
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        list_data(tmp_path / name)


def test_faces_in_memory(faces, squares, orl_folder):
    paths = [orl_folder / f"s{person}" / f"{photo}.png" for person in (1, 2, 3) for photo in (1, 2)]
    rows = faces.reshape(6, -1)
    for images in (faces, rows, list(rows), list(faces), map(Image.fromarray, faces), paths):
        assert_holds(list_data(images, NUMBERS, shape=(112, 92)), faces, NAMES)
    assert_holds(list_data(squares.reshape(6, -1), np.array(NAMES, "S")), squares, NAMES)
    assert list_data(paths).entries[0].name == "1.png"


@pytest.mark.parametrize(
    ("labels", "cause"), [([1, 2], "6 faces .* 2 labels"), ([1, 1, np.nan, 2, 3, 3], "Label 3")]
)
def test_labels_in_memory_are_checked(faces, labels, cause):
    with pytest.raises(InputError, match=cause):
        list_data(faces, labels)


def test_a_single_number_is_no_labels(squares, tmp_path):
    savemat(tmp_path / "faces.mat", {"faces": matlab_rows(squares).T, "person": 38})
    assert_holds(list_data(tmp_path / "faces.mat"), squares)
