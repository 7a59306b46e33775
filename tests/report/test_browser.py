"""Each section's controls, moved in a real browser and held against the library."""

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from eigenfaces.features.normalise import NORMALISATIONS


def choose(page, selector, model, index):
    page.select_option(selector, label=f"{model.labels[index]} · {model.paths[index]}")


def inked(page):
    """Where the map has its coloured points, as (rows, columns). Grid and text are grey."""
    pixels = page.pixels("#map")
    return np.nonzero((np.ptp(pixels[..., :3], axis=2) > 60) & (pixels[..., 3] == 255))


def test_overview(explore, model):
    page, pca = explore(model, credit="Faces by <AT&T>"), model.eigenfaces
    assert page.locator("nav a").all_inner_texts() == [
        *("Overview", "Reconstruct", "Face space", "Mix", "Probes")
    ]
    assert "48 faces" in page.inner_text("h1")
    assert {"8", "47", "robust", "cosine", "none"} <= set(page.locator("dd").all_inner_texts())
    assert page.inner_text("#credit") == "Faces by <AT&T>"
    page.assert_shows("#mean-face", pca.mean.reshape(model.shape))
    page.click("#later")
    component = pca.components[16].reshape(model.shape)
    page.assert_shows("#eigenfaces canvas", component / np.abs(component).max(), (-1, 1))
    page.press("#cumulative", "ArrowLeft")
    k = pca.first(0.9).k - 1
    assert (
        page.inner_text("#cumulative-reading") == f"k = {k} keeps {pca.variance_kept[k - 1]:.1%}."
    )


@pytest.mark.parametrize("normalize", NORMALISATIONS)
def test_reconstruction_equals_the_librarys(explore, few, probes, normalize):
    model = ef.train(*few, method="eigenfaces", normalize=normalize)
    page, value_range = explore(model, probes), model.normaliser.value_range
    for face, counts in [(model.images[20], (47, 1, 12)), (probes.images[2], (30, 47))]:
        if counts[0] == 47:
            choose(page, "#face", model, 20)
        else:
            page.select_option("#face", label="s21 · image 3")
        page.assert_shows("#original", model.normalized(face), value_range)
        for expected in model.reconstructions(face, counts):
            page.fill("#k", str(expected.k))
            page.assert_shows("#reconstruction", expected.image, value_range)
            assert float(page.inner_text("#rmse")) == pytest.approx(expected.rmse, abs=1e-4)
            assert page.inner_text("#kept") == f"{expected.variance_kept:.1%}"
    assert float(page.inner_text("#psnr")) == pytest.approx(expected.psnr, abs=0.06)


def test_whole_sample_to_150_components_by_keyboard(explore, orl_folder):
    model = ef.train(orl_folder, method="eigenfaces")
    page = explore(model)
    page.press("#reconstruct .picker button", "Enter")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    residuals = []
    for key, k in [("Home", 0), ("ArrowRight", 1), ("End", 150), ("ArrowLeft", 149)]:
        page.press("#k", key)
        mean = model.eigenfaces.mean.reshape(model.shape)
        expected = model.reconstruct(orl_folder / "s1" / "3.png", k) if k else mean
        page.assert_shows("#reconstruction", expected)
        residuals.append(page.grey("#residual").std())
    assert residuals[2] < residuals[0] / 2


def test_face_space_places_faces_by_their_scores(explore, model):
    page = explore(model)
    page.select_option("#x-axis", "3")
    page.select_option("#y-axis", "5")
    page.locator("#map").scroll_into_view_if_needed()
    (rows, columns), box = inked(page), page.locator("#map").bounding_box()
    scores = model.project(model.images)
    for edge, index in [(columns.argmax(), scores[:, 2].argmax()), (0, scores[:, 4].argmax())]:
        page.mouse.move(box["x"] + int(columns[edge]), box["y"] + int(rows[edge]))
        assert page.inner_text("#tip b") == model.labels[index]
        assert page.inner_text("#tip span") == model.paths[index]
        assert np.array_equal(page.grey("#tip canvas"), model.images[index])
    page.mouse.click(box["x"] + int(columns[0]), box["y"] + int(rows[0]))
    assert page.inner_text("#person option:checked") == model.labels[index]
    assert 0 < len(inked(page)[0]) < len(rows) / 2


