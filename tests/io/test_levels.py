import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eigenfaces.io.images import inspect_image, read_grey
from eigenfaces.io.levels import ImageInfo, Levels, choose_levels


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 4095), (np.float32, 255)])
def test_a_dark_face_stays_dark_in_its_data_set(orl, dtype, white):
    faces = [orl[0, 0], orl[0, 1] // 20, orl[0, 2] // 150]
    deep = [np.rint(face / 255 * white).astype(dtype) for face in faces]
    levels = choose_levels(map(inspect_image, deep))
    assert_array_equal([read_grey(face, levels).pixels for face in deep], faces)


def test_eight_bit_data_needs_no_levels(orl):
    assert choose_levels([inspect_image(orl[0, 0])], trained_white=4095) == Levels(None, None)


@pytest.mark.parametrize(
    ("peak", "trained", "white"),
    [(900, None, 1023), (900, 4095, 4095), (60000, 4095, 65535), (240, 65535, 255), (0, None, 255)],
)
def test_probes_keep_the_trained_white_where_it_fits(peak, trained, white):
    assert choose_levels([ImageInfo((9, 9), integer_peak=peak)], trained).integer_white == white


@pytest.mark.parametrize(
    ("peak", "trained", "white"),
    [(1.04, None, 1), (260.5, None, 255), (0.07, None, 0.07), (0.05, 0.07, 0.07), (0.9, 255, 1)],
)
def test_float_white(peak, trained, white):
    assert choose_levels([ImageInfo((9, 9), float_peak=peak)], None, trained).float_white == white
