"""A phone, upright and on its side, used with fingers."""

import numpy as np
import pytest


def address(page):
    return page.evaluate("location.hash").partition("?")[2]


@pytest.mark.parametrize("part", ["#map", "#error-curve", "#k", "#weights label:last-child input"])
def test_a_swipe_scrolls_and_changes_nothing(phone, part):
    phone.visit("#space?zoom=2,0.5,0.5")
    start = phone.middle(part) + np.array([50, 0])
    values = "[...document.querySelectorAll('input')].map(it => it.value)"
    scrolled, before = phone.evaluate("scrollY"), phone.evaluate(values)
    phone.drag_fingers([start], [start + np.array([15, -120])])
    assert phone.evaluate("scrollY") > scrolled + 50
    assert (address(phone), phone.evaluate(values)) == ("zoom=2,0.5,0.5", before)


@pytest.mark.parametrize("part", ["#k", "#error-curve"])
def test_a_tap_or_a_sideways_drag_sets_k(phone, part):
    x, y = phone.middle(part)
    phone.touchscreen.tap(x - 60, y)
    assert int(phone.inner_text("#k-value")) < 15
    phone.drag_fingers([(x - 60, y)], [(x + 90, y + 5)])
    assert int(phone.inner_text("#k-value")) > 30


def test_two_fingers_move_the_map_and_the_photo(phone, orl):
    x, y = phone.middle("#map")
    scrolled = phone.evaluate("scrollY")
    phone.drag_fingers([(x - 30, y), (x + 30, y)], [(x - 90, y - 60), (x + 90, y - 60)])
    zoom, _, up = map(float, address(phone).removeprefix("zoom=").split(","))
    assert (zoom, up < 0.48) == (pytest.approx(3, abs=0.1), True)
    assert phone.evaluate("scrollY") == scrolled

    phone.give_photo(orl[30, 0])
    x, y = phone.middle("#editor")
    phone.drag_fingers([(x - 30, y), (x + 30, y)], [(x, y - 60), (x, y + 60)])
    pose = [float(phone.input_value(f"#photo-{name}")) for name in ("size", "turn")]
    assert pose == pytest.approx([1, 90], abs=0.6)


def test_a_tap_on_the_card_stays_there_and_one_on_a_face_shows_it(phone):
    phone.visit("#space?highlight=p1")
    assert phone.box("#tip")[1] > phone.box("#zoom-in")[1] >= phone.box("#map")[3]
    phone.tap("#tip")
    assert address(phone) == "highlight=p1"
    phone.visit("#space?probes=false")
    rows, columns = phone.coloured()
    phone.tap("#map", position={"x": int(columns[0]), "y": int(rows[0])})
    assert phone.inner_text("#tip b") == phone.inner_text("#person option:checked")


def test_nothing_is_cut_off(phone):
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    assert "○ unknown" in phone.locator("#probe-list span").all_inner_texts()
    cut = """all => all.filter(it => it.scrollWidth > it.clientWidth
      || it.scrollHeight > it.clientHeight + 1).map(it => it.textContent)"""
    parts = "nav, #probe-list span, #nearest figcaption > *, #reason, #verdict"
    assert phone.eval_on_selector_all(parts, cut) == []


def test_in_landscape_a_face_is_in_sight_with_each_of_its_sliders(landscape, orl):
    landscape.give_photo(orl[30, 0])
    for face, slider in [
        ("#reconstruction", "#k"),
        ("#mixed", "#weights label:last-child input"),
        ("#morphed", "#morph"),
        ("#editor", "#photo-turn"),
        ("#own-rebuilt", "#own-k"),
    ]:
        landscape.eval_on_selector(slider, "it => it.scrollIntoView({block: 'end'})")
        _, top, _, bottom = landscape.box(face)
        assert landscape.box(".bar")[3] <= top < bottom <= 340, face