def test_holding_the_axes_shows_the_cloud_shrink(explore, model):
    page = explore(model)
    width = np.ptp(inked(page)[1])
    page.check("#hold")
    page.select_option("#x-axis", "40")
    scores = np.ptp(model.project(model.images), axis=0)
    assert np.ptp(inked(page)[1]) == pytest.approx(width * scores[39] / scores[0], abs=12)
    page.uncheck("#hold")
    assert np.ptp(inked(page)[1]) == pytest.approx(width, abs=3)


def test_zoom_pan_and_thumbnails(explore, model):
    page = explore(model)
    rows, columns = inked(page)
    page.click("#zoom-out")
    assert np.ptp(inked(page)[1]) == pytest.approx(np.ptp(columns) / 1.5, abs=6)
    left = inked(page)[1].min()
    page.drag_and_drop(
        "#map", "#map", source_position={"x": 200, "y": 200}, target_position={"x": 230, "y": 200}
    )
    page.press("#map", "ArrowLeft")
    assert inked(page)[1].min() == pytest.approx(left + 30 + 40, abs=1)
    page.press("#map", "0")
    assert np.array_equal(inked(page), (rows, columns))
    page.mouse.wheel(0, -120)
    page.wait_for_selector("#map.zoomed")
    page.click("#zoom-fit")
    page.select_option("#person", label="s4")
    page.press("#map", "n")
    assert page.inner_text("#tip b") == "s4"
    page.press("#map", "Escape")
    page.check("#thumbnails")
    assert (page.pixels("#map")[..., 3] == 255).sum() > 8 * len(rows)


def test_mix_and_morph(explore, model):
    page, pca = explore(model), model.eigenfaces
    two_sigmas = (2 * pca.eigenvalues[1] ** 0.5 * pca.components[1]).reshape(model.shape)
    slider = page.locator("#weights input").nth(1)
    slider.fill("-2")
    page.assert_shows("#mixed", pca.mean.reshape(model.shape) - two_sigmas)
    choose(page, "#start", model, 9)
    face, sigmas = model.reconstruct(model.images[9]), model.project(model.images[9], whiten=True)
    assert float(slider.input_value()) == pytest.approx(sigmas[1], abs=0.051)
    slider.fill("2")
    page.assert_shows("#mixed", face + two_sigmas * (2 - sigmas[1]) / 2)
    drawn = []
    for _ in range(2):
        page.click("#random")
        drawn.append(page.grey("#mixed"))
    assert 5 < np.abs(drawn[0] - drawn[1]).mean() < 120
    page.click("#reset")
    page.assert_shows("#mixed", face)

    choose(page, "#from", model, 9)
    choose(page, "#to", model, 30)
    page.fill("#morph", "25")
    page.assert_shows("#morphed", 0.75 * face + 0.25 * model.reconstruct(model.images[30]))


def test_probes_show_the_models_answers(explore, model, probes):
    page, answers = explore(model, probes), model.recognize_many(probes)
    assert [each.status for each in answers] == ["match", "match", "unknown", "match", "no_face"]
    verdicts = ["Recognised as s1", "Recognised as s2", "Unknown", "Recognised as s3"]
    page.focus("#probe-list button")
    for image, answer, verdict in zip(probes.images, answers, verdicts, strict=False):
        assert page.inner_text("#verdict") == verdict
        page.assert_shows("#probe-rebuilt", model.reconstruct(image))
        assert np.array_equal(
            page.grey("#nearest canvas"), model.images[answer.candidates[0].index]
        )
        cells = page.locator("#bars span").all_inner_texts()
        assert cells[::2] == [*(each.label for each in answer.candidates), "Threshold"]
        distances = [*(each.distance for each in answer.candidates), model.threshold]
        assert list(map(float, cells[1::2])) == pytest.approx(distances, rel=5e-3)
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#verdict") == "No face"

    page.get_by_label("Wrong 1").check()
    assert page.locator("#probe-list button:visible").count() == 1
    assert "filed under s4. The answer is wrong" in page.inner_text("#reason")
    page.click("#to-space")
    assert page.inner_text("#tip b") == "Probe: s4"
    page.click("#to-reconstruct")
    assert np.array_equal(page.grey("#original"), probes.images[3])


