import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from eigenfaces.recognition.gallery import DISTANCES, fit_gallery


@pytest.mark.parametrize("metric", DISTANCES)
@given(seed=st.integers(0, 1000), top=st.integers(1, 9))
def test_search_agrees_with_scipy(metric, seed, top):
    random = np.random.default_rng(seed)
    codes, probes = random.normal(size=(30, 6)), random.normal(size=(7, 6))
    people = np.sort(random.choice([0, 2, 3, 7, 8, 11], 30))
    gallery = fit_gallery(metric, codes, people)
    if metric == "mahalanobis":
        to_photos = cdist(probes, codes, metric, VI=np.diag(gallery.scale**2))
    else:
        to_photos = cdist(probes, codes, metric.replace("manhattan", "cityblock"))
    names = np.unique(people)
    expected = np.array([to_photos[:, people == name].min(axis=1) for name in names]).T
    assert_allclose(gallery.distances_to_people(probes), expected, atol=1e-9)
    photos, distances = gallery.nearest(probes, top)
    assert_array_equal(people[photos], names[expected.argsort(axis=1)[:, :top]])
    assert_allclose(distances, np.take_along_axis(to_photos, photos, axis=1), atol=1e-9)
    assert_allclose(gallery.between(probes, codes), to_photos, atol=1e-9)
