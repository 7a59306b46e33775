import numpy as np
import pytest
from sklearn.decomposition import PCA

from eigenfaces.subspaces.mirror import fit_mirror_pca


@pytest.mark.parametrize("width", [6, 7])
@pytest.mark.parametrize("count", [5, 60])
def test_it_equals_pca_of_the_faces_and_their_mirror_images(count, width):
    faces = np.random.default_rng(0).random((count, 8, width))
    both = np.concatenate([faces, faces[..., ::-1]]).reshape(2 * count, -1)
    ours = fit_mirror_pca(faces)
    k = min(2 * count - 1, 8 * width)
    theirs, components = PCA(k, svd_solver="full").fit(both), ours.combined(np.eye(k))
    flips = np.sign((components * theirs.components_).sum(axis=1))
    np.testing.assert_allclose(components, theirs.components_ * flips[:, None], atol=1e-8)
    scores = np.vstack([ours.scores, ours.scores * ours.signs])
    np.testing.assert_allclose(scores, theirs.transform(both) * flips, atol=1e-8)


def test_symmetric_faces_have_only_symmetric_components():
    faces = np.random.default_rng(0).random((5, 8, 6))
    assert fit_mirror_pca(faces + faces[..., ::-1]).signs.tolist() == [1] * 4
