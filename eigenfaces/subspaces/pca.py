"""Principal component analysis by the snapshot method.

For n centred faces of d pixels in the rows of X, the eigenfaces are the eigenvectors of the
d x d matrix X'X. With fewer faces than pixels there is a shortcut: if XX'v = s v, then
X'X (X'v) = s (X'v). So the n x n Gram matrix XX' has the same eigenvalues, and each of its
eigenvectors v gives an eigenface X'v, a weighted sum of the faces.
"""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenfaces.arrays import Floats, LazyRows, Rows, blocks, column_means, squared_lengths
from eigenfaces.errors import InputError
from eigenfaces.subspaces.eigensolver import Matrix, top_eigenpairs

DEFAULT_MOST = 500
_NULL = 1e-11  # a float64 eigenvalue under this share of the largest is mostly rounding
# A float32 product is off by about 2e-7 of its largest entry, and eigenvalues may be off by 1e-4.
_FLOAT32_FLOOR = 5e-3


@dataclass(frozen=True, eq=False)
class PCA:
    """A mean and the directions of most variance around it."""

    mean: Floats  # (d,)
    components: Floats  # (k, d), orthonormal rows
    eigenvalues: Floats  # (k,), the variance along each, divided by n - 1
    total_variance: float  # of all directions, kept or not

    @property
    def k(self) -> int:
        return len(self.eigenvalues)

    @property
    def variance_kept(self) -> Floats:
        """The share of the variance in the first 1, 2, ... k components."""
        return (np.cumsum(self.eigenvalues) / self.total_variance).clip(max=1)

    def first(self, k: int | float | None) -> "PCA":
        """The leading components: a count, a share of the variance, or all."""
        check_k(k)
        if k is not None and not isinstance(k, Integral):
            k = int(np.searchsorted(self.variance_kept, k)) + 1
        return replace(self, components=self.components[:k], eigenvalues=self.eigenvalues[:k])

    def encode(self, rows: Floats) -> Floats:
        """Project: (n, d) rows to (n, k) scores."""
        return (rows - self.mean) @ self.components.T

    def decode(self, scores: Floats) -> Floats:
        """Reconstruct from the scores on as many leading components as are given."""
        return self.mean + scores @ self.components[: scores.shape[-1]]

    def distance_from_space(self, rows: Floats, scores: Floats | None = None) -> Floats:
        """The length of what the components leave unexplained, by Pythagoras."""
        centred = rows - self.mean
        scores = centred @ self.components.T if scores is None else scores
        squares = squared_lengths(centred) - squared_lengths(scores)
        distances: Floats = np.sqrt(np.maximum(squares, 0))
        return distances


def check_k(k: object) -> None:
    count = isinstance(k, Integral) and not isinstance(k, bool) and int(k) >= 1
    share = isinstance(k, Real) and not isinstance(k, Integral) and 0 < float(k) <= 1
    if not (k is None or count or share):
        raise InputError(
            f"k is {k!r}. Give a count of 1 or more, or a share of the variance such as 0.95."
        )


def fit_pca(rows: ArrayLike | LazyRows, k: int | float | None = None, centre: bool = True) -> PCA:
    """Exact PCA of (n, d) rows.

    `k` is a count, or a share of the variance; the default is all, up to 500. Directions with no
    variance are dropped, so there may be fewer. The result is float32 where that holds the input.

    >>> pca = fit_pca([[0, 0], [3, 4], [6, 8]])
    >>> pca.components, pca.eigenvalues
    (array([[0.6, 0.8]]), array([25.]))
    """
    check_k(k)
    data = rows if isinstance(rows, LazyRows) else np.asarray(rows)
    if len(data.shape) != 2 or 0 in data.shape or data.dtype.kind not in "buif":
        raise InputError(f"PCA needs (n, d) numbers, but got {data.dtype} of shape {data.shape}.")
    mean = column_means(data)
    if not np.isfinite(mean).all():
        raise InputError("The rows hold NaN or infinite values. Replace or remove them.")
    mean *= centre
    dtype = np.dtype(np.float32 if np.can_cast(data.dtype, np.float32) else np.float64)
    rank = min(len(data) - centre, data.shape[1])
    # float32 is twice as fast, and is used if the spectrum shows that it was precise enough.
    solution = _solve(data, mean, k, rank, dtype) or _solve(data, mean, k, rank, np.dtype(float))
    assert solution is not None
    values, components, total = solution
    degrees = max(len(data) - 1, 1)
    components = fix_signs(components.astype(dtype, copy=False))
    return PCA(mean.astype(dtype), components, values / degrees, total / degrees)