def test_names_stay_text(explore, orl):
    names = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "{{ 7*7 }} $& \"'", "李 é"]
    model = ef.train(orl[:4, :3].reshape(-1, 112, 92), np.repeat(names, 3))
    page = explore(model, ef.load_faces(orl[0, :1], names[:1]), credit=names[0])
    assert set(page.locator("#person option").all_inner_texts()) == {"Nobody", *names}
    assert page.inner_text("#verdict") == f"Recognised as {names[0]}"
    assert "among the training faces" in page.inner_text("#reason")
    page.select_option("#person", label=names[0])
    page.press("#map", "n")
    assert page.inner_text("#tip b") == page.inner_text("#credit") == names[0]
    page.click("#reconstruct .picker button")
    assert page.locator("img").count() == 0


def test_phone_width_and_themes(explore, orl):
    model = ef.train(orl[:3, :3].reshape(-1, 112, 92), np.repeat(["W" * 300, "b", "c"], 3))
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
    page = explore(model, orl[0, 4:6], color_scheme="dark", **phone)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0])

    assert brightness() < 60
    dark = page.grey("#residual").mean()
    page.tap("#theme")
    assert brightness() > 200
    assert page.grey("#residual").mean() > dark + 100


@pytest.mark.parametrize(
    ("count", "labels", "options", "verdict"),
    [
        (6, None, {}, "No name to give"),
        (2, "ab", {"method": "eigenfaces"}, "Nearest to a"),
        (6, "aaaaaa", {"k": 1, "size": (8, 8)}, "Recognised as a"),
        (1, "a", {}, "Recognised as a"),
        (1, None, {}, "No name to give"),
    ],
)
def test_small_and_odd_models(explore, orl, count, labels, options, verdict):
    model = ef.train(orl[0, :count], labels and list(labels), **options)
    page = explore(model, orl[0, :1])
    assert page.inner_text("#verdict") == verdict
    page.assert_shows("#probe-rebuilt", model.reconstruct(orl[0, 0]))
    assert page.locator("#k").count() == (count > 1)
    if count > 1:
        page.check("#thumbnails")
        page.press("#map", "n")
        assert page.is_visible("#tip")


def test_group_photo_and_damaged_probe(explore, model, orl, tmp_path):
    (folder := tmp_path / "probes").mkdir()
    photo = np.full((260, 420), 50, np.uint8)
    photo[70:182, 50:142], photo[80:192, 260:352] = orl[0, 6], orl[4, 6]
    Image.fromarray(photo).save(folder / "group.png")
    (folder / "torn.png").write_bytes((folder / "group.png").read_bytes()[:300])
    page = explore(model, folder)
    names = [each.label or "unknown" for each in model.recognize_all(folder / "group.png")]
    assert len(names) == 2
    assert page.locator("#probe-list button").all_inner_texts() == [*names, "error"]
    page.get_by_title("torn.png").click()
    assert page.inner_text("#verdict") == "Unreadable"
    assert page.is_hidden("#probe-original")


def test_large_faces_are_reduced(explore, orl):
    model = ef.train(orl[:5, 0], size=(512, 512))
    page = explore(model)
    page.select_option("#face", label=model.paths[0])
    page.fill("#k", "3")
    (expected,) = model.reconstructions(model.images[0], [3])
    page.assert_shows("#reconstruction", expected.image.reshape(256, 2, 256, 2).mean(axis=(1, 3)))
    assert float(page.inner_text("#rmse")) == pytest.approx(expected.rmse, abs=1e-4)
    assert "reduced from 512x512 to 256x256" in page.inner_text("#overview")
