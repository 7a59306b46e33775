from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def orl_folder():
    return Path(__file__).parents[1] / "data" / "orl"


@pytest.fixture(scope="session")
def orl(orl_folder):
    """The sample as (person, photo, height, width), read without the code under test."""
    pixels = np.array(
        [
            [Image.open(orl_folder / f"s{person}" / f"{photo}.png") for photo in range(1, 11)]
            for person in range(1, 41)
        ]
    )
    pixels.flags.writeable = False
    return pixels
