"""The table of methods."""

from eigenfaces.errors import InputError
from eigenfaces.images.features import describe_faces, describe_nuisances
from eigenfaces.recognition.method import Features, Method, Prior
from eigenfaces.recognition.thresholds import Fixed, Tail
from eigenfaces.subspaces.pca import PCA, fit_pca
from eigenfaces.subspaces.whitening import Whitening, fit_whitening

DEFAULT_METHOD = "robust"

_TABLE = [
    Method(
        "robust",
        "Gabor features, with the variation within each person shrunk",
        lambda examples, _: fit_whitening(examples),
        Whitening,
        metric="cosine",
        features=Features(describe_faces, describe_nuisances),
        fit_sample=1500,
        pull=0.75,
        long_codes=True,
        prior=Prior(
            Tail(length=0.021, people=10),
            alone=(Fixed(0.034, 0.15), Fixed(0.04, 0.15)),
            several=(Fixed(0.9, 0.025), Fixed(0.38, 0.1)),
        ),
    ),
    Method(
        "eigenfaces",
        "the textbook method: PCA of the pixels",
        lambda examples, k: fit_pca(examples.rows, k),
        PCA,
        is_eigenfaces=True,
        isotropic=True,
    ),
]
METHODS = {method.name: method for method in _TABLE}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
