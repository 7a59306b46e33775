"""The sample faces that come with the package, by courtesy of AT&T Laboratories Cambridge."""

from pathlib import Path


def sample_folder() -> Path:
    """The Database of Faces: a folder for each of 40 people, with 10 photos in each."""
    package = Path(__file__).parents[1]
    installed = package / "data" / "orl"
    return installed if installed.is_dir() else package.parent / "data" / "orl"
