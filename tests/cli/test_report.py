import shutil

import pytest


@pytest.fixture
def folder(orl_folder, tmp_path):
    """Ten photos of a known person and ten of a stranger."""
    for name in ("s1", "s30"):
        shutil.copytree(orl_folder / name, tmp_path / "probes" / name)
    return tmp_path / "probes"


def test_says_that_the_page_contains_the_faces(run, model_file, tmp_path):
    result = run("report", model_file, "-o", tmp_path / "page.html", "--credit", "By AT&T")
    assert (result.status, result.err) == (0, "")
    assert "48 faces of 8 people and 47 components" in result.out
    assert "contains the faces" in result.out
    assert "By AT&amp;T" in (tmp_path / "page.html").read_text("utf-8")


def test_damaged_probe_is_named_but_its_path_stays_off_the_page(run, model_file, folder, tmp_path):
    torn = folder / "s1" / "2.png"
    torn.write_bytes(torn.read_bytes()[:500])
    command = ("report", model_file, "--probes", folder, "-o", tmp_path / "page.html")
    strict = run(*command, "--strict")
    assert (strict.status, (tmp_path / "page.html").exists()) == (1, False)
    result = run(*command)
    assert result.status == 0
    assert "20 probes" in result.out
    assert str(torn) in result.err
    assert str(torn) in strict.err
    assert tmp_path.name not in (tmp_path / "page.html").read_text("utf-8")
    alone = run("report", model_file, "--probes", torn, "-o", tmp_path / "page.html")
    assert (alone.status, alone.out) == (1, "")


def test_split_data_gives_its_test_half(run, model_file, folder, orl_folder, tmp_path):
    shutil.copytree(folder, tmp_path / "split" / "train")
    shutil.copytree(orl_folder / "s2", tmp_path / "split" / "test" / "s2")
    result = run("report", model_file, "--probes", tmp_path / "split", "-o", tmp_path / "p.html")
    assert "10 probes" in result.out


def test_refusals(run, model_file, folder, tmp_path):
    assert run("report", model_file, "-o", tmp_path / "page.png").status == 2
    missing = run("report", model_file, "--probes", tmp_path / "gone", "-o", tmp_path / "p.html")
    assert missing.status == 1
    assert "gone does not exist" in missing.err
    for victim in (model_file, folder / "s1" / "1.png"):
        before, link = victim.read_bytes(), tmp_path / f"{victim.stem}.html"
        link.symlink_to(victim)
        result = run("report", model_file, "--probes", folder, "-o", link)
        assert (result.status, victim.read_bytes()) == (1, before)


@pytest.mark.parametrize("loose", [2, 30])
def test_probes_outside_the_peoples_folders_count_too(run, model_file, folder, tmp_path, loose):
    for number in range(loose):
        shutil.copy(folder / "s1" / "1.png", folder / f"{number}.png")
    result = run("report", model_file, "--probes", folder, "-o", tmp_path / "page.html")
    assert f"{20 + loose} probes" in result.out
