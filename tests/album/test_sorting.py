import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from tests.photos import alone, photo


def files(folder):
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def pile(orl):
    """Two photos of s1 with one file name, s5 with s3, a stranger, and a blank."""
    group = photo((orl[4, 0], (110, 150), 1.2, 0), (orl[2, 0], (290, 150), 1.2, 0))
    first, second, stranger = map(alone, orl[[0, 0, 30], [0, 2, 0]])
    images = {"a/1": first, "b/1": second, "group": group, "who": stranger, "wall": photo()}
    for name, pixels in images.items():
        Path("pile", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"pile/{name}.png")
    return files("pile")


def test_each_person_gets_exact_copies_of_their_photos(run, model_file, pile):
    os.utime("pile/who.png", (1e9, 1e9))
    done = run("recognize", model_file, "pile", "--sort", "sorted")
    found = sorted((name.split("/")[0], content) for name, content in files("sorted").items())
    expected = {"s1": ["a/1", "b/1"], "s5": ["group"], "s3": ["group"], "unknown": ["who"]}
    assert found == sorted((who, pile[f"{n}.png"]) for who in expected for n in expected[who])
    assert files("pile") == pile
    assert Path("sorted/unknown/who.png").stat().st_mtime == 1e9
    counts = [line.rsplit(None, 1) for line in done.err.splitlines()[-6:-1]]
    assert dict(counts) == {"s1": "2", "s5": "1", "s3": "1", "(unknown)": "1", "(no face)": "1"}
    assert done.out == run("recognize", model_file, "pile").out


def test_a_second_run_adds_only_what_is_new_and_keeps_corrections(model, pile, orl):
    ef.sort_photos(model, "pile", "pile/sorted")
    Path("pile/sorted/unknown/who.png").rename("pile/sorted/s5/who.png")
    before = files("pile/sorted")
    Image.fromarray(alone(orl[3, 0])).save("pile/new.png")
    assert ef.sort_photos(model, "pile", "pile/sorted") == [Path("pile/sorted/s4/new.png")]
    assert files("pile/sorted").keys() - before.keys() == {"s4/new.png"}
    shutil.rmtree("pile/sorted/s1")
    assert len(ef.sort_photos(model, "pile", "pile/sorted")) == 2


def test_output_folders_inside_the_input_are_read_only_when_asked_for(run, model_file, pile):
    first = run("recognize", model_file, "pile", "--annotate", "pile/x", "--sort", "pile/y")
    assert run("recognize", model_file, "pile").out == first.out
    assert "who.png" in run("recognize", model_file, "pile/y/unknown", "--sort", "pile/y").out
    assert "one of the inputs" in run("recognize", model_file, "pile", "--sort", "pile/").err


def test_the_users_own_file_is_never_replaced(model, pile):
    Path("sorted/unknown").mkdir(parents=True)
    Path("sorted/unknown/who.png").write_text("mine")
    (copy,) = ef.sort_photos(model, "pile/who.png", "sorted")
    assert files("sorted/unknown") == {"who.png": b"mine", copy.name: pile["who.png"]}


def test_any_name_gets_one_folder_of_its_own_on_any_system(orl):
    names = ["../x", "CON", "nul.txt", "unknown", "Ada", "ada", "a/b", "a\\b", "..", "é" * 200]
    model = ef.train(orl[:10, 0], names, method="eigenfaces")
    copies = ef.sort_photos(model, list(orl[:10, 0]), "out/sorted", closed_set=True)
    assert {copy.parent.parent for copy in copies} == {Path("out/sorted")}
    folders = {copy.parent.name.casefold() for copy in copies}
    assert len(folders) == 10
    assert {"con", "nul", "unknown", ""}.isdisjoint(each.split(".")[0] for each in folders)
    np.testing.assert_array_equal(Image.open(copies[0]).convert("L"), orl[0, 0])
    assert ef.sort_photos(model, list(orl[:10, 0]), "out/sorted", closed_set=True) == []


def test_photos_come_out_of_an_archive_unchanged(model, pile):
    ef.sort_photos(model, shutil.make_archive("pile", "zip", "pile"), "sorted")
    assert files("sorted")["s5/group.png"] == pile["group.png"]


def test_the_table_has_a_row_a_face_and_no_formula(run, model_file, pile):
    Path("pile/who.png").rename("=1+1.png")
    Path("bad.png").write_text("no image")
    for _ in range(2):
        done = run("recognize", model_file, "=1+1.png", "pile/group.png", "bad.png", "-o", "a.csv")
    stranger, first, second, bad = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert list(stranger.values())[:3] == ["'=1+1.png", "unknown", ""]
    assert {row["label"]: int(row["x"]) < 200 for row in (first, second)} == {"s5": 1, "s3": 0}
    assert (done.status, bad["status"]) == (1, "error")

    Path("a.csv").write_text("my,own\n")
    refused = run("recognize", model_file, "pile", "-o", "a.csv")
    assert (refused.status, refused.out, Path("a.csv").read_text()) == (1, "", "my,own\n")


def test_every_photo_is_annotated_and_only_earlier_ones_are_replaced(run, model_file, pile):
    for _ in range(2):
        done = run("recognize", model_file, "pile/a", "pile/b", "pile/group.png", "--annotate", "x")
    assert (done.status, len(files("x"))) == (0, 3)
    assert Image.open("x/group.jpg").size == (400, 300)
    Image.new("RGB", (9, 9)).save("x/group.jpg")
    refused = run("recognize", model_file, "pile", "--annotate", "x")
    assert (refused.out, "--force" in refused.err) == ("", True)
    assert Image.open("x/group.jpg").size == (9, 9)
