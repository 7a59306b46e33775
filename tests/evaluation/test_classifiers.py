import numpy as np
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

from eigenfaces.evaluation.classifiers import SMOOTHING, centroid, naive_bayes
from eigenfaces.recognition.gallery import fit_gallery

random = np.random.default_rng(0)
PEOPLE = np.repeat(np.arange(4), [1, 3, 6, 9])
CODES = (random.normal(size=(19, 5)) + PEOPLE[:, None]) * [9, 4, 2, 1, 0.1]
PROBES = random.normal(2, 4, (50, 5))


def test_centroid_equals_scikit_learns():
    means = NearestCentroid().fit(CODES, PEOPLE).centroids_
    distances = centroid(fit_gallery("euclidean", CODES, PEOPLE))(PROBES)
    np.testing.assert_allclose(distances, cdist(PROBES, means))


def test_naive_bayes_equals_scikit_learns():
    theirs = GaussianNB(priors=[0.25] * 4, var_smoothing=SMOOTHING).fit(CODES, PEOPLE)
    surprise = naive_bayes(fit_gallery("euclidean", CODES, PEOPLE))(PROBES)
    np.testing.assert_allclose(np.log(0.25) - surprise / 2, theirs.predict_joint_log_proba(PROBES))
