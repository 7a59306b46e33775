"""The main path in a second browser."""

import numpy as np
import pytest

from tests.report.conftest import canvas_pixels


@pytest.mark.filterwarnings("ignore:.telnetlib. is deprecated")  # Marionette imports it
def test_link_own_photo_back_and_face_space(firefox, page_file, model, orl_folder):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def pixels(canvas):
        return canvas_pixels(firefox.execute_script("return arguments[0].toDataURL()", [canvas]))

    def assert_rebuilt(image, k):
        expected = 255 * model.reconstruct(orl_folder / image, k).clip(0, 1)
        assert np.abs(pixels(find("#reconstruction"))[..., 0] - expected).max() <= 2

    firefox.timeout.implicit = 15  # seconds that `find` waits
    firefox.navigate(page_file.as_uri() + "#reconstruct?face=10&k=12")
    find("body[aria-busy=false]")
    assert_rebuilt("s2/4.png", 12)

    find("#photo-file").send_keys(str(orl_folder / "s31/1.png"))
    find("#own-to-reconstruct:enabled").click()
    find("#k").send_keys("\ue014")  # the right arrow
    assert firefox.get_url().endswith("#reconstruct?face=own&k=13")
    assert_rebuilt("s31/1.png", 13)
    firefox.go_back()
    assert_rebuilt("s31/1.png", 12)

    find("#to-space").click()
    assert find("#tip b").text == "Probe: Recognised as s1"
    assert (np.ptp(pixels(find("#map"))[..., :3], axis=2) > 60).sum() > 100
