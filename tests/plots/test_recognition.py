import numpy as np
import pytest
from PIL import Image

from eigenfaces.model.results import Recognition
from eigenfaces.plots.recognition import recognitions

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def drawn(model, sources, **options):
    figure = recognitions(model, list(model.recognize_each(sources, **options)), sources)
    figure.draw_without_rendering()
    return figure, [text.get_text() for text in figure.axes[0].texts]


def test_a_probe_stands_beside_its_nearest_faces(model, orl):
    figure, texts = drawn(model, [orl[1, 8]])
    answer = model.recognize(orl[1, 8])
    expected = [orl[1, 8], *(model.images[each.index] for each in answer.candidates)]
    np.testing.assert_array_equal([image.get_array() for image in figure.axes[0].images], expected)
    assert {"s2", f"distance {answer.distance:.4g}", f"threshold {model.threshold:.4g}"} < {*texts}


def test_errors_and_blanks_get_a_place_too(model, tmp_path):
    Image.new("L", (92, 112)).save(tmp_path / "blank.png")
    (tmp_path / "bad.png").write_text("no image")
    _, texts = drawn(model, [tmp_path / "bad.png", tmp_path / "blank.png"])
    assert {"error", "no face"} < set(texts)


def test_a_long_batch_is_cut_short_and_says_so(model, orl):
    figure, _ = drawn(model, list(orl[:15, 9]), top=8, closed_set=True)
    assert len(figure.axes[0].images) == 12 * 6
    assert "first 12 of 15 answers" in figure.get_supxlabel()


def test_boxes_land_on_the_photo_even_when_it_is_read_reduced(model, orl):
    photo, box = np.zeros((1500, 2000), np.uint8), (1000, 300, 400, 600)
    answer = Recognition("group.png", "unknown", 1, box=box, crop=orl[0, 0])
    axes = recognitions(model, [[answer]], [photo]).axes[0]
    assert axes.images[0].get_array().shape < photo.shape
    left, right, bottom, top = axes.images[0].get_extent()
    x, y, w, h = axes.patches[0].get_bbox().bounds
    width, height = right - left, bottom - top
    shares = (x - left) / width, (y - top) / height, w / width, h / height
    assert shares == pytest.approx((0.5, 0.2, 0.2, 0.4), abs=1e-3)


def test_a_close_ups_tag_stays_clear_of_the_files_name(model, orl):
    answer = Recognition("close.png", "unknown", 1, box=(0, 0, 200, 200), crop=orl[0, 0])
    figure = recognitions(model, [[answer]], [np.zeros((200, 200), np.uint8)])
    figure.draw_without_rendering()
    name, tag = figure.axes[0].texts[:2]
    assert not name.get_window_extent().overlaps(tag.get_bbox_patch().get_window_extent())
