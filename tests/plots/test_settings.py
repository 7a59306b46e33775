"""A user's matplotlib settings change none of our figures."""

import matplotlib
import pytest

import eigenfaces as ef
from eigenfaces.plots.basis import samples

UNUSUAL = {
    "image.origin": "lower",
    "image.aspect": "auto",
    "image.interpolation": "bicubic",
    "text.usetex": True,
    "text.color": "white",
    "font.size": 30,
    "axes.facecolor": "black",
    "axes.grid": True,
    "xtick.labelbottom": False,
    "figure.dpi": 30,
    "savefig.bbox": "tight",
    "savefig.transparent": True,
    "svg.image_inline": False,
}


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("a.png", lambda model, _: ef.plot(model, "space", thumbnails=True)),
        ("a.svg", lambda model, _: samples(model, 1)),
        ("a.png", lambda model, face: ef.reconstruction_strip(model, face, [2])),
        ("a.pdf", lambda model, face: ef.recognitions(model, [model.recognize_all(face)], [face])),
    ],
)
def test_a_figure_is_the_same_under_any_settings(model, orl, tmp_path, name, draw):
    def written():
        ef.save_figure(draw(model, orl[0, 9]), tmp_path / name)
        return (tmp_path / name).read_bytes()

    usual = written()
    with matplotlib.rc_context(UNUSUAL):
        assert written() == usual
        assert matplotlib.rcParams["image.origin"] == "lower"
