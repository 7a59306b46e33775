import numpy as np
from PIL import Image
from skimage import data
from skimage.feature import Cascade

from eigenfaces.detection.cascade import face_windows


def test_the_quick_search_finds_nearly_every_window_of_the_full_one_and_no_other(orl):
    small = [np.asarray(Image.fromarray(face).resize((29, 35))) for face in orl[:, 0]]
    sheet = np.block([small[row : row + 8] for row in range(0, 40, 8)])
    found = Cascade(data.lbp_frontal_face_cascade_filename()).detect_multi_scale(
        sheet, 2, 1, (24, 24), (25, 25), 1, intersection_score_threshold=2
    )
    full, quick = {(window["c"], window["r"]) for window in found}, set(face_windows(sheet))
    assert quick <= full
    assert len(quick) > 0.95 * len(full) > 50


def test_a_picture_smaller_than_the_window_has_none(orl):
    assert face_windows(orl[0, 0, :20]) == []
