"""Non-negative matrix factorisation: a face as a sum of parts, with nothing ever subtracted."""

from dataclasses import dataclass

import numpy as np

from eigenfaces.extras import require_sklearn, without_convergence_warnings
from eigenfaces.subspaces.examples import (
    Examples,
    Pictures,
    check_varied,
    how_it_ended,
    modest_k,
    numbered,
)
from eigenfaces.subspaces.rows import Floats, squared_lengths

_DEFAULT_K = 30
_MOST_STEPS = 1000
_TOLERANCE = 1e-2  # the share of the first step's gradient at which descent stops


@dataclass(frozen=True, eq=False)
class NMF:
    floor: Floats  # (d,): zero, but for pixels that a normalisation has made negative
    parts: Floats  # (k, d), non-negative and of length 1, the most varying in use first
    typical: Floats  # (k,): each part's mean weight in the training faces
    steps: int

    def encode(self, rows: Floats) -> Floats:
        """The non-negative weights that come nearest to each row."""
        from scipy.optimize import nnls

        # The same least squares in k equations, where the pixels would give d.
        parts = self.parts.astype(float)
        root = np.linalg.cholesky(parts @ parts.T + 1e-9 * np.eye(len(parts)))
        targets = np.linalg.solve(root, parts @ (rows - self.floor).T).T
        weights = [nnls(root.T, target, maxiter=30 * len(parts))[0] for target in targets]
        return np.array(weights, self.parts.dtype)

    def decode(self, scores: Floats) -> Floats:
        given = scores.shape[-1]
        return self.floor + scores @ self.parts[:given] + self.typical[given:] @ self.parts[given:]

    def pictures(self, count: int) -> Pictures:
        return numbered("part", self.parts[:count])

    def remarks(self) -> list[str]:
        return [how_it_ended("NMF", len(self.parts), self.steps, _MOST_STEPS)]


def fit_nmf(examples: Examples, k: int | None = None) -> NMF:
    require_sklearn("nmf")
    from sklearn.decomposition import non_negative_factorization

    rows = examples.rows[:]
    check_varied(rows)
    floor = np.minimum(rows.min(axis=0), 0)
    count = min(k or modest_k(examples, _DEFAULT_K), *rows.shape)
    with without_convergence_warnings():
        weights, parts, steps = non_negative_factorization(
            rows - floor,
            n_components=count,
            # The default start is far off, and the tolerance is relative to it.
            init="nndsvd",
            tol=_TOLERANCE,
            max_iter=_MOST_STEPS,
            random_state=0,
        )
    # A part can trade scale with its weights, which would leave distances arbitrary.
    lengths = np.sqrt(squared_lengths(parts))
    weights *= lengths
    order = np.argsort(-weights.var(axis=0), kind="stable")
    order = order[weights.any(axis=0)[order]]
    return NMF(floor, parts[order] / lengths[order, None], weights.mean(axis=0)[order], int(steps))
