"""Load the variables of a `.mat`, `.npy` or `.npz` file. Nothing is ever unpickled."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenfaces.errors import InputError
from eigenfaces.io.limits import MAX_MATRIX_BYTES, check_unpacked_size

Variables = dict[str, NDArray[Any]]

_MATLAB_BYTES = {"uint8": 1, "int8": 1, "logical": 1, "uint16": 2, "int16": 2, "single": 4}


def load_variables(path: str) -> Variables:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _load_matlab(path) if is_matlab(path) else _load_numpy(path)
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Use a part of it.") from None
    except Exception as error:  # each reader has errors of its own for damaged data
        if "allow_pickle" in str(error) or "Python objects" in str(error):
            raise InputError(
                f"{path} is not made of plain arrays, and pickled objects are unsafe to load. "
                "Save numbers and text only, as in np.array(names, dtype=str)."
            ) from None
        raise InputError(f"{path} cannot be read ({error}). Get a fresh copy.") from error


def is_matlab(path: str) -> bool:
    return path.lower().endswith(".mat")


def _load_numpy(path: str) -> Variables:
    if path.lower().endswith(".npy"):
        mapped = np.lib.format.open_memmap(path, mode="r")
        check_unpacked_size(path, mapped.nbytes, MAX_MATRIX_BYTES)
        return {Path(path).stem: np.asarray(mapped)}
    with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as loaded:
        size = sum(member.file_size for member in loaded.zip.infolist()) if loaded.zip else 0
        check_unpacked_size(path, size, MAX_MATRIX_BYTES)
        return {name: np.asarray(value) for name, value in loaded.items()}


def _load_matlab(path: str) -> Variables:
    import scipy.io
    import scipy.sparse

    if scipy.io.matlab.matfile_version(path)[0] == 2:
        return _load_hdf5(path)
    declared = scipy.io.whosmat(path)
    size = sum(math.prod(shape) * _MATLAB_BYTES.get(kind, 8) for _, shape, kind in declared)
    check_unpacked_size(path, size, MAX_MATRIX_BYTES)
    return {
        name: value.toarray() if scipy.sparse.issparse(value) else np.asarray(value)
        for name, value in scipy.io.loadmat(path).items()
        if not name.startswith("__")
    }


def _load_hdf5(path: str) -> Variables:
    try:
        import h5py
    except ImportError:
        raise InputError(
            f"{path} is a MATLAB v7.3 file, which needs the 'mat73' extra. "
            "Run `pip install h5py`, or save it with -v7."
        ) from None
    size = 0

    def read(dataset: Any) -> NDArray[Any]:
        nonlocal size
        size += dataset.nbytes
        check_unpacked_size(path, size, MAX_MATRIX_BYTES)
        values = np.asarray(dataset[()]).T  # HDF5 lists MATLAB's axes backwards
        kind = dataset.attrs.get("MATLAB_class")
        if kind == b"char":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        if kind == b"cell":
            for index, reference in np.ndenumerate(values):
                values[index] = read(file[reference])
        return values

    with h5py.File(path, "r") as file:
        return {name: read(item) for name, item in file.items() if isinstance(item, h5py.Dataset)}