def fix_signs(components: Floats) -> Floats:
    """Flip rows, in place, so that each one's entry of largest magnitude is positive."""
    components[components.max(axis=1) < -components.min(axis=1)] *= -1
    return components


def _solve(
    rows: Rows, mean: Matrix, k: int | float | None, rank: int, dtype: np.dtype[Any]
) -> tuple[Matrix, Floats, float] | None:
    """Eigenvalues, eigenvectors and trace of X'X, or None if `dtype` is too coarse for them."""
    n, d = rows.shape
    snapshot = d > n
    with np.errstate(over="ignore", invalid="ignore"):
        if snapshot:
            centred = np.empty((n, d), dtype)
            for block in blocks(n, d):
                np.subtract(rows[block], mean.astype(dtype), out=centred[block])
            product = (centred @ centred.T).astype(float, copy=False)  # (n, n)
        else:
            product = _scatter(rows, mean.astype(dtype))  # (d, d)
    total, single = float(np.trace(product)), dtype == np.float32
    if single and not 1e-20 < total < np.inf:
        return None
    values, vectors = _leading(product, k, rank)
    # What rounding the mean leaves behind looks like variance, even among identical rows.
    blur = n * float(np.finfo(dtype).eps) ** 2 * float(mean @ mean)
    if single and values.min(initial=np.inf) < _FLOAT32_FLOOR * product.max() + 1e5 * blur:
        return None
    real = values > _NULL * values.max(initial=0) + 1e2 * blur
    values, vectors = values[real], vectors[real]
    if snapshot:
        return values, (vectors / np.sqrt(values)[:, None]).astype(dtype) @ centred, total
    return values, vectors, total


def _scatter(rows: Rows, mean: Floats) -> Matrix:
    """X'X, summed over blocks, so that memory does not grow with the number of rows."""
    from scipy.linalg import get_blas_funcs

    # BLAS computes one triangle of such a product; numpy would copy it across for every block.
    upper_product = get_blas_funcs("syrk", dtype=mean.dtype)
    scatter = np.zeros((len(mean), len(mean)), order="F")
    product = np.zeros(scatter.shape, mean.dtype, order="F")
    for block in blocks(*rows.shape):
        scatter += upper_product(1, (rows[block] - mean).T, c=product, overwrite_c=True)
    del product
    scatter += np.triu(scatter, 1).T
    return scatter.T


def _leading(product: Matrix, k: int | float | None, rank: int) -> tuple[Matrix, Matrix]:
    if k is None or isinstance(k, Integral):
        return top_eigenpairs(product, min(int(k or DEFAULT_MOST), rank))
    wanted = k * np.trace(product)
    values, vectors = top_eigenpairs(product, min(DEFAULT_MOST, rank))
    if values.sum() < wanted and len(values) < rank:
        values, vectors = top_eigenpairs(product, rank)
    count = np.searchsorted(np.cumsum(values), wanted) + 1
    return values[:count], vectors[:count]


def snapshot_coordinates(rows: NDArray[Any]) -> Floats:
    """The n rows turned into n columns or fewer, with every length and angle as it was.

    A fit that depends on lengths and angles alone can then be repeated at little cost.
    """
    if rows.shape[1] <= len(rows):
        return rows
    gram = (rows @ rows.T).astype(float)
    values, vectors = top_eigenpairs(gram, len(gram))
    coordinates: Floats = (vectors.T * np.sqrt(np.maximum(values, 0))).astype(rows.dtype)
    return coordinates
