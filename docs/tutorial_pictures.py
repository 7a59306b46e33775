"""Run the code of tutorial.md, and put small copies of its pictures into images/tutorial/."""

import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

docs = Path(__file__).resolve().parent
blocks = re.findall(r"```python\n(.*?)```", (docs / "tutorial.md").read_text("utf-8"), re.DOTALL)
with TemporaryDirectory() as folder, chdir(folder):
    exec("\n".join(blocks), {})
    for path in Path().glob("*.png"):
        with Image.open(path) as full:
            picture = full.convert("RGB")
        picture.thumbnail((900, 520), Image.Resampling.LANCZOS)
        # Few shades make a small file. A palette would tint the faces, so those stay grey.
        is_grey = np.ptp(np.asarray(picture), axis=2).max() < 40
        picture = (
            picture.convert("L").point(lambda v: round(v / 7.5) * 7.5)
            if is_grey
            else picture.quantize(48)
        )
        picture.save(docs / "images" / "tutorial" / path.name, optimize=True)
