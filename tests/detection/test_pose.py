import numpy as np
import pytest
from scipy import ndimage

from eigenfaces.detection.pose import Pose, cut
from eigenfaces.detection.sampling import Pyramid, grid, interpolate


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (9, 14)])
def test_interpolation_equals_scipys_also_outside_the_picture(shape):
    rng = np.random.default_rng(0)
    pictures = rng.integers(256, size=(3, *shape), dtype=np.uint8)
    x, y = rng.uniform(-4, 18, (2, 4, 10, 10))
    which = np.array([2, 0, 1, 2])
    read = interpolate(pictures, which, (x + 1j * y).astype(np.complex64))
    for i, picture in enumerate(pictures[which].astype(float)):
        expected = ndimage.map_coordinates(
            picture, [y[i] - 0.5, x[i] - 0.5], order=1, mode="nearest"
        )
        np.testing.assert_allclose(read[i], expected, atol=0.01)


def test_an_unscaled_cut_is_a_slice_and_a_quarter_turn_is_undone():
    picture = np.random.default_rng(0).integers(256, size=(40, 50), dtype=np.uint8)
    assert np.array_equal(cut(picture, Pose(20, 15, 8), (16, 4)), picture[7:23, 18:22])
    assert np.array_equal(
        cut(picture, Pose(20, 15, 8, 90), (8, 8)), np.rot90(picture[11:19, 16:24])
    )


@pytest.mark.parametrize("spacing", [0.5, 1.7, 3, 9])
def test_a_spot_stays_in_place_at_every_scale(spacing):
    points = grid(401, 333) + (333 + 401j) / 2
    spot = np.uint8(250 * np.exp(-((abs(points - (150.3 + 210.8j)) / (4 * spacing)) ** 2)))
    around = grid(30, 30) * np.complex64(spacing * np.exp(0.5j)) + (150.3 + 210.8j)
    for patch in (
        cut(spot, Pose(150.3, 210.8, 30 * spacing, 30), (30, 30)),
        Pyramid(spot[None]).read(np.array([0]), around[None], np.array([spacing]))[0],
    ):
        assert ndimage.center_of_mass(patch) == pytest.approx((14.5, 14.5), abs=0.05)


def test_fine_stripes_become_grey_in_a_small_crop():
    stripes = np.tile(np.uint8([0, 255]), (300, 150))
    assert np.ptp(cut(stripes, Pose(150, 150, 170, 10), (40, 32))) < 12


def test_a_cut_wholly_outside_repeats_the_nearest_corner():
    picture = np.arange(100, dtype=np.uint8).reshape(10, 10)
    assert (cut(picture, Pose(500, 500, 80), (8, 8)) == 99).all()
