import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from eigenfaces.album import grouping
from tests.album.test_sorting import files
from tests.photos import alone, photo


@pytest.fixture
def pile(orl):
    """Four photos of s1 and three of s5, of which one shows both; a passer-by; and a wall."""
    both = photo((orl[0, 6], (150, 150), 1.1, 0), (orl[4, 2], (262, 150), 1.3, 0))
    images = {f"a{n}": alone(orl[0, n]) for n in (0, 2, 5)} | {"both": both, "wall": photo()}
    images |= {f"b{n}": alone(orl[4, n]) for n in (0, 1)} | {"other": alone(orl[31, 0])}
    Path("pile").mkdir()
    for name, pixels in images.items():
        Image.fromarray(pixels).save(f"pile/{name}.png")


def test_json_has_a_line_a_face_and_one_for_a_photo_with_none(run, pile):
    Path("pile/zz.png").write_text("no image")
    done = run("cluster", "pile", "--json")
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert [(Path(line["image"]).stem, line["cluster"]) for line in lines] == [
        *[("a0", 1), ("a2", 1), ("a5", 1), ("b0", 2), ("b1", 2), ("both", 2), ("both", 1)],
        *[("other", None), ("wall", None), ("zz", None)],
    ]
    assert [line["box"] is None for line in lines[-3:]] == [False, True, True]
    assert "zz.png is not an image" in done.err
    assert run("cluster", "pile", "--strict").status == 1


def test_train_gets_the_very_faces_that_were_clustered(pile, orl):
    found = ef.cluster("pile", "people")
    Path("people/person-01").rename("people/Ada")
    faces = ef.load_faces("people", strict=True)
    assert faces.labels == ["Ada"] * 4 + ["person-02"] * 3
    assert not any("several faces" in note for note in faces.notes)
    for crop, face in zip(faces.images, [*found.groups[0], *found.groups[1]], strict=True):
        assert np.corrcoef(crop.ravel(), face.crop.ravel())[0, 1] > 0.9
    assert ef.train(faces).recognize(alone(orl[0, 6])).label == "Ada"

    rows = csv.DictReader(Path("people/faces.csv").read_text().splitlines())
    table = {row["file"]: row for row in rows}
    assert table["person-01/both.jpg"]["x"] == str(found.groups[0][3].box[0])
    assert table["_unsure/other.jpg"]["image"] == str(Path("pile/other.png"))


def test_a_second_run_replaces_an_untouched_result_even_inside_the_pile(run, pile):
    first = run("cluster", "pile", "-o", "pile/people")
    before = files("pile/people")
    Path("pile/people/.DS_Store").write_text("litter")
    assert run("cluster", "pile", "-o", "pile/people").out == first.out
    assert files("pile/people") == before
    ef.cluster(["pile/b0.png", "pile/b1.png"], "pile/people")
    expected = {"person-01/b0.jpg", "person-01/b1.jpg", "faces.csv", "_groups.png"}
    assert files("pile/people").keys() == expected


def test_the_users_changes_stop_a_second_run_and_outlive_a_forced_one(pile):
    found = ef.cluster("pile", "untouched")
    for change in (
        lambda: Path("people/person-01").rename("people/Ada"),
        lambda: Path("people/person-01/a0.jpg").unlink(),
        lambda: Path("people/person-01/a0.jpg").write_text("retouched"),
        lambda: Path("people/_unsure/other.jpg").rename("people/person-02/other.jpg"),
    ):
        shutil.rmtree("people", ignore_errors=True)
        shutil.copytree("untouched", "people")
        change()
        changed = files("people")
        with pytest.raises(ef.InputError, match="has been changed"):
            found.save("people")
        assert files("people") == changed
    found.save("people", force=True)
    assert list(files("people/person-02")) == ["other.jpg"]
    assert len(files("people/person-03")) == 3


def test_other_folders_and_inputs_are_not_written_over(run, pile):
    shutil.copytree("pile", "mine")
    assert "is not empty" in run("cluster", "pile", "-o", "mine").err
    assert "holds the input" in run("cluster", "mine/a0.png", "-o", "mine", "--force").err
    assert files("mine") == files("pile")


def test_cropped_faces_are_saved_as_they_are(orl):
    found = ef.cluster([*orl[1, :3], np.zeros((112, 92), np.uint8), *orl[3, :4]], "people")
    assert found.labels == [2, 2, 2, None, 1, 1, 1, 1]
    np.testing.assert_array_equal(ef.load_faces("people").images, [*orl[3, :4], *orl[1, :3]])


def test_a_pile_that_is_mostly_landscapes_is_still_searched(orl):
    pile = [photo()] * 50
    pile[1], pile[2] = alone(orl[4, 0]), alone(orl[4, 1])
    assert ef.cluster(pile).labels[:4] == [None, 1, 1, None]
    assert ef.cluster(pile[3:5], "none").groups == []


def test_too_many_photos_are_refused_before_any_is_read():
    with pytest.raises(ef.InputError, match="more than 20,000 photos"):
        ef.cluster([np.zeros((2, 2))] * (grouping.MOST_FACES + 1))
